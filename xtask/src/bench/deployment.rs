//! A copy of some files, the tool that applies them, and a sandbox of their own.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use moorage_testbed::{Tofu, copy_tree, workspace_root};
use tempfile::TempDir;

use super::sandbox::Sandbox;
use crate::programs;

const MANIFEST: &str = "gce.yaml";

#[derive(Clone, PartialEq)]
pub enum Files {
    /// The folder `fleet`, with this many clusters.
    Fleet(u16),
    /// The kOps example for GCE.
    Kops,
    Folder(PathBuf),
}

impl Files {
    fn copy(&self) -> Result<TempDir> {
        let folder = match self {
            Self::Fleet(_) => copy_tree(&workspace_root().join("xtask/src/bench/fleet"))?,
            Self::Kops => copy_tree(&workspace_root().join("examples/kops"))?,
            Self::Folder(original) => copy_tree(original)?,
        };
        if let Self::Fleet(clusters) = self {
            fs::write(folder.path().join("terraform.tfvars"), format!("clusters = {clusters}\n"))?;
        }
        Ok(folder)
    }
}

impl fmt::Display for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fleet(1) => f.write_str("1 cluster"),
            Self::Fleet(clusters) => write!(f, "{clusters} clusters"),
            Self::Kops => f.write_str("kOps on GCE"),
            Self::Folder(path) => path.display().fmt(f),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Verb {
    /// Exits with 2 if it finds a change, so that every run also shows that the plan is empty.
    Plan,
    Apply,
    Destroy,
}

impl fmt::Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Plan => "plan",
            Self::Apply => "apply",
            Self::Destroy => "destroy",
        })
    }
}

enum Tool {
    Moorage { binary: PathBuf, is_manifest: bool },
    Tofu(Tofu),
}

pub struct Deployment {
    pub sandbox: Sandbox,
    tool: Tool,
    folder: TempDir,
}

impl Deployment {
    pub fn by_moorage(binary: &Path, files: &Files, operation_time: Duration) -> Result<Self> {
        let sandbox = Sandbox::start(binary, operation_time)?;
        let tool = Tool::Moorage { binary: binary.into(), is_manifest: *files == Files::Kops };
        Ok(Self { sandbox, tool, folder: files.copy()? })
    }

    /// `binary` serves the sandbox.
    pub fn by_tofu(binary: &Path, files: &Files, operation_time: Duration) -> Result<Self> {
        let (sandbox, folder) = (Sandbox::start(binary, operation_time)?, files.copy()?);
        let tofu = Tofu::new(&folder)?.with_sandbox(sandbox.url());
        tofu.init()?;
        Ok(Self { sandbox, tool: Tool::Tofu(tofu), folder })
    }

    pub fn command(&self, verb: Verb) -> Command {
        let word = verb.to_string();
        match (&self.tool, verb) {
            (Tool::Tofu(tofu), Verb::Plan) => tofu.command([&word, "-detailed-exitcode"]),
            // Its default of ten at a time would have it wait out operations in batches.
            (Tool::Tofu(tofu), _) => tofu.command([&word, "-auto-approve", "-parallelism=100"]),
            (Tool::Moorage { binary, is_manifest }, _) => {
                let flag = if matches!(verb, Verb::Plan) { "--detailed-exitcode" } else { "--yes" };
                let mut command = Command::new(binary);
                command.args([&word, flag, &format!("--sandbox={}", self.sandbox.url())]);
                if *is_manifest {
                    command.args([MANIFEST, "--cloud-only"]);
                }
                command.current_dir(&self.folder).stdin(Stdio::null()).env_clear();
                command
            }
        }
    }

    /// The seconds from the command's start to its exit, which must be a success.
    pub fn time(&self, verb: Verb) -> Result<f64> {
        let (mut command, start) = (self.command(verb), Instant::now());
        programs::output(&mut command)?;
        Ok(start.elapsed().as_secs_f64())
    }
}

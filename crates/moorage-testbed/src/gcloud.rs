//! Real gcloud, cut off from everything but the sandbox.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::TempDir;

use crate::{RefusingProxy, gcloud_bin, isolation};

/// Each API, and where the sandbox serves it. gcloud adds the version to those that lack it.
const ENDPOINTS: &[(&str, &str)] = &[
    ("CLOUDRESOURCEMANAGER", "cloudresourcemanager/"),
    ("COMPUTE", "compute/v1/"),
    ("CONTAINER", "container/"),
    ("DNS", "dns/v1/"),
    ("IAM", "iam/"),
    ("SERVICEUSAGE", "serviceusage/"),
];

const PROPERTIES: &[(&str, &str)] = &[
    ("AUTH_ACCESS_TOKEN", "sandbox"),
    ("COMPONENT_MANAGER_DISABLE_UPDATE_CHECK", "true"),
    ("CORE_CHECK_GCE_METADATA", "false"),
    ("CORE_DISABLE_FILE_LOGGING", "true"),
    ("CORE_DISABLE_PROMPTS", "true"),
    ("CORE_DISABLE_USAGE_REPORTING", "true"),
    ("SURVEY_DISABLE_PROMPTS", "true"),
];

/// Runs gcloud in one project of the sandbox. Keep it alive until its commands have ended.
#[derive(Debug)]
pub struct Gcloud {
    python: PathBuf,
    script: PathBuf,
    url: String,
    project: String,
    home: TempDir,
    proxy: RefusingProxy,
}

impl Gcloud {
    pub fn new(sandbox_url: &str, project: &str) -> Result<Self> {
        let home = tempfile::Builder::new().prefix("gcloud-").tempdir()?;
        // Whatever its properties say, gcloud looks for a metadata server unless this file of its
        // own says that there is none.
        fs::write(home.path().join("gce"), "False")?;
        // The launcher names the Python that its package was built with, so we run what it would.
        let bin = gcloud_bin()?;
        let launcher = bin.join("gcloud").canonicalize()?;
        Ok(Self {
            python: bin.join("python3"),
            script: launcher.with_file_name("../lib/gcloud.py"),
            url: sandbox_url.trim_end_matches('/').into(),
            project: project.into(),
            home,
            proxy: RefusingProxy::start()?,
        })
    }

    /// `gcloud LINE`, with no input and nothing of the caller's environment. Each word of `line`
    /// is an argument.
    pub fn command(&self, line: &str) -> Command {
        let mut command = isolation::cut_off(&self.python, self.home.path(), &self.proxy);
        command.arg("-S").arg(&self.script).args(line.split_whitespace());
        command.env("CLOUDSDK_PYTHON", &self.python);
        command.env("CLOUDSDK_CONFIG", self.home.path());
        command.env("CLOUDSDK_CORE_PROJECT", &self.project);
        for (name, value) in PROPERTIES {
            command.env(format!("CLOUDSDK_{name}"), value);
        }
        for (api, path) in ENDPOINTS {
            let name = format!("CLOUDSDK_API_ENDPOINT_OVERRIDES_{api}");
            command.env(name, format!("{}/{path}", self.url));
        }
        command
    }

    /// Runs `gcloud LINE` and parses its result, which is null if it prints none. Failure is an
    /// error that quotes it.
    pub fn run(&self, line: &str) -> Result<Value> {
        let mut command = self.command(line);
        let printed = isolation::finish(command.arg("--format=json"), &format!("gcloud {line}"))?;
        if printed.trim().is_empty() {
            return Ok(Value::Null);
        }
        serde_json::from_str(&printed).with_context(|| format!("`gcloud {line}` printed {printed}"))
    }

    /// The requests so far that were not meant for the sandbox.
    pub fn refused(&self) -> Vec<String> {
        self.proxy.refused()
    }
}

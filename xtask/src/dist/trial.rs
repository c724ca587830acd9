//! Unpacks an archive away from the checkout, and takes each example through its life.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use moorage_testbed::workspace_root;

use crate::programs;

const EXAMPLES: [&str; 3] = ["examples/gke", "examples/kops/aws.yaml", "examples/kops/gce.yaml"];

/// With the exit code of each. A plan's is 2 if it has changes.
const STEPS: [(&str, &str, i32); 5] = [
    ("plan", "--detailed-exitcode", 2),
    ("apply", "--yes", 0),
    ("plan", "--detailed-exitcode", 0),
    ("destroy", "--yes", 0),
    ("plan", "--detailed-exitcode", 2),
];

pub fn run(packed: &[u8], top: &str) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let home = scratch.path().canonicalize()?;
    ensure!(
        !home.starts_with(workspace_root().canonicalize()?),
        "{} is inside the checkout: set TMPDIR to a folder that is not",
        home.display()
    );
    fs::write(home.join("archive.tar.gz"), packed)?;
    programs::output(Command::new("tar").args(["-xzf", "archive.tar.gz"]).current_dir(&home))?;
    for example in EXAMPLES {
        live(example, &home.join(top), &home).context("the unpacked archive does not work")?;
        println!("Unpacked, it applies {example}, plans nothing, and destroys it.");
    }
    Ok(())
}

fn live(example: &str, unpacked: &Path, home: &Path) -> Result<()> {
    for (verb, flag, code) in STEPS {
        let mut moorage = Command::new(unpacked.join("moorage"));
        moorage.args([verb, example, "--sandbox", flag]).current_dir(unpacked);
        moorage.env_clear().env("HOME", home).stdin(Stdio::null());
        let line = programs::line(&moorage);
        let output = moorage.output().with_context(|| format!("cannot start `{line}`"))?;
        ensure!(
            output.status.code() == Some(code),
            "`{line}` ended with {}, and not {code}\n{}{}",
            output.status,
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr)
        );
    }
    Ok(())
}

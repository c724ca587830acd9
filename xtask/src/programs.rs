//! Running other programs.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use moorage_testbed::workspace_root;
use serde_json::Value;

/// The cargo that started us, in the workspace's root.
pub fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(workspace_root());
    // `cargo run` sets these to describe xtask. Build scripts that watch them would run again,
    // and everything that depends on those would be rebuilt.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    cargo
}

/// Builds `moorage` as it is released, for `target` or else this machine, and says where it is.
pub fn build_release(target: Option<&str>) -> Result<PathBuf> {
    let mut cargo = cargo();
    cargo.args(["build", "--locked", "--release", "--package=moorage", "--bin=moorage"]);
    cargo.args(target.map(|target| format!("--target={target}")));
    cargo.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit());
    output(&mut cargo)?
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo built no executable")
}

/// Runs `command` on our own terminal, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start `{}`", line(command)))?;
    ensure!(status.success(), "`{}` ended with {status}", line(command));
    Ok(())
}

/// Runs `command` and returns its standard output. Failure is an error that quotes it.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start `{}`", line(command)))?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "`{}` ended with {}\n{stdout}{stderr}",
        line(command),
        output.status
    );
    Ok(stdout.into_owned())
}

/// A command for `program`, or an error with `advice` if it is not on the PATH.
pub fn require(program: &str, advice: &str) -> Result<Command> {
    match Command::new(program).arg("--version").output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("`{program}` is not on the PATH. {advice}")
        }
        _ => Ok(Command::new(program)),
    }
}

/// The program and its arguments, without the environment that `Debug` would show.
pub fn line(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}

//! What every tool's process has in common.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::RefusingProxy;

/// `program`, with no input and nothing of the caller's environment. A request that it would send
/// beyond loopback, or to a cloud's metadata server, goes to `proxy`.
pub fn cut_off(program: &Path, home: &Path, proxy: &RefusingProxy) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::null()).env_clear();
    command.env("PATH", "/usr/bin:/bin").env("HOME", home).env("TMPDIR", home);
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
        command.env(name, proxy.url());
    }
    for name in ["GCE_METADATA_HOST", "GCE_METADATA_IP", "GCE_METADATA_ROOT"] {
        command.env(name, proxy.address().to_string());
    }
    command.env("AWS_EC2_METADATA_DISABLED", "true");
    command.env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1");
    command
}

/// Runs `command` and returns what it printed. Failure is an error that quotes it, as `line`.
pub fn finish(command: &mut Command, line: &str) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start `{line}`"))?;
    let (stdout, stderr) =
        (String::from_utf8(output.stdout)?, String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "`{line}` ended with {}\n{stdout}{stderr}", output.status);
    Ok(stdout)
}

//! moto's server: another's imitation of AWS, to hold our clients against.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

use crate::Python;

/// The server picks its own port, and ends when its input does, so it cannot outlive us.
const SERVE: &str = "
import sys
from moto.server import ThreadedMotoServer
server = ThreadedMotoServer(ip_address='127.0.0.1', port=0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
sys.stdin.read()
";

/// A moto server on loopback, until dropped. It knows AWS's managed IAM policies.
#[derive(Debug)]
pub struct Moto {
    url: String,
    process: Child,
    log: NamedTempFile,
    _python: Python,
}

impl Moto {
    pub fn start() -> Result<Self> {
        Self::launch(None)
    }

    /// A server whose only machine images are those in `file`, which is in moto's own format.
    pub fn with_images(file: &Path) -> Result<Self> {
        Self::launch(Some(file))
    }

    fn launch(images: Option<&Path>) -> Result<Self> {
        let (python, log) = (Python::new()?, NamedTempFile::new()?);
        let mut command = python.command(["-c", SERVE]);
        command.env_remove("AWS_ENDPOINT_URL").env("MOTO_IAM_LOAD_MANAGED_POLICIES", "true");
        command.envs(images.map(|file| ("MOTO_AMIS_PATH", file)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.reopen()?);
        let process = command.spawn().context("cannot start moto")?;
        let mut moto = Self { url: String::new(), process, log, _python: python };

        let mut line = String::new();
        let stdout = moto.process.stdout.as_mut().context("moto has no output")?;
        BufReader::new(stdout).read_line(&mut line)?;
        let Ok(port) = line.trim().parse::<u16>() else {
            bail!("moto did not start\n{line}{}", moto.log());
        };
        moto.url = format!("http://127.0.0.1:{port}");
        Ok(moto)
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Its requests so far, with a traceback for each that it failed on.
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }
}

impl Drop for Moto {
    fn drop(&mut self) {
        // Either fails only if it has ended already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

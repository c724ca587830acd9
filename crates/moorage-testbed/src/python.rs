//! Python with real boto3, cut off from everything but one endpoint.

use std::ffi::OsStr;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::{RefusingProxy, isolation, python_binary};

/// Runs scripts in which every boto3 client talks to one endpoint, by default in `us-east-1`.
/// Keep it alive until its commands have ended.
#[derive(Debug)]
pub struct Python {
    binary: PathBuf,
    endpoint: String,
    home: TempDir,
    proxy: RefusingProxy,
}

impl Python {
    /// A runner whose every request is refused.
    pub fn new() -> Result<Self> {
        let proxy = RefusingProxy::start()?;
        let home = tempfile::Builder::new().prefix("python-").tempdir()?;
        Ok(Self { binary: python_binary()?, endpoint: proxy.url(), home, proxy })
    }

    /// Aims boto3 at the sandbox or the [`Moto`](crate::Moto) at `url`.
    #[must_use]
    pub fn with_endpoint(self, url: &str) -> Self {
        Self { endpoint: url.trim_end_matches('/').into(), ..self }
    }

    /// `python ARGS`, with no input and nothing of the caller's environment.
    pub fn command(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = isolation::cut_off(&self.binary, self.home.path(), &self.proxy);
        command
            .args(args)
            .current_dir(&self.home)
            .env("AWS_ENDPOINT_URL", &self.endpoint)
            .env("AWS_ACCESS_KEY_ID", "sandbox")
            .env("AWS_SECRET_ACCESS_KEY", "sandbox")
            .env("AWS_DEFAULT_REGION", "us-east-1");
        command
    }

    /// Runs the text of a script and returns what it printed. Failure is an error that quotes it.
    pub fn run(&self, script: &str) -> Result<String> {
        // A file, so that a traceback shows the lines.
        let mut file = tempfile::Builder::new().suffix(".py").tempfile_in(&self.home)?;
        file.write_all(script.as_bytes())?;
        isolation::finish(&mut self.command([file.path()]), "python")
    }

    /// The folder of botocore's API models: `SERVICE/VERSION/service-2.json.gz`.
    pub fn botocore_data(&self) -> Result<PathBuf> {
        let package = self.run("import botocore; print(botocore.__path__[0])")?;
        Ok(PathBuf::from(package.trim_end()).join("data"))
    }

    /// The requests so far that were not meant for the endpoint.
    pub fn refused(&self) -> Vec<String> {
        self.proxy.refused()
    }
}

//! Real OpenTofu with the real Google provider, cut off from everything but the sandbox.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::{
    GOOGLE_PROVIDER_VERSION, OLD_GOOGLE_PROVIDERS, RefusingProxy, SIDE_PROVIDERS, provider,
    tofu_binary,
};

/// The provider's name for each API, and where the sandbox serves it.
const ENDPOINTS: &[(&str, &str)] = &[
    ("CLOUD_BILLING", "cloudbilling/v1"),
    ("COMPUTE", "compute/v1"),
    ("CONTAINER", "container/v1"),
    ("DNS", "dns/v1"),
    ("IAM_BETA", "iam/v1"),
    ("KMS", "cloudkms/v1"),
    ("PUBSUB", "pubsub/v1"),
    ("RESOURCE_MANAGER", "cloudresourcemanager/v1"),
    ("RESOURCE_MANAGER_V3", "cloudresourcemanager/v3"),
    ("SERVICE_USAGE", "serviceusage/v1"),
];

/// Runs OpenTofu in one folder. Keep it alive until its commands have ended.
#[derive(Debug)]
pub struct Tofu {
    binary: PathBuf,
    folder: PathBuf,
    home: TempDir,
    proxy: RefusingProxy,
    api_root: String,
    variables: Vec<(String, String)>,
}

/// What `tofu console` made of its input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The value as printed, without the final newline.
    Value(String),
    /// The diagnostics.
    Error(String),
}

impl Tofu {
    /// A runner whose every request is refused.
    pub fn new(folder: impl AsRef<Path>) -> Result<Self> {
        let binary = tofu_binary()?;
        let home = tempfile::Builder::new().prefix("tofu-").tempdir()?;
        write_cli_config(home.path())?;
        let proxy = RefusingProxy::start()?;
        let (folder, api_root) = (folder.as_ref().into(), proxy.url());
        Ok(Self { binary, folder, home, api_root, proxy, variables: Vec::new() })
    }

    /// Aims the Google provider at the sandbox at `url`.
    #[must_use]
    pub fn with_sandbox(self, url: &str) -> Self {
        Self { api_root: url.trim_end_matches('/').into(), ..self }
    }

    /// Sets an environment variable, over any that is set here.
    #[must_use]
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// `tofu ARGS`, with no input, no colour and nothing of the caller's environment.
    pub fn command(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(args).current_dir(&self.folder).stdin(Stdio::null()).env_clear();
        command
            .env("PATH", "/usr/bin:/bin")
            .env("HOME", self.home.path())
            .env("TMPDIR", self.home.path())
            .env("TF_CLI_CONFIG_FILE", self.home.path().join("tofurc"))
            .env("TF_CLI_ARGS", "-no-color")
            .env("TF_IN_AUTOMATION", "1")
            .env("TF_INPUT", "0")
            .env("GOOGLE_OAUTH_ACCESS_TOKEN", "sandbox")
            .env("GCE_METADATA_HOST", self.proxy.address().to_string())
            .env("AWS_EC2_METADATA_DISABLED", "true")
            // Go never sends loopback requests through these, so the sandbox stays reachable.
            .env("HTTP_PROXY", self.proxy.url())
            .env("HTTPS_PROXY", self.proxy.url());
        for (api, path) in ENDPOINTS {
            command
                .env(format!("GOOGLE_{api}_CUSTOM_ENDPOINT"), format!("{}/{path}/", self.api_root));
        }
        command.envs(self.variables.iter().cloned());
        command
    }

    /// Runs `tofu ARGS` and returns what it printed. Failure is an error that quotes it.
    pub fn run(&self, args: &[&str]) -> Result<String> {
        let output = self.command(args).output().context("cannot start tofu")?;
        ensure!(output.status.success(), "`tofu {}` {}", args.join(" "), self.describe(&output));
        Ok(String::from_utf8(output.stdout)?)
    }

    /// Links the provider into the folder. Files that use no provider need no `init`.
    pub fn init(&self) -> Result<()> {
        self.run(&["init"]).map(drop)
    }

    /// Feeds `input` to `tofu console`. An expression that OpenTofu rejects is an
    /// [`Answer::Error`]; `Err` means that it did not run properly.
    pub fn console(&self, input: &str) -> Result<Answer> {
        // A file cannot fill up and block us, as a pipe could.
        let mut stdin: File = tempfile::tempfile()?;
        writeln!(stdin, "{input}")?;
        stdin.rewind()?;
        let output =
            self.command(["console"]).stdin(stdin).output().context("cannot start tofu")?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        match output.status.code() {
            Some(0) => Ok(Answer::Value(text(&output.stdout))),
            Some(1) => Ok(Answer::Error(text(&output.stderr))),
            _ => bail!("`tofu console` {}", self.describe(&output)),
        }
    }

    /// The requests that tried to go anywhere but the sandbox.
    pub fn refused(&self) -> Vec<String> {
        self.proxy.refused()
    }

    fn describe(&self, output: &Output) -> String {
        format!(
            "ended with {}\n{}{}\nrefused requests: {:?}",
            output.status,
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr),
            self.refused(),
        )
    }
}

/// A mirror as the only way to install providers. The package files them under Terraform's
/// registry, and OpenTofu looks under its own.
fn write_cli_config(home: &Path) -> Result<()> {
    let mirror = home.join("mirror");
    // Files that name no version get the newest.
    let google =
        OLD_GOOGLE_PROVIDERS.into_iter().chain([GOOGLE_PROVIDER_VERSION]).map(|it| ("google", it));
    for (name, version) in SIDE_PROVIDERS.into_iter().chain(google) {
        for registry in ["registry.opentofu.org", "registry.terraform.io"] {
            let mirrored = mirror.join(registry).join("hashicorp").join(name).join(version);
            fs::create_dir_all(&mirrored)?;
            // OpenTofu follows a link to a platform's folder, and to none above it.
            for platform in fs::read_dir(provider(name, version)?)? {
                let platform = platform?;
                std::os::unix::fs::symlink(platform.path(), mirrored.join(platform.file_name()))?;
            }
        }
    }
    let path = serde_json::to_string(&mirror)?;
    let config = format!("provider_installation {{\n  filesystem_mirror {{ path = {path} }}\n}}\n");
    Ok(fs::write(home.join("tofurc"), config)?)
}

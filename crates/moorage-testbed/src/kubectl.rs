//! Real kubectl, cut off from everything but one cluster of the sandbox.

use std::ffi::OsStr;
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{RefusingProxy, isolation, kubernetes_bin};

/// Runs kubectl against one cluster. Keep it alive until its commands have ended.
#[derive(Debug)]
pub struct Kubectl {
    binary: PathBuf,
    kubeconfig: PathBuf,
    home: TempDir,
    proxy: RefusingProxy,
}

impl Kubectl {
    /// A runner for a cluster as the GKE API returns it, by its endpoint and its certificate.
    pub fn for_cluster(cluster: &Value) -> Result<Self> {
        let endpoint = cluster["endpoint"].as_str().context("the cluster has no endpoint")?;
        let mut kubectl = Self::with_kubeconfig("")?;
        kubectl.kubeconfig = kubectl.home.path().join("kubeconfig");
        let server = json!({
            "server": format!("https://{endpoint}"),
            "certificate-authority-data": cluster["masterAuth"]["clusterCaCertificate"],
        });
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{ "name": "sandbox", "cluster": server }],
            "users": [{ "name": "sandbox", "user": { "token": "sandbox" } }],
            "contexts": [{ "name": "sandbox", "context": { "cluster": "sandbox", "user": "sandbox" } }],
            "current-context": "sandbox",
        });
        fs::write(&kubectl.kubeconfig, config.to_string())?;
        Ok(kubectl)
    }

    /// A runner for the current context of a kubeconfig file.
    pub fn with_kubeconfig(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self {
            binary: kubernetes_bin()?.join("kubectl"),
            kubeconfig: path.as_ref().into(),
            home: tempfile::Builder::new().prefix("kubectl-").tempdir()?,
            proxy: RefusingProxy::start()?,
        })
    }

    /// `kubectl ARGS`, with no input and nothing of the caller's environment.
    pub fn command(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = isolation::cut_off(&self.binary, self.home.path(), &self.proxy);
        // As a flag, a missing file is an error. Otherwise kubectl would try localhost:8080.
        command.arg("--kubeconfig").arg(&self.kubeconfig).args(args);
        command
    }

    /// Runs `kubectl ARGS` and returns what it printed. Failure is an error that quotes it.
    pub fn run(&self, args: &[&str]) -> Result<String> {
        finish(&mut self.command(args), args)
    }

    /// Runs `kubectl get ARGS` and parses the object or list.
    pub fn get(&self, args: &[&str]) -> Result<Value> {
        Ok(serde_json::from_str(&self.run(&[&["get", "--output=json"], args].concat())?)?)
    }

    /// Applies manifests in YAML or JSON.
    pub fn apply(&self, manifests: &str) -> Result<String> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(manifests.as_bytes())?;
        stdin.rewind()?;
        // The server still validates. The client would first download every schema.
        let args = ["apply", "--validate=false", "--openapi-patch=false", "--filename=-"];
        finish(self.command(args).stdin(stdin), &args)
    }
}

fn finish(command: &mut Command, args: &[&str]) -> Result<String> {
    isolation::finish(command, &format!("kubectl {}", args.join(" ")))
}

//! kubectl, with no configuration but the kubeconfig in the site.

use std::{
    io::Write,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use moorage_testbed::kubernetes_bin;
use serde_json::{Value, json};

use crate::harness::Site;

/// Only so that a wait which never ends fails its test.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Kubectl<'a> {
    site: &'a Site,
    context: String,
}

impl<'a> Kubectl<'a> {
    /// `arguments` go to `moorage kubeconfig`.
    #[track_caller]
    pub fn configured(site: &'a Site, arguments: &str) -> Self {
        let run = site.run(&format!("kubeconfig --json {arguments}")).succeeds().writes_nothing();
        Self::in_context(site, run.json()["context"].as_str().unwrap())
    }

    pub fn in_context(site: &'a Site, context: &str) -> Self {
        Self { site, context: context.to_owned() }
    }

    /// `line` is split at whitespace, with no quoting.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        self.feed(line, "")
    }

    #[track_caller]
    pub fn create(&self, object: Value) {
        self.feed("create -f -", &object.to_string());
    }

    /// Null if there is no such object.
    #[track_caller]
    pub fn get(&self, what: &str) -> Value {
        let printed = self.run(&format!("get {what} --ignore-not-found -o json"));
        serde_json::from_str(&printed).unwrap_or_default()
    }

    #[track_caller]
    pub fn wait_for(&self, what: &str, is_ready: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let object = self.get(what);
            if is_ready(&object) {
                return object;
            }
            assert!(Instant::now() < deadline, "{what} did not get ready: {object:#}");
            thread::sleep(Duration::from_millis(250));
        }
    }

    /// Of a Service or an Ingress.
    #[track_caller]
    pub fn wait_for_address(&self, what: &str) -> String {
        let address = |object: &Value| {
            Some(object["status"]["loadBalancer"]["ingress"][0]["ip"].as_str()?.to_owned())
        };
        address(&self.wait_for(what, |object| address(object).is_some())).unwrap()
    }

    /// Makes a LoadBalancer Service, and returns its address.
    #[track_caller]
    pub fn expose(&self, name: &str, annotations: Value, address: Option<&str>) -> String {
        self.create(json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": name, "annotations": annotations},
            "spec": {"type": "LoadBalancer", "loadBalancerIP": address, "ports": [{"port": 80}]},
        }));
        self.wait_for_address(&format!("service {name}"))
    }

    #[track_caller]
    fn feed(&self, line: &str, input: &str) -> String {
        let mut command = Command::new(kubernetes_bin().unwrap().join("kubectl"));
        command.args(["--context", &self.context]).args(line.split_whitespace());
        command.env_clear().env("HOME", self.site.path(""));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}

//! A stored kOps cluster whose machines are there, and whose API answers.

use std::collections::BTreeSet;

use moorage_manifest::{File, Manifests};
use moorage_sandbox::Options;
use moorage_testbed::kubernetes_bin;
use reqwest::Method;
use serde_json::{Value, json};

use super::charts;
use crate::{
    harness::{Cloud, Moorage, Run, Site},
    kubernetes::kubectl::Kubectl,
};

/// Every kind of Kubernetes's own that the charts have.
const KINDS: &str = "apiservices,clusterrolebindings,clusterroles,configmaps,crds,daemonsets,deployments,\
    jobs,mutatingwebhookconfigurations,namespaces,rolebindings,roles,secrets,serviceaccounts,services,\
    storageclasses";

const BUCKET: &str = "lab-state";
const HOLD: &str = "example.com/hold";

pub struct Lab {
    pub site: Site,
    pub name: String,
    store: String,
}

pub fn site() -> Site {
    let mut site = Site::empty();
    site.cloud = Cloud::with(Options::default().with_kubernetes(kubernetes_bin().unwrap()));
    site
}

impl Lab {
    /// `site` has the manifests in `cluster.yaml`. No addon is installed yet.
    pub fn start(site: Site, name: &str) -> Self {
        Self::start_in("store".to_owned(), site, name)
    }

    /// As [`start`](Self::start), with the state in S3, where the sandbox finds the cluster's keys.
    pub fn start_in_bucket(site: Site, name: &str) -> Self {
        let lab = Self::start_in(format!("s3://{BUCKET}"), site, name);
        assert_eq!(lab.kubectl().run("auth whoami -o jsonpath={..username}"), "kubecfg");
        lab
    }

    fn start_in(store: String, site: Site, name: &str) -> Self {
        let lab = Self { site, name: name.to_owned(), store };
        lab.run("create -f cluster.yaml").succeeds();
        lab.run("update cluster --yes").succeeds().says("addons are left alone").says("Then run");
        lab.run("export kubeconfig --admin --kubeconfig .kube/config").succeeds();
        lab
    }

    /// With no kubeconfig: the exported one is kubectl's alone.
    pub fn moorage(&self, line: &str) -> Moorage<'_> {
        let moorage = self.site.moorage(&format!("{line} --chart-dir charts"));
        let moorage =
            moorage.env("KOPS_STATE_STORE", &self.store).env("KOPS_CLUSTER_NAME", &self.name);
        let moorage = moorage.env("KUBECONFIG", "none");
        moorage.env("MOORAGE_HELM", kubernetes_bin().unwrap().join("helm"))
    }

    pub fn run(&self, line: &str) -> Run {
        apart_from_the_store(self.moorage(line).run())
    }

    /// `flags` are those of `edit cluster`.
    #[track_caller]
    pub fn edit(&self, flags: &str) {
        self.run(&format!("edit cluster {flags}")).succeeds();
    }

    pub fn provide_charts(&self) {
        charts::provide(&self.site, &self.run("get all -o yaml").succeeds().stdout);
    }

    #[track_caller]
    pub fn update(&self) -> Run {
        self.provide_charts();
        self.run("update cluster --yes --json").succeeds()
    }

    /// Without Helm, which a plan with no change must not need.
    #[track_caller]
    pub fn assert_settled(&self) -> Run {
        let run =
            self.moorage("update cluster --json").env("MOORAGE_HELM", "none").run().succeeds();
        assert_eq!(run.changes(), [""; 0], "{run}");
        run
    }

    pub fn kubectl(&self) -> Kubectl<'_> {
        Kubectl::in_context(&self.site, &self.name)
    }

    /// As `Kind/name`, each with its uid.
    pub fn objects(&self) -> BTreeSet<(String, String)> {
        let template = r#"jsonpath={range.items[*]}{.kind}/{.metadata.name}={.metadata.uid};{end}"#;
        let listed = self.kubectl().run(&format!("get {KINDS} -A -o {template}"));
        let objects = listed.split(';').filter_map(|object| object.split_once('='));
        // Kubernetes makes these by itself, at its own pace.
        let is_furniture = |name: &str| {
            name.ends_with("kube-root-ca.crt")
                || name.contains("system:")
                || name == "ServiceAccount/default"
        };
        objects
            .filter(|(name, _)| !is_furniture(name))
            .map(|(a, b)| (a.to_owned(), b.to_owned()))
            .collect()
    }

    /// Kills an update while it deletes `object`, whose deletion then waits for `look` to end.
    #[track_caller]
    pub fn kill_while_deleting(&self, object: &str, look: impl FnOnce()) {
        let kubectl = self.kubectl();
        let running = self.moorage("update cluster --yes").spawn();
        let held = kubectl.wait_for(object, is_going);
        assert_eq!(running.kill().code, None);
        look();
        let finalizers = held["metadata"]["finalizers"].as_array().unwrap();
        let position = finalizers.iter().position(|it| it == HOLD).unwrap();
        let release = json!([{"op": "remove", "path": format!("/metadata/finalizers/{position}")}]);
        kubectl.run(&format!("patch {object} --type json -p {release}"));
    }

    /// For [`kill_while_deleting`](Self::kill_while_deleting).
    pub fn hold(&self, object: &str) {
        let patch = json!({"metadata": {"finalizers": [HOLD]}});
        self.kubectl().run(&format!("patch {object} --type merge -p {patch}"));
    }

    /// Whether it is there, and its deletion has not begun.
    pub fn stands(&self, object: &str) -> bool {
        let object = self.kubectl().get(object);
        object.is_object() && !is_going(&object)
    }

    pub fn set_outage(&self, method: Method) {
        self.site.cloud.call(method, &format!("_sandbox/outages/{}", self.name), None);
    }
}

fn is_going(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

/// To take the lock in a bucket is a write too.
pub fn apart_from_the_store(mut run: Run) -> Run {
    run.requests.retain(|request| !request.path.starts_with(&format!("/{BUCKET}")));
    run
}

/// Of the cluster in `cluster.yaml`.
pub fn name_in(site: &Site) -> String {
    let manifests = Manifests::read(&[File::new("cluster.yaml", site.read("cluster.yaml"))]);
    manifests.unwrap().cluster.name.value
}

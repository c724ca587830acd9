//! A stored kOps cluster whose machines are there, and whose API answers.

use std::{
    collections::BTreeSet,
    thread,
    time::{Duration, Instant},
};

use moorage_manifest::{File, Manifests};
use moorage_sandbox::Options;
use moorage_testbed::kubernetes_bin;
use reqwest::{Method, StatusCode, blocking::Client};

use super::charts;
use crate::{
    harness::{Cloud, Moorage, Run, Site},
    kubernetes::kubectl::Kubectl,
};

/// Every kind of Kubernetes's own that the charts have.
const KINDS: &str = "apiservices,clusterrolebindings,clusterroles,configmaps,crds,daemonsets,deployments,\
    jobs,mutatingwebhookconfigurations,namespaces,rolebindings,roles,secrets,serviceaccounts,services,\
    storageclasses";

pub struct Lab {
    pub site: Site,
    pub name: String,
}

pub fn site() -> Site {
    let mut site = Site::empty();
    site.cloud = Cloud::with(Options::default().with_kubernetes(kubernetes_bin().unwrap()));
    site
}

impl Lab {
    /// `site` has the manifests in `cluster.yaml`. No addon is installed yet.
    pub fn start(site: Site, name: &str) -> Self {
        let lab = Self { site, name: name.to_owned() };
        lab.run("create -f cluster.yaml").succeeds();
        lab.run("update cluster --yes").succeeds().says("addons are left alone");
        lab.site.write(".kube/config", lab.kubeconfig());
        lab
    }

    pub fn moorage(&self, line: &str) -> Moorage<'_> {
        let moorage = self.site.moorage(&format!("{line} --chart-dir charts"));
        let moorage = moorage.env("KOPS_STATE_STORE", "store").env("KOPS_CLUSTER_NAME", &self.name);
        moorage.env("MOORAGE_HELM", kubernetes_bin().unwrap().join("helm"))
    }

    pub fn run(&self, line: &str) -> Run {
        self.moorage(line).run()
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

    pub fn set_outage(&self, method: Method) {
        self.site.cloud.call(method, &format!("_sandbox/outages/{}", self.name), None);
    }

    fn kubeconfig(&self) -> String {
        let http = Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let url = format!("{}/_sandbox/kubeconfig/{}", self.site.cloud.url(), self.name);
        let deadline = Instant::now() + Duration::from_secs(300);
        loop {
            let reply = http.get(&url).send().unwrap();
            let (status, text) = (reply.status(), reply.text().unwrap());
            if status != StatusCode::SERVICE_UNAVAILABLE || Instant::now() > deadline {
                assert!(status.is_success(), "{text}");
                return text;
            }
            thread::sleep(Duration::from_millis(250));
        }
    }
}

/// Of the cluster in `cluster.yaml`.
pub fn name_in(site: &Site) -> String {
    let manifests = Manifests::read(&[File::new("cluster.yaml", site.read("cluster.yaml"))]);
    manifests.unwrap().cluster.name.value
}

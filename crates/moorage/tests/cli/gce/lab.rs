//! A cluster's manifest, and the project that it is applied to.

use std::ops::Deref;

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Resource, Run, Site};

pub const PROJECT: &str = "projects/acme-prod";
pub const REGION: &str = "projects/acme-prod/regions/europe-west4";
pub const MANIFEST: &str = "cluster.yaml";

/// In a network of its own.
const SMALL: &str = "apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: lab.k8s.local}
spec:
  cloudProvider: gce
  project: acme-prod
  kubernetesVersion: 1.34.3
  api: {dns: {}}
  networking: {cni: {}}
  subnets: [{name: main, type: Public, region: europe-west4, cidr: 10.1.0.0/20}]
  etcdClusters: [{name: main, etcdMembers: [{name: a, instanceGroup: control}]}]
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: control, labels: {kops.k8s.io/cluster: lab.k8s.local}}
spec: {role: Master, subnets: [main], zones: [europe-west4-a]}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: nodes, labels: {kops.k8s.io/cluster: lab.k8s.local}}
spec:
  role: Node
  machineType: e2-standard-2
  minSize: 2
  maxSize: 4
  subnets: [main]
  zones: [europe-west4-a, europe-west4-b]
";

pub struct Lab(Site);

impl Deref for Lab {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.0
    }
}

impl Lab {
    pub fn small() -> Self {
        let lab = Self(Site::empty());
        lab.write(MANIFEST, SMALL);
        lab
    }

    /// `shop.k8s.local`, in the network `company-net`.
    pub fn shop() -> Self {
        let lab = Self(Site::case("neighbours"));
        lab.make("global/networks", json!({"name": "company-net", "autoCreateSubnetworks": false}));
        lab
    }

    pub fn command(&self, line: &str) -> Run {
        self.run(&format!("{line} {MANIFEST} --cloud-only"))
    }

    /// Applies, and checks that nothing is left to do.
    #[track_caller]
    pub fn update(&self) -> Run {
        let run = self.command("apply --yes --json").succeeds();
        self.plan_nothing();
        run
    }

    #[track_caller]
    pub fn plan_nothing(&self) -> Run {
        self.command("plan --detailed-exitcode").succeeds().writes_nothing()
    }

    #[track_caller]
    pub fn delete(&self) -> Run {
        self.command("destroy --yes --json").succeeds()
    }

    #[track_caller]
    pub fn change(&self, from: &str, to: &str) {
        self.edit_in(MANIFEST, from, to);
    }

    pub fn drop_group(&self, name: &str) {
        let text = self.read(MANIFEST);
        let is_other = |document: &&str| !document.contains(&format!("\n  name: {name}\n"));
        self.write(
            MANIFEST,
            text.split("---\n").filter(is_other).collect::<Vec<_>>().join("---\n"),
        );
    }

    /// Creates something as somebody else would, and returns its id.
    #[track_caller]
    pub fn make(&self, collection: &str, body: Value) -> String {
        let id = format!("{PROJECT}/{collection}/{}", body["name"].as_str().unwrap());
        self.compute(&format!("{PROJECT}/{collection}"), body);
        id
    }

    /// Posts to Compute Engine, and waits for the operation.
    #[track_caller]
    pub fn compute(&self, path: &str, body: Value) {
        let mut operation =
            self.cloud.call(Method::POST, &format!("compute/v1/{path}"), Some(body));
        while operation["status"] != "DONE" {
            let (_, link) =
                operation["selfLink"].as_str().unwrap().split_once("/projects/").unwrap();
            operation = self.cloud.call(Method::GET, &format!("compute/v1/projects/{link}"), None);
        }
        assert_eq!(operation["error"], Value::Null);
    }

    pub fn all(&self, collection: &str) -> Vec<Resource> {
        let mut resources = self.cloud.resources();
        resources.retain(|resource| resource.id.rsplit('/').nth(1) == Some(collection));
        resources
    }

    pub fn names(&self, collection: &str) -> Vec<String> {
        let name = |resource: Resource| resource.body["name"].as_str().unwrap().to_owned();
        self.all(collection).into_iter().map(name).collect()
    }

    /// The ids of all that is there, less the project's own policy.
    pub fn stock(&self) -> Vec<String> {
        let mut resources = self.cloud.resources();
        resources.retain(|resource| {
            resource.id.matches('/').count() > 2
                || resource.body["bindings"].as_array().is_some_and(|b| !b.is_empty())
        });
        resources.into_iter().map(|resource| resource.id).collect()
    }

    /// A machine whose name starts with `stem`.
    #[track_caller]
    pub fn machine(&self, stem: &str) -> Resource {
        let is_it = |machine: &Resource| machine.body["name"].as_str().unwrap().starts_with(stem);
        self.all("instances").into_iter().find(is_it).unwrap()
    }
}

#[track_caller]
pub fn assert_untouched(run: &Run, ids: &[String]) {
    for request in run.requests.iter().filter(|request| request.mutating) {
        let is_aimed_at = |id: &&String| format!("{}/", request.path).contains(&format!("{id}/"));
        assert_eq!(ids.iter().find(is_aimed_at), None, "{} {}", request.method, request.path);
    }
}

/// The ids in one list of a run's JSON.
pub fn ids_in(run: &Run, list: &str) -> Vec<String> {
    let id = |entry: &Value| entry["id"].as_str().unwrap().to_owned();
    run.json()[list].as_array().unwrap().iter().map(id).collect()
}

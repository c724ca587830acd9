//! A cluster with a group `control` of one machine, and a group `nodes` that must have just two.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::harness::{Moorage, Run, Site};

/// No pause but what the cloud needs.
pub const ROLL: &str = "rolling-update cluster --yes --cloudonly --control-plane-interval 0s \
                        --node-interval 0s";

/// What differs between the clouds.
pub struct Dialect {
    cluster: &'static str,
    group: &'static str,
    pub machine_types: [&'static str; 2],
    /// Patterns for the calls that add a machine for a surge, and that end the one it replaces.
    pub surge_calls: [&'static str; 2],
}

pub const AWS: Dialect = Dialect {
    cluster: "cloudProvider: aws
  networkCIDR: 10.1.0.0/16
  topology: {dns: {type: None}}
  nodeTerminationHandler: {enabled: false}
  subnets: [{name: main, type: Public, zone: eu-west-1a, cidr: 10.1.0.0/20}]",
    group: "subnets: [main]",
    machine_types: ["m6i.large", "m6i.xlarge"],
    surge_calls: ["EnterStandby", "TerminateInstanceInAutoScalingGroup"],
};

pub const GCE: Dialect = Dialect {
    cluster: "cloudProvider: gce
  project: acme-prod
  api: {dns: {}}
  subnets: [{name: main, type: Public, region: europe-west4, cidr: 10.1.0.0/20}]",
    group: "subnets: [main], zones: [europe-west4-a]",
    machine_types: ["e2-standard-2", "e2-standard-4"],
    surge_calls: ["createInstances", "deleteInstances"],
};

pub struct Lab {
    pub site: Site,
    pub dialect: Dialect,
    store: &'static str,
}

impl Lab {
    pub fn in_folder(dialect: Dialect) -> Self {
        Self::start(dialect, "store")
    }

    /// Only if `store` is a bucket are its machines given what makes them nodes.
    pub fn start(dialect: Dialect, store: &'static str) -> Self {
        let Dialect { cluster, group, machine_types: [machine_type, _], .. } = dialect;
        let group = |name: &str, role: &str, size: u8| {
            format!(
                "---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {{name: {name}, labels: {{kops.k8s.io/cluster: lab.k8s.local}}}}
spec: {{role: {role}, machineType: {machine_type}, minSize: {size}, maxSize: {size}, {group}}}
"
            )
        };
        let manifest = format!(
            "apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {{name: lab.k8s.local}}
spec:
  {cluster}
  kubernetesVersion: 1.34.3
  networking: {{cni: {{}}}}
  etcdClusters: [{{name: main, etcdMembers: [{{name: a, instanceGroup: control}}]}}]
{}{}",
            group("control", "Master", 1),
            group("nodes", "Node", 2)
        );
        let lab = Self { site: Site::empty(), dialect, store };
        lab.site.write("cluster.yaml", manifest);
        lab.run("apply cluster.yaml --yes").succeeds();
        lab
    }

    pub fn moorage(&self, line: &str) -> Moorage<'_> {
        let moorage = self.site.moorage(line).env("KOPS_STATE_STORE", self.store);
        moorage.env("KOPS_CLUSTER_NAME", "lab.k8s.local")
    }

    pub fn run(&self, line: &str) -> Run {
        self.moorage(line).run()
    }

    /// Gives a group's template the first or the second of the machine types.
    pub fn retype(&self, group: &str, index: usize) -> Run {
        let machine_type = self.dialect.machine_types[index];
        self.run(&format!("edit ig {group} --set spec.machineType={machine_type}")).succeeds();
        self.run("update cluster --yes").succeeds()
    }

    /// As `get instances` has them.
    pub fn instances(&self, group: &str) -> Vec<Value> {
        let listed = self.run("get instances -ojson --cloud-only").succeeds().json();
        let all = listed.as_array().unwrap().iter();
        all.filter(|it| it["instanceGroup"] == group && it["state"] != "Ending").cloned().collect()
    }

    /// The ids of the machines that the cloud runs. One that is made again has another.
    pub fn running(&self) -> BTreeSet<String> {
        let bodies = self.site.cloud.resources().into_iter().filter_map(|it| match &*it.kind {
            "aws.ec2.instance" if it.body["State"]["Name"] == "running" => Some(it.id),
            "gcp.compute.instance" => Some(it.body["id"].to_string()),
            _ => None,
        });
        bodies.collect()
    }
}

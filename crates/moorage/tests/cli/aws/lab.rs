//! Clusters that are as small as a manifest allows, since every resource costs time.

use serde_json::{Value, json};

use crate::harness::{Request, Resource, Run, Site};

const EC2: &str = "arn:aws:ec2:eu-west-1:123456789012";

/// Settings for the cluster's `spec`.
pub const BALANCER: &str = "  api: {loadBalancer: {class: Network, type: Public}}\n";
pub const IN_SHARED_VPC: &str = "  networkID: vpc-0000cafe\n";
pub const HANDLER: &str = "  nodeTerminationHandler: {enabled: true}\n";
pub const NO_HANDLER: &str = "  nodeTerminationHandler: {enabled: false}\n";
pub const NO_DNS: &str = "  topology: {dns: {type: None}}\n";

/// One manifest among the site's files. It has the groups `control` and `nodes`.
pub struct Cluster<'a> {
    site: &'a Site,
    pub name: &'a str,
}

impl<'a> Cluster<'a> {
    /// Its subnet is `10.30.NUMBER.0/24`.
    pub fn write(site: &'a Site, name: &'a str, number: u8, settings: &[&str]) -> Self {
        let (cluster, settings) = (Self { site, name }, settings.concat());
        let manifest = format!(
            "apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {{name: {name}}}
spec:
  cloudProvider: aws
  kubernetesVersion: 1.35.7
  networking: {{cni: {{}}}}
  networkCIDR: 10.30.0.0/16
  subnets:
  - {{name: main, type: Public, zone: eu-west-1a, cidr: 10.30.{number}.0/24}}
  etcdClusters:
  - {{name: main, etcdMembers: [{{name: a, instanceGroup: control}}]}}
  - {{name: events, etcdMembers: [{{name: a, instanceGroup: control}}]}}
{settings}"
        );
        let groups = [cluster.group("control", "Master", 1), cluster.group("nodes", "Node", 1)];
        site.write(&cluster.file(), manifest + &groups.concat());
        cluster
    }

    /// The text of a group of `size` machines. One of nodes may grow to five.
    pub fn group(&self, name: &str, role: &str, size: u8) -> String {
        let (cluster, most) = (self.name, if role == "Node" { 5 } else { size });
        format!(
            "---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {{name: {name}, labels: {{kops.k8s.io/cluster: {cluster}}}}}
spec: {{role: {role}, machineType: m6i.large, minSize: {size}, maxSize: {most}, subnets: [main]}}
"
        )
    }

    pub fn append(&self, text: &str) {
        self.site.write(&self.file(), self.site.read(&self.file()) + text);
    }

    #[track_caller]
    pub fn edit(&self, from: &str, to: &str) {
        self.site.edit_in(&self.file(), from, to);
    }

    pub fn run(&self, line: &str) -> Run {
        self.site.run(&format!("{line} {} --cloud-only", self.file()))
    }

    #[track_caller]
    pub fn apply(&self) -> Run {
        self.run("apply --yes").succeeds()
    }

    #[track_caller]
    pub fn destroy(&self) -> Run {
        self.run("destroy --yes").succeeds()
    }

    #[track_caller]
    pub fn assert_settled(&self) -> Run {
        self.run("plan --detailed-exitcode").succeeds().writes_nothing()
    }

    /// What bears its tag.
    pub fn resources(&self) -> Vec<Resource> {
        let tag = format!("\"kubernetes.io/cluster/{}\"", self.name);
        let mut resources = self.site.cloud.resources();
        resources.retain(|resource| resource.body.to_string().contains(&tag));
        resources
    }

    fn file(&self) -> String {
        format!("{}.yaml", self.name)
    }
}

/// The VPC that [`IN_SHARED_VPC`] names.
pub fn plant_vpc(site: &Site) {
    let vpc = json!({"CidrBlock": "10.30.0.0/16", "EnableDnsHostnames": true});
    plant(site, "vpc/vpc-0000cafe", vpc);
    let attached = json!({"Attachments": [{"VpcId": "vpc-0000cafe"}]});
    plant(site, "internet-gateway/igw-0000cafe", attached);
}

/// Something of EC2's.
pub fn plant(site: &Site, resource: &str, body: Value) {
    site.cloud.put(&format!("{EC2}:{resource}"), body);
}

/// The name of a call that is sent as a form, and of any other its path.
pub fn action(request: &Request) -> &str {
    request.body["Action"].as_str().unwrap_or(&request.path)
}

pub fn actions_written(run: &Run) -> Vec<&str> {
    run.requests.iter().filter(|request| request.mutating).map(action).collect()
}

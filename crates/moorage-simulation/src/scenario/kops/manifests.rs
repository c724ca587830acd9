//! A cluster, written as kOps's manifests.

use serde_json::{Value, json};

use super::cluster::{Addon, Cloud, Cluster, DOMAIN, Group, Network, Role, ZONES};
use crate::scenario::{Files, aws, gce};

/// One of a cluster's subnets on AWS.
pub struct Subnet {
    pub name: String,
    pub zone: char,
    pub kind: &'static str,
    pub range: String,
    /// The one that it has if it is shared.
    pub id: String,
}

impl Cluster {
    pub fn files(&self) -> Files {
        let cluster = document("Cluster", json!({"name": self.name}), self.spec());
        let groups = self.groups.iter().map(|group| {
            let metadata =
                json!({"name": group.name, "labels": {"kops.k8s.io/cluster": self.name}});
            document("InstanceGroup", metadata, self.group_spec(group))
        });
        Files::Manifests(Vec::from_iter([cluster].into_iter().chain(groups)).join("---\n"))
    }

    /// The range of its one subnetwork on GCE.
    pub fn range(&self) -> String {
        format!("10.{}.0.0/20", 30 + self.plot)
    }

    pub fn pod_range(&self) -> String {
        format!("10.{}.0.0/17", 80 + self.plot)
    }

    pub fn subnets(&self) -> Vec<Subnet> {
        let kinds = match self.is_private {
            true => [("main", "Private"), ("utility", "Utility")].to_vec(),
            false => [("main", "Public")].to_vec(),
        };
        let mut subnets = Vec::new();
        for (row, (stem, kind)) in kinds.into_iter().enumerate() {
            for (column, &zone) in ZONES[..self.zones].iter().enumerate() {
                let number = 100 * self.plot + 10 * row + column;
                let (range, id) = (format!("10.30.{number}.0/24"), format!("subnet-{number:08}"));
                subnets.push(Subnet { name: format!("{stem}-{zone}"), zone, kind, range, id });
            }
        }
        subnets
    }

    fn spec(&self) -> Value {
        let member = |group: &Group| {
            let name = group.zones[0];
            json!({"name": name, "instanceGroup": group.name, "volumeSize": self.etcd_size})
        };
        let members: Vec<_> = self.with_role(Role::Master).map(member).collect();
        let mut spec = json!({
            "kubernetesVersion": "1.34.3",
            "api": {"dns": {}},
            "networking": {"cni": {}},
            "topology": {"dns": {"type": if self.has_dns { "Public" } else { "None" }}},
            "dnsZone": self.has_dns.then_some(DOMAIN),
            "sshAccess": self.ssh_access,
            "kubernetesApiAccess": self.api_access,
            "nodePortAccess": self.node_port_access,
            "cloudLabels": self.labels,
            "etcdClusters": [{"name": "main", "etcdMembers": members}],
        });
        if let Some(balancer) = self.balancer {
            spec["api"] = json!({"loadBalancer": {"type": format!("{balancer:?}")}});
        }
        match self.cloud {
            Cloud::Gce => self.write_for_gce(&mut spec),
            Cloud::Aws => self.write_for_aws(&mut spec),
        }
        spec
    }

    fn write_for_gce(&self, spec: &mut Value) {
        spec["cloudProvider"] = json!("gce");
        spec["project"] = json!(gce::PROJECT);
        spec["networkID"] = json!((self.network != Network::Own).then_some(gce::SHARED_NETWORK));
        spec["subnets"] = json!([{
            "name": "main",
            "id": (self.network == Network::SharedWithSubnets).then_some(gce::SHARED_SUBNETWORK),
            "type": if self.is_private { "Private" } else { "Public" },
            "region": self.cloud.region(),
            "cidr": self.range(),
        }]);
        if self.has_alias_ranges {
            spec["networking"] = json!({"gce": {}});
            spec["podCIDR"] = json!(self.pod_range());
            spec["serviceClusterIPRange"] = json!("10.90.0.0/24");
        }
    }

    fn write_for_aws(&self, spec: &mut Value) {
        spec["cloudProvider"] = json!("aws");
        spec["networkCIDR"] = json!(aws::VPC_RANGE);
        spec["networkID"] = json!((self.network != Network::Own).then_some(aws::SHARED_VPC));
        let subnet = |Subnet { name, zone, kind, range, id }| {
            let id = (self.network == Network::SharedWithSubnets).then_some(id);
            json!({"name": name, "id": id, "zone": self.cloud.zone(zone), "type": kind, "cidr": range})
        };
        spec["subnets"] = self.subnets().into_iter().map(subnet).collect();
        if self.balancer.is_some() {
            spec["api"]["loadBalancer"]["class"] = json!("Network");
        }
        spec["externalPolicies"] = json!(self.node_policy.map(|arn| json!({"node": [arn]})));
        spec["certManager"] = json!({"enabled": true});
        for addon in Addon::ALL {
            let field = match addon {
                Addon::LoadBalancerController => "awsLoadBalancerController",
                Addon::TerminationHandler => "nodeTerminationHandler",
                Addon::Autoscaler => "clusterAutoscaler",
            };
            spec[field] = json!({"enabled": self.addons.contains(&addon)});
        }
        if self.has_addon_roles {
            let store = format!("s3://{}/{}", aws::DISCOVERY_BUCKET, self.name);
            spec["iam"] = json!({"useServiceAccountExternalPermissions": true});
            spec["serviceAccountIssuerDiscovery"] =
                json!({"discoveryStore": store, "enableAWSOIDCProvider": true});
        }
    }

    fn group_spec(&self, group: &Group) -> Value {
        let volume = |size| json!([{"device": "/dev/xvdd", "size": size}]);
        let mut spec = json!({
            "role": format!("{:?}", group.role),
            "minSize": group.min,
            "maxSize": group.max,
            "machineType": group.machine_type,
            "rootVolumeSize": group.root_size,
            "volumes": group.scratch_size.map(volume),
            "cloudLabels": group.labels,
            "nodeLabels": group.node_label.map(|value| json!({"pool": value})),
            "taints": group.taint.map(|value| [format!("dedicated={value}:NoSchedule")]),
        });
        let zones = group.zones.iter();
        match self.cloud {
            Cloud::Gce => {
                spec["subnets"] = json!(["main"]);
                spec["zones"] = zones.map(|zone| self.cloud.zone(*zone)).collect();
                spec["gcpProvisioningModel"] = json!(group.is_spot.then_some("SPOT"));
            }
            Cloud::Aws => {
                spec["subnets"] = zones.map(|zone| format!("main-{zone}")).collect();
                spec["maxPrice"] = json!(group.is_spot.then_some("0.25"));
                spec["warmPool"] = json!(group.has_warm_pool.then(|| json!({"minSize": 1})));
            }
        }
        spec
    }
}

/// YAML with a line for each field of the spec, so that a plan has lines to cite.
fn document(kind: &str, metadata: Value, mut spec: Value) -> String {
    drop_nulls(&mut spec);
    let fields = spec.as_object().into_iter().flatten();
    let lines: String = fields.map(|(name, value)| format!("  {name}: {value}\n")).collect();
    format!("apiVersion: kops.k8s.io/v1alpha2\nkind: {kind}\nmetadata: {metadata}\nspec:\n{lines}")
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

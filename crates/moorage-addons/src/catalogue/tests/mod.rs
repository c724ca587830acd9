mod dependents;
mod recipes;
mod settings;

use moorage_core::{Json, Problem};
use moorage_manifest::{File, Manifests};
use serde_json::json;

use super::{Context, ScalingGroup, wanted};
use crate::Addon;

/// A cluster's `spec`, and what its cloud's model would say.
#[derive(Clone)]
struct Sample {
    spec: Json,
    context: Context,
    additional: Vec<Json>,
}

fn aws() -> Sample {
    let subnet = json!({"name": "a", "zone": "eu-west-1a", "type": "Public"});
    Sample::new(json!({"cloudProvider": "aws", "networkCIDR": "10.0.0.0/16", "subnets": [subnet]}))
}

fn gce() -> Sample {
    let subnet = json!({"name": "a", "region": "europe-west4", "type": "Public"});
    Sample::new(json!({"cloudProvider": "gce", "project": "acme-shop", "subnets": [subnet]}))
}

impl Sample {
    fn new(mut spec: Json) -> Self {
        let members = json!([{"name": "a", "instanceGroup": "control"}]);
        spec["etcdClusters"] = json!([{"name": "main", "etcdMembers": members}]);
        let group = |name: &str| ScalingGroup {
            group: name.to_owned(),
            id: format!("{name}.shop.example.com"),
            min_size: 1,
            max_size: 5,
        };
        let context = Context {
            cluster_uid: "u1".to_owned(),
            tags: [("moorage-cluster".to_owned(), "u1".to_owned())].into(),
            zone: Some("Z1".to_owned()),
            scaling_groups: vec![group("control"), group("nodes")],
            ..Context::default()
        };
        Self { spec, context, additional: Vec::new() }
    }

    fn with(mut self, path: &str, value: impl Into<Json>) -> Self {
        *path.split('.').fold(&mut self.spec, |block, key| &mut block[key]) = value.into();
        self
    }

    fn enabling(self, blocks: &str) -> Self {
        blocks.split(' ').fold(self, |sample, block| sample.with(&format!("{block}.enabled"), true))
    }

    fn read(&self) -> Result<Manifests, Vec<Problem>> {
        let file = |kind: &str, name: &str, spec: &Json| {
            let object = json!({"apiVersion": "kops.k8s.io/v1alpha2", "kind": kind, "metadata": {"name": name}, "spec": spec});
            File::new("site/cluster.json", object.to_string())
        };
        let zone =
            if self.spec["cloudProvider"] == "aws" { "eu-west-1a" } else { "europe-west4-a" };
        let group = |role| json!({"role": role, "subnets": ["a"], "zones": [zone]});
        let mut files = vec![
            file("Cluster", "shop.example.com", &self.spec),
            file("InstanceGroup", "control", &group("Master")),
            file("InstanceGroup", "nodes", &group("Node")),
        ];
        files.extend(self.additional.iter().map(|it| File::new("more.json", it.to_string())));
        Manifests::read(&files)
    }

    #[track_caller]
    fn addons(&self) -> Vec<Addon> {
        wanted(&self.read().unwrap(), &self.context).addons
    }

    #[track_caller]
    fn addon(&self, name: &str) -> Addon {
        self.addons().into_iter().find(|addon| addon.recipe.name == name).unwrap()
    }

    #[track_caller]
    fn names(&self) -> String {
        self.addons().into_iter().map(|addon| addon.recipe.name).collect::<Vec<_>>().join(" ")
    }
}

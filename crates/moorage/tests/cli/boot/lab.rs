//! A small cluster on either cloud, with its state in a bucket of that cloud.

use std::{collections::BTreeMap, ops::Deref};

use base64::prelude::{BASE64_STANDARD, Engine};
use moorage_kops::Boot;
use moorage_store::{Access, Location, Store};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

use crate::harness::{Moorage, Resource, Run, Site};

pub const MANIFEST: &str = "cluster.yaml";

#[derive(Clone, Copy, PartialEq)]
pub enum Cloud {
    Aws,
    Gce,
}

pub struct Lab {
    site: Site,
    pub provider: Cloud,
    pub state: String,
    runtime: Runtime,
}

impl Deref for Lab {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.site
    }
}

impl Lab {
    /// `lab.k8s.local`, with the groups `control` and `nodes`.
    pub fn on(provider: Cloud) -> Self {
        let (scheme, settings) = match provider {
            Cloud::Aws => (
                "s3",
                "cloudProvider: aws
  networkCIDR: 10.1.0.0/16
  nodeTerminationHandler: {enabled: false}
  subnets: [{name: main, type: Public, zone: eu-west-1a, cidr: 10.1.0.0/20}]",
            ),
            Cloud::Gce => (
                "gs",
                "cloudProvider: gce
  project: acme
  subnets: [{name: main, type: Public, region: europe-west4, cidr: 10.1.0.0/20}]",
            ),
        };
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let lab =
            Self { site: Site::empty(), provider, state: format!("{scheme}://acme/x"), runtime };
        let cluster = format!(
            "apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {{name: lab.k8s.local}}
spec:
  kubernetesVersion: 1.34.3
  {settings}
  api: {{dns: {{}}}}
  networking: {{cni: {{}}}}
  etcdClusters: [{{name: main, etcdMembers: [{{name: a, instanceGroup: control}}]}}]
"
        );
        lab.write(MANIFEST, cluster);
        lab.add_group("control", "Master");
        lab.add_group("nodes", "Node");
        lab
    }

    pub fn add_group(&self, name: &str, role: &str) {
        let more = match self.provider {
            Cloud::Aws => "machineType: m6i.large",
            Cloud::Gce => "machineType: e2-standard-2, zones: [europe-west4-a]",
        };
        let group = format!(
            "---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {{name: {name}, labels: {{kops.k8s.io/cluster: lab.k8s.local}}}}
spec: {{subnets: [main], minSize: 1, maxSize: 1, role: {role}, {more}}}
"
        );
        self.write(MANIFEST, self.read(MANIFEST) + &group);
    }

    #[track_caller]
    pub fn change(&self, from: &str, to: &str) {
        self.edit_in(MANIFEST, from, to);
    }

    /// Adds a line to the cluster's `spec`.
    pub fn set(&self, line: &str) {
        self.change("  api:", &format!("  {line}\n  api:"));
    }

    pub fn prepare(&self, line: &str) -> Moorage<'_> {
        self.moorage(&format!("{line} --cloud-only --state")).arg(&self.state)
    }

    pub fn command(&self, line: &str) -> Run {
        self.prepare(&format!("{line} {MANIFEST}")).run()
    }

    #[track_caller]
    pub fn update(&self) -> Run {
        self.command("apply --yes --json").succeeds()
    }

    #[track_caller]
    pub fn plan_nothing(&self) -> Run {
        self.command("plan --detailed-exitcode").succeeds().writes_nothing()
    }

    /// The keys of all objects at or under a folder of the cluster's root.
    pub fn keys_in(&self, folder: &str) -> Vec<String> {
        let store = self.folder(folder);
        let objects = self.runtime.block_on(store.objects()).unwrap();
        let mut keys: Vec<_> = objects.iter().map(|it| format!("{folder}/{}", it.name)).collect();
        for child in self.runtime.block_on(store.children()).unwrap() {
            keys.extend(self.keys_in(&format!("{folder}/{child}")));
        }
        keys
    }

    /// The only key under `machines/` that holds `part`.
    #[track_caller]
    pub fn key_with(&self, part: &str) -> String {
        let mut keys = self.keys_in("machines");
        keys.retain(|key| key.contains(part));
        assert_eq!(keys.len(), 1, "{keys:#?}");
        keys.remove(0)
    }

    pub fn object(&self, key: &str) -> Option<Vec<u8>> {
        let (folder, name) = key.rsplit_once('/').unwrap();
        self.runtime.block_on(self.folder(folder).object(name)).unwrap()
    }

    pub fn put_object(&self, key: &str, content: &str) {
        let (folder, name) = key.rsplit_once('/').unwrap();
        self.runtime.block_on(self.folder(folder).put_object(name, content)).unwrap();
    }

    pub fn delete_object(&self, key: &str) {
        let (folder, name) = key.rsplit_once('/').unwrap();
        self.runtime.block_on(self.folder(folder).delete_object(name)).unwrap();
    }

    fn folder(&self, key: &str) -> Store {
        let location = Location::parse(&format!("{}/_moorage/lab.k8s.local/{key}", self.state));
        let access = Access::Sandbox { url: self.cloud.url().to_owned() };
        self.runtime.block_on(Store::open(location.unwrap(), access)).unwrap()
    }

    pub fn all(&self, kind: &str) -> Vec<Resource> {
        self.cloud.resources().into_iter().filter(|resource| resource.kind == kind).collect()
    }

    /// What each group's next machine would be made from.
    pub fn templates(&self) -> BTreeMap<String, Value> {
        let group =
            |name: &Value| name.as_str().unwrap().split(['.', '-']).next().unwrap().to_owned();
        if self.provider == Cloud::Aws {
            let latest = |Resource { body, .. }| {
                let version = body["Versions"].as_array().unwrap().last().unwrap();
                (group(&body["LaunchTemplateName"]), version.clone())
            };
            return self.all("aws.ec2.launch_template").into_iter().map(latest).collect();
        }
        let current = |Resource { body, .. }| {
            let (_, id) = body["instanceTemplate"].as_str().unwrap().split_once("/v1/").unwrap();
            (group(&body["baseInstanceName"]), self.cloud.body(id))
        };
        self.all("gcp.compute.instance_group_manager").into_iter().map(current).collect()
    }

    pub fn script(&self, group: &str) -> Option<String> {
        let template = &self.templates()[group];
        if self.provider == Cloud::Aws {
            let bytes =
                BASE64_STANDARD.decode(template["LaunchTemplateData"]["UserData"].as_str()?);
            return Some(String::from_utf8_lossy(&bytes.unwrap()).into_owned());
        }
        let items = template["properties"]["metadata"]["items"].as_array().unwrap();
        Some(
            items.iter().find(|item| item["key"] == "startup-script")?["value"]
                .as_str()?
                .to_owned(),
        )
    }

    #[track_caller]
    pub fn boot(&self, group: &str) -> Boot {
        Boot::named_in(&self.script(group).unwrap()).unwrap()
    }

    #[track_caller]
    pub fn blueprint(&self, group: &str) -> moorage_blueprint::Blueprint {
        let bytes = self.object(&self.boot(group).blueprint).unwrap();
        moorage_blueprint::Blueprint::from_json(&bytes).unwrap()
    }

    pub fn machine(&self, group: &str) -> Resource {
        let is_it = |machine: &Resource| match self.provider {
            Cloud::Aws => {
                machine.kind == "aws.ec2.instance"
                    && machine.body["Tags"].to_string().contains(&format!("\"{group}\""))
            }
            Cloud::Gce => {
                machine.kind == "gcp.compute.instance"
                    && machine.id.contains(&format!("/instances/{group}-"))
            }
        };
        self.cloud.resources().into_iter().find(is_it).unwrap()
    }

    /// Its group makes another: on AWS, from the current template.
    pub fn lose_machine(&self, group: &str) {
        self.cloud.remove(&self.machine(group).id);
    }
}

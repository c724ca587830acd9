//! A cluster on GCE as kOps lays it out, for names that are too short to be cut.

use moorage_manifest::{InstanceGroup, LoadBalancerKind, Manifests, Role};
use reqwest::Method;
use serde_json::{Value, json};

use crate::gce::lab::{Lab, PROJECT};

const REGIONAL: &str = "regions/europe-west4";

struct Layout<'a> {
    lab: &'a Lab,
    manifests: &'a Manifests,
    dashed: String,
    network: String,
    subnetwork: String,
}

pub fn plant(lab: &Lab, manifests: &Manifests) {
    let (cluster, subnet) = (&manifests.cluster, &manifests.cluster.subnets[0]);
    let dashed = cluster.name.replace('.', "-");
    let network = match &cluster.network.id {
        Some(shared) => format!("{PROJECT}/global/networks/{shared}"),
        None => {
            lab.make("global/networks", json!({"name": dashed, "autoCreateSubnetworks": false}))
        }
    };
    let range = subnet.cidr.as_ref().unwrap().to_string();
    let name = format!("{}-{dashed}", subnet.name);
    let subnetwork = json!({"name": name, "network": network, "ipCidrRange": range});
    let subnetwork = lab.make(&format!("{REGIONAL}/subnetworks"), subnetwork);
    let layout = Layout { lab, manifests, dashed, network, subnetwork };

    let nat = json!({
        "name": layout.name("nat"),
        "natIpAllocateOption": "AUTO_ONLY",
        "sourceSubnetworkIpRangesToNat": "LIST_OF_SUBNETWORKS",
        "subnetworks": [{"name": layout.subnetwork, "sourceIpRangesToNat": ["ALL_IP_RANGES"]}],
    });
    layout.make("routers", "nat", json!({"network": layout.network, "nats": [nat]}));
    layout.firewall();
    let balancer = cluster.api.load_balancer.as_ref().map(|balancer| *balancer.kind);
    let pool = (balancer == Some(LoadBalancerKind::Public)).then(|| layout.public_balancer());
    let groups = manifests.groups.iter().map(|group| layout.group(group, pool.as_deref()));
    let backends: Vec<_> = groups.flatten().map(|group| json!({"group": group})).collect();
    if balancer.is_some() {
        layout.internal_balancer(&backends);
    }
    layout.disks();
}

impl Layout<'_> {
    fn name(&self, thing: &str) -> String {
        format!("{thing}-{}", self.dashed)
    }

    fn tag(&self, role: &str) -> String {
        format!("{}-k8s-io-role-{role}", self.dashed)
    }

    /// `collection` is in the region, unless it says where it is.
    fn make(&self, collection: &str, thing: &str, mut body: Value) -> String {
        body["name"] = self.name(thing).into();
        let place = if collection.contains('/') { String::new() } else { format!("{REGIONAL}/") };
        self.lab.make(&format!("{place}{collection}"), body)
    }

    fn firewall(&self) {
        let rule = |name: &str, targets: &[&str], mut body: Value| {
            body["network"] = self.network.as_str().into();
            body["allowed"] = json!([{"IPProtocol": "tcp"}]);
            body["targetTags"] = targets.iter().map(|role| self.tag(role)).collect();
            self.make("global/firewalls", name, body);
        };
        let control: &[&str] = &["control-plane", "master"];
        rule("node-to-node", &["node"], json!({"sourceTags": [self.tag("node")]}));
        rule("node-to-master", control, json!({"sourceTags": [self.tag("node")]}));

        let cluster = &self.manifests.cluster;
        let has_bastion = self.manifests.groups.iter().any(|group| *group.role == Role::Bastion);
        let api = if cluster.api.load_balancer.is_some() {
            "https-api"
        } else {
            "kubernetes-master-https"
        };
        let mut lists = vec![
            (api, control, &cluster.api.access),
            ("nodeport-external-to-node", &["node"], &cluster.node_port_access),
        ];
        match has_bastion {
            true => lists.push(("ssh-external-to-bastion", &["bastion"], &cluster.ssh_access)),
            false => lists.extend([
                ("ssh-external-to-master", control, &cluster.ssh_access),
                ("ssh-external-to-node", &["node"], &cluster.ssh_access),
            ]),
        }
        // The manifests here open a list to everyone or to no one.
        for (name, targets, access) in lists {
            for (end, all) in [("", "0.0.0.0/0"), ("-ipv6", "::/0")] {
                let body = json!({"sourceRanges": [all], "disabled": access.is_empty()});
                rule(&format!("{name}{end}"), targets, body);
            }
        }
    }

    /// Returns its address, or `default` if the cluster's name leaves no room for one.
    fn account(&self, role: &str) -> String {
        let name = self.name(role);
        let email = format!("{name}@acme-prod.iam.gserviceaccount.com");
        if name.len() > 30 {
            return "default".to_owned();
        }
        if self.lab.cloud.ids().iter().any(|id| id.ends_with(&format!("/{email}"))) {
            return email;
        }
        let post = |path: String, body| self.lab.cloud.call(Method::POST, &path, Some(body));
        post(format!("iam/v1/{PROJECT}/serviceAccounts"), json!({"accountId": name}));
        if role == "control-plane" {
            let project = format!("cloudresourcemanager/v1/{PROJECT}");
            let mut policy = post(format!("{project}:getIamPolicy"), json!({}));
            let members = [format!("serviceAccount:{email}")];
            let mut bindings = policy["bindings"].as_array().cloned().unwrap_or_default();
            bindings.push(json!({"role": "roles/container.serviceAgent", "members": members}));
            policy["bindings"] = bindings.into();
            post(format!("{project}:setIamPolicy"), json!({"policy": policy}));
        }
        email
    }

    /// Returns the instance groups of the control plane.
    fn group(&self, group: &InstanceGroup, pool: Option<&str>) -> Vec<String> {
        let role = match *group.role {
            Role::Node => "node",
            Role::Bastion => "bastion",
            _ => "control-plane",
        };
        let metadata = [
            ("cluster-name", self.manifests.cluster.name.as_str()),
            ("kops-k8s-io-instance-group-name", group.name.as_str()),
        ];
        let image = "projects/ubuntu-os-cloud/global/images/family/ubuntu-2404-lts-amd64";
        let properties = json!({
            "machineType": *group.machine_type,
            "disks": [{"boot": true, "autoDelete": true, "initializeParams": {"sourceImage": image}}],
            "networkInterfaces": [{"network": self.network, "subnetwork": self.subnetwork}],
            "tags": {"items": [self.tag(role)]},
            "labels": {"k8s-io-cluster-name": self.dashed, format!("k8s-io-role-{role}"): role},
            "metadata": {"items": metadata.map(|(key, value)| json!({"key": key, "value": value}))},
            "serviceAccounts": [{"email": self.account(role)}],
        });
        // The first is from before an update, and nothing uses it.
        let [_, template] = [1_700_000_000, 1_750_000_000].map(|time| {
            let name = format!("{}-{time}", self.name(&group.name));
            self.lab
                .make("global/instanceTemplates", json!({"name": name, "properties": properties}))
        });

        let is_control = *group.role == Role::ControlPlane;
        let manager = |zone: &moorage_manifest::Written<String>| {
            let manager = json!({
                "baseInstanceName": *group.name,
                "instanceTemplate": template,
                "targetSize": *group.min_size as usize / group.zones.len(),
                "targetPools": Vec::from_iter(pool.filter(|_| is_control)),
            });
            let thing = format!("{}-{}", zone.rsplit('-').next().unwrap(), group.name);
            let id = self.make(&format!("zones/{zone}/instanceGroupManagers"), &thing, manager);
            id.replace("instanceGroupManagers", "instanceGroups")
        };
        let groups: Vec<_> = group.zones.iter().map(manager).collect();
        if is_control { groups } else { Vec::new() }
    }

    fn front(&self, thing: &str, address: Value, mut rule: Value) {
        let address = self.make("addresses", thing, address);
        rule["IPAddress"] = self.lab.cloud.body(&address)["address"].clone();
        rule["IPProtocol"] = "TCP".into();
        let rule = self.make("forwardingRules", thing, rule);
        let labels = json!({"k8s-io-cluster-name": self.dashed, "name": thing});
        self.lab.cloud.drift(&rule, |rule| rule["labels"] = labels);
    }

    /// Returns its target pool.
    fn public_balancer(&self) -> String {
        let check = self.make("global/httpHealthChecks", "api", json!({"port": 3990}));
        let pool = self.make("targetPools", "api", json!({"healthChecks": [check]}));
        self.front("api", json!({}), json!({"target": pool, "portRange": "443-443"}));
        pool
    }

    fn internal_balancer(&self, backends: &[Value]) {
        let check = json!({"type": "TCP", "tcpHealthCheck": {"port": 443}});
        let service = json!({
            "loadBalancingScheme": "INTERNAL",
            "protocol": "TCP",
            "healthChecks": [self.make("healthChecks", "api", check)],
            "backends": backends,
        });
        let rule = json!({
            "loadBalancingScheme": "INTERNAL",
            "backendService": self.make("backendServices", "api", service),
            "ports": ["443"],
            "network": self.network,
            "subnetwork": self.subnetwork,
        });
        let address = json!({"addressType": "INTERNAL", "subnetwork": self.subnetwork});
        self.front(&format!("api-{}", self.manifests.cluster.subnets[0].name), address, rule);
    }

    /// etcd-manager attaches each to its member's machine.
    fn disks(&self) {
        for etcd in &self.manifests.cluster.etcd_clusters {
            for member in &etcd.members {
                let zone = &self.manifests.group(&member.instance_group).unwrap().zones[0];
                let labels =
                    json!({"k8s-io-cluster-name": self.dashed, "k8s-io-role-master": "master"});
                let thing = format!("{}-etcd-{}", member.name, etcd.name);
                let body = json!({"sizeGb": "20", "labels": labels});
                let disk = self.make(&format!("zones/{zone}/disks"), &thing, body);
                let is_its = |machine: &crate::harness::Resource| {
                    let Value::Object(labels) = &machine.body["labels"] else { return false };
                    machine.id.contains(&format!("/{zone}/instances/{}-", member.instance_group))
                        && labels["k8s-io-cluster-name"] == self.dashed
                };
                let machine = self.lab.all("instances").into_iter().find(is_its).unwrap();
                self.lab.compute(&format!("{}/attachDisk", machine.id), json!({"source": disk}));
            }
        }
    }
}

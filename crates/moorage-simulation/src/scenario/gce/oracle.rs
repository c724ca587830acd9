//! What the project must hold once the manifests have been applied, in Compute Engine's own terms.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Gce, POLICY, grants, group_of, last_segment, manager, metadata};
use crate::{
    inventory::{Inventory, Resource},
    scenario::kops::{
        Balancer, CLUSTER_LABELS, Cast, Cluster, Findings, GROUP_LABELS, Group, Muster, Network,
        Role, items, text,
    },
};

const ROLES_IN_THE_PROJECT: [&str; 3] = [
    "roles/compute.instanceAdmin.v1",
    "roles/compute.loadBalancerAdmin",
    "roles/compute.securityAdmin",
];

struct Oracle<'a> {
    cluster: &'a Cluster,
    inventory: &'a Inventory,
    cast: Cast<'a>,
    machines: Vec<&'a Resource>,
    found: Findings,
}

pub fn unmet(scenario: &Gce, inventory: &Inventory) -> Vec<String> {
    let (cluster, cast) = (&scenario.cluster, scenario.cast(inventory));
    let machines = scenario.own(inventory, "gcp.compute.instance").collect();
    let mut oracle = Oracle { cluster, inventory, cast, machines, found: Findings::default() };
    let roles = oracle.roles();
    oracle.found.same_set("resources", oracle.cast.roles(), roles);
    if oracle.found.is_empty() {
        oracle.check_network();
        oracle.check_firewall();
        oracle.check_api();
        oracle.check_labels();
        oracle.check_grants();
        cluster.groups.iter().for_each(|group| oracle.check_group(group));
        cluster.fleet.check(&musters(scenario, inventory), &mut oracle.found);
        for group in with_spent_templates(scenario, inventory) {
            let is_due_later = cluster.fleet.is_resized(&group);
            oracle.found.require(is_due_later, format_args!("a template of {group} stays unused"));
        }
    }
    oracle.found.into_lines()
}

pub fn musters(scenario: &Gce, inventory: &Inventory) -> BTreeMap<String, Muster> {
    let cast = scenario.cast(inventory);
    let muster = |group: &Group| {
        let template = template_of(cast.body(&manager(&group.name, group.zones[0])));
        let mut machines: Vec<_> = scenario.own(inventory, "gcp.compute.instance").collect();
        machines.retain(|machine| group_of(&machine.body) == group.name);
        Muster {
            template: template.to_owned(),
            machines: machines.iter().map(|machine| machine.body["id"].to_string()).collect(),
            is_uniform: machines.iter().all(|machine| template_of(&machine.body) == template),
        }
    };
    scenario.cluster.groups.iter().map(|group| (group.name.clone(), muster(group))).collect()
}

/// The groups that have a template which nothing uses.
pub fn with_spent_templates(scenario: &Gce, inventory: &Inventory) -> BTreeSet<String> {
    let users = ["gcp.compute.instance_group_manager", "gcp.compute.instance"];
    let users = users.into_iter().flat_map(|kind| inventory.of_kind(kind));
    let used: BTreeSet<_> = users.map(|user| template_of(&user.body)).collect();
    let templates = scenario.own(inventory, "gcp.compute.instance_template");
    let spent = templates.filter(|template| !used.contains(template.name()));
    spent.map(|template| group_of(&template.body["properties"]).to_owned()).collect()
}

/// The name of the template of a manager or a machine.
fn template_of(body: &Value) -> &str {
    last_segment(body["instanceTemplate"].as_str().unwrap_or(metadata(body, "instance-template")))
}

impl Oracle<'_> {
    fn roles(&self) -> Vec<String> {
        let (cluster, balancer) = (self.cluster, self.cluster.balancer);
        let has_subnet = cluster.network != Network::SharedWithSubnets;
        let conditional: [(bool, &[&str]); 9] = [
            (true, &["service_account control-plane", "service_account node"]),
            (cluster.has_bastion(), &["service_account bastion"]),
            (cluster.network == Network::Own, &["network"]),
            (has_subnet, &["subnetwork main"]),
            (has_subnet && cluster.is_private, &["router nat"]),
            (balancer.is_some(), &["health_check api", "backend_service api"]),
            (balancer.is_some(), &["address api-main", "forwarding_rule api-main"]),
            (balancer.is_some() && !cluster.has_dns, &["forwarding_rule kops-controller-main"]),
            (
                balancer == Some(Balancer::Public),
                &["address api", "backend_service api-public", "forwarding_rule api"],
            ),
        ];
        let wanted = conditional.into_iter().filter(|(is_wanted, _)| *is_wanted);
        let mut roles: Vec<_> = wanted.flat_map(|(_, it)| it).map(|it| it.to_string()).collect();
        roles.extend(self.rules().into_iter().map(|(name, ..)| format!("firewall {name}")));
        if cluster.has_dns {
            roles.extend(["api", "api.internal"].map(|host| self.record(host)));
        }
        for group in &cluster.groups {
            for zone in &group.zones {
                roles.push(manager(&group.name, *zone));
                roles.push(format!("instance_group {} in {zone}", group.name));
            }
        }
        for Group { name, zones, .. } in cluster.with_role(Role::Master) {
            let external = format!("address {name}-external");
            // A running machine keeps the address that the manifests have dropped.
            let address = &self.cast.body(&external)["address"];
            let is_held = |machine: &&Resource| {
                let access = &machine.body["networkInterfaces"][0]["accessConfigs"][0];
                address.is_string() && access["natIP"] == *address
            };
            let stays = !cluster.is_private || self.machines.iter().any(is_held);
            roles.extend(stays.then_some(external));
            roles.extend([
                format!("address {name}-internal"),
                format!("disk {}-etcd-main", zones[0]),
            ]);
        }
        roles
    }

    fn record(&self, host: &str) -> String {
        format!("record_set {host}.{}.", self.cluster.name)
    }

    /// Each rule's name, the role that it leads to, and its ranges if the manifests give them.
    fn rules(&self) -> Vec<(String, &'static str, Option<Vec<String>>)> {
        const CONTROL: &str = "control-plane";
        let cluster = self.cluster;
        let mut fixed = vec![("node-to-node", "node"), ("master-to-node", "node")];
        fixed.extend([("master-to-master", CONTROL), ("node-to-master", CONTROL)]);
        fixed.extend(cluster.balancer.map(|_| ("lb-health-checks", CONTROL)));

        let api = if cluster.balancer.is_some() { "https-api" } else { "kubernetes-master-https" };
        let pod_range = cluster.pod_range();
        let pods = Vec::from_iter(cluster.has_alias_ranges.then_some(pod_range.as_str()));
        let mut lists = vec![
            (api, CONTROL, &cluster.api_access),
            ("nodeport-external-to-node", "node", &cluster.node_port_access),
            ("pod-cidrs-to-node", "node", &pods),
            ("pod-cidrs-to-https-api", CONTROL, &pods),
        ];
        if cluster.has_bastion() {
            fixed.extend([("bastion-to-master-ssh", CONTROL), ("bastion-to-node-ssh", "node")]);
            lists.push(("ssh-external-to-bastion", "bastion", &cluster.ssh_access));
        } else {
            lists.push(("ssh-external-to-master", CONTROL, &cluster.ssh_access));
            lists.push(("ssh-external-to-node", "node", &cluster.ssh_access));
        }

        let mut rules: Vec<_> = fixed.iter().map(|(it, to)| (it.to_string(), *to, None)).collect();
        for (name, to, list) in lists {
            for (suffix, is_v6) in [("", false), ("-ipv6", true)] {
                let ranges = list.iter().filter(|range| range.contains(':') == is_v6);
                let ranges: Vec<_> = ranges.map(|range| range.to_string()).collect();
                rules.extend(
                    (!ranges.is_empty()).then(|| (format!("{name}{suffix}"), to, Some(ranges))),
                );
            }
        }
        rules
    }

    fn check_network(&mut self) {
        let (cluster, found) = (self.cluster, &mut self.found);
        let Some(Resource { body, id, .. }) = self.cast.get("subnetwork main") else { return };
        found.same("the subnetwork's range", text(&body["ipCidrRange"]), cluster.range());
        found.same("Google access", body["privateIpGoogleAccess"] == true, cluster.is_private);
        let mut ranges = items(&body["secondaryIpRanges"]).iter();
        let has_pods = ranges.any(|range| range["ipCidrRange"] == cluster.pod_range());
        found.same("the subnetwork's having the pods' range", has_pods, cluster.has_alias_ranges);
        let served = text(&self.cast.body("router nat")["nats"][0]["subnetworks"][0]["name"]);
        found.same("the subnetwork's having a NAT", served.ends_with(id), cluster.is_private);
    }

    fn check_firewall(&mut self) {
        let member = self.machines.iter().find(|machine| machine.name().starts_with("control-"));
        let tag = member.map_or("", |member| text(&member.body["tags"]["items"][0]));
        for (name, to, ranges) in self.rules() {
            let rule = self.cast.body(&format!("firewall {name}"));
            let list = |field: &str| items(&rule[field]).iter().map(text);
            self.found.require(rule["disabled"] != true, format_args!("{name} is disabled"));
            let target = tag.replace("control-plane", to);
            self.found.same_set(format_args!("targets of {name}"), list("targetTags"), [target]);
            if let Some(ranges) = ranges {
                self.found.same_set(format_args!("ranges of {name}"), list("sourceRanges"), ranges);
            }
        }
    }

    fn check_api(&mut self) {
        let (cluster, cast) = (self.cluster, &self.cast);
        let address = |thing: &str| text(&cast.body(&format!("address {thing}"))["address"]);
        let members = || cluster.with_role(Role::Master);
        for (role, service) in cast.starting_with("backend_service") {
            let live = items(&service.body["backends"]).iter().map(|it| text(&it["group"]));
            let groups = members().map(|it| cast.body(&manager(&it.name, it.zones[0])));
            let groups = groups.map(|manager| text(&manager["instanceGroup"]));
            self.found.same_set(format_args!("backends of {role}"), live, groups);
        }
        for (role, check) in cast.starting_with("health_check") {
            self.found.same(role, check.body["tcpHealthCheck"]["port"].clone(), 443);
        }
        for (role, rule) in cast.starting_with("forwarding_rule") {
            let reserved = address(if role.ends_with("-main") { "api-main" } else { "api" });
            self.found.same(role, text(&rule.body["IPAddress"]), reserved);
        }
        if !cluster.has_dns {
            return;
        }
        let of_members =
            |side| Vec::from_iter(members().map(|it| address(&format!("{}-{side}", it.name))));
        let public = match cluster.balancer {
            Some(Balancer::Public) => vec![address("api")],
            Some(Balancer::Internal) => vec![address("api-main")],
            None => of_members(if cluster.is_private { "internal" } else { "external" }),
        };
        for (host, addresses) in [("api", public), ("api.internal", of_members("internal"))] {
            let live = items(&cast.body(&self.record(host))["rrdatas"]).iter().map(text);
            self.found.same_set(format_args!("the record {host}"), live, addresses);
        }
    }

    fn check_labels(&mut self) {
        let labelled = ["disk", "address", "forwarding_rule"].map(|it| self.cast.starting_with(it));
        for (role, Resource { body, .. }) in labelled.concat() {
            if self.cluster.is_private && role.ends_with("-external") {
                continue;
            }
            for key in CLUSTER_LABELS {
                let (live, label) = (body["labels"][key].clone(), self.cluster.labels.get(key));
                self.found.same(format_args!("label {key} of {role}"), live, label.copied());
            }
            if role.starts_with("disk") {
                let size = self.cluster.etcd_size.to_string();
                self.found.same(format_args!("the size of {role}"), text(&body["sizeGb"]), size);
            }
        }
    }

    fn check_grants(&mut self) {
        let email = text(&self.cast.body("service_account control-plane")["email"]);
        let policy = self.inventory.get(POLICY).map_or(&Value::Null, |policy| &policy.body);
        let held = grants(policy).filter(|(_, it)| *it == format!("serviceAccount:{email}"));
        let held = held.map(|(role, _)| role);
        self.found.same_set("the control plane's roles", held, ROLES_IN_THE_PROJECT);
    }

    fn check_group(&mut self, group: &Group) {
        let name = &group.name;
        let managers: Vec<_> =
            group.zones.iter().map(|zone| self.cast.body(&manager(name, *zone))).collect();
        let size: u64 = managers.iter().filter_map(|it| it["targetSize"].as_u64()).sum();
        let fits = (group.min.into()..=group.max.into()).contains(&size);
        self.found.require(fits, format_args!("group {name} has the size {size}"));

        let template = template_of(managers[0]);
        let all = managers.iter().map(|it| template_of(it));
        self.found.same_set(format_args!("templates of group {name}"), all, [template]);
        let mut templates = self.inventory.of_kind("gcp.compute.instance_template");
        let live = templates.find(|it| it.name() == template);
        self.check_template(group, live.map_or(&Value::Null, |it| &it.body["properties"]));

        let count = self.machines.iter().filter(|it| group_of(&it.body) == name).count();
        self.found.same(format_args!("the number of machines in {name}"), count, size);
    }

    fn check_template(&mut self, group: &Group, template: &Value) {
        let cluster = self.cluster;
        let mut same = |what: &str, live: Value, declared: Value| {
            self.found.same(format_args!("{what} of group {}", group.name), live, declared);
        };
        same("the machine type", template["machineType"].clone(), group.machine_type.into());
        for (at, size) in [(0, Some(group.root_size)), (1, group.scratch_size)] {
            let live = template["disks"][at]["initializeParams"]["diskSizeGb"].clone();
            same("a disk's size", live, size.map(|size| size.to_string()).into());
        }
        let model = if group.is_spot { "SPOT" } else { "STANDARD" };
        same("the model", template["scheduling"]["provisioningModel"].clone(), model.into());
        let access = items(&template["networkInterfaces"][0]["accessConfigs"]);
        if group.role != Role::Bastion {
            same("the public address", (!access.is_empty()).into(), (!cluster.is_private).into());
        }
        for key in CLUSTER_LABELS.into_iter().chain(GROUP_LABELS) {
            let label = group.labels.get(key).or(cluster.labels.get(key));
            same(key, template["labels"][key].clone(), label.copied().into());
        }
        let mut settings = metadata(template, "kube-env").split(';');
        let label = settings.clone().find_map(|it| it.strip_prefix("node_labels=pool="));
        same("the node label", label.into(), group.node_label.into());
        let taint = settings.find_map(|it| it.strip_prefix("node_taints=dedicated="));
        same("the taint", taint.into(), group.taint.map(|it| format!("{it}:NoSchedule")).into());
    }
}

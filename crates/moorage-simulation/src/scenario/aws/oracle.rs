//! What the account must hold once the manifests have been applied, in AWS's own terms.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Aws, HOSTED_ZONE, is_record_of, names_of, tag};
use crate::{
    inventory::{Inventory, Resource},
    scenario::kops::{
        Addon, Balancer, CLUSTER_LABELS, Cast, Cluster, Findings, GROUP_LABELS, Group, Muster,
        Network, Role, items, text,
    },
};

const EVENTS: [&str; 4] =
    ["ASGLifecycle", "SpotInterruption", "InstanceStateChange", "InstanceScheduledChange"];
const NODE_TEMPLATE: &str = "k8s.io/cluster-autoscaler/node-template";

struct Oracle<'a> {
    cluster: &'a Cluster,
    inventory: &'a Inventory,
    cast: Cast<'a>,
    found: Findings,
}

pub fn unmet(scenario: &Aws, inventory: &Inventory) -> Vec<String> {
    let (cluster, cast) = (&scenario.cluster, scenario.cast(inventory));
    let mut oracle = Oracle { cluster, inventory, cast, found: Findings::default() };
    oracle.found.same_set("resources", oracle.cast.roles(), roles(cluster));
    if oracle.found.is_empty() {
        oracle.check_tags();
        oracle.check_network();
        oracle.check_access();
        oracle.check_api();
        oracle.check_permissions();
        cluster.groups.iter().for_each(|group| oracle.check_group(group));
        cluster.fleet.check(&musters(scenario, inventory), &mut oracle.found);
    }
    oracle.found.into_lines()
}

pub fn musters(scenario: &Aws, inventory: &Inventory) -> BTreeMap<String, Muster> {
    let cast = scenario.cast(inventory);
    let muster = |group: &Group| {
        let template = cast.body(&format!("launch_template {}", name_of(group)));
        let version = &template["LatestVersionNumber"];
        // A warm pool's machines stop, and are not lost by that.
        let machines = inventory.of_kind("aws.ec2.instance").filter(|machine| {
            tag(&machine.body, "Name") == tag(template, "Name")
                && !["shutting-down", "terminated"].contains(&text(&machine.body["State"]["Name"]))
        });
        Muster {
            template: format!("{} {version}", template["LaunchTemplateId"]),
            machines: machines.map(|machine| machine.id.clone()).collect(),
            is_uniform: *version == 1,
        }
    };
    scenario.cluster.groups.iter().map(|group| (group.name.clone(), muster(group))).collect()
}

/// The name and the service account of each addon that calls AWS.
fn addons(cluster: &Cluster) -> Vec<(&'static str, &'static str)> {
    let always = [
        ("aws-cloud-controller-manager", "aws-cloud-controller-manager"),
        ("aws-ebs-csi-driver", "ebs-csi-controller-sa"),
    ];
    cluster.addons.iter().copied().map(names_of).chain(always).collect()
}

fn name_of(group: &Group) -> String {
    group.name.clone() + if group.role == Role::Master { ".masters" } else { "" }
}

fn roles(cluster: &Cluster) -> Vec<String> {
    let has_subnets = cluster.network != Network::SharedWithSubnets;
    let has_handler = cluster.addons.contains(&Addon::TerminationHandler);
    let (has_balancer, has_bastion) = (cluster.balancer.is_some(), cluster.has_bastion());
    let conditional: [(bool, &[&str]); 11] = [
        (true, &["security_group masters", "role masters", "instance_profile masters"]),
        (true, &["security_group nodes", "role nodes", "instance_profile nodes"]),
        (cluster.network == Network::Own, &["vpc", "dhcp_options", "internet_gateway"]),
        (has_subnets, &["route_table"]),
        (has_balancer, &["load_balancer api", "listener api"]),
        (has_balancer, &["target_group tcp", "security_group api-elb"]),
        (has_bastion, &["security_group bastion", "role bastions", "instance_profile bastions"]),
        (has_bastion, &["load_balancer bastion", "listener bastion"]),
        (has_bastion, &["target_group bastion", "security_group bastion-elb"]),
        (has_handler, &["queue"]),
        (
            cluster.has_addon_roles,
            &["openid_connect_provider", "object jwks", "object openid-configuration"],
        ),
    ];
    let wanted = conditional.into_iter().filter(|(is_wanted, _)| *is_wanted);
    let mut roles: Vec<_> = wanted.flat_map(|(_, it)| it).map(|it| it.to_string()).collect();
    if has_handler {
        roles.extend(EVENTS.map(|event| format!("rule {event}")));
    }
    if cluster.has_addon_roles {
        roles.extend(addons(cluster).iter().map(|(_, account)| format!("addon_role {account}")));
    }
    for subnet in cluster.subnets().into_iter().filter(|_| has_subnets) {
        roles.push(format!("subnet {}", subnet.name));
        if subnet.kind == "Private" {
            let zone = cluster.cloud.zone(subnet.zone);
            let starts = ["nat_gateway ", "address ", "route_table private-"];
            roles.extend(starts.map(|start| format!("{start}{zone}")));
        }
    }
    for group in &cluster.groups {
        roles.extend(["group", "launch_template"].map(|it| format!("{it} {}", name_of(group))));
    }
    for Group { name, zones, .. } in cluster.with_role(Role::Master) {
        roles.push(format!("network_interface {name}.address"));
        roles.push(format!("volume {}.etcd-main", zones[0]));
    }
    roles
}

/// One field of each item of a list.
fn column<'a>(list: &'a Value, field: &'a str) -> impl Iterator<Item = &'a str> {
    items(list).iter().map(move |item| text(&item[field]))
}

impl Oracle<'_> {
    fn subnet_id(&self, name: &str) -> String {
        let own = self.cast.get(&format!("subnet {name}")).map(|it| it.name().to_owned());
        let shared = || self.cluster.subnets().into_iter().find(|it| it.name == name);
        own.or_else(|| Some(shared()?.id)).unwrap_or_default()
    }

    fn check_tags(&mut self) {
        for (role, Resource { body, .. }) in self.cast.starting_with("") {
            if role.starts_with("object") {
                continue;
            }
            let labels = CLUSTER_LABELS.map(|key| (key, self.cluster.labels.get(key).copied()));
            for (key, value) in
                [("KubernetesCluster", Some(self.cluster.name))].iter().chain(&labels)
            {
                self.found.same(format_args!("tag {key} of {role}"), tag(body, key), *value);
            }
        }
    }

    fn check_network(&mut self) {
        let (cluster, cast) = (self.cluster, &self.cast);
        if let Some(vpc) = cast.get("vpc") {
            self.found.same("the VPC's host names", vpc.body["EnableDnsHostnames"].clone(), true);
        }
        for subnet in cluster.subnets() {
            let (name, id) = (&subnet.name, self.subnet_id(&subnet.name));
            let live = self.inventory.of_kind("aws.ec2.subnet").find(|it| it.name() == id);
            let live = live.map_or(&Value::Null, |it| &it.body);
            self.found.same(format_args!("subnet {name}"), text(&live["CidrBlock"]), subnet.range);
            let kind = tag(live, "SubnetType");
            self.found.same(format_args!("the type of subnet {name}"), kind, subnet.kind);
            if cluster.network == Network::SharedWithSubnets {
                continue;
            }
            let mut tables = cast.starting_with("route_table").into_iter().map(|(_, it)| &it.body);
            let table =
                tables.find(|it| column(&it["Associations"], "SubnetId").any(|it| it == id));
            let route = table.map_or(&Value::Null, |table| &table["Routes"][0]);
            let nat = cast.get(&format!("nat_gateway {}", cluster.cloud.zone(subnet.zone)));
            let leads_out = match nat.filter(|_| subnet.kind == "Private") {
                Some(nat) => route["NatGatewayId"] == nat.name(),
                None => text(&route["GatewayId"]).starts_with("igw-"),
            };
            self.found.require(leads_out, format_args!("subnet {name} has the route {route}"));
        }
    }

    fn check_access(&mut self) {
        let cluster = self.cluster;
        let api = if cluster.balancer.is_some() { "api-elb" } else { "masters" };
        let ssh: &[_] =
            if cluster.has_bastion() { &["bastion-elb"] } else { &["masters", "nodes"] };
        let lists = [
            (443, &[api][..], &cluster.api_access),
            (22, ssh, &cluster.ssh_access),
            (30000, &["nodes"], &cluster.node_port_access),
        ];
        for (role, group) in self.cast.starting_with("security_group") {
            let rules = items(&group.body["IpPermissions"]);
            for (port, doors, list) in lists {
                let on_port = rules.iter().filter(|rule| rule["FromPort"] == port);
                let live = on_port.flat_map(|rule| {
                    column(&rule["IpRanges"], "CidrIp")
                        .chain(column(&rule["Ipv6Ranges"], "CidrIpv6"))
                });
                let is_door = doors.iter().any(|door| role == format!("security_group {door}"));
                let declared = list.iter().filter(|_| is_door);
                self.found.same_set(format_args!("port {port} of {role}"), live, declared);
            }
        }
        let rules = items(&self.cast.body("security_group masters")["IpPermissions"]);
        let nodes = text(&self.cast.body("security_group nodes")["GroupId"]);
        let mut peers = rules.iter().flat_map(|rule| column(&rule["UserIdGroupPairs"], "GroupId"));
        self.found.require(peers.any(|it| it == nodes), "nodes cannot reach the control plane");
    }

    fn check_api(&mut self) {
        let (cluster, cast) = (self.cluster, &self.cast);
        let balancer = cast.body("load_balancer api");
        if let Some(kind) = cluster.balancer {
            let is_public = kind == Balancer::Public;
            let scheme = if is_public { "internet-facing" } else { "internal" };
            self.found.same("the API's scheme", text(&balancer["Scheme"]), scheme);
            let subnets = cluster.subnets().into_iter();
            let subnets = subnets.filter(|subnet| (subnet.kind != "Private") == is_public);
            let subnets: Vec<_> = subnets.map(|subnet| self.subnet_id(&subnet.name)).collect();
            let live = column(&balancer["AvailabilityZones"], "SubnetId");
            self.found.same_set("the API's subnets", live, subnets);
            let live = text(&cast.body("listener api")["DefaultActions"][0]["TargetGroupArn"]);
            let targets = text(&cast.body("target_group tcp")["TargetGroupArn"]);
            self.found.same("the API's targets", live, targets);
        }
        for (role, volume) in cast.starting_with("volume") {
            self.found.same(role, volume.body["Size"].clone(), cluster.etcd_size);
        }

        let zone = self.inventory.get(HOSTED_ZONE).map_or(&Value::Null, |zone| &zone.body);
        let records = items(&zone["ResourceRecordSets"]).iter();
        let live = records.filter(|record| is_record_of(record, cluster.name)).flat_map(|record| {
            let alias = record["AliasTarget"]["DNSName"].as_str();
            let targets = column(&record["ResourceRecords"], "Value").chain(alias);
            targets.map(|to| format!("{} {}", text(&record["Name"]), to.trim_end_matches('.')))
        });
        let members = cast.starting_with("network_interface").into_iter();
        let members = members.map(|(_, it)| ("api.internal", text(&it.body["PrivateIpAddress"])));
        let declared = members.chain(balancer["DNSName"].as_str().map(|name| ("api", name)));
        let declared = declared.map(|(host, to)| format!("{host}.{}. {to}", cluster.name));
        self.found.same_set("records", live, declared.filter(|_| cluster.has_dns));
    }

    fn check_permissions(&mut self) {
        let (cluster, cast) = (self.cluster, &self.cast);
        let own = format!("masters.{}", cluster.name);
        let lodgers = addons(cluster).into_iter().filter(|_| !cluster.has_addon_roles);
        let declared = lodgers.map(|(addon, _)| addon).chain([own.as_str()]);
        let live = column(&cast.body("role masters")["RolePolicyList"], "PolicyName");
        self.found.same_set("the control plane's policies", live, declared);
        let live = column(&cast.body("role nodes")["AttachedManagedPolicies"], "PolicyArn");
        self.found.same_set("the nodes' managed policies", live, cluster.node_policy);
        for (role, it) in
            [cast.starting_with("addon_role"), cast.starting_with("role nodes")].concat()
        {
            let count = items(&it.body["RolePolicyList"]).len();
            self.found.same(format_args!("the number of policies of {role}"), count, 1);
        }
        for (role, profile) in cast.starting_with("instance_profile") {
            self.found.same_set(role, column(&profile.body["Roles"], "RoleName"), [profile.name()]);
        }
        for (role, rule) in cast.starting_with("rule") {
            self.found.same(role, text(&rule.body["State"]), "ENABLED");
            let queue = cast.get("queue").map(|queue| &queue.id);
            self.found.same_set(role, column(&rule.body["Targets"], "Arn"), queue);
        }
    }

    fn check_group(&mut self, group: &Group) {
        let (cluster, name) = (self.cluster, name_of(group));
        let live = self.cast.body(&format!("group {name}"));
        let subnets: Vec<_> =
            group.zones.iter().map(|zone| self.subnet_id(&format!("main-{zone}"))).collect();
        let placed = text(&live["VPCZoneIdentifier"]).split(',');
        self.found.same_set(format_args!("subnets of group {name}"), placed, subnets);
        let targets = match group.role {
            Role::Master => self.cast.get("target_group tcp"),
            Role::Bastion => self.cast.get("target_group bastion"),
            Role::Node => None,
        };
        let fed = items(&live["TargetGroupARNs"]).iter().map(text);
        self.found.same_set(format_args!("targets of group {name}"), fed, targets.map(|it| &it.id));

        let template = self.cast.body(&format!("launch_template {name}"));
        let versions = items(&template["Versions"]);
        let data = versions.last().map_or(&Value::Null, |last| &last["LaunchTemplateData"]);
        let mut same = |what: &str, live: Value, declared: Value| {
            self.found.same(format_args!("{what} of group {name}"), live, declared);
        };
        let template_id = template["LaunchTemplateId"].clone();
        same("the template", live["LaunchTemplate"]["LaunchTemplateId"].clone(), template_id);
        same("the least size", live["MinSize"].clone(), group.min.into());
        same("the greatest size", live["MaxSize"].clone(), group.max.into());
        let warm = live["WarmPoolConfiguration"]["MinSize"].clone();
        same("the warm pool", warm, group.has_warm_pool.then_some(1).into());
        let is_paused =
            group.role != Role::Bastion && cluster.addons.contains(&Addon::TerminationHandler);
        same("the hooks", items(&live["LifecycleHooks"]).len().into(), u8::from(is_paused).into());
        let label = tag(live, &format!("{NODE_TEMPLATE}/label/pool"));
        same("the node label", label.into(), group.node_label.into());
        let taint = tag(live, &format!("{NODE_TEMPLATE}/taint/dedicated"));
        same("the taint", taint.into(), group.taint.map(|it| format!("{it}:NoSchedule")).into());

        same("the machine type", data["InstanceType"].clone(), group.machine_type.into());
        for (at, size) in [(0, Some(group.root_size)), (1, group.scratch_size)] {
            let live = data["BlockDeviceMappings"][at]["Ebs"]["VolumeSize"].clone();
            same("a volume's size", live, size.into());
        }
        let market = data["InstanceMarketOptions"]["MarketType"].clone();
        same("the market", market, group.is_spot.then_some("spot").into());
        if group.role != Role::Bastion {
            let is_public = data["NetworkInterfaces"][0]["AssociatePublicIpAddress"].clone();
            same("the public address", is_public, (!cluster.is_private).into());
        }
        for key in CLUSTER_LABELS.into_iter().chain(GROUP_LABELS) {
            let label = Value::from(group.labels.get(key).or(cluster.labels.get(key)).copied());
            same(key, tag(live, key).into(), label.clone());
            same(key, tag(&data["TagSpecifications"][0], key).into(), label);
        }
    }
}

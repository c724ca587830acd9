//! A cluster as its user thinks of it. The manifests are written from this, and so is the oracle.

use std::collections::{BTreeMap, BTreeSet};

use super::fleet::Fleet;
use crate::dice::Dice;

/// Of the hosted zone, which is someone else's.
pub const DOMAIN: &str = "example.com";
pub const ZONES: [char; 3] = ['a', 'b', 'c'];
pub const CLUSTER_LABELS: [&str; 2] = ["team", "cost-centre"];
pub const GROUP_LABELS: [&str; 1] = ["tier"];

/// A cluster's name and its neighbour's, which holds it, is held by it, or is spelt like it.
const NAMES: [(&str, &str); 6] = [
    ("shop.example.com", "staging.shop.example.com"),
    ("staging.shop.example.com", "shop.example.com"),
    ("shop.example.com", "shop.example.com.au"),
    ("shop-eu.web.example.com", "shop.eu-web.example.com"),
    ("shop.k8s.local", "staging.shop.k8s.local"),
    ("shop.k8s.local", "old-shop.k8s.local"),
];
const RANGES: [&str; 4] = ["0.0.0.0/0", "192.0.2.0/24", "198.51.100.7/32", "2001:db8::/48"];

pub type Labels = BTreeMap<&'static str, &'static str>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cloud {
    Gce,
    Aws,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Network {
    Own,
    Shared,
    SharedWithSubnets,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Balancer {
    Public,
    Internal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Master,
    Node,
    Bastion,
}

/// Those that have a half in AWS, and a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Addon {
    LoadBalancerController,
    TerminationHandler,
    Autoscaler,
}

impl Addon {
    pub const ALL: [Self; 3] =
        [Self::LoadBalancerController, Self::TerminationHandler, Self::Autoscaler];
}

#[derive(Clone, Debug)]
pub struct Cluster {
    pub cloud: Cloud,
    pub name: &'static str,
    pub neighbour_name: &'static str,
    /// Sets its address ranges apart from those of another cluster in the same network.
    pub plot: usize,
    pub network: Network,
    pub is_private: bool,
    /// How many of [`ZONES`] it spans.
    pub zones: usize,
    pub balancer: Option<Balancer>,
    pub has_dns: bool,
    pub ssh_access: Vec<&'static str>,
    pub api_access: Vec<&'static str>,
    pub node_port_access: Vec<&'static str>,
    pub labels: Labels,
    pub etcd_size: u32,
    pub groups: Vec<Group>,
    /// On GCE, whether pods take their addresses from a range of the subnetwork.
    pub has_alias_ranges: bool,
    pub addons: BTreeSet<Addon>,
    /// On AWS, whether addons have roles of their own, or policies on the control plane's.
    pub has_addon_roles: bool,
    /// On AWS, a managed policy for the nodes' role.
    pub node_policy: Option<&'static str>,
    pub fleet: Fleet,
    /// Each name that has left the files, and if that was once, by a renaming, its successor.
    pub retired: BTreeMap<String, Option<String>>,
}

#[derive(Clone, Debug)]
pub struct Group {
    pub name: String,
    pub role: Role,
    pub zones: Vec<char>,
    pub min: u32,
    pub max: u32,
    pub machine_type: &'static str,
    pub root_size: u32,
    pub scratch_size: Option<u32>,
    pub is_spot: bool,
    pub has_warm_pool: bool,
    pub labels: Labels,
    /// The value of the node label `pool`.
    pub node_label: Option<&'static str>,
    /// The value of the taint `dedicated`.
    pub taint: Option<&'static str>,
}

impl Cloud {
    pub fn machine_types(self) -> [&'static str; 3] {
        match self {
            Self::Gce => ["e2-medium", "e2-standard-4", "n2-standard-2"],
            Self::Aws => ["t3.medium", "m6i.large", "c6i.xlarge"],
        }
    }

    pub fn region(self) -> &'static str {
        match self {
            Self::Gce => "europe-west4",
            Self::Aws => "eu-west-1",
        }
    }

    pub fn zone(self, letter: char) -> String {
        let hyphen = if self == Self::Gce { "-" } else { "" };
        format!("{}{hyphen}{letter}", self.region())
    }
}

impl Cluster {
    pub fn generate(cloud: Cloud, dice: &mut Dice) -> Self {
        let (name, neighbour_name) = dice.pick(&NAMES);
        let members = if dice.chance(6) { 3 } else { 1 };
        let mut cluster = Self::smallest(cloud, name, members);
        cluster.neighbour_name = neighbour_name;
        cluster.zones = members.max(if dice.chance(25) { 2 } else { 1 });
        cluster.network =
            dice.pick(&[Network::Own, Network::Own, Network::Shared, Network::SharedWithSubnets]);
        cluster.is_private = dice.chance(35);
        cluster.balancer = dice.pick(&cluster.possible_balancers());
        cluster.has_dns = cluster.can_have_dns() && dice.chance(60);
        cluster.ssh_access = access_list(dice);
        cluster.api_access = access_list(dice);
        cluster.labels = labels(&CLUSTER_LABELS, dice);
        match cloud {
            Cloud::Gce => {
                cluster.has_alias_ranges =
                    cluster.network != Network::SharedWithSubnets && dice.chance(40);
            }
            Cloud::Aws => {
                cluster.addons = Addon::ALL.into_iter().filter(|_| dice.chance(55)).collect();
                cluster.has_addon_roles = dice.chance(50);
            }
        }
        for _ in 0..dice.within(1..=2) {
            let group = cluster.new_node_group(dice);
            cluster.groups.push(group);
        }
        cluster.groups.extend(dice.chance(12).then(|| Group::plain(cloud, Role::Bastion, 'a')));
        cluster
    }

    /// A cluster with a name like this one's, and with the parts that could be mistaken for its.
    pub fn neighbour(&self, dice: &mut Dice) -> Self {
        let mut neighbour = Self::smallest(self.cloud, self.neighbour_name, 1);
        neighbour.plot = 1;
        neighbour.network = dice.pick(&[Network::Own, Network::Shared]);
        neighbour.balancer = self.balancer.map(|_| Balancer::Public);
        neighbour.has_dns = neighbour.can_have_dns();
        neighbour.addons = self.addons.clone();
        neighbour.has_addon_roles = self.has_addon_roles;
        let nodes = self.with_role(Role::Node).take(1);
        neighbour.groups.extend(nodes.map(|group| Group { zones: vec!['a'], ..group.clone() }));
        neighbour
    }

    fn smallest(cloud: Cloud, name: &'static str, members: usize) -> Self {
        let member = |zone: &char| Group::plain(cloud, Role::Master, *zone);
        Self {
            cloud,
            name,
            neighbour_name: "",
            plot: 0,
            network: Network::Own,
            is_private: false,
            zones: members,
            balancer: None,
            has_dns: false,
            ssh_access: Vec::new(),
            api_access: Vec::new(),
            node_port_access: Vec::new(),
            labels: Labels::new(),
            etcd_size: 20,
            groups: ZONES[..members].iter().map(member).collect(),
            has_alias_ranges: false,
            addons: BTreeSet::new(),
            has_addon_roles: false,
            node_policy: None,
            fleet: Fleet::default(),
            retired: BTreeMap::new(),
        }
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(move |group| group.role == role)
    }

    pub fn has_bastion(&self) -> bool {
        self.with_role(Role::Bastion).next().is_some()
    }

    pub fn dashed_name(&self) -> String {
        self.name.replace('.', "-")
    }

    pub(super) fn outdate_all(&mut self) {
        self.groups.iter().for_each(|group| self.fleet.outdate(&group.name));
    }

    /// A renamed group that went, between two looks at the cloud, before its successor was there.
    pub fn left_too_soon(
        &self,
        was_there: impl Fn(&str) -> bool,
        is_there: impl Fn(&str) -> bool,
    ) -> Option<String> {
        self.retired.iter().find_map(|(old, new)| {
            let new = new.as_ref().filter(|new| !self.retired.contains_key(*new))?;
            let is_gap = was_there(old) && !is_there(old) && !is_there(new);
            is_gap.then(|| format!("the group {old} was deleted before {new} was made"))
        })
    }

    pub(super) fn can_have_dns(&self) -> bool {
        self.name.ends_with(DOMAIN)
    }

    /// AWS puts an internal one in private subnets.
    pub(super) fn possible_balancers(&self) -> Vec<Option<Balancer>> {
        let internal = self.cloud == Cloud::Gce || self.is_private;
        let internal = internal.then_some(Some(Balancer::Internal));
        [None, Some(Balancer::Public)].into_iter().chain(internal).collect()
    }

    /// It may be that of a group which was removed.
    pub(super) fn free_name(&self, dice: &mut Dice) -> String {
        let mut names = ["nodes", "nodes-a", "nodes-b", "nodes-batch"].map(String::from).to_vec();
        names.retain(|name| self.groups.iter().all(|group| group.name != *name));
        dice.pick(&names)
    }

    pub(super) fn some_zones(&self, dice: &mut Dice) -> Vec<char> {
        let first = dice.below(self.zones);
        ZONES[first..=first + dice.below(self.zones - first)].to_vec()
    }

    pub(super) fn new_node_group(&self, dice: &mut Dice) -> Group {
        let min = dice.within(0..=2);
        Group {
            name: self.free_name(dice),
            role: Role::Node,
            zones: self.some_zones(dice),
            min,
            max: min + dice.within(0..=2),
            machine_type: dice.pick(&self.cloud.machine_types()),
            root_size: dice.pick(&[30, 64]),
            scratch_size: dice.chance(20).then_some(10),
            is_spot: dice.chance(15),
            has_warm_pool: false,
            labels: labels(&GROUP_LABELS, dice),
            node_label: dice.chance(30).then_some("web"),
            taint: dice.chance(30).then_some("web"),
        }
    }
}

impl Group {
    /// One machine, with no setting of its own.
    pub(super) fn plain(cloud: Cloud, role: Role, zone: char) -> Self {
        Self {
            name: if role == Role::Master { format!("control-{zone}") } else { "gate".into() },
            role,
            zones: vec![zone],
            min: 1,
            max: 1,
            machine_type: cloud.machine_types()[0],
            root_size: 30,
            scratch_size: None,
            is_spot: false,
            has_warm_pool: false,
            labels: Labels::new(),
            node_label: None,
            taint: None,
        }
    }
}

pub(super) fn access_list(dice: &mut Dice) -> Vec<&'static str> {
    RANGES.into_iter().filter(|_| dice.chance(30)).collect()
}

pub(super) fn labels(keys: &[&'static str], dice: &mut Dice) -> Labels {
    let label = |key: &&'static str| Some((*key, dice.pick(&[None, Some("red"), Some("blue")])?));
    keys.iter().filter_map(label).collect()
}

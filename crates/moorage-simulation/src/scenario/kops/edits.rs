//! What a user changes in a cluster's manifests, and what each change gives up.

use super::cluster::{
    Addon, Balancer, CLUSTER_LABELS, Cloud, Cluster, GROUP_LABELS, Group, Network, Role, ZONES,
    access_list, labels,
};
use crate::dice::Dice;

const POLICIES: [Option<&str>; 3] = [
    None,
    Some("arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore"),
    Some("arn:aws:iam::aws:policy/CloudWatchAgentServerPolicy"),
];

/// Something that an edit no longer asks for. Each cloud says which resources that is.
#[derive(Clone, Debug)]
pub enum Loss {
    Group(String),
    Zone {
        group: String,
        zone: char,
    },
    Bastion,
    /// The ways in that an access list, or the lack of a bastion, had opened.
    Access,
    Balancer,
    Dns,
    /// The ways out of private subnets, or the public addresses of public ones.
    Topology,
    Addon(Addon),
    AddonRoles,
}

type Edit = (String, Vec<Loss>);

impl Cluster {
    /// Makes one change, and says what it was.
    pub fn edit(&mut self, dice: &mut Dice) -> Edit {
        loop {
            let edit = match dice.below(if self.cloud == Cloud::Aws { 26 } else { 19 }) {
                0..=3 => self.edit_groups(dice),
                4..=7 => self.edit_size(dice),
                8..=11 => self.edit_machines(dice),
                12..=13 => self.edit_access(dice),
                14..=16 => self.edit_network(dice),
                17..=18 => self.edit_stock(dice),
                _ => self.edit_addons(dice),
            };
            if let Some(edit) = edit {
                return edit;
            }
        }
    }

    fn some_node_group(&self, dice: &mut Dice) -> usize {
        let nodes = (0..self.groups.len()).filter(|at| self.groups[*at].role == Role::Node);
        dice.pick(&Vec::from_iter(nodes))
    }

    fn edit_groups(&mut self, dice: &mut Dice) -> Option<Edit> {
        let (count, at) = (self.with_role(Role::Node).count(), self.some_node_group(dice));
        match dice.below(4) {
            0 if count < 3 => {
                let group = self.new_node_group(dice);
                let what = format!("add the group {}", group.name);
                self.groups.push(group);
                Some((what, vec![]))
            }
            1 if count > 1 => {
                let name = self.groups.remove(at).name;
                self.fleet.retire(&name);
                self.retired.insert(name.clone(), None);
                Some((format!("remove the group {name}"), vec![Loss::Group(name)]))
            }
            2 => {
                let new = self.free_name(dice);
                let old = std::mem::replace(&mut self.groups[at].name, new.clone());
                self.fleet.retire(&old);
                let successor = (!self.retired.contains_key(&old)).then(|| new.clone());
                self.retired.insert(old.clone(), successor);
                Some((format!("rename the group {old} to {new}"), vec![Loss::Group(old)]))
            }
            3 if self.has_bastion() => {
                self.groups.retain(|group| group.role != Role::Bastion);
                self.fleet.retire("gate");
                Some(("remove the bastion".into(), vec![Loss::Group("gate".into()), Loss::Bastion]))
            }
            3 => {
                self.groups.push(Group::plain(self.cloud, Role::Bastion, 'a'));
                Some(("add a bastion".into(), vec![Loss::Access]))
            }
            _ => None,
        }
    }

    fn edit_size(&mut self, dice: &mut Dice) -> Option<Edit> {
        let (at, zones) = (self.some_node_group(dice), self.some_zones(dice));
        let group = &mut self.groups[at];
        self.fleet.resize(&group.name);
        if zones != group.zones {
            let what = format!("move the group {} to the zones {zones:?}", group.name);
            let left = std::mem::replace(&mut group.zones, zones).into_iter();
            let left = left.filter(|zone| !group.zones.contains(zone));
            let losses = left.map(|zone| Loss::Zone { group: group.name.clone(), zone });
            return Some((what, losses.collect()));
        }
        group.min = dice.other(&group.min, &[0, 1, 2, 3]);
        group.max = group.min + dice.within(0..=2);
        Some((format!("resize the group {} to {}..={}", group.name, group.min, group.max), vec![]))
    }

    fn edit_machines(&mut self, dice: &mut Dice) -> Option<Edit> {
        let at = dice.below(self.groups.len());
        let group = &mut self.groups[at];
        let is_node = group.role == Role::Node;
        let values = [None, Some("web"), Some("batch")];
        let what = match dice.below(8) {
            0 => {
                group.machine_type = dice.other(&group.machine_type, &self.cloud.machine_types());
                format!("machine type {}", group.machine_type)
            }
            1 => {
                group.root_size = dice.other(&group.root_size, &[30, 64, 100]);
                format!("root volume {}", group.root_size)
            }
            2 => {
                group.labels = labels(&GROUP_LABELS, dice);
                format!("cloud labels {:?}", group.labels)
            }
            3 if is_node => {
                group.scratch_size = dice.other(&group.scratch_size, &[None, Some(10), Some(50)]);
                format!("scratch volume {:?}", group.scratch_size)
            }
            4 if is_node => {
                group.node_label = dice.other(&group.node_label, &values);
                format!("node label {:?}", group.node_label)
            }
            5 if is_node => {
                group.taint = dice.other(&group.taint, &values);
                format!("taint {:?}", group.taint)
            }
            // AWS keeps no spot machine warm.
            6 if is_node && !group.has_warm_pool => {
                group.is_spot ^= true;
                format!("spot {}", group.is_spot)
            }
            7 if is_node && !group.is_spot && self.cloud == Cloud::Aws => {
                group.has_warm_pool ^= true;
                self.fleet.resize(&group.name);
                format!("warm pool {}", group.has_warm_pool)
            }
            _ => return None,
        };
        self.fleet.outdate(&group.name);
        Some((format!("give the group {} {what}", group.name), vec![]))
    }

    fn edit_access(&mut self, dice: &mut Dice) -> Option<Edit> {
        let (name, list) = match dice.below(3) {
            0 => ("sshAccess", &mut self.ssh_access),
            1 => ("kubernetesApiAccess", &mut self.api_access),
            _ => ("nodePortAccess", &mut self.node_port_access),
        };
        let before = std::mem::replace(list, access_list(dice));
        (before != *list).then(|| (format!("set {name} to {list:?}"), vec![Loss::Access]))
    }

    fn edit_network(&mut self, dice: &mut Dice) -> Option<Edit> {
        let edit = match dice.below(6) {
            0..=2 => {
                self.balancer = dice.other(&self.balancer, &self.possible_balancers());
                (format!("set the load balancer to {:?}", self.balancer), vec![Loss::Balancer])
            }
            3 if self.can_have_dns() => {
                self.has_dns ^= true;
                (format!("set DNS to {}", self.has_dns), vec![Loss::Dns])
            }
            4 if self.zones < 3 => {
                self.zones += 1;
                return Some((format!("add the zone {}", ZONES[self.zones - 1]), vec![]));
            }
            5 if self.network != Network::SharedWithSubnets
                && (self.cloud == Cloud::Gce || self.balancer != Some(Balancer::Internal)) =>
            {
                self.is_private ^= true;
                (format!("set private topology to {}", self.is_private), vec![Loss::Topology])
            }
            _ => return None,
        };
        // Machines are told where the API is.
        self.outdate_all();
        Some(edit)
    }

    fn edit_stock(&mut self, dice: &mut Dice) -> Option<Edit> {
        if dice.chance(35) {
            self.etcd_size += 10;
            return Some((format!("grow etcd's volumes to {}", self.etcd_size), vec![]));
        }
        self.labels = labels(&CLUSTER_LABELS, dice);
        self.outdate_all();
        Some((format!("set the cluster's cloud labels to {:?}", self.labels), vec![]))
    }

    fn edit_addons(&mut self, dice: &mut Dice) -> Option<Edit> {
        Some(match dice.below(8) {
            0 => {
                self.has_addon_roles ^= true;
                // The issuer of tokens is a setting of the API server.
                self.outdate_all();
                let what = format!("set roles for addons to {}", self.has_addon_roles);
                (what, vec![Loss::AddonRoles])
            }
            1 => {
                self.node_policy = dice.other(&self.node_policy, &POLICIES);
                (format!("set the nodes' external policy to {:?}", self.node_policy), vec![])
            }
            _ => match dice.pick(&Addon::ALL) {
                addon if self.addons.remove(&addon) => {
                    (format!("turn off {addon:?}"), vec![Loss::Addon(addon)])
                }
                addon => {
                    self.addons.insert(addon);
                    (format!("turn on {addon:?}"), vec![])
                }
            },
        })
    }
}

//! What a deployment of GKE is made of.

use super::{block::Block, edits::Undo, knob};
use crate::dice::Dice;

pub const PROJECT: &str = "projects/acme-lab";
pub const REGION: &str = "europe-west4";
pub const SHARED_NETWORK: &str = "company-net";
pub const ROLES: [&str; 3] =
    ["roles/logging.logWriter", "roles/monitoring.viewer", "roles/browser"];

/// A group that others have given roles too.
pub const OPERATORS: &str = "group:operators@example.com";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Network,
    Subnetwork,
    Firewall,
    Address,
    Router,
    Nat,
    Account,
    Cluster,
    Pool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pools {
    Inline,
    Separate,
    /// Separate, and with names that moorage makes up.
    Prefixed,
}

/// How the firewall rules, addresses and separate pools are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Repetition {
    BlockByBlock,
    ForEach,
    Count,
}

impl Repetition {
    pub const ALL: [Self; 3] = [Self::BlockByBlock, Self::ForEach, Self::Count];
}

pub struct Design {
    pub name: &'static str,
    /// Keeps its addresses apart from a neighbour's.
    pub octet: u8,
    pub location: String,
    pub pools: Pools,
    is_autoscaled: bool,
    pub repetition: Repetition,
    pub blocks: Vec<(Part, Block)>,
    /// Roles in the project, each for the nodes' account or else for the operators.
    pub grants: Vec<(&'static str, bool)>,
    /// Makes each name that an edit gives a new one.
    serial: u32,
    /// How to take back the last edit.
    pub undo: Option<Undo>,
}

impl Design {
    pub fn generate(name: &'static str, octet: u8, dice: &mut Dice) -> Self {
        let mut design = Self {
            name,
            octet,
            location: format!("{REGION}{}", dice.pick(&["", "-a"])),
            pools: dice.pick(&[Pools::Inline, Pools::Separate, Pools::Separate, Pools::Prefixed]),
            is_autoscaled: dice.chance(50),
            repetition: dice.pick(&Repetition::ALL),
            blocks: Vec::new(),
            grants: ROLES.map(|role| (role, dice.chance(60))).into(),
            serial: 0,
            undo: None,
        };
        design.grants.retain(|_| dice.chance(50));
        let parts = [
            (Part::Network, 70),
            (Part::Subnetwork, 100),
            (Part::Account, 100),
            (Part::Cluster, 100),
            (Part::Pool, 100),
            (Part::Pool, 40),
            (Part::Firewall, 60),
            (Part::Firewall, 30),
            (Part::Address, 40),
            (Part::Router, 30),
        ];
        for (part, percent) in parts {
            if dice.chance(percent) {
                design.add(part, dice);
            }
        }
        design
    }

    /// Returns its name. A router comes with a NAT.
    pub fn add(&mut self, part: Part, dice: &mut Dice) -> String {
        let own = |suffix| format!("{}-{suffix}", self.name);
        let (name, knobs) = match part {
            Part::Network => (own("net"), knob::of_network()),
            Part::Subnetwork => (own("nodes"), knob::of_subnetwork()),
            Part::Account => (own("runner"), knob::of_account()),
            Part::Router => (own("router"), knob::of_router()),
            Part::Nat => (own("nat"), knob::of_nat()),
            Part::Cluster => (self.name.to_owned(), knob::of_cluster()),
            Part::Firewall => (self.fresh_name(part), knob::of_firewall()),
            Part::Address => (self.fresh_name(part), knob::of_address()),
            Part::Pool => (self.fresh_name(part), knob::of_pool(self.is_autoscaled)),
        };
        self.blocks.push((part, Block::generate(&name, knobs, dice)));
        if part == Part::Router {
            self.add(Part::Nat, dice);
        }
        name
    }

    pub fn fresh_name(&mut self, part: Part) -> String {
        self.serial += 1;
        match part {
            Part::Pool => format!("pool{:02}", self.serial),
            _ => format!("{}-{part:?}-{}", self.name, self.serial).to_lowercase(),
        }
    }

    pub fn all(&self, part: Part) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(move |(it, _)| *it == part).map(|(_, block)| block)
    }

    pub fn email(&self) -> String {
        format!("{}-runner@acme-lab.iam.gserviceaccount.com", self.name)
    }

    pub fn member(&self, is_for_nodes: bool) -> String {
        if is_for_nodes { format!("serviceAccount:{}", self.email()) } else { OPERATORS.to_owned() }
    }

    pub fn cluster_id(&self) -> String {
        format!("{PROJECT}/locations/{}/clusters/{}", self.location, self.name)
    }

    /// In the inventory, where a NAT is inside its router. Of a prefixed pool, the start of it.
    pub fn id(&self, part: Part, name: &str) -> String {
        match part {
            Part::Network => format!("{PROJECT}/global/networks/{name}"),
            Part::Firewall => format!("{PROJECT}/global/firewalls/{name}"),
            Part::Subnetwork => format!("{PROJECT}/regions/{REGION}/subnetworks/{name}"),
            Part::Address => format!("{PROJECT}/regions/{REGION}/addresses/{name}"),
            Part::Router | Part::Nat => {
                format!("{PROJECT}/regions/{REGION}/routers/{}-router", self.name)
            }
            Part::Account => format!("{PROJECT}/serviceAccounts/{}", self.email()),
            Part::Cluster => self.cluster_id(),
            Part::Pool => format!("{}/nodePools/{name}", self.cluster_id()),
        }
    }
}

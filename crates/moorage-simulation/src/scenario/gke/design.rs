//! A deployment of GKE: what it is made of, and its Terraform.

use super::{block::Block, knob};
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

pub struct Design {
    pub name: &'static str,
    /// Keeps its addresses apart from a neighbour's.
    octet: u8,
    pub location: String,
    pub pools: Pools,
    pub blocks: Vec<(Part, Block)>,
    /// Roles in the project, each for the nodes' account or else for the operators.
    pub grants: Vec<(&'static str, bool)>,
    /// Makes each name that an edit gives a new one.
    serial: u32,
}

impl Design {
    pub fn generate(name: &'static str, octet: u8, dice: &mut Dice) -> Self {
        let mut design = Self {
            name,
            octet,
            location: format!("{REGION}{}", dice.pick(&["", "-a"])),
            pools: dice.pick(&[Pools::Inline, Pools::Separate, Pools::Separate, Pools::Prefixed]),
            blocks: Vec::new(),
            grants: ROLES.map(|role| (role, dice.chance(60))).into(),
            serial: 0,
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
            Part::Pool => (self.fresh_name(part), knob::of_pool(dice.chance(50))),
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

    pub fn text(&self) -> String {
        let provider = format!(
            "provider \"google\" {{\n  project = \"acme-lab\"\n  region = \"{REGION}\"\n}}\n"
        );
        let blocks = self.blocks.iter().map(|(part, block)| self.resource(*part, block));
        let grants = self.grants.iter().enumerate().map(|(index, (role, is_for_nodes))| {
            let member = match is_for_nodes {
                true => self.reference(Part::Account, "member"),
                false => quoted(OPERATORS),
            };
            // By position, so that removing one grant gives the later ones other addresses.
            format!(
                "resource \"google_project_iam_member\" \"grant_{index}\" {{\n  project = \"acme-lab\"\n  role = \"{role}\"\n  member = {member}\n}}\n"
            )
        });
        [provider].into_iter().chain(blocks).chain(grants).collect()
    }

    fn reference(&self, part: Part, attribute: &str) -> String {
        match self.all(part).next() {
            Some(block) => format!("{}.{}.{attribute}", type_name(part), block.label),
            None => quoted(SHARED_NETWORK),
        }
    }

    fn resource(&self, part: Part, block: &Block) -> String {
        let name = ("name", quoted(&block.name));
        let network = || ("network", self.reference(Part::Network, "id"));
        let text = |path, value: &str| (path, quoted(value));
        let raw = |path, expression: &str| (path, expression.to_owned());
        let fixed = match part {
            Part::Network => vec![name, raw("auto_create_subnetworks", "false")],
            Part::Subnetwork => vec![
                name,
                network(),
                text("ip_cidr_range", &format!("10.{}.0.0/20", self.octet)),
                text("secondary_ip_range.range_name", "pods"),
                text("secondary_ip_range.ip_cidr_range", &format!("10.{}.0.0/16", self.octet + 1)),
            ],
            Part::Firewall => vec![name, network(), text("allow.protocol", "icmp")],
            Part::Address => vec![name],
            Part::Router => vec![name, network()],
            Part::Nat => vec![
                name,
                ("router", self.reference(Part::Router, "name")),
                text("nat_ip_allocate_option", "AUTO_ONLY"),
                text("source_subnetwork_ip_ranges_to_nat", "ALL_SUBNETWORKS_ALL_IP_RANGES"),
            ],
            Part::Account => vec![text("account_id", &block.name)],
            Part::Cluster => return self.cluster(block, network()),
            Part::Pool if self.pools == Pools::Inline => return String::new(),
            Part::Pool => {
                let cluster = ("cluster", self.reference(Part::Cluster, "id"));
                [vec![cluster], self.pool_arguments(block)].concat()
            }
        };
        block.resource(type_name(part), &fixed)
    }

    fn cluster(&self, block: &Block, network: (&str, String)) -> String {
        let mut fixed = vec![
            ("name", quoted(&block.name)),
            ("location", quoted(&self.location)),
            network,
            ("subnetwork", self.reference(Part::Subnetwork, "id")),
            ("deletion_protection", "false".to_owned()),
            ("ip_allocation_policy.cluster_secondary_range_name", quoted("pods")),
        ];
        let mut inline = String::new();
        if self.pools == Pools::Inline {
            for pool in self.all(Part::Pool) {
                inline +=
                    &format!("  node_pool {{\n{}  }}\n", pool.body(&self.pool_arguments(pool)));
            }
        } else {
            fixed.push(("initial_node_count", "1".to_owned()));
            fixed.push(("remove_default_node_pool", "true".to_owned()));
        }
        let (type_name, body) = (type_name(Part::Cluster), block.body(&fixed));
        format!("resource \"{type_name}\" \"{}\" {{\n{body}{inline}}}\n", block.label)
    }

    fn pool_arguments(&self, pool: &Block) -> Vec<(&'static str, String)> {
        let naming = if self.pools == Pools::Prefixed { "name_prefix" } else { "name" };
        let account = self.reference(Part::Account, "email");
        vec![(naming, quoted(&pool.name)), ("node_config.service_account", account)]
    }
}

fn type_name(part: Part) -> &'static str {
    match part {
        Part::Network => "google_compute_network",
        Part::Subnetwork => "google_compute_subnetwork",
        Part::Firewall => "google_compute_firewall",
        Part::Address => "google_compute_address",
        Part::Router => "google_compute_router",
        Part::Nat => "google_compute_router_nat",
        Part::Account => "google_service_account",
        Part::Cluster => "google_container_cluster",
        Part::Pool => "google_container_node_pool",
    }
}

fn quoted(text: &str) -> String {
    format!("\"{text}\"")
}

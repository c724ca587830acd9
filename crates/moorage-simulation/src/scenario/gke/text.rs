//! A deployment of GKE, as Terraform.

use serde_json::{Map, Value};

use super::{
    block::{Block, nest},
    design::{Design, OPERATORS, Part, Pools, REGION, Repetition, SHARED_NETWORK},
};

impl Design {
    pub fn text(&self) -> String {
        let provider = format!(
            "provider \"google\" {{\n  project = \"acme-lab\"\n  region = \"{REGION}\"\n}}\n"
        );
        let alone = self.blocks.iter().filter(|(part, _)| !self.is_repeated(*part));
        let repeated = [Part::Firewall, Part::Address, Part::Pool].map(|part| self.repeated(part));
        let blocks = alone.map(|(part, block)| self.resource(*part, block));
        let blocks = blocks.chain(repeated.into_iter().flatten());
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

    fn is_repeated(&self, part: Part) -> bool {
        let is_many = [Part::Firewall, Part::Address].contains(&part)
            || (part, self.pools) == (Part::Pool, Pools::Separate);
        is_many && self.repetition != Repetition::BlockByBlock
    }

    /// One block for all of a kind, with their values in a local.
    fn repeated(&self, part: Part) -> Option<String> {
        let first = self.all(part).next().filter(|_| self.is_repeated(part))?;
        let values = |block: &Block| {
            let settings = block.settings.iter().map(|(knob, it)| (knob.path.into(), it.clone()));
            let name = ("name".to_owned(), block.name.as_str().into());
            (block.label.clone(), Value::Object(settings.chain([name]).collect()))
        };
        let (local, type_name) = (format!("{part:?}").to_lowercase(), type_name(part));
        let all: Map<_, _> = self.all(part).map(values).collect();
        let (repeats, each) = match self.repetition {
            Repetition::Count => (
                ("count", format!("length(local.{local})")),
                format!("values(local.{local})[count.index]"),
            ),
            _ => (("for_each", format!("local.{local}")), "each.value".to_owned()),
        };
        let value = |path: &str| format!("{each}[\"{path}\"]");
        let settings = first.settings.iter().map(|(knob, _)| (knob.path, value(knob.path)));
        let arguments =
            [vec![repeats], self.fixed(part, value("name")), settings.collect()].concat();
        let (all, body) = (Value::Object(all), nest(&arguments, 1));
        Some(format!(
            "locals {{\n  {local} = {all}\n}}\nresource \"{type_name}\" \"all\" {{\n{body}}}\n"
        ))
    }

    fn resource(&self, part: Part, block: &Block) -> String {
        let body = |part, block: &Block| block.body(&self.fixed(part, quoted(&block.name)));
        let inline = |pool| format!("  node_pool {{\n{}  }}\n", body(Part::Pool, pool));
        let pools = match (part, self.pools) {
            (Part::Pool, Pools::Inline) => return String::new(),
            (Part::Cluster, Pools::Inline) => self.all(Part::Pool).map(inline).collect(),
            _ => String::new(),
        };
        let (type_name, label, body) = (type_name(part), &block.label, body(part, block));
        format!("resource \"{type_name}\" \"{label}\" {{\n{body}{pools}}}\n")
    }

    /// The arguments that no edit changes, given an expression for its name.
    fn fixed(&self, part: Part, own_name: String) -> Vec<(&'static str, String)> {
        let name = ("name", own_name.clone());
        let network = || ("network", self.reference(Part::Network, "id"));
        let text = |path, value: &str| (path, quoted(value));
        let raw = |path, expression: &str| (path, expression.to_owned());
        match part {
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
            Part::Account => vec![("account_id", own_name)],
            Part::Cluster => {
                let mut fixed = vec![
                    name,
                    text("location", &self.location),
                    network(),
                    ("subnetwork", self.reference(Part::Subnetwork, "id")),
                    raw("deletion_protection", "false"),
                    text("ip_allocation_policy.cluster_secondary_range_name", "pods"),
                ];
                let bare =
                    [raw("initial_node_count", "1"), raw("remove_default_node_pool", "true")];
                fixed.extend(bare.into_iter().filter(|_| self.pools != Pools::Inline));
                fixed
            }
            Part::Pool => {
                let account =
                    ("node_config.service_account", self.reference(Part::Account, "email"));
                let cluster = ("cluster", self.reference(Part::Cluster, "id"));
                match self.pools {
                    Pools::Inline => vec![name, account],
                    Pools::Separate => vec![name, cluster, account],
                    Pools::Prefixed => vec![("name_prefix", own_name), cluster, account],
                }
            }
        }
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

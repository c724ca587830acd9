//! Terraform files that write every attribute in the provider's schema.

use std::collections::BTreeMap;

use moorage_core::{Json, Mutability};

use super::samples::{Variant, is_stuck, sections};
use crate::provider::{self, CLUSTER, POOL, entries};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Create,
    /// Each field that changes in place has another value.
    Update,
    /// Those fields are gone.
    Removal,
}

impl Stage {
    pub const ALL: [Self; 3] = [Self::Create, Self::Update, Self::Removal];

    pub fn heading(self) -> &'static str {
        match self {
            Self::Create => "After a create",
            Self::Update => "After a change",
            Self::Removal => "After a removal",
        }
    }
}

/// The values that each attribute was given, by its resource type and path.
pub type Written = BTreeMap<String, Vec<String>>;

pub struct Files {
    pub text: String,
    pub written: Written,
    stage: Stage,
}

/// A variant, as it is written in one resource.
#[derive(Clone, Copy)]
struct Site<'a> {
    variant: &'a Variant,
    /// The type whose rows the variant's paths are.
    table: &'a str,
    /// What leads to those paths from the resource's type.
    origin: &'a str,
    /// Stands for `@@` in a value.
    name: &'a str,
}

/// What a cluster needs for any of the pools to be in it.
const HOST: &str = r#"
location = "europe-west4-a"
deletion_protection = false
min_master_version = "1.34.9-gke.1065000"
subnetwork = google_compute_subnetwork.nodes.id
release_channel { channel = "UNSPECIFIED" }
workload_identity_config { workload_pool = "acme.svc.id.goog" }
"#;

impl Files {
    /// Each pool is written three times: as a resource, inline, and as a cluster's `node_config`.
    pub fn generate(stage: Stage) -> Self {
        let text = include_str!("surroundings.tf").to_owned();
        let mut files = Self { text, written: Written::new(), stage };
        let cluster = provider::block(CLUSTER);
        for variant in sections("cluster") {
            let site = Site { variant, table: CLUSTER, origin: CLUSTER, name: variant.name };
            let body = files.body(site, cluster, "");
            files.resource(CLUSTER, variant.name, &body);
        }
        let mut inline = String::new();
        for variant in sections("pool") {
            let site = Site { variant, table: POOL, origin: POOL, name: variant.name };
            let body = files.body(site, provider::block(POOL), "");
            files.resource(POOL, variant.name, &body);

            let (origin, name) = (&format!("{CLUSTER}.node_pool"), &format!("in-{}", variant.name));
            let block = &cluster["block_types"]["node_pool"]["block"];
            let body = files.body(Site { origin, name, ..site }, block, "");
            inline += &format!("node_pool {{\n{body}}}\n");

            let name = &format!("implied-{}", variant.name);
            let block = &cluster["block_types"]["node_config"]["block"];
            let body = files.body(Site { origin: CLUSTER, name, ..site }, block, "node_config.");
            files.host(name, &format!("initial_node_count = 1\nnode_config {{\n{body}}}\n"));
        }
        files.host("inline", &inline);
        files.host("host", "initial_node_count = 1\nremove_default_node_pool = true\n");
        files
    }

    fn resource(&mut self, type_name: &str, name: &str, body: &str) {
        self.text += &format!("\nresource {type_name:?} {name:?} {{\n{body}}}\n");
    }

    fn host(&mut self, name: &str, body: &str) {
        self.resource(CLUSTER, name, &format!("name = {name:?}{HOST}{body}"));
    }

    /// The text inside `block`, whose attributes' paths start with `prefix`.
    fn body(&mut self, site: Site, block: &Json, prefix: &str) -> String {
        let (mut lines, mut text) = (Vec::new(), String::new());
        for (name, nested) in entries(&block["block_types"]) {
            let path = format!("{prefix}{name}");
            if site.table == CLUSTER && ["node_pool", "node_config"].contains(&path.as_str()) {
                continue;
            }
            let inside = self.body(site, &nested["block"], &format!("{path}."));
            if !inside.is_empty() {
                text += &format!("{name} {{\n{inside}}}\n");
                let extras = site.variant.extras.iter().filter(|(at, _)| *at == path);
                text.extend(extras.map(|(_, extra)| format!("{}\n", extra.replace("; ", "\n"))));
            }
        }
        for (name, attribute) in entries(&block["attributes"]) {
            let path = format!("{prefix}{name}");
            if let Some((value, stays)) = self.value(site, &path, attribute) {
                lines.push((name, path, value, stays, attribute["required"] == true));
            }
        }
        let block_stays = !text.is_empty() || lines.iter().any(|(.., stays, _)| *stays);
        for (name, path, value, stays, is_required) in lines {
            if stays || (block_stays && is_required) {
                text += &format!("{name} = {value}\n");
                self.written.entry(format!("{}.{path}", site.origin)).or_default().push(value);
            }
        }
        text
    }

    /// The attribute's value, and whether this stage still wants it.
    fn value(&self, site: Site, path: &str, attribute: &Json) -> Option<(String, bool)> {
        let rows = provider::rows(site.table, path);
        let (outer, row) = rows.first().zip(rows.last())?;
        let is_input = provider::is_writable(attribute) && outer.mutability != Mutability::Computed;
        if !is_input || moorage_gcp::needs_beta(path) || !site.variant.writes(path) {
            return None;
        }
        let changes = outer.call().is_some() && self.stage != Stage::Create;
        let value = &site.variant.value(path, row)[usize::from(changes)];
        let is_kept = site.variant.keeps.contains(&path) || is_stuck(path);
        let goes = changes && self.stage == Stage::Removal && !is_kept;
        (value != "null").then(|| (value.replace("@@", site.name), !goes))
    }
}

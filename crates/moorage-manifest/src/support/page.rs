//! The tables as a page of the manual.

use super::{
    Shape,
    component::{self, Effect},
    mark::{Mark, Table, table},
};
use crate::{Cloud, Kind, Target};

/// The page that lists the support of every field, in Markdown.
pub fn support_page() -> String {
    let mut page = include_str!("preface.md").to_owned();
    for kind in [Kind::Cluster, Kind::InstanceGroup, Kind::SshCredential] {
        page += &format!("\n## {kind}\n\n| Field | AWS | GCE | Fields inside, and notes |\n");
        page += "|---|---|---|---|\n";
        let (table, spec) = (table(kind), Shape::of(kind).field("spec"));
        for (name, _) in spec.map_or(&[][..], Shape::fields) {
            assert!(table.contains_key(name), "{kind}'s {name} has no row of marks");
        }
        for (path, row) in table {
            let shape = path.split('.').fold(spec, |shape, name| shape?.field(name));
            let shape = shape.unwrap_or_else(|| panic!("{kind} has no field {path} to mark"));
            let inside = match component_at(path) {
                Some(block) => format!("[Field by field](#{})", block.to_lowercase()),
                None => covered(table, path, shape),
            };
            let remarks = [inside, sentence(row.note)];
            let remarks: Vec<_> = remarks.into_iter().filter(|text| !text.is_empty()).collect();
            let [aws, gce] = [Cloud::Aws, Cloud::Gce].map(|cloud| word(row.on(cloud)));
            page += &format!("| `{path}` | {aws} | {gce} | {} |\n", remarks.join(". "));
        }
    }
    page.extend(component::Table::all().map(component_section));
    page
}

fn component_at(path: &str) -> Option<&'static str> {
    let path = if path == "masterKubelet" { "kubelet" } else { path };
    component::Table::all().into_iter().map(|table| table.block).find(|block| *block == path)
}

fn component_section(table: &component::Table) -> String {
    let mut section = format!("\n## {}\n\n| Field | Becomes |\n|---|---|\n", table.block);
    for row in &table.rows {
        let becomes = match row.effect {
            Effect::Nothing(reason) => format!("No effect: {reason}"),
            Effect::Elsewhere(note) => sentence(note),
            Effect::Sets { target, since_minor: 0, .. } => target_in_words(target),
            Effect::Sets { target, since_minor, .. } => {
                format!("{}, from Kubernetes 1.{since_minor}", target_in_words(target))
            }
        };
        section += &format!("| `{}` | {becomes} |\n", row.field);
    }
    section
}

fn target_in_words(target: Target) -> String {
    match target {
        Target::Flag(name) => format!("`--{name}`"),
        Target::Configuration(path) => format!("`{path}` in its configuration"),
        Target::Container(path) => format!("`{path}` of its container"),
    }
}

/// The fields inside `path` that have no row of their own, with their own in brackets.
fn covered(table: &Table, path: &str, shape: &Shape) -> String {
    let fields = shape.fields().iter().filter_map(|(name, shape)| {
        let path = format!("{path}.{name}");
        (!table.contains_key(path.as_str())).then(|| match covered(table, &path, shape) {
            inner if inner.is_empty() => format!("`{name}`"),
            inner => format!("`{name}` ({inner})"),
        })
    });
    fields.collect::<Vec<_>>().join(", ")
}

fn sentence(note: &str) -> String {
    let mut letters = note.chars();
    match letters.next() {
        Some(first) if !note.starts_with("kOps") && !note.starts_with("moorage") => {
            first.to_uppercase().chain(letters).collect()
        }
        _ => note.to_owned(),
    }
}

fn word(mark: Mark) -> &'static str {
    match mark {
        Mark::Acts => "**yes**",
        Mark::Addon => "not passed on",
        Mark::CloudHalf => "cloud half",
        Mark::OtherCloud => "other cloud",
        Mark::NoEffect | Mark::OnlyRead => "no effect",
        Mark::Refused => "refused",
    }
}

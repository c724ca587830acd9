//! The tables as a page of the manual.

use super::{
    Shape,
    mark::{Mark, Table, table},
};
use crate::{Cloud, Kind};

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
            let remarks = [covered(table, path, shape), sentence(row.note)];
            let remarks: Vec<_> = remarks.into_iter().filter(|text| !text.is_empty()).collect();
            let [aws, gce] = [Cloud::Aws, Cloud::Gce].map(|cloud| word(row.on(cloud)));
            page += &format!("| `{path}` | {aws} | {gce} | {} |\n", remarks.join(". "));
        }
    }
    page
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
        Some(first) if !note.starts_with("kOps") => first.to_uppercase().chain(letters).collect(),
        _ => note.to_owned(),
    }
}

fn word(mark: Mark) -> &'static str {
    match mark {
        Mark::Acts => "**yes**",
        Mark::Machines => "machines",
        Mark::Tags => "tags",
        Mark::AddonsOnly => "addons only",
        Mark::Addon => "not passed on",
        Mark::CloudHalf => "cloud half",
        Mark::OtherCloud => "other cloud",
        Mark::NoEffect => "no effect",
        Mark::Refused => "refused",
    }
}

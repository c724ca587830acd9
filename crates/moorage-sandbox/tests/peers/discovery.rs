//! The `.schema` files against Google's discovery documents, in both directions.
//!
//! Both are turned into sets of facts. This file reads the notation by itself, so that a slip in
//! the sandbox's reader cannot hide a slip in the files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;
use serde_json::Value;

/// Each API, and the name of its beta version.
const APIS: [(&str, Option<&str>); 10] = [
    ("cloudbilling", None),
    ("cloudkms", None),
    ("cloudresourcemanager", None),
    ("compute", Some("beta")),
    ("container", Some("v1beta1")),
    ("dns", None),
    ("iam", None),
    ("pubsub", None),
    ("serviceusage", Some("v1beta1")),
    ("storage", None),
];

/// Each heading, with its `name type` lines.
type Sections = BTreeMap<String, BTreeSet<String>>;

#[test]
fn the_schemas_say_what_the_discovery_documents_say() {
    for (api, beta) in APIS {
        let file =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("src/google/schema/{api}.schema"));
        let notation = std::fs::read_to_string(file).unwrap();
        for (version, edition) in
            [("v1", "stable")].into_iter().chain(beta.map(|beta| (beta, "beta")))
        {
            let ours = read_notation(&notation, edition);
            let document =
                moorage_testbed::discovery_document(&format!("{api}.{version}")).unwrap();
            let (theirs, unreached) = read_document(&document, &notation, &ours);
            for (heading, fields) in &theirs {
                let written = ours
                    .get(heading)
                    .unwrap_or_else(|| panic!("{api}.{version} lacks `{heading}`"));
                let differing: Vec<_> = written.symmetric_difference(fields).collect();
                assert!(differing.is_empty(), "{api}.{version}, `{heading}`: {differing:#?}");
            }
            // A message that only the other edition reaches is checked there.
            for heading in ours.keys().filter(|heading| !theirs.contains_key(*heading)) {
                assert!(unreached.contains(heading), "{api}.{version} has no `{heading}`");
            }
        }
    }
}

fn read_notation(text: &str, edition: &str) -> Sections {
    let in_edition = |word: &str| match word.split_once('@') {
        Some((word, mark)) => (mark == edition).then(|| word.to_owned()),
        None => Some(word.to_owned()),
    };
    let enumeration = Regex::new(r"\((.*)\)").unwrap();
    let mut sections = Sections::new();
    let mut heading = None;
    for line in text.lines().filter(|line| !line.is_empty()) {
        if !line.starts_with(' ') {
            heading = line
                .split(' ')
                .map(in_edition)
                .collect::<Option<Vec<_>>>()
                .map(|words| words.join(" "));
            sections.extend(heading.clone().map(|heading| (heading, BTreeSet::new())));
            continue;
        }
        let (name, kind) = line.trim().trim_end_matches('?').split_once(' ').unwrap();
        let kind = enumeration.replace(kind, |found: &regex::Captures| {
            values(found[1].split('|').filter_map(in_edition))
        });
        if let (Some(heading), Some(name)) = (&heading, in_edition(name)) {
            sections.get_mut(heading).unwrap().insert(format!("{name} {kind}"));
        }
    }
    sections
}

/// An enum, with its values in order.
fn values(all: impl Iterator<Item = String>) -> String {
    let mut all: Vec<_> = all.collect();
    all.sort();
    format!("({})", all.join("|"))
}

/// What the document says of the methods that the notation names and of all messages that they
/// reach; and the notation's other messages, provided that some field or method there names them.
fn read_document(
    document: &Value,
    notation: &str,
    ours: &Sections,
) -> (Sections, BTreeSet<String>) {
    let named = |id: &str| {
        notation
            .lines()
            .filter_map(|line| line.strip_prefix("method "))
            .any(|line| line.split([' ', '@']).next() == Some(id))
    };
    let (variable, version) =
        (Regex::new(r"\{[^}]*\}").unwrap(), Regex::new(r"^(dns/)?v1\w*/").unwrap());
    let mut sections = Sections::new();
    add_section(&mut sections, document, "parameters".into(), &document["parameters"]);
    for method in methods(document) {
        let id = method["id"].as_str().unwrap().split_once('.').unwrap().1;
        if named(id) {
            let path = method["flatPath"].as_str().or(method["path"].as_str()).unwrap();
            let path = variable.replace_all(&version.replace(path, ""), "*").into_owned();
            let mut heading =
                format!("method {id} {} {path}", method["httpMethod"].as_str().unwrap());
            if method["request"].is_object() {
                heading = format!(
                    "{heading} {}",
                    type_of(&mut sections, document, "", &method["request"])
                );
            }
            add_section(&mut sections, document, heading, &method["parameters"]);
        }
    }
    let is_used = |name: &str| {
        notation.split([' ', '\n', '[', ']', '{', '}']).filter(|word| *word == name).count() > 1
    };
    (
        sections,
        ours.keys()
            .filter(|heading| heading.strip_prefix("message ").is_some_and(is_used))
            .cloned()
            .collect(),
    )
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn methods(resource: &Value) -> Vec<&Value> {
    let nested = members(&resource["resources"]).flat_map(|(_, inner)| methods(inner));
    members(&resource["methods"]).map(|(_, method)| method).chain(nested).collect()
}

fn add_section(sections: &mut Sections, document: &Value, heading: String, fields: &Value) {
    if sections.contains_key(&heading) {
        return;
    }
    sections.insert(heading.clone(), BTreeSet::new());
    for (name, field) in members(fields).filter(|(_, field)| field["location"] != "path") {
        let place = format!("{}.{name}", heading.trim_start_matches("message "));
        let line = format!("{name} {}", type_of(sections, document, &place, field));
        sections.get_mut(&heading).unwrap().insert(line);
    }
}

/// A field's type in our notation. A message without a name is named after its `place`.
fn type_of(sections: &mut Sections, document: &Value, place: &str, field: &Value) -> String {
    let mut message = |name: &str, definition: &Value| {
        add_section(sections, document, format!("message {name}"), &definition["properties"]);
        name.to_owned()
    };
    if let Some(name) = field["$ref"].as_str() {
        return message(name, &document["schemas"][name]);
    }
    if let Some(all) = field["enum"].as_array() {
        return values(all.iter().map(|value| value.as_str().unwrap().to_owned()));
    }
    let scalar = match (field["type"].as_str().unwrap(), field["format"].as_str()) {
        ("object", _) if field["properties"].is_object() => return message(place, field),
        ("object", _) => {
            return format!(
                "{{{}}}",
                type_of(sections, document, place, &field["additionalProperties"])
            );
        }
        ("array", _) => {
            return format!("[{}]", type_of(sections, document, place, &field["items"]));
        }
        ("string", Some("int64" | "uint64")) => "int64",
        ("string", Some("byte")) => "bytes",
        ("string", Some("google-duration")) => "duration",
        ("string", Some("google-datetime")) => "time",
        ("boolean", _) => "bool",
        ("integer", _) => "int",
        ("number", _) => "float",
        (other, _) => other,
    };
    scalar.to_owned()
}

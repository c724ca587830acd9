//! No run sends every call, so the tables are also held against the clients' source.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;

use super::{
    calls::{Call, GOOGLE_METHODS},
    fixture, in_workspace,
    sets::Cloud,
    tables::Tables,
};

/// Machines send these with their own roles.
const SENT_BY_MACHINES: [&str; 2] = ["AttachNetworkInterface", "AttachVolume"];

/// These begin as an action does, and are parameters, values or errors.
const NOT_ACTIONS: [&str; 15] = [
    "AssociateVPCWithHostedZoneRequest",
    "ChangeBatch",
    "ChangeResourceRecordSetsRequest",
    "CreateDate",
    "DeleteConflict",
    "DisassociateVPCFromHostedZoneRequest",
    "EnableDns64",
    "EnableResourceNameDnsAAAARecordOnLaunch",
    "EnableResourceNameDnsARecordOnLaunch",
    "EnableVgwRoutePropagation",
    "SetDefaultVersion",
    "SetIdentifier",
    "TagDescriptions",
    "TagKeys",
    "TagSpecification",
];

/// The client writes links to this collection, and never calls it.
const ONLY_LINKED: &str = "diskTypes";

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.file_stem().unwrap() != "tests");
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// The text of a crate, without its tests.
fn source_of(name: &str) -> String {
    let read = |path| {
        let text = fs::read_to_string(path).unwrap();
        text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()
    };
    files_in(&in_workspace(&format!("crates/{name}/src"))).into_iter().map(read).collect()
}

/// The string literals that are one word.
fn quoted_words(source: &str) -> BTreeSet<&str> {
    let pieces = source.split('"');
    pieces.filter(|it| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric())).collect()
}

#[test]
fn every_action_in_the_aws_clients_source_has_a_row_and_no_other_has() {
    let (source, sandbox) = (source_of("moorage-aws"), source_of("moorage-sandbox"));
    let two_words = Regex::new("^([A-Z][a-z]+)[A-Z]").unwrap();
    let verb_of = |action| Some(two_words.captures(action)?.get(1)?.as_str());
    let served = sandbox.lines().filter_map(|line| line.strip_prefix("action "));
    let verbs: BTreeSet<_> = served.filter_map(verb_of).chain(["Head"]).collect();
    let mut sent = quoted_words(&source);
    sent.retain(|word| verb_of(word).is_some_and(|verb| verbs.contains(verb)));
    sent.retain(|word| !NOT_ACTIONS.contains(word) && !SENT_BY_MACHINES.contains(word));

    let tables = Tables::of(Cloud::Aws);
    let of_client = tables.needs.keys().filter(|call| !call.is_to_state());
    let mapped: BTreeSet<_> = of_client.map(Call::verb).collect();
    assert_eq!(&sent - &mapped, [].into(), "aws-needs.txt lacks these");
    assert_eq!(&mapped - &sent, [].into(), "the client no longer sends these");
}

#[test]
fn every_collection_and_custom_method_in_the_google_clients_source_has_a_row() {
    let (source, tables) = (source_of("moorage-gcp"), Tables::of(Cloud::Google));
    let words_of = |is_mapped: bool| -> BTreeSet<&str> {
        let methods = GOOGLE_METHODS.iter();
        let methods = methods.filter(|it| tables.needs.contains_key(&it.call) == is_mapped);
        methods.flat_map(|method| method.path.split(['/', ':'])).collect()
    };
    let mut unmapped = &(&words_of(false) - &words_of(true)) & &quoted_words(&source);
    unmapped.remove(ONLY_LINKED);
    assert_eq!(unmapped, [].into(), "google-needs.txt has no method with these in its path");

    for call in tables.needs.keys().filter(|call| !call.as_str().starts_with("storage.objects.")) {
        assert!(GOOGLE_METHODS.iter().any(|method| method.call == *call), "{call:?} is no method");
    }
}

#[test]
fn the_gke_deployment_has_every_type_and_data_source() {
    let types = moorage_gcp::resources().iter().map(|(name, _)| *name);
    let types = types.filter(|name| !moorage_gcp::is_declined(name));
    let sources = moorage_gcp::data_sources().iter().map(|(name, _)| format!("data {name:?}"));
    let deployment = fixture("deployments/gke.tf");
    for block in types.map(|name| format!("resource {name:?}")).chain(sources) {
        assert!(deployment.contains(&block), "gke.tf has no {block}");
    }
}

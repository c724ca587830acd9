//! The roles and policies in `docs/permissions/` are what the commands send. `UPDATE_DOCS=1`
//! rewrites them.
//!
//! Each cloud has two tables in `tables/`: what every call needs, and the calls that no run here
//! can be relied on to send.

mod calls;
mod files;
mod scenarios;
mod sets;
mod sources;
mod tables;
mod trial;

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};

use self::{sets::Cloud, tables::Tables, trial::Seen};

/// `path` starts at the workspace.
fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn fixture(path: &str) -> String {
    fs::read_to_string(in_workspace("crates/moorage/tests/cli/permissions").join(path)).unwrap()
}

fn assert_published(cloud: Cloud, scenarios: &[fn(&mut Seen)]) {
    let (tables, mut seen) = (Tables::of(cloud), Seen::new());
    scenarios.iter().for_each(|scenario| scenario(&mut seen));
    let calls = tables.beside(&seen);

    let folder = in_workspace(&format!("docs/permissions/{}", cloud.name()));
    let files = files::render(cloud, &tables, &calls);
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::create_dir_all(&folder).unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    }
    for (name, text) in &files {
        let published = fs::read_to_string(folder.join(name)).unwrap_or_default();
        let [old, new] = [&published, text].map(|text| BTreeSet::from_iter(text.lines()));
        assert!(
            published.lines().eq(text.lines()),
            "{name} is out of date: run this test with UPDATE_DOCS=1\n{:#?}",
            old.symmetric_difference(&new).collect::<Vec<_>>()
        );
    }
    for entry in fs::read_dir(folder).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(name.starts_with('.') || files.contains_key(&name), "{name} is no longer made");
    }
}

#[test]
fn the_published_roles_are_what_the_commands_ask_of_google() {
    use scenarios::{gce, gce_from_kops, gke, gke_leftovers};
    assert_published(Cloud::Google, &[gke, gke_leftovers, gce, gce_from_kops]);
}

#[test]
fn the_published_policies_are_what_the_commands_ask_of_aws() {
    assert_published(Cloud::Aws, &[scenarios::aws, scenarios::aws_from_kops]);
}

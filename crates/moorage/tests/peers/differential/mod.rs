//! The same generated files, applied by the real provider and by moorage, give the same clusters.
//!
//! `docs/differences.md` lists the exceptions, and this test holds that list to what happens.

mod files;
mod outcome;
mod samples;

use std::{collections::BTreeSet, fs, path::Path, process::Command, thread};

use files::{Files, Stage};
use moorage_core::{Json, Mutability};
use moorage_sandbox::{Options, Sandbox};
use moorage_testbed::{Tofu, workspace_root};
use tokio::runtime::Runtime;

use crate::provider::{self, CLUSTER, POOL, is_within};

/// Applies each stage in turn to a sandbox of its own, and returns the clusters after each.
fn run(stages: &[Files], settings: &str, apply: impl Fn(&Path, &str)) -> Vec<Json> {
    let runtime = Runtime::new().unwrap();
    let sandbox = runtime.block_on(Sandbox::start(Options::default())).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let block = format!("provider \"google\" {{\nproject = \"acme\"\n{settings}\n}}\n");
    fs::write(folder.path().join("provider.tf"), block).unwrap();
    let client =
        reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let list = format!("{}/container/v1/projects/acme/locations/-/clusters", sandbox.url());
    let after = |files: &Files| {
        fs::write(folder.path().join("main.tf"), &files.text).unwrap();
        apply(folder.path(), sandbox.url());
        client.get(&list).bearer_auth("any").send().unwrap().json().unwrap()
    };
    stages.iter().map(after).collect()
}

fn by_provider(stages: &[Files]) -> Vec<Json> {
    let settings = "add_terraform_attribution_label = false\npoll_interval = \"50ms\"";
    run(stages, settings, |folder, url| {
        let tofu = Tofu::new(folder).unwrap().with_sandbox(url);
        // The links that `init` makes lead into the runner's own folder.
        _ = fs::remove_dir_all(folder.join(".terraform"));
        tofu.init().unwrap();
        tofu.run(&["apply", "-auto-approve", "-parallelism=32"]).unwrap();
    })
}

fn by_moorage(stages: &[Files]) -> Vec<Json> {
    run(stages, "", |folder, url| {
        for arguments in [["apply", "--yes"], ["plan", "--detailed-exitcode"]] {
            let mut moorage = Command::new(env!("CARGO_BIN_EXE_moorage"));
            moorage.args(arguments).current_dir(folder).env_clear().env("MOORAGE_SANDBOX", url);
            let output = moorage.output().unwrap();
            let [out, errors] =
                [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
            assert!(output.status.success(), "{arguments:?}\n{out}\n{errors}");
        }
    })
}

/// The fields and blocks in the first column of the manual's table for `stage`.
fn listed(stage: Stage) -> Vec<String> {
    let manual = fs::read_to_string(workspace_root().join("docs/differences.md")).unwrap();
    let section = manual.split("\n## ").find(|section| section.starts_with(stage.heading()));
    let cells = section.unwrap_or_default().lines().filter_map(|line| line.split('|').nth(1));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

#[test]
fn the_provider_and_moorage_make_the_same_clusters_but_for_the_listed_differences() {
    let stages = Stage::ALL.map(Files::generate);
    for (stage, files) in Stage::ALL.iter().zip(&stages) {
        let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{stage:?}.tf"));
        fs::write(&copy, &files.text).unwrap();
        println!("generated {}", copy.display());
    }
    let (theirs, ours) = thread::scope(|scope| {
        let theirs = scope.spawn(|| by_provider(&stages));
        let ours = by_moorage(&stages);
        (theirs.join().unwrap(), ours)
    });

    // A difference that one stage leaves behind is listed once, under that stage.
    let (mut faults, mut known) = (Vec::new(), Vec::new());
    for (index, stage) in Stage::ALL.into_iter().enumerate() {
        let found = outcome::differences(&theirs[index], &ours[index], &stages[0].text);
        let listed = listed(stage);
        for entry in &listed {
            if !found.keys().any(|path| is_within(path, entry)) {
                faults.push(format!("{stage:?}: `{entry}` is listed, and does not differ"));
            }
        }
        known.extend(listed);
        for (path, how) in found {
            // What is listed for every pool holds for the inline ones too.
            let spellings = [&path, path.trim_start_matches("node_pool.")];
            if !known.iter().any(|entry| spellings.iter().any(|path| is_within(path, entry))) {
                faults.push(format!("{stage:?}: `{path}` {how}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_generated_files_write_every_mapped_field_and_then_change_and_remove_all_that_can_be() {
    let [created, updated, removed] = Stage::ALL.map(|stage| Files::generate(stage).written);
    let mut faults = BTreeSet::new();
    for type_name in [CLUSTER, POOL] {
        for (path, attribute) in provider::attributes(provider::block(type_name)) {
            let rows = provider::rows(type_name, &path);
            let is_read_only = rows.iter().any(|row| row.mutability == Mutability::Computed);
            // The `google` provider has this one in its schema, and no API to send it to.
            let is_beta = moorage_gcp::needs_beta(path.trim_start_matches("node_pool."));
            if !provider::is_writable(attribute) || rows.is_empty() || is_read_only || is_beta {
                continue;
            }
            let name = format!("{type_name}.{path}");
            let of = |all: &files::Written| all.get(&name).cloned().unwrap_or_default();
            if of(&created).is_empty() && of(&updated).is_empty() {
                faults.insert(format!("{name} is never written"));
            } else if rows[0].call().is_some() && !samples::is_steady(&path) {
                if of(&created) == of(&updated) && rows.len() == 1 {
                    faults.insert(format!("{name} never changes"));
                }
                let most = of(&created).len().max(of(&updated).len());
                let may_stay = attribute["required"] == true || samples::is_stuck(&path);
                if of(&removed).len() == most && !may_stay {
                    faults.insert(format!("{name} is never removed"));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

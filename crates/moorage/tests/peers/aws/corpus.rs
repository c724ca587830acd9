//! Each manifest applies, then plans nothing, then destroys to exactly what was there before.
//!
//! `MOORAGE_MANIFESTS=complex,irsa` runs those alone.

use std::sync::Mutex;
use std::{env, thread};

use reqwest::Method;
use serde_json::json;

use super::manifest::Manifest;
use super::surroundings::Surroundings;
use super::{counts, refusals};
use crate::harness::{Resource, Run, Site};

const APPLY: &str = "apply cluster.yaml --yes --cloud-only";
const DESTROY: &str = "destroy cluster.yaml --yes --cloud-only --json";
const WORKERS: usize = 2;
const MOST_REFUSED: usize = 3;

#[test]
fn every_aws_manifest_applies_settles_and_leaves_nothing() {
    let mut manifests: Vec<_> = Manifest::cases().into_iter().chain(Manifest::corpus()).collect();
    if let Ok(chosen) = env::var("MOORAGE_MANIFESTS") {
        manifests.retain(|manifest| chosen.split(',').any(|label| label == manifest.label));
    }
    assert!(!manifests.is_empty(), "there is no manifest to try");
    assert!(manifests.iter().filter_map(refusals::expected).count() <= MOST_REFUSED);

    let (waiting, failures) = (Mutex::new(manifests.iter()), Mutex::new(Vec::new()));
    let next = || waiting.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..WORKERS {
            scope.spawn(|| {
                while let Some(manifest) = next() {
                    // On a thread of its own, so that a panic fails this manifest alone.
                    let outcome = scope.spawn(|| cycle(manifest)).join();
                    if let Err(failure) = outcome.unwrap_or_else(|_| Err("see the panic".into())) {
                        eprintln!("===== {}\n{failure}\n", manifest.label);
                        failures.lock().unwrap().push(&manifest.label);
                    }
                }
            });
        }
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{} of {} failed: {failures:?}", failures.len(), manifests.len());
}

fn site_for(manifest: &Manifest) -> Site {
    let site = Site::empty();
    plant_surroundings(&site, manifest);
    site
}

/// Puts the manifest into the site, and what it names into the sandbox.
pub fn plant_surroundings(site: &Site, manifest: &Manifest) {
    site.write("cluster.yaml", &manifest.text);
    let planted = Surroundings::of(manifest).resources.into_iter();
    let planted = planted.map(|(id, body)| json!({"id": id, "body": body})).collect();
    site.cloud.call(Method::PUT, "_sandbox/resources", Some(planted));
}

fn cycle(manifest: &Manifest) -> Result<(), String> {
    let site = site_for(manifest);
    if let Some(refusal) = refusals::expected(manifest) {
        site.run(APPLY).refuses().says(refusal.reason);
        return cycle(&refusal.amended);
    }
    let before = site.cloud.resources();

    succeed(site.run(APPLY))?;
    let counts = counts::compare(manifest, &before, &site.cloud.resources());
    let plan = succeed(site.run("plan cluster.yaml --cloud-only --detailed-exitcode"))?;
    if plan.requests.iter().any(|request| request.mutating) {
        return Err(format!("the plan wrote to the cloud\n{plan}"));
    }
    let destroy = succeed(site.run(DESTROY))?;
    if manifest.has_lasting_volumes() {
        let report = destroy.json();
        let kept = report["kept"].as_array().unwrap().iter().filter_map(|it| it["id"].as_str());
        let volumes = kept.filter(|id| id.contains(":volume/"));
        let included: String = volumes.map(|id| format!(" --include {id}")).collect();
        assert!(!included.is_empty(), "no volume is listed as kept\n{destroy}");
        succeed(site.run(&format!("{DESTROY} --delete-data{included}")))?;
    }
    unchanged(&before, &site.cloud.resources()).and(counts)
}

fn succeed(run: Run) -> Result<Run, String> {
    if run.code == Some(0) {
        return Ok(run);
    }
    let is_progress = |line: &&str| ["creat", "delet"].iter().any(|verb| line.starts_with(verb));
    Err(run.to_string().lines().filter(|line| !is_progress(line)).collect::<Vec<_>>().join("\n"))
}

fn unchanged(before: &[Resource], after: &[Resource]) -> Result<(), String> {
    let only_in = |sign: char, these: &[Resource], others: &[Resource]| -> String {
        let differing = these.iter().filter(|resource| !others.contains(resource));
        differing.map(|Resource { id, body, .. }| format!("\n{sign} {id} {body}")).collect()
    };
    match only_in('-', before, after) + &only_in('+', after, before) {
        differences if differences.is_empty() => Ok(()),
        differences => Err(format!("the destroy did not restore the account:{differences}")),
    }
}

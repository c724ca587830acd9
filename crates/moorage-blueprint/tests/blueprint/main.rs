mod documents;
mod downloads;
mod format;
mod host;
mod site;
mod versions;

use moorage_blueprint::{Blueprint, Version};

/// The blueprint of one group of the sample, after replacing some of its text.
#[track_caller]
fn edited(group: &str, edits: &[(&str, &str)]) -> Blueprint {
    let text = edits.iter().fold(site::SAMPLE.replace("\r\n", "\n"), |text, (old, new)| {
        assert!(text.contains(old), "the sample has no {old:?}");
        text.replacen(old, new, 1)
    });
    let manifests = site::read(&text);
    site::blueprint(&manifests, group, Version::of(&manifests).unwrap())
}

/// The same, with one more line in the cluster's `spec`.
#[track_caller]
fn with(group: &str, line: &str) -> Blueprint {
    edited(group, &[("  subnets:", &format!("  {line}\n  subnets:"))])
}

#[track_caller]
fn file<'a>(blueprint: &'a Blueprint, path: &str) -> &'a str {
    let file = blueprint.host.files.iter().find(|file| file.path == path);
    str::from_utf8(file.unwrap_or_else(|| panic!("there is no {path}")).content()).unwrap()
}

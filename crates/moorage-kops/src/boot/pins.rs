//! Which build is pinned for each architecture.

use std::collections::BTreeMap;

use moorage_blueprint::Architecture;
use moorage_core::{Action, Address, Change, Ledger};

use super::{BUILDS, builds::ARCHITECTURES};
use crate::graph::keyed;

/// The SHA-256 of each pinned build, once `changes` have been made to `ledger`.
pub fn pinned_builds(ledger: &Ledger, changes: &[Change]) -> BTreeMap<Architecture, String> {
    let recorded = ledger.records.iter();
    let recorded = recorded.filter_map(|(address, it)| Some((address, it.applied.text("sha256")?)));
    let created = changes.iter().filter(|it| it.action == Action::Create).filter_map(|change| {
        let digest = change.fields.iter().find(|field| field.path == "sha256")?;
        Some((&change.address, digest.to.as_text()?))
    });
    let digests: Vec<_> = recorded.chain(created).collect();
    let latest = |architecture| {
        let series = format!("{}[", keyed(BUILDS, architecture));
        let number = |address: &Address| {
            address.as_str().strip_prefix(&series)?.strip_suffix(']')?.parse::<u32>().ok()
        };
        let editions = digests.iter().filter_map(|(address, it)| Some((number(address)?, *it)));
        editions.max().map(|(_, digest)| (architecture, digest.to_owned()))
    };
    ARCHITECTURES.into_iter().filter_map(latest).collect()
}

//! The names that moorage makes up for pools. Each is the same in every run, so that the next run
//! finds what an interrupted one made.

use moorage_core::Uid;
use sha2::{Digest, Sha256};

use crate::container::ids::LONGEST_NAME;

const DIGITS: usize = 8;
const STAND_IN: &str = "-tmp-";

fn fingerprint(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..DIGITS / 2])
}

/// The address keeps two pools with one prefix apart. No other field goes into it: a new name is a
/// new pool, and only a cause may make one.
pub(super) fn from_prefix(prefix: &str, address: &str) -> String {
    format!("{prefix}{}", fingerprint(&format!("{prefix}{address}")))
}

/// The fingerprint covers the whole name, so two names that are cut to the same start stay apart.
pub(super) fn of_stand_in(name: &str, owner: &Uid) -> String {
    let start: String = name.chars().take(LONGEST_NAME - STAND_IN.len() - DIGITS).collect();
    format!("{start}{STAND_IN}{}", fingerprint(&format!("{owner}/{name}")))
}

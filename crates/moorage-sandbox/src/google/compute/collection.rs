//! What sets one Compute collection apart from the others.

use serde_json::Value;

use crate::google::cloud::{Change, Cloud};
use crate::google::error::Result;

pub struct Collection {
    /// As in a URL: `subnetworks`.
    pub name: &'static str,
    /// The fields that refer to other resources, each with the collections, between bars, that it
    /// may refer to.
    pub links: &'static [(&'static str, &'static str)],
    /// The fields that a patch may repeat, but not change.
    pub fixed: &'static [&'static str],
    /// The fields that the server sets, beside those of every resource. A request's are ignored.
    pub output: &'static [&'static str],
    /// Whether it has a `fingerprint`, which a patch must repeat.
    pub fingerprinted: bool,
    pub in_use: InUse,
    /// Fills in defaults and checks the result, on every write.
    pub admit: fn(&Cloud, &mut Draft) -> Result<()>,
    /// The ids of what is deleted along with a resource.
    pub parts: fn(&Cloud, &str) -> Vec<String>,
}

impl Collection {
    /// One that refers to nothing, and that no patch reaches.
    pub const fn plain(name: &'static str, admit: fn(&Cloud, &mut Draft) -> Result<()>) -> Self {
        Self {
            name,
            links: &[],
            fixed: &[],
            output: &[],
            fingerprinted: false,
            in_use: InUse::AtOnce,
            admit,
            parts: no_parts,
        }
    }
}

/// When a client learns that what it is deleting is in use.
pub enum InUse {
    AtOnce,
    InTheOperation,
}

/// A resource as a write would leave it. Its links are full URLs by now.
pub struct Draft<'a> {
    pub id: &'a str,
    pub body: Value,
    /// Absent on insert.
    pub before: Option<&'a Value>,
    /// What is created along with it.
    pub parts: Vec<Change>,
}

pub fn no_parts(_: &Cloud, _: &str) -> Vec<String> {
    Vec::new()
}

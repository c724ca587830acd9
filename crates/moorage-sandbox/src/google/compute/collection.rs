//! What sets one Compute collection apart from the others.

use serde_json::Value;

use crate::google::call::Call;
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
    pub fingerprint: Fingerprint,
    pub in_use: InUse,
    /// Fills in defaults and checks the result, on every write.
    pub admit: fn(&Cloud, &mut Draft) -> Result<()>,
    /// Makes the change that one of its own methods asks for, such as `resize`.
    pub act: fn(&Cloud, &Call, &mut Draft) -> Result<()>,
    pub check_deletable: fn(&Cloud, &str, &Value) -> Result<()>,
    /// The ids of what is deleted along with a resource.
    pub parts: fn(&Cloud, &str) -> Vec<String>,
}

impl Collection {
    /// One that refers to nothing and has no methods of its own.
    pub const fn plain(name: &'static str, admit: fn(&Cloud, &mut Draft) -> Result<()>) -> Self {
        Self {
            name,
            links: &[],
            fixed: &[],
            output: &[],
            fingerprint: Fingerprint::None,
            in_use: InUse::AtOnce,
            admit,
            act: |_, call, _| Err(call.unhandled()),
            check_deletable: |_, _, _| Ok(()),
            parts: |_, _| Vec::new(),
        }
    }
}

/// Whether a resource has a `fingerprint`, and whether a patch must repeat it.
#[derive(PartialEq)]
pub enum Fingerprint {
    None,
    Optional,
    Required,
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

impl<'a> Draft<'a> {
    pub fn new(id: &'a str, body: Value) -> Self {
        Self { id, body, before: None, parts: Vec::new() }
    }
}

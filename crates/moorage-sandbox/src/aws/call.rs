//! One call of an action, as its handler sees it.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::arn::ACCOUNT;
use super::region::Region;
use super::session::Session;

pub struct Call {
    pub action: &'static str,
    /// The request's members, named as in the API's reference and checked against the schema.
    pub input: Value,
    pub region: Region,
    pub now: Timestamp,
    /// How long anything slow takes.
    pub operation_time: Duration,
    /// Who signed it, if that was an instance.
    pub session: Option<Session>,
}

impl Call {
    /// The ARN of a resource in the call's region.
    pub fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:{}:{service}:{}:{ACCOUNT}:{resource}", self.region.partition(), self.region)
    }

    /// The ARN of a resource that belongs to the account, but to no region.
    pub fn global_arn(&self, service: &str, resource: &str) -> String {
        format!("arn:{}:{service}::{ACCOUNT}:{resource}", self.region.partition())
    }

    /// Now, as it is kept in a body.
    pub fn time(&self) -> String {
        format!("{:.3}", self.now)
    }

    /// An object of those of the named members that were sent.
    pub fn pick(&self, members: &[&str]) -> Value {
        pick(&self.input, members)
    }
}

/// An object of those of the named members that `from` has.
pub fn pick(from: &Value, members: &[&str]) -> Value {
    let present = members.iter().filter_map(|&name| Some((name.into(), from.get(name)?.clone())));
    present.collect::<Map<_, _>>().into()
}

/// Up to 64 random hexadecimal digits.
pub fn random_hex(length: usize) -> String {
    stable_hex(&Uuid::new_v4().to_string(), length)
}

/// Up to 64 hexadecimal digits that follow from `seed`.
pub fn stable_hex(seed: &str, length: usize) -> String {
    hex::encode(Sha256::digest(seed)).chars().take(length).collect()
}

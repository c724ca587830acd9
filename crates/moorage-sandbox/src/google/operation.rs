//! Changes that take time.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cloud::Change;

/// An operation's outcome is settled when it starts. It is all data, so it survives a restart.
#[derive(Clone, Serialize, Deserialize)]
pub struct Operation {
    pub id: String,
    /// The resource that it works on.
    pub target: String,
    pub due: Timestamp,
    pub on_finish: Vec<Change>,
    /// How it reads until it is due.
    pub running: Value,
    /// How it reads from then on.
    pub done: Value,
}

/// What is left of an operation once its changes are made.
#[derive(Clone, Serialize, Deserialize)]
pub struct Finished {
    pub at: Timestamp,
    pub body: Value,
}

//! What the controllers in a cluster make in the cloud.
//!
//! Each file turns a Kubernetes object into the [`Part`]s that the real controller would make for
//! it, with that controller's names and descriptions. [`books`] then makes and removes them,
//! behind the APIs' back.

pub mod backend;
mod books;
pub mod endpoint_group;
pub mod identity_service;
pub mod ingress;
mod names;
pub mod route;
pub mod service;
mod site;
pub mod volume;

use serde_json::Value;

pub use self::books::{Books, Part};
pub use self::site::Site;
use crate::document::Document;

/// `NAMESPACE/NAME`.
pub fn key(object: &Value) -> String {
    format!("{}/{}", object.text("metadata.namespace"), object.text("metadata.name"))
}

pub fn annotation<'a>(object: &'a Value, name: &str) -> &'a str {
    object.at("metadata.annotations")[name].as_str().unwrap_or_default()
}

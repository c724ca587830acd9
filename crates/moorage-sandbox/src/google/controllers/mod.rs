//! What the controllers in a cluster make in the cloud.
//!
//! Each file turns a Kubernetes object into the [`Part`]s that the real controller would make for
//! it, with that controller's names and descriptions. [`books`] then makes and removes them,
//! behind the APIs' back.

mod books;
pub mod identity_service;
mod names;
pub mod service;
mod site;

pub use self::books::{Books, Part};
pub use self::site::Site;
use crate::document::Document;

/// `NAMESPACE/NAME`.
pub fn key(object: &serde_json::Value) -> String {
    format!("{}/{}", object.text("metadata.namespace"), object.text("metadata.name"))
}

pub fn annotation<'a>(object: &'a serde_json::Value, name: &str) -> &'a str {
    object.at("metadata.annotations")[name].as_str().unwrap_or_default()
}

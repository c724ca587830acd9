//! From kOps manifests to desired resources.
//!
//! Each cloud has a model: a function that declares, in a graph, all that a cluster needs there.
//! Nothing here deletes anything. What a model stops declaring, the planner removes.

mod addons;
mod aws;
mod gce;
mod graph;
mod names;
mod source;
mod term;
mod user_data;

pub use addons::{Inside, address_of_addon, installed_addons};
pub use source::{Kops, catalogue};

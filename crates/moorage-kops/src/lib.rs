//! From kOps manifests to desired resources.
//!
//! Each cloud has a model: a function that declares, in a graph, all that a cluster needs there.
//! Nothing here deletes anything. What a model stops declaring, the planner removes.

mod addons;
pub mod adopted;
mod aws;
mod boot;
mod depot;
mod gce;
mod graph;
mod source;
mod surge;
mod term;
mod user_data;

pub use addons::{Inside, address_of_addon, installed_addons};
pub use boot::{
    BUILDS, Boot, Hosting, ROSTER,
    keys::{authority, keys, seed_keys},
    pinned_builds, recover_store, templates_of, what_changed,
};
pub use depot::Depot;
use moorage_core::names;
pub use source::{Kops, api_url, catalogue, uid};

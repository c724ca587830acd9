//! Clusters from kOps manifests, on GCE.

mod audit;
mod cycle;
mod dns;
mod groups;
pub mod lab;
pub mod leftovers;
pub mod neighbours;
mod removals;

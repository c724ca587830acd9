//! Clusters from kOps manifests, on GCE.

mod cycle;
mod dns;
mod groups;
mod lab;
mod leftovers;
mod neighbours;
mod removals;

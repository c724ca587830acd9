//! Takes up a cluster that kOps made.
//!
//! kOps keeps no list of what it made, so the manifests say what to look for, and each resource
//! has to prove itself: by the exact name that the manifests yield, together with kOps's mark of
//! this very cluster or a tie to something that is proved. A name alone is only likely.
//!
//! Nothing is written to the cloud, to the cluster or to kOps's store. The whole adoption is one
//! write of the ledger, so a killed run has done all of it or none.

mod addons;
mod aws;
mod gce;
mod search;
mod store;
mod takeover;

pub use addons::ADDON_SELECTOR;
pub use store::KopsStore;
pub use takeover::{Origin, Takeover};

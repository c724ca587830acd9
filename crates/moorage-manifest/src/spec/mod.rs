//! What manifests say, with every default filled in and every rule checked.

mod addons;
mod cluster;
mod group;
mod iam;
mod network;

pub use addons::*;
pub use cluster::*;
pub use group::*;
pub use iam::*;
pub use network::*;

//! What manifests say, with every default filled in and every rule checked.

mod addons;
mod cluster;
mod component;
mod group;
mod iam;
mod network;
mod node;

pub use addons::*;
pub use cluster::*;
pub use component::*;
pub use group::*;
pub use iam::*;
pub use network::*;
pub use node::*;

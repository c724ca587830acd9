//! Machines prove who they are, and get the certificates of their own node.
//!
//! A machine opens a TLS connection to the [service](serve), which it knows by the cluster's
//! authority, and sends one petition. Its proof, a signed STS request or a Google identity token,
//! covers the cluster's UID, the keys to be certified, and a secret that only that connection's two
//! ends have. A recorded proof is therefore worthless on any other connection, to any member,
//! before or after a restart, and the service needs no memory of what it has seen.

mod aws;
mod client;
mod credentials;
mod endpoints;
mod error;
mod gce;
mod labels;
mod machine;
mod metadata;
mod protocol;
mod registrar;
mod service;
#[cfg(test)]
mod tests;
mod tls;

pub use client::{Cluster, join};
pub use credentials::Credentials;
pub use endpoints::Endpoints;
pub use error::Error;
pub use machine::Machine;
pub use moorage_blueprint::Cloud;
pub use service::{Service, serve};

//! What moorage does through a GKE cluster's own API.
//!
//! That API may be down, private or closed to these credentials. Nothing here depends on it: what
//! cannot be done through it is a warning, and is left to GKE or to the evidence in Compute.

mod access;
mod drain;
mod identities;
mod oidc;
#[cfg(test)]
mod tests;

pub use access::{ControlPlaneEndpoint, kubeconfig_entry};
pub(super) use drain::drain;
pub(crate) use identities::{identify, wind_down};
pub(crate) use oidc::review;

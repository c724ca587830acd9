//! Clusters with a real Kubernetes, whose users have the real kubectl.
//!
//! A cluster is slow to start, so one test may take it through several checks.

mod adoption;
mod drain;
mod inside;
pub mod kubectl;
mod lab;
mod neighbours;
mod opentofu;
mod teardown;

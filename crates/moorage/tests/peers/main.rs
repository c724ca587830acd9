//! Moorage beside other people's tools.

#[allow(dead_code, unused_imports, reason = "the tests in `cli` use the rest")]
#[path = "../cli/harness/mod.rs"]
mod harness;

mod addons;
mod aws;
mod coverage;
mod differential;
mod gce;
mod kubernetes;
mod provider;

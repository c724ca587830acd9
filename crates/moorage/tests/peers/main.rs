//! Moorage beside other people's tools.

#[allow(dead_code, unused_imports, reason = "the tests in `cli` use the rest")]
#[path = "../cli/harness/mod.rs"]
mod harness;

mod addons;
mod adoption;
mod aws;
mod boot;
mod check;
mod coverage;
mod differential;
mod from_kops;
mod gce;
mod kubernetes;
mod provider;
mod user_data;

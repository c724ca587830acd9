//! The sandbox before outside witnesses: real clients, recorded traffic and the APIs' schemas.

mod boto3;
#[allow(dead_code, reason = "shared with the API tests, which use all of it")]
#[path = "../api/client.rs"]
mod client;
mod discovery;
mod gcloud;
#[path = "../api/instances.rs"]
mod instances;
mod kubernetes;
mod metadata;
mod opentofu;
mod recording;
mod replay;
mod tolerances;

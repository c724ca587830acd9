//! The kinds and the client, through the engine's seam, against servers on loopback.

mod bench;
mod client;
mod compute;
mod credentials;
mod data;
mod iam;
mod keys;
mod leftovers;
mod models;
mod nat;
mod script;

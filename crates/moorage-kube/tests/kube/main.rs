//! The client and the kinds, against scripted servers on loopback.

mod census;
mod client;
mod drain;
mod kubeconfig;
mod load_balancers;
mod models;
mod script;

//! The client and the kinds, against the sandbox and against scripted replies.

mod bench;
mod client;
mod ec2;
mod ec2_cycles;
mod outsider;
mod script;
mod service_cycles;
mod services;

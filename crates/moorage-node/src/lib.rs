//! What runs on a machine to make it a node.
//!
//! User data calls [`Agent::install`], and from then on systemd calls [`Agent::boot`] at each boot
//! until it succeeds. A boot is a series of phases. Each looks before it acts and writes files
//! atomically, so a boot that is killed anywhere is finished by the next.
//!
//! Only the agent's own units are enabled. It starts all the others, so none can run before its
//! disk is mounted.

mod agent;
mod disk;
mod failure;
mod install;
mod leaves;
mod order;
mod phases;
mod services;
mod system;
mod systemd;
#[cfg(test)]
mod tests;

pub use agent::Agent;
pub use order::Order;
pub use services::run_etcd;

type Result<T> = std::result::Result<T, moorage_core::Problem>;

/// Writes a line for the journal. Never pass it a file's content.
fn log(line: impl std::fmt::Display) {
    use std::io::Write;
    // A journal that is away must not stop a boot.
    let _ = writeln!(std::io::stderr(), "{line}");
}

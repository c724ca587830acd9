//! Read-only findings about a project, a region or a Terraform plan. This crate does no I/O.
//!
//! [`audit`] works out from an inventory which clusters there are or were, and whose each resource
//! is. Each rule then reads that judgement. [`Removal`] plans the deletion of what one found.

mod cloud_commands;
mod command;
mod finding;
mod graph;
mod judgement;
mod kops_names;
mod network;
mod page;
mod removal;
mod report;
mod rules;
mod text;

pub use command::Command;
pub use finding::{Finding, Remedy, Rule};
pub use removal::Removal;
pub use report::{Options, Report, audit};
pub use rules::addon_off::{AddonOff, Inside, ManifestSource, Object};
pub use text::printable;

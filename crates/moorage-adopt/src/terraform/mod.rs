//! Terraform's state: what it proves, and what it must be told of.

mod attributes;
mod estates;
mod import;
mod state;
#[cfg(test)]
mod tests;
mod witness;

pub use estates::Estates;
pub use import::{Imports, imports};
pub use state::{Object, State, Status, Step};
pub use witness::Witness;

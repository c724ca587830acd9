//! Terraform's state, and what it proves.

mod state;

pub use state::{Object, State, Status, Step};

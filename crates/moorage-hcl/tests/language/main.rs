//! The language as a front end sees it.

mod bad_input;
mod harness;
mod limits;
mod modules;
mod refusals;
mod resources;
mod saved;
mod secrets;
mod values;
mod variables;

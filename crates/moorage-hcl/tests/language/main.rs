//! The language as a front end sees it.

mod bad_input;
mod checks;
mod harness;
mod imports;
mod json;
mod limits;
mod modules;
mod moves;
mod overrides;
mod packages;
mod provisioners;
mod refusals;
mod resources;
mod saved;
mod secrets;
mod triggers;
mod values;
mod variables;

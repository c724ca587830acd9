//! The `moorage` binary as a user meets it, judged by what it prints and what the sandbox receives.
//!
//! After a change to what is printed, run with `INSTA_UPDATE=always` and review the snapshots' diff.

mod harness;
mod snippets;

mod adopt;
mod aws;
mod bad_input;
mod boot;
mod check;
mod contract;
mod crashes;
mod docs;
mod earlier_releases;
mod example;
mod false_is_a_value;
mod faults;
mod fields;
mod fleets;
mod from_kops;
mod gce;
mod inspection;
mod interrupts;
mod knock_on;
mod kops;
mod language;
mod leftovers;
mod look_alikes;
mod machines;
mod modules;
mod no_rebuild;
mod node;
mod ownership;
mod permissions;
mod programs;
mod protections;
mod refactoring;
mod rounds;
mod saved_plans;
mod secrets;
mod shell;
mod state;
mod teardown;

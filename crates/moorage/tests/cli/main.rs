//! The `moorage` binary as a user meets it, judged by what it prints and what the sandbox receives.
//!
//! After a change to what is printed, run with `INSTA_UPDATE=always` and review the snapshots' diff.

mod harness;

mod crashes;
mod false_is_a_value;
mod no_rebuild;

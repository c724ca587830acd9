//! `adopt`, `release` and `--only-supported`. The peer tests do the same beside real OpenTofu.

pub mod lab;
mod mixed;
mod owner;
mod release;
mod states;
mod terraform;

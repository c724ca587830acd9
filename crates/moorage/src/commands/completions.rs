//! `moorage completions`.

use clap::CommandFactory;
use serde_json::json;

use crate::{
    arguments::{Arguments, shell::Completions},
    render::Console,
};

pub fn run(Completions { shell }: Completions, console: &Console) {
    // Not straight to stdout: the generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "moorage", &mut script);
    let script = String::from_utf8_lossy(&script);
    console.say(&script);
    console.document(json!({"format_version": 1, "shell": shell.to_string(), "script": script}));
}

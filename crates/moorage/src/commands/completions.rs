//! `moorage completions`.

use std::sync::LazyLock;

use clap::{Arg, Command, CommandFactory};
use serde_json::json;

use crate::{
    arguments::{Arguments, shell::Completions},
    render::Console,
};

/// Static, since a command takes only such names.
static MOORAGE: LazyLock<Command> = LazyLock::new(Arguments::command);

pub fn run(Completions { shell }: Completions, console: &Console) {
    // Not straight to stdout: the generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut offered(&MOORAGE), "moorage", &mut script);
    let script = String::from_utf8_lossy(&script);
    console.say(&script);
    console.document(json!({"format_version": 1, "shell": shell.to_string(), "script": script}));
}

/// A copy with only what the help shows. The generator would offer hidden flags too, and most of
/// those are kOps's that moorage refuses.
fn offered(command: &'static Command) -> Command {
    Command::new(command.get_name())
        .version(command.get_version())
        .about(command.get_about().cloned().unwrap_or_default())
        .visible_aliases(command.get_visible_aliases())
        .args(command.get_arguments().filter(|it| !it.is_hide_set()).map(without_rules))
        .subcommands(command.get_subcommands().filter(|it| !it.is_hide_set()).map(offered))
}

/// What it requires or conflicts with may be hidden, and so not in the copy.
fn without_rules(argument: &'static Arg) -> Arg {
    let mut copy = Arg::new(argument.get_id().clone())
        .short(argument.get_short())
        .long(argument.get_long())
        .visible_aliases(argument.get_visible_aliases().unwrap_or_default())
        .help(argument.get_help().cloned().unwrap_or_default())
        .global(argument.is_global_set())
        .action(argument.get_action().clone());
    if argument.get_action().takes_values() {
        copy = copy
            .num_args(argument.get_num_args().unwrap_or_default())
            .require_equals(argument.is_require_equals_set())
            .value_names(argument.get_value_names().unwrap_or_default())
            .value_parser(argument.get_value_parser().clone());
    }
    copy
}

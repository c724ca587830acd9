//! Terraform's variables.

use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};
use moorage_hcl::Argument;

/// `-var` and `-var-file` in one list, since the last one given wins whichever it is.
#[derive(Default)]
pub struct Variables(pub Vec<Argument>);

impl Args for Variables {
    fn augment_args(command: clap::Command) -> clap::Command {
        let flag = |name: &'static str| Arg::new(name).long(name).action(ArgAction::Append);
        command
            .arg(flag("var").value_name("NAME=VALUE").help("Set a variable"))
            .arg(flag("var-file").value_name("FILE").help("Read variables from a file"))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Variables {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |name, argument: fn(String) -> Argument| {
            let values = matches.get_many::<String>(name).into_iter().flatten().cloned();
            matches.indices_of(name).into_iter().flatten().zip(values.map(argument))
        };
        let mut all: Vec<_> =
            given("var", Argument::Var).chain(given("var-file", Argument::VarFile)).collect();
        all.sort_by_key(|(position, _)| *position);
        Ok(Self(all.into_iter().map(|(_, argument)| argument).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

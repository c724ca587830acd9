//! The ways of kOps's flags: switches that take `=false`, lists with commas, and the flags that
//! moorage knows only to refuse.

use std::ffi::OsStr;

use clap::{
    Arg, ArgAction, Command, Error,
    builder::{BoolishValueParser, TypedValueParser},
    error::ErrorKind,
};

pub trait Pflag {
    /// `--flag`, `--flag=true` or `--flag=false`.
    fn switch(self) -> Self;
    /// A switch that is neither on nor off when left out.
    fn optional_switch(self) -> Self;
    /// `--flag a,b` or `--flag a --flag b`.
    fn list(self, of: &'static str) -> Self;
}

impl Pflag for Arg {
    fn switch(self) -> Self {
        self.optional_switch().default_value("false")
    }

    fn optional_switch(self) -> Self {
        self.action(ArgAction::Set)
            .value_parser(BoolishValueParser::new())
            .value_name("BOOL")
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .hide_default_value(true)
            .hide_possible_values(true)
    }

    fn list(self, of: &'static str) -> Self {
        self.value_name(of).value_delimiter(',')
    }
}

/// Flags of kOps that moorage cannot act on.
#[derive(Clone, Copy)]
pub struct Unsupported {
    pub names: &'static [&'static str],
    /// A value that asks for what moorage does anyway.
    pub unless: Option<&'static str>,
    pub why: &'static str,
}

impl Unsupported {
    pub const fn new(names: &'static [&'static str], why: &'static str) -> Self {
        Self { names, unless: None, why }
    }

    pub const fn unless(self, value: &'static str) -> Self {
        Self { unless: Some(value), ..self }
    }
}

/// Hidden flags whose use is an error that names them.
pub fn refuse(table: &'static [Unsupported]) -> impl Iterator<Item = Arg> {
    table.iter().flat_map(|row| {
        row.names.iter().map(|name| {
            let flag = Arg::new(name).long(name).hide(true).value_parser(*row);
            let is_switch = matches!(row.unless, Some("true" | "false"));
            flag.num_args(0..=1).default_missing_value("true").require_equals(is_switch)
        })
    })
}

impl TypedValueParser for Unsupported {
    type Value = ();

    fn parse_ref(&self, _: &Command, flag: Option<&Arg>, value: &OsStr) -> Result<(), Error> {
        let name = flag.and_then(Arg::get_long).unwrap_or_default();
        let given = match self.unless {
            Some(harmless) if value == harmless => return Ok(()),
            Some(_) if value != "true" => format!("--{name}={}", value.display()),
            _ => format!("--{name}"),
        };
        let message = format!("{given} is not supported: {}\n", self.why);
        Err(Error::raw(ErrorKind::ValueValidation, message))
    }
}

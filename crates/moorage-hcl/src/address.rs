//! The names of resource instances.

use std::fmt;
use std::sync::Arc;

use crate::value::Quoted;

/// Whether a block manages something or only reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    /// A `resource` block.
    Managed,
    /// A `data` block.
    Data,
}

impl Mode {
    pub(crate) fn prefix(self) -> &'static str {
        match self {
            Mode::Managed => "",
            Mode::Data => "data.",
        }
    }
}

/// What tells the instances of one block apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    /// From `count`.
    Index(usize),
    /// From `for_each`.
    Name(Arc<str>),
}

/// One `module.name[key]` of an address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleStep {
    pub name: Arc<str>,
    pub key: Option<Key>,
}

/// A resource or data instance. Displays as in Terraform: `module.a["x"].google_foo.b[0]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    /// Empty in the root module.
    pub module: Arc<[ModuleStep]>,
    pub mode: Mode,
    pub type_name: Arc<str>,
    pub name: Arc<str>,
    pub key: Option<Key>,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Key::Index(index) => write!(f, "[{index}]"),
            Key::Name(name) => {
                write!(f, "[{}]", Quoted(&name.replace("${", "$${").replace("%{", "%%{")))
            }
        }
    }
}

impl fmt::Display for ModuleStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "module.{}", self.name)?;
        self.key.iter().try_for_each(|key| key.fmt(f))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module.iter().try_for_each(|step| write!(f, "{step}."))?;
        write!(f, "{}{}.{}", self.mode.prefix(), self.type_name, self.name)?;
        self.key.iter().try_for_each(|key| key.fmt(f))
    }
}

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

impl Address {
    /// Reads the address that `text` starts with, as `Display` writes it, and returns the rest.
    pub fn parse_prefix(text: &str) -> Option<(Address, &str)> {
        let (mut module, mut rest) = (Vec::new(), text);
        while let Some(call) = rest.strip_prefix("module.") {
            let (name, key, after) = keyed_name(call)?;
            module.push(ModuleStep { name, key });
            rest = after.strip_prefix('.')?;
        }
        let (mode, rest) = match rest.strip_prefix(Mode::Data.prefix()) {
            Some(rest) => (Mode::Data, rest),
            None => (Mode::Managed, rest),
        };
        let (type_name, None, rest) = keyed_name(rest)? else { return None };
        let (name, key, rest) = keyed_name(rest.strip_prefix('.')?)?;
        Some((Address { module: module.into(), mode, type_name, name, key }, rest))
    }
}

/// `name` or `name[key]`, and the rest.
fn keyed_name(text: &str) -> Option<(Arc<str>, Option<Key>, &str)> {
    let ends_name = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && !"_-".contains(c);
    let (name, rest) = text.split_at(text.find(ends_name).unwrap_or(text.len()));
    hcl_edit::Ident::try_new(name).ok()?;
    let (key, rest) = if let Some(quoted) = rest.strip_prefix("[\"") {
        let (key, rest) = unquote(quoted)?;
        let key = key.replace("$${", "${").replace("%%{", "%{");
        (Some(Key::Name(key.into())), rest.strip_prefix(']')?)
    } else if let Some(index) = rest.strip_prefix('[') {
        let (index, rest) = index.split_once(']')?;
        (Some(Key::Index(index.parse().ok()?)), rest)
    } else {
        (None, rest)
    };
    Some((name.into(), key, rest))
}

/// The text up to the closing quote, and what follows that.
fn unquote(quoted: &str) -> Option<(String, &str)> {
    let (mut text, mut characters) = (String::new(), quoted.chars());
    loop {
        text.push(match characters.next()? {
            '"' => return Some((text, characters.as_str())),
            '\\' => match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                escape @ ('u' | 'U') => {
                    let digits = characters.by_ref().take(if escape == 'u' { 4 } else { 8 });
                    char::from_u32(u32::from_str_radix(&String::from_iter(digits), 16).ok()?)?
                }
                other => other,
            },
            other => other,
        });
    }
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

//! The addresses that `moved`, `removed` and `import` blocks hold.

use std::fmt;
use std::sync::Arc;

use hcl_edit::expr::{Expression, TraversalOperator};
use hcl_edit::structure::Attribute;

use super::fields;
use crate::syntax::Lowering;
use crate::value::{Type, convert};
use crate::{Address, Diagnostic, Key, Mode, ModuleStep, Value, View};

/// A module call, or at the end of a route perhaps a resource.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stop {
    Call(Arc<str>),
    Resource { mode: Mode, type_name: Arc<str>, name: Arc<str> },
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hop<K = Key> {
    pub stop: Stop,
    pub key: Option<K>,
}

/// An address from some module down. It is never empty.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Route<K = Key>(pub Vec<Hop<K>>);

impl<K> Route<K> {
    /// `key` reads what is in brackets, and reports its own errors.
    pub fn read_with(
        attribute: &Attribute,
        lowering: &mut Lowering,
        mut key: impl FnMut(&Expression, &mut Lowering) -> Option<K>,
    ) -> Option<Self> {
        let hops = written_hops(&attribute.value).ok_or_else(|| {
            let name = attribute.key.as_str();
            Diagnostic::error(format!("`{name}` must be the address of a resource or a module"))
                .at(&lowering.span(attribute))
                .with_hint("write it without quotes, like module.a.google_compute_network.b[0]")
        });
        let hops = lowering.report.accept(hops)?.into_iter().map(|hop| match hop.key {
            Some(written) => Some(Hop { stop: hop.stop, key: Some(key(written, lowering)?) }),
            None => Some(Hop { stop: hop.stop, key: None }),
        });
        hops.collect::<Option<_>>().map(Route)
    }

    pub fn last(&self) -> &Hop<K> {
        &self.0[self.0.len() - 1]
    }

    pub fn stops(&self) -> Vec<Stop> {
        self.0.iter().map(|hop| hop.stop.clone()).collect()
    }
}

impl Route {
    /// One whose keys are literal.
    pub fn read(attribute: &Attribute, lowering: &mut Lowering) -> Option<Self> {
        Self::read_with(attribute, lowering, |written, lowering| {
            let key = Key::of(&fields::literal(written, lowering)?)
                .map_err(|cause| Diagnostic::error(cause).at(&lowering.span(written)));
            lowering.report.accept(key)
        })
    }

    pub fn of(address: &Address) -> Self {
        let Address { module, mode, type_name, name, key } = address.clone();
        let calls =
            module.iter().cloned().map(|step| Hop { stop: Stop::Call(step.name), key: step.key });
        let stop = Stop::Resource { mode, type_name, name };
        Route(calls.chain([Hop { stop, key }]).collect())
    }

    /// `None` if it ends at a module.
    pub fn address(&self) -> Option<Address> {
        let Hop { stop: Stop::Resource { mode, type_name, name }, key } = self.last().clone()
        else {
            return None;
        };
        let module = self.0.iter().filter_map(|hop| match &hop.stop {
            Stop::Call(name) => Some(ModuleStep { name: name.clone(), key: hop.key.clone() }),
            Stop::Resource { .. } => None,
        });
        Some(Address { module: module.collect(), mode, type_name, name, key })
    }
}

impl Key {
    pub(crate) fn of(value: &Value) -> Result<Self, &'static str> {
        let key = match value.view() {
            _ if value.is_sensitive() => {
                return Err("a key cannot be sensitive: addresses show it");
            }
            View::String(name) => Some(Key::Name(name.into())),
            View::Number(index) => index.as_index().map(Key::Index),
            _ => None,
        };
        key.ok_or("a key must be a string or a whole number, zero or more")
    }

    /// The key that indexing a block with `value` picks.
    pub(crate) fn picked_by(value: &Value, is_counted: bool) -> Option<Self> {
        let to = if is_counted { Type::Number } else { Type::String };
        Key::of(&convert(value, &to).ok()?).ok()
    }
}

fn written_hops(expression: &Expression) -> Option<Vec<Hop<&Expression>>> {
    let traversal = expression.as_traversal()?;
    let mut words = vec![(traversal.expr.as_variable()?.as_str(), None)];
    for operator in &traversal.operators {
        match (operator.value(), words.last_mut()?) {
            (TraversalOperator::GetAttr(name), _) => words.push((name.as_str(), None)),
            (TraversalOperator::Index(key), (_, slot @ None)) => *slot = Some(key),
            _ => return None,
        }
    }
    let (mut hops, mut words) = (Vec::new(), &words[..]);
    while let [("module", None), (name, key), rest @ ..] = words {
        hops.push(Hop { stop: Stop::Call((*name).into()), key: *key });
        words = rest;
    }
    let (mode, type_name, (name, key)) = match *words {
        [] => return Some(hops),
        [("data", None), (type_name, None), name] => (Mode::Data, type_name, name),
        [("data" | "var" | "local" | "each" | "count" | "path", _), _] => return None,
        [("resource", None), (type_name, None), name] | [(type_name, None), name] => {
            (Mode::Managed, type_name, name)
        }
        _ => return None,
    };
    hops.push(Hop {
        stop: Stop::Resource { mode, type_name: type_name.into(), name: name.into() },
        key,
    });
    Some(hops)
}

impl Stop {
    pub fn join(stops: &[Stop]) -> String {
        Vec::from_iter(stops.iter().map(Stop::to_string)).join(".")
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stop::Call(name) => write!(f, "module.{name}"),
            Stop::Resource { mode, type_name, name } => {
                write!(f, "{}{type_name}.{name}", mode.prefix())
            }
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, hop) in self.0.iter().enumerate() {
            write!(f, "{}{}", if position == 0 { "" } else { "." }, hop.stop)?;
            hop.key.iter().try_for_each(|key| key.fmt(f))?;
        }
        Ok(())
    }
}

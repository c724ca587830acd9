//! The types of values, and the constraints that variables declare.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Value;
use crate::limits::ELEMENT_SIZE;

#[derive(Clone, PartialEq)]
pub enum Type {
    /// In a constraint, anything. In a value's type, not yet decided.
    Any,
    Bool,
    Number,
    String,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<[Type]>),
    Object(Arc<BTreeMap<String, Field>>),
}

/// An attribute of an object type.
#[derive(Clone, PartialEq)]
pub struct Field {
    pub of: Type,
    /// In a constraint, what an `optional` attribute is when it is left out or null.
    pub default: Option<Value>,
}

impl Type {
    pub fn list(element: Type) -> Self {
        Type::List(Arc::new(element))
    }

    pub fn set(element: Type) -> Self {
        Type::Set(Arc::new(element))
    }

    pub fn map(element: Type) -> Self {
        Type::Map(Arc::new(element))
    }

    pub fn object(attributes: impl IntoIterator<Item = (String, Type)>) -> Self {
        let fields = attributes.into_iter().map(|(name, of)| (name, Field { of, default: None }));
        Type::Object(Arc::new(fields.collect()))
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Type::Bool | Type::Number | Type::String)
    }

    pub fn element(&self) -> Option<&Type> {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => Some(element),
            _ => None,
        }
    }

    /// The types directly inside this one.
    pub fn parts(&self) -> Vec<&Type> {
        match self {
            Type::Tuple(items) => items.iter().collect(),
            Type::Object(fields) => fields.values().map(|field| &field.of).collect(),
            _ => self.element().into_iter().collect(),
        }
    }

    pub fn contains_any(&self) -> bool {
        *self == Type::Any || self.parts().into_iter().any(Type::contains_any)
    }

    /// The type of the values that meet this constraint.
    pub fn without_defaults(&self) -> Type {
        match self {
            Type::List(element) => Type::list(element.without_defaults()),
            Type::Set(element) => Type::set(element.without_defaults()),
            Type::Map(element) => Type::map(element.without_defaults()),
            Type::Tuple(items) => Type::Tuple(items.iter().map(Type::without_defaults).collect()),
            Type::Object(fields) => Type::object(
                fields.iter().map(|(name, field)| (name.clone(), field.of.without_defaults())),
            ),
            _ => self.clone(),
        }
    }

    /// Its size and depth, measured as those of a value are.
    pub fn extent(&self) -> (usize, usize) {
        let names = match self {
            Type::Object(fields) => fields.keys().map(String::len).sum(),
            _ => 0,
        };
        self.parts().into_iter().map(Type::extent).fold((names, 0), |whole, part| {
            (whole.0 + part.0 + ELEMENT_SIZE, whole.1.max(part.1 + 1))
        })
    }

    pub fn describe(&self) -> &'static str {
        match self {
            Type::Any => "an unknown value",
            Type::Bool => "a bool",
            Type::Number => "a number",
            Type::String => "a string",
            Type::List(_) => "a list",
            Type::Set(_) => "a set",
            Type::Map(_) => "a map",
            Type::Tuple(_) => "a tuple",
            Type::Object(_) => "an object",
        }
    }
}

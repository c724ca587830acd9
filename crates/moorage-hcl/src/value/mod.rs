//! Values, their types, and conversion between types.

mod convert;
mod display;
mod equality;
mod json;
mod number;
mod set;
mod types;
mod unify;

use std::collections::BTreeMap;
use std::sync::Arc;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::limits::ELEMENT_SIZE;
pub(crate) use convert::{convert, to_common_type};
pub(crate) use display::Quoted;
pub(crate) use json::{decode_json, encode_json};
pub use number::Number;
pub(crate) use types::{Field, Type};
pub(crate) use unify::unify;

/// A value of the language. Cheap to clone.
///
/// Any value, at any depth, may be unknown or marked as sensitive. `Display` and `Debug` print it
/// as Terraform's console does, with sensitive parts hidden. `==` ignores marks.
#[derive(Clone)]
pub struct Value {
    data: Data,
    sensitive: bool,
}

#[derive(Clone, PartialEq)]
enum Data {
    Null(Type),
    Unknown(Type),
    Bool(bool),
    Number(Number),
    String(Arc<str>),
    Sequence(Arc<Collection<Vec<Value>>>),
    Mapping(Arc<Collection<BTreeMap<String, Value>>>),
}

#[derive(Clone)]
struct Collection<T> {
    items: T,
    /// The list, set or map type. Tuples and objects have theirs from their items.
    declared: Option<Type>,
    summary: Summary,
}

/// Facts about everything inside a value, kept so that asking is never a walk.
#[derive(Clone, Copy, Default)]
struct Summary {
    size: usize,
    depth: usize,
    unknown: bool,
    sensitive: bool,
}

/// What a value is, to match on. The items of a sensitive collection are not themselves marked.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Null,
    Unknown,
    Bool(bool),
    Number(&'a Number),
    String(&'a str),
    /// A list or a tuple.
    List(&'a [Value]),
    Set(&'a [Value]),
    /// A map or an object.
    Map(&'a BTreeMap<String, Value>),
}

impl Value {
    pub fn null() -> Self {
        Self::null_of(Type::Any)
    }

    pub fn unknown() -> Self {
        Self::unknown_of(Type::Any)
    }

    pub fn bool(value: bool) -> Self {
        Self::new(Data::Bool(value))
    }

    pub fn number(value: impl Into<Number>) -> Self {
        Self::new(Data::Number(value.into()))
    }

    /// Strings are kept in Unicode normal form C, as in Terraform.
    pub fn string(text: impl AsRef<str>) -> Self {
        let text = text.as_ref();
        let normal = text.is_ascii() || is_nfc(text);
        Self::new(Data::String(if normal {
            text.into()
        } else {
            String::from_iter(text.nfc()).into()
        }))
    }

    /// What `[…]` makes.
    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Self {
        Self::sequence(None, items.into_iter().collect())
    }

    /// What `{…}` makes.
    pub fn object<K: Into<String>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::mapping(None, entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// A list, or a tuple if the items have no type in common.
    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::tuple(items).converted_if_possible(&Type::list(Type::Any))
    }

    /// A set, or a tuple if the items have no type in common.
    pub fn set(items: impl IntoIterator<Item = Value>) -> Self {
        Self::tuple(items).converted_if_possible(&Type::set(Type::Any))
    }

    /// A map, or an object if the values have no type in common.
    pub fn map<K: Into<String>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::object(entries).converted_if_possible(&Type::map(Type::Any))
    }

    pub fn view(&self) -> View<'_> {
        match &self.data {
            Data::Null(_) => View::Null,
            Data::Unknown(_) => View::Unknown,
            Data::Bool(value) => View::Bool(*value),
            Data::Number(number) => View::Number(number),
            Data::String(text) => View::String(text),
            Data::Sequence(sequence) => match sequence.declared {
                Some(Type::Set(_)) => View::Set(&sequence.items),
                _ => View::List(&sequence.items),
            },
            Data::Mapping(mapping) => View::Map(&mapping.items),
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Data::Bool(value) = self.data { Some(value) } else { None }
    }

    pub fn as_number(&self) -> Option<&Number> {
        if let Data::Number(number) = &self.data { Some(number) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Data::String(text) = &self.data { Some(text) } else { None }
    }

    /// The items of a list, tuple or set.
    pub fn as_items(&self) -> Option<&[Value]> {
        if let Data::Sequence(sequence) = &self.data { Some(&sequence.items) } else { None }
    }

    /// The entries of a map or object.
    pub fn as_entries(&self) -> Option<&BTreeMap<String, Value>> {
        if let Data::Mapping(mapping) = &self.data { Some(&mapping.items) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null(_))
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.data, Data::Unknown(_))
    }

    /// Whether it, or anything inside it, is unknown.
    pub fn contains_unknown(&self) -> bool {
        self.summary().unknown
    }

    pub fn is_sensitive(&self) -> bool {
        self.sensitive
    }

    /// Whether it, or anything inside it, is sensitive.
    pub fn contains_sensitive(&self) -> bool {
        self.summary().sensitive
    }

    /// Marks it as sensitive if `sensitive` is true. A mark that it has stays.
    #[must_use]
    pub fn marked(mut self, sensitive: bool) -> Self {
        self.sensitive |= sensitive;
        self
    }

    /// The same value with no mark at any depth.
    #[must_use]
    pub fn revealed(&self) -> Self {
        match &self.data {
            Data::Sequence(sequence) if sequence.summary.sensitive => {
                let items = sequence.items.iter().map(Value::revealed);
                Self::sequence(sequence.declared.clone(), items.collect())
            }
            Data::Mapping(mapping) if mapping.summary.sensitive => {
                let entries =
                    mapping.items.iter().map(|(key, item)| (key.clone(), item.revealed()));
                Self::mapping(mapping.declared.clone(), entries.collect())
            }
            _ => self.unmarked(),
        }
    }

    /// For messages: "a string", "a list", "null".
    pub fn describe(&self) -> &'static str {
        match &self.data {
            Data::Null(_) => "null",
            Data::Unknown(of) => of.describe(),
            Data::Sequence(sequence) => {
                sequence.declared.as_ref().map_or("a tuple", Type::describe)
            }
            Data::Mapping(mapping) => mapping.declared.as_ref().map_or("an object", Type::describe),
            _ => self.type_of().describe(),
        }
    }
}

impl Value {
    fn new(data: Data) -> Self {
        Value { data, sensitive: false }
    }

    pub(crate) fn null_of(of: Type) -> Self {
        Self::new(Data::Null(of))
    }

    pub(crate) fn unknown_of(of: Type) -> Self {
        Self::new(Data::Unknown(of))
    }

    /// The items must already be of the element type.
    pub(crate) fn list_of(element: Type, items: Vec<Value>) -> Self {
        Self::sequence(Some(Type::list(element)), items)
    }

    pub(crate) fn strings<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> Self {
        Self::list_of(Type::String, items.into_iter().map(Value::string).collect())
    }

    /// The values must already be of the element type.
    pub(crate) fn map_of(element: Type, entries: BTreeMap<String, Value>) -> Self {
        Self::mapping(Some(Type::map(element)), entries)
    }

    fn sequence(declared: Option<Type>, items: Vec<Value>) -> Self {
        let summary = Summary::around(declared.as_ref(), items.iter().map(|item| (0, item)));
        Self::new(Data::Sequence(Arc::new(Collection { items, declared, summary })))
    }

    fn mapping(declared: Option<Type>, items: BTreeMap<String, Value>) -> Self {
        let sized = items.iter().map(|(key, item)| (key.len(), item));
        let summary = Summary::around(declared.as_ref(), sized);
        Self::new(Data::Mapping(Arc::new(Collection { items, declared, summary })))
    }

    fn converted_if_possible(self, to: &Type) -> Self {
        convert(&self, to).unwrap_or(self)
    }

    /// Without its own mark. Marks inside it stay.
    pub(crate) fn unmarked(&self) -> Self {
        Self::new(self.data.clone())
    }

    /// The element type of a known list, set or map.
    pub(crate) fn element_type(&self) -> Option<&Type> {
        match &self.data {
            Data::Sequence(sequence) => sequence.declared.as_ref()?.element(),
            Data::Mapping(mapping) => mapping.declared.as_ref()?.element(),
            _ => None,
        }
    }

    pub(crate) fn type_of(&self) -> Type {
        match &self.data {
            Data::Null(of) | Data::Unknown(of) => of.clone(),
            Data::Bool(_) => Type::Bool,
            Data::Number(_) => Type::Number,
            Data::String(_) => Type::String,
            Data::Sequence(sequence) => sequence.declared.clone().unwrap_or_else(|| {
                Type::Tuple(sequence.items.iter().map(Value::type_of).collect())
            }),
            Data::Mapping(mapping) => mapping.declared.clone().unwrap_or_else(|| {
                Type::object(mapping.items.iter().map(|(key, item)| (key.clone(), item.type_of())))
            }),
        }
    }

    /// Roughly the bytes it would take if nothing in it were shared.
    pub(crate) fn size(&self) -> usize {
        self.summary().size
    }

    pub(crate) fn depth(&self) -> usize {
        self.summary().depth
    }

    fn summary(&self) -> Summary {
        let mut summary = match &self.data {
            Data::Sequence(sequence) => sequence.summary,
            Data::Mapping(mapping) => mapping.summary,
            Data::Null(of) => Summary::of_type(of),
            Data::Unknown(of) => Summary { unknown: true, ..Summary::of_type(of) },
            Data::String(text) => Summary { size: text.len(), ..Summary::default() },
            Data::Number(number) => Summary { size: number.size(), ..Summary::default() },
            Data::Bool(_) => Summary::default(),
        };
        summary.size = summary.size.saturating_add(ELEMENT_SIZE);
        summary.sensitive |= self.sensitive;
        summary
    }
}

impl Summary {
    /// An unknown, null or empty value can carry a type of any size, so types count too.
    fn of_type(of: &Type) -> Self {
        let (size, depth) = of.extent();
        Summary { size, depth, ..Summary::default() }
    }

    fn around<'a>(
        declared: Option<&Type>,
        items: impl ExactSizeIterator<Item = (usize, &'a Value)>,
    ) -> Self {
        let mut whole = match declared {
            Some(declared) if items.len() == 0 => Summary::of_type(declared),
            _ => Summary { depth: 1, ..Summary::default() },
        };
        for (key_size, item) in items {
            let part = item.summary();
            whole.size = whole.size.saturating_add(part.size).saturating_add(key_size);
            whole.depth = whole.depth.max(part.depth + 1);
            whole.unknown |= part.unknown;
            whole.sensitive |= part.sensitive;
        }
        whole
    }
}

impl<T: PartialEq> PartialEq for Collection<T> {
    fn eq(&self, other: &Self) -> bool {
        self.declared == other.declared && self.items == other.items
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.data == other.data
    }
}

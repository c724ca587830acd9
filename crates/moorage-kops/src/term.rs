//! A value on its way into a field, with where it was written and what it waits for.

use std::collections::BTreeSet;

use moorage_core::{Address, Fields, Place, Value};
use moorage_manifest::Written;

#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub value: Value,
    pub place: Option<Place>,
    /// Nobody wrote it, so a change to it replaces nothing.
    pub is_default: bool,
    pub needs: BTreeSet<Address>,
}

impl Term {
    pub fn unknown() -> Self {
        Value::Unknown.into()
    }

    /// A value that follows from what is written at `place`.
    pub fn at(place: &Place, value: impl Into<Term>) -> Self {
        Self { place: Some(place.clone()), is_default: false, ..value.into() }
    }

    /// Any written value, by its spelling: a keyword, a range, an address.
    pub fn spelt(written: &Written<impl ToString>) -> Self {
        (&written.map(ToString::to_string)).into()
    }

    pub fn default(value: impl Into<Term>) -> Self {
        Self { is_default: true, ..value.into() }
    }

    pub fn text(&self) -> Option<&str> {
        self.value.as_text()
    }

    /// Text that is made from this text, and is unknown while it is.
    pub fn map<V: Into<Value>>(&self, make: impl FnOnce(&str) -> V) -> Self {
        let value = self.text().map_or(Value::Unknown, |text| make(text).into());
        Self { value, ..self.clone() }
    }

    /// A list, which is cited at its first written item.
    pub fn list<T: Into<Term>>(items: impl IntoIterator<Item = T>) -> Self {
        let mut list = Self::from(Value::Unknown);
        list.value = Value::List(items.into_iter().map(|item| list.absorb(item.into())).collect());
        list
    }

    /// A map of text, or one repeated block.
    pub fn entries<K: Into<String>, T: Into<Term>>(
        entries: impl IntoIterator<Item = (K, T)>,
    ) -> Self {
        let mut map = Self::from(Value::Unknown);
        let entries = entries.into_iter().map(|(key, item)| (key, map.absorb(item.into())));
        map.value = Value::Map(entries.collect());
        map
    }

    /// Takes on the origins of a part, and returns its value.
    pub fn absorb(&mut self, part: Term) -> Value {
        self.needs.extend(part.needs);
        if !part.is_default {
            self.place = self.place.take().or(part.place);
        }
        part.value
    }
}

macro_rules! term_from {
    ($($from:ty),*) => {$(
        impl From<$from> for Term {
            fn from(value: $from) -> Self {
                Self { value: value.into(), place: None, is_default: false, needs: BTreeSet::new() }
            }
        }
    )*};
}

term_from!(Value, Fields, bool, i32, i64, f64, &str, String);

impl From<u32> for Term {
    fn from(value: u32) -> Self {
        i64::from(value).into()
    }
}

impl From<u16> for Term {
    fn from(value: u16) -> Self {
        i64::from(value).into()
    }
}

impl From<&String> for Term {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<&Term> for Term {
    fn from(term: &Term) -> Self {
        term.clone()
    }
}

impl From<ipnet::IpNet> for Term {
    fn from(range: ipnet::IpNet) -> Self {
        range.to_string().into()
    }
}

impl From<ipnet::Ipv4Net> for Term {
    fn from(range: ipnet::Ipv4Net) -> Self {
        range.to_string().into()
    }
}

impl<T: Into<Term>> From<Vec<T>> for Term {
    fn from(items: Vec<T>) -> Self {
        Self::list(items)
    }
}

impl<T: Clone + Into<Term>> From<&Written<T>> for Term {
    fn from(written: &Written<T>) -> Self {
        Self { is_default: written.is_default, ..Self::at(&written.place, written.value.clone()) }
    }
}

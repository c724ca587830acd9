//! Values that remember where they came from.

use std::{collections::BTreeMap, fmt, ops::Deref};

use moorage_core::Place;

/// A value of a manifest, and its place there.
///
/// A default is placed at the nearest enclosing object that was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written<T> {
    pub value: T,
    pub place: Place,
    /// Whether the manifest left the value out.
    pub is_default: bool,
}

/// Labels or tags, each placed at its own line.
pub type Labels = BTreeMap<String, Written<String>>;

impl<T> Written<T> {
    pub(crate) fn new(value: T, place: &Place) -> Self {
        Self { value, place: place.clone(), is_default: false }
    }

    pub(crate) fn default_at(value: T, place: &Place) -> Self {
        Self { value, place: place.clone(), is_default: true }
    }

    /// Another value with the same origin.
    pub fn with<U>(&self, value: U) -> Written<U> {
        Written { value, place: self.place.clone(), is_default: self.is_default }
    }

    /// A value derived from this one, with the same origin.
    pub fn map<U>(&self, derive: impl FnOnce(&T) -> U) -> Written<U> {
        self.with(derive(&self.value))
    }
}

impl<T> Deref for Written<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: fmt::Display> fmt::Display for Written<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

//! The language's `==`.

use super::{Value, View};

impl Value {
    /// `None` if the answer depends on something unknown. Nothing is converted first.
    pub(crate) fn equals(&self, other: &Value) -> Option<bool> {
        match (self.view(), other.view()) {
            (View::Null, View::Null) => Some(true),
            (View::Unknown, _) | (_, View::Unknown) => None,
            _ if !self.contains_unknown() && !other.contains_unknown() => Some(self == other),
            (View::List(left), View::List(right)) if left.len() == right.len() => {
                any_difference(left.iter().zip(right))
            }
            (View::Map(left), View::Map(right)) if left.keys().eq(right.keys()) => {
                any_difference(left.values().zip(right.values()))
            }
            (View::Set(_), View::Set(_)) => None,
            _ => Some(false),
        }
    }
}

/// Some pair holds an unknown value, so the pairs can be shown to differ, but not to be equal.
fn any_difference<'a>(mut pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Option<bool> {
    pairs.any(|(left, right)| left.equals(right) == Some(false)).then_some(false)
}

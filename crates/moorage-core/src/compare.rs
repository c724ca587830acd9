//! The three-way comparison of a resource's fields: declared, last applied and live.
//!
//! | Declared | Last applied | Result |
//! |---|---|---|
//! | present | any | Ours. It differs when the live value does not meet it |
//! | absent | present | Released. Reset if its row says so and it can change in place |
//! | absent | absent | The server's. Never a difference |

use std::collections::BTreeMap;

use crate::{Declared, Field, Fields, Mutability, Removal, Schema, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub path: String,
    pub from: Option<Value>,
    /// What to send. For a map it includes the keys of others, unchanged.
    pub to: Value,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comparison {
    /// To change in place.
    pub updates: Vec<Difference>,
    /// Settings of moorage's own that changed. Nothing is sent for them.
    pub local: Vec<Difference>,
    /// Immutable fields that the user changed: the only causes of a replacement.
    pub causes: Vec<Difference>,
    /// Immutable fields that differ though the user did not change them.
    pub drift: Vec<Difference>,
    /// Paths that are no longer declared, and whose live value stays.
    pub left: Vec<String>,
}

impl Comparison {
    /// The last applied values while the updates are under way: the old and the new together. If
    /// the run dies now, the next knows that any of them may be ours.
    pub fn pending(&self, schema: &Schema, declared: &Declared, earlier: &Fields) -> Fields {
        let mut pending = earlier.clone();
        for Difference { path, .. } in self.updates.iter().filter(|u| schema.records(&u.path)) {
            let (Some(row), Some(value)) = (schema.row(path), declared.fields.get(path)) else {
                continue;
            };
            if row.is_keyed() {
                let entries = row.entries(earlier.get(path)).into_iter();
                let both: BTreeMap<_, _> = entries.chain(row.entries(Some(value))).collect();
                pending.set(path, row.join_entries(both.into_iter().collect()));
            } else if row.met_when_edited.is_none() || !earlier.contains_key(path) {
                pending.set(path, value.clone());
            }
        }
        pending
    }

    /// The last applied values, once the updates are made. A value that was not put into effect
    /// keeps its earlier entry, so that editing it later still counts as an edit.
    pub fn applied(&self, declared: &Declared, earlier: &Fields) -> Fields {
        let is_in_effect = |path: &str| {
            !declared.ignores(path)
                && declared.fields.get(path).is_none_or(Value::is_known)
                && !self.drift.iter().any(|drift| drift.path == path)
        };
        let now = declared.fields.iter().filter(|(path, _)| is_in_effect(path));
        let before = earlier.iter().filter(|(path, _)| !is_in_effect(path));
        now.chain(before).map(|(path, value)| (path, value.clone())).collect()
    }
}

pub fn compare(
    schema: &Schema,
    declared: &Declared,
    applied: &Fields,
    live: &Fields,
) -> Comparison {
    let mut comparison = Comparison::default();
    for row in schema.rows() {
        let path = &row.path;
        let three = Three {
            row,
            declared: declared.fields.get(path),
            applied: applied.get(path),
            live: live.get(path),
            written: !declared.defaulted.contains(path),
        };
        if (three.declared.is_none() && three.applied.is_none()) || declared.ignores(path) {
            continue;
        }
        match row.mutability {
            Mutability::CreateOnly | Mutability::Computed | Mutability::Retired { .. } => {}
            Mutability::Local => three.local(&mut comparison),
            _ if row.is_keyed() && three.declared != Some(&Value::Unknown) => {
                three.by_key(&mut comparison, |key| declared.ignores_key(path, key));
            }
            _ => three.as_a_whole(&mut comparison),
        }
    }
    comparison
}

/// The read-back: which of the values that were `sent` the server did not keep.
pub fn unmet(schema: &Schema, sent: &Fields, live: &Fields) -> Vec<Difference> {
    let comparison = compare(schema, &sent.clone().into(), sent, live);
    [comparison.updates, comparison.drift].concat()
}

struct Three<'a> {
    row: &'a Field,
    declared: Option<&'a Value>,
    applied: Option<&'a Value>,
    live: Option<&'a Value>,
    written: bool,
}

impl Three<'_> {
    fn difference(&self, to: Value) -> Difference {
        Difference { path: self.row.path.clone(), from: self.live.cloned(), to }
    }

    fn reset(&self) -> Option<&Value> {
        match &self.row.removal {
            _ if self.row.stays_if_omitted && self.declared.is_none() => None,
            Removal::Reset(value) if self.row.call().is_some() => Some(value),
            _ => None,
        }
    }

    /// Files a declared value that the live one does not meet.
    fn file(&self, comparison: &mut Comparison, to: Value, edited: bool) {
        let is_possible = match (self.row.in_place_if, self.live) {
            (Some(is_possible), Some(from)) if to.is_known() => is_possible(from, &to),
            _ => true,
        };
        let list = match self.row.call().filter(|_| is_possible) {
            Some(_) => &mut comparison.updates,
            None if edited && self.written => &mut comparison.causes,
            None => &mut comparison.drift,
        };
        list.push(self.difference(to));
    }

    fn local(&self, comparison: &mut Comparison) {
        let zero = self.row.ty.zero();
        let (to, from) = (self.declared.unwrap_or(&zero), self.applied.unwrap_or(&zero));
        // The front end's own fields, which start with an underscore, are recorded in silence.
        if to != from && !self.row.path.starts_with('_') {
            let from = self.applied.cloned();
            comparison.local.push(Difference { from, ..self.difference(to.clone()) });
        }
    }

    fn as_a_whole(&self, comparison: &mut Comparison) {
        let row = self.row;
        let zero = row.exact.then(|| row.ty.zero());
        match (self.declared.or(zero.as_ref()), self.reset()) {
            (Some(value), _) => {
                let edited = !self.applied.is_some_and(|applied| row.says_the_same(value, applied));
                let is_met = match (row.met_when_edited, self.applied.and(self.live)) {
                    (Some(met_by), Some(live)) if edited => value.is_known() && met_by(value, live),
                    _ => row.is_met(value, self.live.or(zero.as_ref())),
                };
                if !is_met {
                    self.file(comparison, value.clone(), edited);
                }
            }
            (None, _) if self.live.is_none() => {}
            (None, Some(reset)) if row.is_met(reset, self.live) => {}
            (None, Some(reset)) => comparison.updates.push(self.difference(reset.clone())),
            (None, None) if self.live == row.absent_means.as_ref() => {}
            (None, None) => comparison.left.push(row.path.clone()),
        }
    }

    fn by_key(&self, comparison: &mut Comparison, is_ignored: impl Fn(&str) -> bool) {
        let row = self.row;
        let ours = |value| {
            let entries = row.entries(value).into_iter();
            entries.filter(|(key, _)| !is_ignored(key)).collect::<Vec<_>>()
        };
        let declared = ours(self.declared);
        let applied: BTreeMap<_, _> = ours(self.applied).into_iter().collect();
        let mut merged = row.entries(self.live);

        let is_released =
            |key: &String| applied.contains_key(key) && !declared.iter().any(|(k, _)| k == key);
        let mut differs = false;
        if merged.iter().any(|(key, _)| is_released(key)) {
            if self.reset().is_some() {
                merged.retain(|(key, _)| !is_released(key));
                differs = true;
            } else {
                comparison.left.push(row.path.clone());
            }
        }

        let mut edited = false;
        for (key, value) in declared {
            let live = merged.iter_mut().find(|(k, _)| *k == key).map(|(_, live)| live);
            if row.entry_is_met(&value, live.as_deref()) {
                continue;
            }
            differs = true;
            edited |= !row.entry_is_met(&value, applied.get(&key));
            match live {
                Some(live) => *live = value,
                None => merged.push((key, value)),
            }
        }
        if differs {
            self.file(comparison, row.join_entries(merged), edited);
        }
    }
}

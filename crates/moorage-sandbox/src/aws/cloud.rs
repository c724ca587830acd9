//! What exists, by ARN, and what of it a client can see yet.
//!
//! A body has the shape in which the API's reference describes the resource. It may have more
//! members, for what other actions return, and a planted one may have far fewer.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{service, tags};
use crate::document::{Document, entries, merge_patch};

/// How long a retired resource is still listed.
const AFTERLIFE: Duration = Duration::from_hours(1);

/// A change that waits for its time.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// A JSON merge patch.
    Patch(Value),
    /// Ends the resource, which reads still see for a while.
    Retire,
    Remove,
}

/// A tag that was just set, and what reads show in its place.
#[derive(Clone, Serialize, Deserialize)]
struct FreshTag {
    key: String,
    until: Timestamp,
    previous: Option<Value>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Entry {
    body: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    hidden_until: Option<Timestamp>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fresh_tags: Vec<FreshTag>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<(Timestamp, Step)>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    retired: bool,
    /// The body as it was planted, so that a change that is undone leaves no trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    planted: Option<Value>,
}

impl Entry {
    fn restore_planted(&mut self) {
        if let Some(planted) = &self.planted
            && without_empty_lists(planted) == without_empty_lists(&self.body)
        {
            self.body.clone_from(planted);
        }
    }
}

/// Cheap to clone, as every write does in order to roll back.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cloud {
    resources: BTreeMap<Arc<str>, Arc<Entry>>,
    /// What services remember that is no resource, such as client tokens.
    notes: BTreeMap<Arc<str>, Arc<Value>>,
    #[serde(skip)]
    now: Timestamp,
    #[serde(skip)]
    pub consistency_lag: Duration,
}

impl Cloud {
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// A resource as it truly is. Use it for conflicts and for what holds what.
    pub fn get(&self, arn: &str) -> Option<&Value> {
        self.resources.get(arn).filter(|entry| !entry.retired).map(|entry| &entry.body)
    }

    /// As [`Cloud::get`], for all whose ARN begins with `prefix`.
    pub fn list<'a>(
        &'a self,
        prefix: &str,
    ) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        self.within(prefix).filter(|(_, entry)| !entry.retired).map(|(arn, it)| (arn, &it.body))
    }

    /// A resource as reads and dependent calls see it: late, and for a while after it is retired.
    pub fn seen(&self, arn: &str) -> Option<Cow<'_, Value>> {
        self.view(self.resources.get(arn)?)
    }

    /// As [`Cloud::seen`], for all whose ARN begins with `prefix`.
    pub fn list_seen<'a>(
        &'a self,
        prefix: &str,
    ) -> impl Iterator<Item = (&'a str, Cow<'a, Value>)> + use<'a> {
        self.within(prefix).filter_map(|(arn, entry)| Some((arn, self.view(entry)?)))
    }

    /// Those that [`Cloud::seen`] may show.
    pub fn arns<'a>(&'a self, prefix: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.within(prefix).map(|(arn, _)| arn)
    }

    fn within<'a>(&'a self, prefix: &str) -> impl Iterator<Item = (&'a str, &'a Entry)> + use<'a> {
        let from = self.resources.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        let prefix = prefix.to_owned();
        from.map(|(arn, entry)| (&**arn, &**entry))
            .take_while(move |(arn, _)| arn.starts_with(&prefix))
    }

    fn view<'a>(&self, entry: &'a Entry) -> Option<Cow<'a, Value>> {
        if entry.hidden_until.is_some_and(|until| self.now < until) {
            return None;
        }
        let mut body = Cow::Borrowed(&entry.body);
        for fresh in entry.fresh_tags.iter().rev().filter(|fresh| self.now < fresh.until) {
            match &fresh.previous {
                Some(tag) => tags::merge(body.to_mut(), std::slice::from_ref(tag)),
                None => tags::remove(body.to_mut(), |tag| tag.text("Key") == fresh.key),
            }
        }
        Some(body)
    }

    /// Stores a new resource, which is not seen until the consistency lag has passed.
    pub fn create(&mut self, arn: &str, body: Value) {
        let hidden_until = self.end_of_lag();
        self.resources.insert(arn.into(), Entry { body, hidden_until, ..Entry::default() }.into());
    }

    /// Stores a new resource that is seen at once.
    pub fn put(&mut self, arn: &str, body: Value) {
        self.resources.insert(arn.into(), Entry { body, ..Entry::default() }.into());
    }

    /// Changes a resource, if it exists. New values in its `Tags` are seen after the lag.
    pub fn edit<T>(&mut self, arn: &str, edit: impl FnOnce(&mut Value) -> T) -> Option<T> {
        let (now, end_of_lag) = (self.now, self.end_of_lag());
        let entry = Arc::make_mut(self.resources.get_mut(arn)?);
        let old_tags = entry.body.items("Tags").to_vec();
        let outcome = edit(&mut entry.body);
        entry.fresh_tags.retain(|it| now < it.until && tags::get(&entry.body, &it.key).is_some());
        if let Some(until) = end_of_lag {
            for tag in entry.body.items("Tags").iter().filter(|tag| !old_tags.contains(tag)) {
                let previous = old_tags.iter().find(|old| old["Key"] == tag["Key"]).cloned();
                entry.fresh_tags.push(FreshTag { key: tag.text("Key").into(), until, previous });
            }
        }
        entry.restore_planted();
        Some(outcome)
    }

    pub fn remove(&mut self, arn: &str) {
        self.resources.remove(arn);
    }

    /// Takes a step on a resource after `delay`, and no sooner than the next request.
    pub fn schedule(&mut self, arn: &str, delay: Duration, step: Step) {
        let due = later(self.now, delay);
        if let Some(entry) = self.resources.get_mut(arn) {
            let steps = &mut Arc::make_mut(entry).steps;
            steps.insert(steps.partition_point(|(other, _)| *other <= due), (due, step));
        }
    }

    /// Drops the steps that a resource is waiting for.
    pub fn cancel(&mut self, arn: &str) {
        if let Some(entry) = self.resources.get_mut(arn) {
            Arc::make_mut(entry).steps.clear();
        }
    }

    /// Sets the clock, and takes the steps that are due.
    pub fn advance(&mut self, now: Timestamp) {
        self.now = self.now.max(now);
        self.resources.retain(|_, entry| {
            while entry.steps.first().is_some_and(|(due, _)| *due <= self.now) {
                let entry = Arc::make_mut(entry);
                match entry.steps.remove(0) {
                    (_, Step::Patch(patch)) => {
                        merge_patch(&mut entry.body, &patch);
                        entry.restore_planted();
                    }
                    (due, Step::Retire) => {
                        entry.retired = true;
                        entry.steps = vec![(later(due, AFTERLIFE), Step::Remove)];
                    }
                    (_, Step::Remove) => return false,
                }
            }
            true
        });
    }

    fn end_of_lag(&self) -> Option<Timestamp> {
        (!self.consistency_lag.is_zero()).then(|| later(self.now, self.consistency_lag))
    }

    pub fn note(&self, key: &str) -> Option<&Value> {
        self.notes.get(key).map(|note| &**note)
    }

    pub fn set_note(&mut self, key: &str, note: Value) {
        self.notes.insert(key.into(), note.into());
    }

    /// `{id, kind, body}` for everything that exists.
    pub fn inventory(&self) -> Vec<Value> {
        let entry = |(arn, body)| json!({ "id": arn, "kind": service::kind(arn), "body": body });
        self.list("").map(entry).collect()
    }

    /// Stores a resource as given, behind the APIs' back.
    pub fn plant(&mut self, arn: &str, body: Value) -> Result<(), String> {
        if service::kind(arn).is_none() {
            return Err(format!(
                "`{arn}` is no known form of ARN; one looks like \
                 arn:aws:ec2:eu-west-1:123456789012:vpc/vpc-12345678"
            ));
        }
        let entry = Entry { planted: Some(body.clone()), body, ..Entry::default() };
        self.resources.insert(arn.into(), entry.into());
        Ok(())
    }

    /// Removes a resource behind the APIs' back, whatever holds it.
    pub fn uproot(&mut self, arn: &str) -> Result<(), String> {
        self.resources.remove(arn).map(drop).ok_or_else(|| format!("`{arn}` does not exist"))
    }
}

fn later(time: Timestamp, delay: Duration) -> Timestamp {
    time.checked_add(delay).unwrap_or(Timestamp::MAX)
}

fn without_empty_lists(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_empty_lists).collect(),
        Value::Object(_) => entries(value)
            .filter(|(_, member)| member.as_array().is_none_or(|items| !items.is_empty()))
            .map(|(name, member)| (name.clone(), without_empty_lists(member)))
            .collect::<Map<_, _>>()
            .into(),
        _ => value.clone(),
    }
}

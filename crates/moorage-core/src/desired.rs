//! What the user's files ask for, whichever format they came in.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use crate::{
    Address, Comparison, ConnectionName, Difference, Fields, KindName, Live, Place, Record,
    ResourceId, Schema, Value, compare,
};

#[derive(Clone, Debug)]
pub struct Desired {
    pub address: Address,
    pub kind: KindName,
    pub connection: ConnectionName,
    /// `None` while a part of its name is unknown.
    pub id: Option<ResourceId>,
    pub declared: Declared,
    /// From references and `depends_on`. The planner adds what plain strings name.
    pub depends_on: BTreeSet<Address>,
    pub birth: Birth,
    pub lifecycle: Lifecycle,
    pub place: Place,
}

/// The path under which a trigger that fired appears among the causes of a replacement.
pub(crate) const TRIGGER_PATH: &str = "replace_triggered_by";

impl Desired {
    /// The comparison of its fields, with the triggers that fired among the causes.
    pub fn compare(&self, schema: &Schema, record: &Record, live: &Live) -> Comparison {
        let mut comparison = compare(schema, &self.declared, &record.applied, &live.fields);
        let fired = self.lifecycle.triggers.iter().filter(|trigger| {
            let earlier = record.triggers.get(&trigger.text);
            earlier.is_some() && earlier != trigger.digest.as_ref()
        });
        comparison.causes.extend(fired.map(|Trigger { text, digest, .. }| {
            let to = digest.as_ref().map_or(Value::Unknown, |_| text.as_str().into());
            Difference { path: TRIGGER_PATH.to_owned(), from: None, to }
        }));
        comparison
    }

    /// The id that it will have, unless that is unknown or the server's to choose.
    pub fn lasting_id(&self) -> Option<&ResourceId> {
        self.id.as_ref().filter(|id| id.provisional_name().is_none())
    }

    pub fn is_server_named(&self) -> bool {
        self.id.as_ref().is_some_and(|id| id.provisional_name().is_some())
    }

    pub fn is_known(&self) -> bool {
        self.id.is_some()
            && self.declared.fields.is_known()
            && self.lifecycle.triggers.iter().all(|trigger| trigger.digest.is_some())
    }

    /// Where `path` is written, or failing that the resource.
    pub fn place_of(&self, path: &str) -> &Place {
        let trigger = self.lifecycle.triggers.first().filter(|_| path == TRIGGER_PATH);
        self.declared.places.get(path).or(trigger.map(|t| &t.place)).unwrap_or(&self.place)
    }
}

/// The values of a resource's fields, and how each came to be declared.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    pub fields: Fields,
    /// Paths that a default filled in. Nobody wrote them, so they never cause a replacement.
    pub defaulted: BTreeSet<String>,
    pub sensitive: BTreeSet<String>,
    /// Sent on create, and not compared after.
    pub ignored: Vec<Ignored>,
    pub places: BTreeMap<String, Place>,
}

impl From<Fields> for Declared {
    fn from(fields: Fields) -> Self {
        Self { fields, ..Self::default() }
    }
}

impl Declared {
    pub fn ignores(&self, path: &str) -> bool {
        self.ignored.iter().any(|ignored| match ignored {
            Ignored::All => true,
            Ignored::Path(block) => path
                .strip_prefix(block.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.')),
            Ignored::Key { .. } => false,
        })
    }

    pub(crate) fn ignores_key(&self, path: &str, key: &str) -> bool {
        self.ignored.iter().any(
            |ignored| matches!(ignored, Ignored::Key { path: p, key: k } if p == path && k == key),
        )
    }

    /// `text` without the sensitive values of this resource, which servers echo in their errors.
    pub fn scrub(&self, text: &str) -> String {
        let values = self.sensitive.iter().filter_map(|path| self.fields.get(path));
        let mut secrets: Vec<_> = values.flat_map(|value| value.texts()).collect();
        secrets.retain(|secret| !secret.is_empty());
        // Longest first, or a secret that contains another would be left half shown.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "(sensitive)"))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ignored {
    All,
    /// A field, or a block with all that is in it.
    Path(String),
    /// One key of a map.
    Key {
        path: String,
        key: String,
    },
}

/// How a resource comes to exist. Some are made by the create call of another, their whole.
#[derive(Clone, Debug, PartialEq)]
pub enum Birth {
    Alone,
    /// Made with its whole, or alone if the whole is already there: an inline node pool.
    Inline(Address),
    /// Comes with its whole and is not made otherwise: a cluster's default pool.
    Implied(Address),
    /// Comes with its whole, and is deleted as soon as the whole is ready.
    Scaffold {
        whole: Address,
        implied: bool,
    },
}

impl Birth {
    pub fn whole(&self) -> Option<&Address> {
        match self {
            Self::Alone => None,
            Self::Inline(whole) | Self::Implied(whole) | Self::Scaffold { whole, .. } => {
                Some(whole)
            }
        }
    }

    /// Whether it is what the API makes unasked, with no block of its own in the files.
    pub fn is_implied(&self) -> bool {
        matches!(self, Self::Implied(_) | Self::Scaffold { implied: true, .. })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Lifecycle {
    pub prevent_destroy: Option<Place>,
    pub create_before_destroy: Option<Place>,
    pub timeouts: Timeouts,
    pub triggers: Vec<Trigger>,
    /// Where the user says that what has this name is theirs, to be taken over.
    pub import: Option<Place>,
    /// Once it exists, a part that is added to its block or removed from it is no change.
    pub ignores_parts: bool,
    /// Whether commands are to run once it is created.
    pub has_commands: bool,
}

/// Something whose change replaces a resource.
#[derive(Clone, Debug)]
pub struct Trigger {
    /// As written, which tells it from the resource's other triggers.
    pub text: String,
    /// Of its value. `None` while that is unknown.
    pub digest: Option<String>,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Timeouts {
    pub create: Option<Duration>,
    pub update: Option<Duration>,
    pub delete: Option<Duration>,
}

//! What a kind of resource says about itself. The planner knows kinds through this alone.

use std::collections::BTreeMap;

use crate::{Difference, Fields, KindName, Live, ResourceId, Schema, Scope, ServerId, Traits, Uid};

/// The half of a kind that needs no network. Any of the fields that it is given may be unknown.
pub trait Model: Send + Sync {
    fn kind(&self) -> KindName;

    fn schema(&self) -> &Schema;

    fn marking(&self) -> Marking;

    /// Whether it holds what cannot be made again, so that losing it takes explicit consent.
    fn is_stateful(&self, _fields: &Fields) -> bool {
        false
    }

    /// Whether it is reached through a cluster's own API, which may be down or out of reach.
    fn is_in_cluster(&self) -> bool {
        false
    }

    /// For a kind that makes resources of its own: what its record alone tells of it.
    fn traits(&self, _fields: &Fields, _server_id: &ServerId) -> Option<Traits> {
        None
    }

    /// For a kind that others can hold: the listing that would show them.
    fn holders_scope(&self, _fields: &Fields) -> Option<Scope> {
        None
    }

    /// Fills in what the connection's `settings` supply (a project, a region), spells references
    /// in full, and checks the rules that span fields.
    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid>;

    /// `None` while a part of the name is unknown. Every field it reads is an immutable row.
    /// Where the server chooses the id, a [provisional](ResourceId::provisional) one.
    fn identify(&self, fields: &Fields) -> Option<ResourceId>;

    /// The computed fields that follow from the declared ones, and so are known before a create.
    fn predict(&self, _fields: &Fields) -> Fields {
        Fields::new()
    }

    fn references(&self, _fields: &Fields) -> Vec<Reference> {
        Vec::new()
    }

    /// What to do with it once it is no longer wanted.
    fn disposal(&self, _fields: &Fields) -> Disposal {
        Disposal::Delete
    }

    /// Whether its [holders](Live::holders) would be lost with it, and not stop it. It then stays
    /// while it has any, without blocking the rest, unless `--include` names it. A survey
    /// may leave those holders out: what is to go is read again.
    fn stays_while_held(&self) -> bool {
        false
    }

    /// Whether its cloud can start to read it before the cluster that it is in has been found.
    fn is_anticipated(&self) -> bool {
        false
    }

    /// The order of a replacement under a new name.
    fn succession(&self, _fields: &Fields) -> Succession {
        Succession::DeleteFirst
    }

    /// For a kind that must not be missing while it is replaced under the same name: the fields
    /// of a temporary one. Its name is the same in every run, and unique to `owner`.
    fn stand_in(&self, _fields: &Fields, _owner: &Uid) -> Option<Fields> {
        None
    }

    /// The create-only fields that a replacement takes from what it replaces, such as its size.
    fn inherit(&self, _fields: &Fields, _predecessor: &Live) -> Fields {
        Fields::new()
    }

    /// What the user should know about an update that the fields alone do not tell.
    fn update_warnings(&self, _updates: &[Difference], _live: &Live) -> Vec<String> {
        Vec::new()
    }

    /// What goes with a deletion that no record speaks of.
    fn delete_warnings(&self, _live: &Live) -> Vec<String> {
        Vec::new()
    }
}

/// The half of a data source that needs no network. Its results are computed rows.
pub trait DataSource: Send + Sync {
    fn kind(&self) -> KindName;

    fn schema(&self) -> &Schema;

    /// As [`Model::complete`].
    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid>;
}

/// What ties a resource to the intent that made it, if a run dies before it learns the server's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marking {
    /// The create carries a stamp, a token or both.
    Marked,
    /// It can carry neither. It was seen absent from its container just before the intent.
    Unmarked,
    /// Unmarked, and the same whoever makes it, like a grant. One found already there is shared.
    Shareable,
    /// It exists by being recorded: a random value, or fields that we manage on someone else's
    /// object. Making it again is harmless, so an open intent means that it is not yet made.
    Recorded,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub id: ResourceId,
    pub tie: Tie,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    /// The other should exist first and go last, but the cloud does not insist.
    Uses,
    /// The cloud refuses to delete the other while this exists.
    Holds,
    /// Deleting the other deletes this.
    Within,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposal {
    Delete,
    /// Leave it in the cloud, for this reason.
    Abandon(&'static str),
    /// Refuse, until the field at `path` is declared as `off`.
    Protected {
        path: &'static str,
        off: &'static str,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Succession {
    /// The two could not exist together: they may claim one address range.
    DeleteFirst,
    CreateFirst,
}

/// What is wrong with the field at `path`. The message follows the path: "is required".
#[derive(Clone, Debug, PartialEq)]
pub struct Invalid {
    pub path: String,
    pub message: String,
    pub hint: Option<String>,
    pub is_warning: bool,
}

impl Invalid {
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into(), hint: None, is_warning: false }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    #[must_use]
    pub fn warning(self) -> Self {
        Self { is_warning: true, ..self }
    }
}

/// Every kind that this build knows.
#[derive(Clone, Default)]
pub struct Catalogue(BTreeMap<KindName, &'static dyn Model>);

impl Catalogue {
    pub fn get(&self, kind: &KindName) -> Option<&'static dyn Model> {
        self.0.get(kind).copied()
    }
}

impl FromIterator<&'static dyn Model> for Catalogue {
    fn from_iter<I: IntoIterator<Item = &'static dyn Model>>(models: I) -> Self {
        Self(models.into_iter().map(|model| (model.kind(), model)).collect())
    }
}

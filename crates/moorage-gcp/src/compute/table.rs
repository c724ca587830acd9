//! What a plain Compute kind states about itself, and the model that follows from it.

use std::{marker::PhantomData, sync::LazyLock};

use moorage_core::{
    Call, Difference, Disposal, Field, Fields, Invalid, Json, KindName, Live, Marking, Model,
    Reference, ResourceId, Schema, Succession, Tie,
};
use serde_json::json;

use crate::{
    client::Request,
    deletion_policy, leftovers,
    names::{self, Collection, Scope},
    rows::{self, at_most, optional, output, text},
    settings,
};

pub(super) const DESCRIPTION_LIMIT: usize = 2048;

/// A call whose name starts with `patch` is a `PATCH` of the resource. Rows with different names
/// go in different requests. Any other call is a `POST` to the method of that name.
pub(super) const PATCH: Call = Call("patch");
pub(super) const SET_LABELS: Call = Call("setLabels");

pub(crate) trait Table: Send + Sync + 'static {
    const KIND: &'static str;
    const COLLECTION: Collection;
    const STAMP: Stamp = Stamp::FixedDescription;
    const LINKS: &'static [Link] = &[];
    /// Whether what no file of ours declares can keep it from being deleted.
    const CAN_BE_HELD: bool = false;
    /// A method that lists the resource's members, and the key of that list. It is called along
    /// with every read, and the reply gains the list.
    const MEMBERS: Option<(&'static str, &'static str)> = None;
    /// The call that an update makes after all others.
    const LAST_CALL: Option<Call> = None;

    /// All but the rows that every kind has: name, project, place, description, self link and
    /// deletion policy.
    fn rows() -> Vec<Field>;

    /// Checks the rules that span fields.
    fn complete(_fields: &mut Fields) -> Vec<Invalid> {
        Vec::new()
    }

    /// Those that [`Table::LINKS`] does not give.
    fn references(_fields: &Fields) -> Vec<Reference> {
        Vec::new()
    }

    fn succession(_fields: &Fields) -> Succession {
        Succession::DeleteFirst
    }

    fn is_stateful(_fields: &Fields) -> bool {
        false
    }

    fn update_warnings(_updates: &[Difference], _live: &Live) -> Vec<String> {
        Vec::new()
    }

    /// The values of the rows that are at no one path of a reply.
    fn decode(_reply: &Json) -> Fields {
        Fields::new()
    }

    /// Removes from a reply what is there but not in effect.
    fn clean(_reply: &mut Json) {}

    fn holders(_id: &ResourceId, _reply: &Json) -> Vec<ResourceId> {
        Vec::new()
    }

    /// The request bodies that make a change, in turn.
    fn bodies(change: Change<'_>) -> Vec<Json> {
        vec![change.body]
    }

    /// The request for a call that is not of the usual form.
    fn request(_call: Call, _id: &ResourceId, _body: &Json) -> Option<Request> {
        None
    }
}

/// Where a kind carries the stamp.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stamp {
    Description,
    /// Only if a kOps manifest declares it. The description cannot change, so going back to
    /// Terraform would rebuild a resource that was stamped there.
    FixedDescription,
    /// The create call takes labels.
    Labels,
}

/// A field that names other resources, which the cloud keeps while this one exists.
pub(crate) struct Link(pub &'static str, pub Collection);

/// The part of an update that one [`Call`] makes.
pub(crate) struct Change<'a> {
    /// The rows that change, and nothing else.
    pub body: Json,
    /// The resource as it is.
    pub before: &'a Json,
    /// Every row, as it is to be.
    pub after: Json,
}

impl Change<'_> {
    /// Sends the whole object at `key` if any of it changes, for where the API merges no deeper.
    pub fn widen(&mut self, key: &str) {
        if let Some(part) = self.body.get_mut(key) {
            *part = self.after[key].clone();
        }
    }

    /// Log settings go whole, and none may accompany the switch that turns them off.
    pub fn widen_logs(&mut self) {
        self.widen("logConfig");
        if self.body["logConfig"]["enable"] == false {
            self.body["logConfig"] = json!({"enable": false});
        }
    }
}

pub(crate) struct Compute<T> {
    schema: LazyLock<Schema>,
    table: PhantomData<T>,
}

impl<T: Table> Compute<T> {
    pub const fn new() -> Self {
        Self { schema: LazyLock::new(Self::whole_schema), table: PhantomData }
    }

    fn whole_schema() -> Schema {
        let description = text("description").zero_dropped().check(at_most::<DESCRIPTION_LIMIT>);
        let mut rows = vec![
            text("name").required().check(names::check_name),
            names::identity_row("project"),
            if T::STAMP == Stamp::Description { optional(description, PATCH) } else { description },
            output("self_link"),
            deletion_policy::row(),
        ];
        match T::COLLECTION.scope {
            Scope::Global => {}
            Scope::Regional => rows.push(names::identity_row("region")),
            Scope::Zonal => rows.push(names::identity_row("zone")),
        }
        rows.extend(T::rows());
        Schema::new(rows)
    }
}

impl<T: Table> Model for Compute<T> {
    fn kind(&self) -> KindName {
        KindName::new(T::KIND)
    }

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn marking(&self) -> Marking {
        Marking::Marked
    }

    fn is_stateful(&self, fields: &Fields) -> bool {
        T::is_stateful(fields)
    }

    fn holders_scope(&self, fields: &Fields) -> Option<moorage_core::Scope> {
        leftovers::scope_of(self.identify(fields).filter(|_| T::CAN_BE_HELD)?.as_str())
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        rows::normalise(&self.schema, fields);
        let mut problems = T::COLLECTION.complete_place(fields, settings);
        let place = names::place(fields);
        for Link(path, collection) in T::LINKS {
            problems.extend(collection.expand(fields, path, &place));
        }
        if self.schema.row("labels").is_some() {
            settings::add_default_labels(fields, "labels", settings);
        }
        problems.extend(T::complete(fields));
        problems
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        T::COLLECTION.id(fields, fields.text("name")?)
    }

    fn predict(&self, fields: &Fields) -> Fields {
        let link = |id| format!("https://www.googleapis.com/compute/v1/{id}").into();
        self.identify(fields).map(|id| ("self_link", link(id))).into_iter().collect()
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        let held =
            T::LINKS.iter().flat_map(|link| names::references(fields.get(link.0), Tie::Holds));
        held.chain(T::references(fields)).collect()
    }

    fn disposal(&self, fields: &Fields) -> Disposal {
        deletion_policy::disposal(fields)
    }

    fn succession(&self, fields: &Fields) -> Succession {
        T::succession(fields)
    }

    fn update_warnings(&self, updates: &[Difference], live: &Live) -> Vec<String> {
        T::update_warnings(updates, live)
    }
}

//! Invented kinds with one row of every sort: a network, a cluster that holds it, a pool within
//! the cluster, and an object that is reached through the cluster's API.

use std::sync::LazyLock;

use moorage_core::{
    Call, Disposal, Field, Fields, Invalid, KindName, Marking, Model, Reference, ResourceId,
    Schema, Succession, Tie, Type, Uid,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Network,
    Cluster,
    Pool,
    Object,
}

pub static KINDS: [Kind; 4] = [Kind::Network, Kind::Cluster, Kind::Pool, Kind::Object];

pub static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let patch = Call("patch");
    Schema::new(vec![
        Field::new("name", Type::Text),
        Field::new("parent", Type::Text),
        Field::new("server_named", Type::Bool).local(),
        Field::new("protected", Type::Bool).local(),
        Field::new("tracked", Type::Bool).in_place(patch),
        Field::new("plain.on", Type::Bool).in_place(patch).zero_dropped().resets(),
        Field::new("size", Type::Int).in_place(patch).zero_dropped(),
        Field::new("note", Type::Text).in_place(patch).zero_dropped(),
        Field::new("tags", Type::text_set()).in_place(patch).resets(),
        Field::new("labels", Type::Map).in_place(patch).resets(),
        Field::new("spot", Type::Bool).zero_dropped().default(true),
        Field::new("image", Type::Text),
        Field::new("metadata", Type::Map),
    ])
});

impl Model for Kind {
    fn kind(&self) -> KindName {
        KindName::new(format!("{self:?}"))
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn marking(&self) -> Marking {
        if *self == Kind::Pool { Marking::Unmarked } else { Marking::Marked }
    }

    fn is_stateful(&self, _fields: &Fields) -> bool {
        *self == Kind::Cluster
    }

    fn is_in_cluster(&self) -> bool {
        *self == Kind::Object
    }

    fn is_anticipated(&self) -> bool {
        self.is_in_cluster()
    }

    fn complete(&self, _: &mut Fields, _: &Fields) -> Vec<Invalid> {
        Vec::new()
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        let name = fields.text("name")?;
        if fields.contains_key("server_named") && *self != Kind::Pool {
            return Some(ResourceId::provisional(format_args!("{self:?}/{name}")));
        }
        Some(ResourceId::new(match self {
            Kind::Pool => format!("{}/pools/{name}", fields.text("parent")?),
            _ => format!("{self:?}/{name}"),
        }))
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        let tie = if matches!(self, Kind::Pool | Kind::Object) { Tie::Within } else { Tie::Holds };
        Vec::from_iter(fields.text("parent").map(|id| Reference { id: ResourceId::new(id), tie }))
    }

    fn disposal(&self, fields: &Fields) -> Disposal {
        match fields.bool("protected") {
            Some(true) => Disposal::Protected { path: "protected", off: "false" },
            _ => Disposal::Delete,
        }
    }

    fn succession(&self, _: &Fields) -> Succession {
        if *self == Kind::Cluster { Succession::DeleteFirst } else { Succession::CreateFirst }
    }

    fn stand_in(&self, fields: &Fields, _: &Uid) -> Option<Fields> {
        let name = fields.text("name").filter(|_| *self == Kind::Pool)?;
        Some(fields.clone().with("name", format!("{name}-tmp")))
    }
}

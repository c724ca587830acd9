//! The kinds that are kept in the store, and the look-ups that go with them.

use std::sync::LazyLock;

use moorage_core::{
    Call, DataSource, Field, Fields, Invalid, KindName, Marking, Model, ResourceId, Schema,
    ServerId, Traits, Type,
};

use super::{folders, id_of};

/// A record that stands for the folders that machines write in.
pub(crate) const FOLDER: &str = "store.folder";
pub(crate) const OBJECT: &str = "store.object";
pub(crate) const BLUEPRINT: &str = "store.blueprint";
/// As a look-up, the build that there is for an architecture.
pub(crate) const BUILD: &str = "store.build";
/// A look-up: a small text at a URL.
pub(crate) const PUBLISHED: &str = "store.published";

const PUT: Call = Call("put");

struct Table {
    name: &'static str,
    schema: Schema,
}

static KINDS: LazyLock<[Table; 4]> = LazyLock::new(|| {
    let sent = |path| text(path).create_only();
    // The digest stands for the content, which may hold secrets and is never recorded.
    let document = || vec![text("sha256").in_place(PUT), sent("content").transient().secret()];
    let about_blueprint = vec![
        // The settings that differ from those of the blueprint before it.
        Field::new("changes", Type::texts()).create_only(),
        text("_version").local(),
        text("_build").local(),
        Field::new("_checksums", Type::Map).local(),
    ];
    let build =
        vec![sent("architecture"), sent("sha256"), Field::new("size", Type::Int).in_place(PUT)];
    let kinds = [
        (FOLDER, vec![text("etcd"), text("backups")]),
        (OBJECT, document()),
        (BLUEPRINT, [document(), about_blueprint].concat()),
        (BUILD, build),
    ];
    kinds
        .map(|(name, rows)| Table { name, schema: Schema::new([vec![text("url")], rows].concat()) })
});

static LOOK_UPS: LazyLock<[Table; 2]> = LazyLock::new(|| {
    let build = vec![
        text("architecture"),
        // If this URL is in the store, nothing is offered in its place.
        text("pinned"),
        Field::new("is_stored", Type::Bool).computed(),
        text("sha256").computed(),
        Field::new("size", Type::Int).computed(),
    ];
    [(BUILD, build), (PUBLISHED, vec![text("url"), text("text").computed()])]
        .map(|(name, rows)| Table { name, schema: Schema::new(rows) })
});

pub(crate) fn resources() -> impl Iterator<Item = &'static dyn Model> {
    KINDS.iter().map(|table| table as &dyn Model)
}

pub(crate) fn data_sources() -> impl Iterator<Item = &'static dyn DataSource> {
    LOOK_UPS.iter().map(|table| table as &dyn DataSource)
}

fn text(path: &str) -> Field {
    Field::new(path, Type::Text)
}

impl Model for Table {
    fn kind(&self) -> KindName {
        KindName::new(self.name)
    }

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn marking(&self) -> Marking {
        if self.name == FOLDER { Marking::Recorded } else { Marking::Unmarked }
    }

    fn traits(&self, fields: &Fields, _: &ServerId) -> Option<Traits> {
        Some(folders::traits([fields.text("etcd")?, fields.text("backups")?]))
    }

    fn complete(&self, _: &mut Fields, _: &Fields) -> Vec<Invalid> {
        Vec::new()
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        id_of(fields)
    }
}

impl DataSource for Table {
    fn kind(&self) -> KindName {
        KindName::new(self.name)
    }

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn complete(&self, _: &mut Fields, _: &Fields) -> Vec<Invalid> {
        Vec::new()
    }
}

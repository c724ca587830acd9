//! The resource and data source types that files may name.

use std::{collections::BTreeMap, sync::LazyLock};

use moorage_core::Model;
use moorage_gcp::DataSource;

use crate::{cluster, shape::Shape};

/// A shape is built when a file first uses its type.
pub(crate) struct Known<T: ?Sized + 'static> {
    pub kind: &'static T,
    pub shape: LazyLock<Shape, Box<dyn FnOnce() -> Shape + Send>>,
}

pub(crate) static RESOURCES: LazyLock<BTreeMap<&str, Known<dyn Model>>> = LazyLock::new(|| {
    let known = |&(name, kind): &(&'static str, &'static dyn Model)| {
        let shape = move || match name {
            cluster::CLUSTER => cluster::with_pools(Shape::of(kind.schema())),
            _ => Shape::of(kind.schema()),
        };
        (name, Known { kind, shape: LazyLock::new(Box::new(shape)) })
    };
    moorage_gcp::resources().iter().map(known).collect()
});

pub(crate) static DATA_SOURCES: LazyLock<BTreeMap<&str, Known<dyn DataSource>>> =
    LazyLock::new(|| {
        let known = |&(name, kind): &(&'static str, &'static dyn DataSource)| {
            (name, Known { kind, shape: LazyLock::new(Box::new(move || Shape::of(kind.schema()))) })
        };
        moorage_gcp::data_sources().iter().map(known).collect()
    });

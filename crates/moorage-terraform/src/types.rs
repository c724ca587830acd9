//! The resource and data source types that files may name.

use std::{collections::BTreeMap, sync::LazyLock};

use moorage_core::{DataSource, Model};

use crate::{cluster, providers::Provider, shape::Shape};

pub(crate) struct Known<T: ?Sized + 'static> {
    pub kind: &'static T,
    pub provider: Provider,
    /// Built when a file first uses the type.
    pub shape: LazyLock<Shape, Box<dyn FnOnce() -> Shape + Send>>,
}

type Listed<T> = [(Provider, &'static [(&'static str, &'static T)]); 3];

pub(crate) static RESOURCES: LazyLock<BTreeMap<&str, Known<dyn Model>>> = LazyLock::new(|| {
    let listed = [
        (Provider::Google, moorage_gcp::resources()),
        (Provider::Kubernetes, moorage_kube::resources()),
        (Provider::Local, moorage_local::resources()),
    ];
    by_name(listed, |name, model| match name {
        cluster::CLUSTER => cluster::with_pools(Shape::of(model.schema())),
        _ => Shape::of(model.schema()),
    })
});

pub(crate) static DATA_SOURCES: LazyLock<BTreeMap<&str, Known<dyn DataSource>>> =
    LazyLock::new(|| {
        let listed = [
            (Provider::Google, moorage_gcp::data_sources()),
            (Provider::Kubernetes, moorage_kube::data_sources()),
            (Provider::Local, moorage_local::data_sources()),
        ];
        by_name(listed, |_, source| Shape::of(source.schema()))
    });

fn by_name<T: ?Sized + Sync>(
    listed: Listed<T>,
    shape: fn(&str, &'static T) -> Shape,
) -> BTreeMap<&'static str, Known<T>> {
    let mut all = BTreeMap::new();
    for (provider, kinds) in listed {
        for &(name, kind) in kinds {
            all.insert(
                name,
                Known { kind, provider, shape: LazyLock::new(Box::new(move || shape(name, kind))) },
            );
        }
    }
    all
}

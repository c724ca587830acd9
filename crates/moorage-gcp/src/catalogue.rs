//! Every kind and data source of this crate.

use std::sync::LazyLock;

use moorage_core::{KindName, Model};

use crate::{
    compute, container, data, declined, dns, iam,
    kind::{DataSource, Kind, LookUp},
    kms, kops, project_service, topic,
};

fn kinds() -> impl Iterator<Item = (&'static str, &'static dyn Kind)> {
    [compute::KINDS, container::KINDS, iam::KINDS, kms::KINDS, project_service::KINDS, topic::KINDS]
        .into_iter()
        .flatten()
        .copied()
}

fn look_ups() -> impl Iterator<Item = (&'static str, &'static dyn LookUp)> {
    [data::SOURCES, container::DATA_SOURCES].into_iter().flatten().copied()
}

/// With those that have no Terraform type.
pub(crate) fn all_kinds() -> impl Iterator<Item = &'static dyn Kind> {
    let others: [&dyn Kind; 3] = [&dns::RecordSet, iam::BUCKET_MEMBER, &kops::Cluster];
    kinds().map(|(_, kind)| kind).chain(compute::KOPS_KINDS.iter().copied()).chain(others)
}

/// With those that have no Terraform type.
pub(crate) fn all_look_ups() -> impl Iterator<Item = &'static dyn LookUp> {
    look_ups().map(|(_, source)| source).chain(data::KOPS_SOURCES.iter().copied())
}

/// The kinds of resource, by Terraform type.
pub fn resources() -> &'static [(&'static str, &'static dyn Model)] {
    static ALL: LazyLock<Vec<(&str, &dyn Model)>> = LazyLock::new(|| {
        let served = kinds().map(|(name, kind)| (name, kind as &dyn Model));
        served.chain(declined::MODELS.iter().copied()).collect()
    });
    &ALL
}

/// The data sources, by Terraform type.
pub fn data_sources() -> &'static [(&'static str, &'static dyn DataSource)] {
    static ALL: LazyLock<Vec<(&str, &dyn DataSource)>> = LazyLock::new(|| {
        look_ups().map(|(name, source)| (name, source as &dyn DataSource)).collect()
    });
    &ALL
}

pub(crate) fn kind(name: &KindName) -> Option<&'static dyn Kind> {
    all_kinds().find(|kind| kind.kind() == *name)
}

pub(crate) fn look_up(name: &KindName) -> Option<&'static dyn LookUp> {
    all_look_ups().find(|source| source.kind() == *name)
}

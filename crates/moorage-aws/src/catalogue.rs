//! Every kind and data source of this crate.

use std::{collections::BTreeMap, sync::LazyLock};

use moorage_core::{DataSource, KindName, Model};

use crate::kind::{Kind, LookUp};

const KINDS: &[&[&dyn Kind]] = &[
    crate::autoscaling::KINDS,
    crate::cluster::KINDS,
    crate::ec2::KINDS,
    crate::elb::KINDS,
    crate::events::KINDS,
    crate::iam::KINDS,
    crate::route53::KINDS,
    crate::s3::KINDS,
    crate::sqs::KINDS,
];

const LOOK_UPS: &[&[&dyn LookUp]] = &[
    crate::ec2::LOOK_UPS,
    crate::iam::LOOK_UPS,
    crate::identity::LOOK_UPS,
    crate::route53::LOOK_UPS,
    crate::s3::LOOK_UPS,
    crate::ssm::LOOK_UPS,
    crate::tagged::LOOK_UPS,
];

/// The kinds of resource.
pub fn resources() -> &'static [&'static dyn Model] {
    static ALL: LazyLock<Vec<&dyn Model>> =
        LazyLock::new(|| KINDS.concat().into_iter().map(Kind::model).collect());
    &ALL
}

/// What can be looked up without being owned.
pub fn data_sources() -> &'static [&'static dyn DataSource] {
    static ALL: LazyLock<Vec<&dyn DataSource>> =
        LazyLock::new(|| LOOK_UPS.concat().into_iter().map(|source| source as _).collect());
    &ALL
}

pub(crate) fn kind(name: &KindName) -> Option<&'static dyn Kind> {
    static ALL: LazyLock<BTreeMap<KindName, &dyn Kind>> = LazyLock::new(|| {
        KINDS.concat().into_iter().map(|kind| (kind.model().kind(), kind)).collect()
    });
    ALL.get(name).copied()
}

pub(crate) fn look_up(name: &KindName) -> Option<&'static dyn LookUp> {
    LOOK_UPS.concat().into_iter().find(|source| source.kind() == *name)
}

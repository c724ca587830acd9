//! Every kind and data source of this crate.

use std::sync::LazyLock;

use moorage_core::{DataSource, KindName, Model};

use crate::{external::External, kind::Kind, placeholders, random, time};

static KINDS: LazyLock<Vec<(&str, Kind)>> = LazyLock::new(|| {
    vec![
        ("null_resource", placeholders::null()),
        ("random_bytes", random::bytes::bytes()),
        ("random_id", random::bytes::id()),
        ("random_integer", random::seeded::integer()),
        ("random_password", random::text::password()),
        ("random_pet", random::pet::pet()),
        ("random_shuffle", random::seeded::shuffle()),
        ("random_string", random::text::string()),
        ("random_uuid", random::bytes::uuid()),
        ("terraform_data", placeholders::data()),
        ("time_sleep", time::sleep()),
        ("time_static", time::moment()),
    ]
});

static ADOPTION: LazyLock<Kind> = LazyLock::new(crate::adoption::kind);

/// The mark of a cluster that kOps made. It has no Terraform type.
pub fn adoption() -> &'static dyn Model {
    &*ADOPTION
}

static AUTHORITIES: LazyLock<Kind> = LazyLock::new(crate::authorities::kind);
static SIGNING_KEY: LazyLock<Kind> = LazyLock::new(crate::signing_key::kind);

/// A cluster's certificate authorities. They have no Terraform type.
pub fn authorities() -> &'static dyn Model {
    &*AUTHORITIES
}

/// The key that signs a cluster's service account tokens. It has no Terraform type.
pub fn signing_key() -> &'static dyn Model {
    &*SIGNING_KEY
}

/// The kinds of resource, by Terraform type.
pub fn resources() -> &'static [(&'static str, &'static dyn Model)] {
    static ALL: LazyLock<Vec<(&str, &dyn Model)>> =
        LazyLock::new(|| KINDS.iter().map(|(name, kind)| (*name, kind as &dyn Model)).collect());
    &ALL
}

/// The data sources, by Terraform type.
pub fn data_sources() -> &'static [(&'static str, &'static dyn DataSource)] {
    &[("external", &External)]
}

pub(crate) fn kind(name: &KindName) -> Option<&'static Kind> {
    KINDS
        .iter()
        .map(|(_, kind)| kind)
        .chain([&*ADOPTION, &*AUTHORITIES, &*SIGNING_KEY])
        .find(|kind| kind.name == name.as_str())
}

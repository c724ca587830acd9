//! The record that marks a cluster as laid out by kOps, and holds what it was adopted from.

use moorage_core::{Field, Fields, Type};

use crate::kind::Kind;

/// Only an adoption writes one. Without it the cluster would be planned as one that moorage made.
pub(crate) fn kind() -> Kind {
    let rows = vec![
        Field::new("store", Type::Text).local(),
        Field::new("manifests", Type::Map).local().secret(),
        Field::new("api_url", Type::Text).local(),
        Field::new("addons", Type::texts()).local(),
        Field::new("unseen_addons", Type::texts()).local(),
    ];
    let choose = |_: &Fields| Err("only `moorage adopt` records an adoption".to_owned());
    Kind { is_stateful: true, ..Kind::new("local.kops_adoption", rows, choose) }
}

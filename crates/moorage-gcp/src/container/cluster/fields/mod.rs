//! The cluster's table. Its pools, inline or implied, are resources of their own.

mod addons;
mod autoscaling;
mod endpoints;
mod identity;
mod network;
mod node_defaults;
mod observability;
mod security;
mod upgrades;

use std::sync::LazyLock;

use moorage_core::{Field, Type};

use crate::container::{
    change::Change,
    rows::block_at,
    table::{Rows, Table},
};

pub(in crate::container) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    Table::new(&[
        identity::add,
        endpoints::add,
        // A feature may need the newer version, so the upgrade goes before the features.
        upgrades::add,
        network::add,
        addons::add,
        autoscaling::add,
        security::add,
        observability::add,
        node_defaults::add,
    ])
});

/// The update that sends what the cluster holds at `api` as the field `slot` of a `ClusterUpdate`.
fn desired(slot: &'static str, api: &str) -> Change {
    Change::update(slot).sends(api, &format!("update.{slot}"))
}

impl Rows {
    /// A row that is the whole of the update `slot`.
    fn desired_value(&mut self, slot: &'static str, row: Field) {
        self.changed_by(desired(slot, &row.api), [row]);
    }

    /// The block `path`, which is the whole of the update `slot`.
    fn desired_block(&mut self, slot: &'static str, path: &str, rows: impl Into<Vec<Field>>) {
        self.desired_block_at(slot, path, &Field::new(path, Type::Block).api, rows);
    }

    fn desired_block_at(
        &mut self,
        slot: &'static str,
        path: &str,
        api: &str,
        rows: impl Into<Vec<Field>>,
    ) {
        self.changed_by(desired(slot, api), block_at(path, api, rows.into()));
    }
}

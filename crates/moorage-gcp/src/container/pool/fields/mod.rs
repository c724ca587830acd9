//! The node pool's table, and the rows that a cluster's defaults share with it.

mod kubelet;
mod machine;
mod marks;
mod network;
mod scaling;
mod system;
mod upgrades;

use std::sync::LazyLock;

pub(in crate::container) use machine::{confidential_instance_type, shielded_instance};
use moorage_core::Field;
pub(in crate::container) use network::bandwidth_tier;
pub(in crate::container) use system::{
    cgroup_mode, containerd, kernel_module_policy, logging_variant,
};
pub(in crate::container) use upgrades::{keep_one_strategy, upgrade_settings};

use crate::{
    container::{
        change::Change,
        declared::deletion_policy,
        ids::check_name,
        rows::{block_at, operation, text},
        table::{Rows, Table},
    },
    names::identity_row,
};

pub(in crate::container) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    // The upgrade settings govern how the later changes roll the nodes, so they go first.
    Table::new(&[
        identity,
        upgrades::add,
        scaling::add,
        machine::add,
        marks::add,
        kubelet::add,
        system::add,
        network::add,
    ])
});

fn identity(rows: &mut Rows) {
    rows.fixed([
        text("name").check(|name| check_name(name).filter(|_| name.as_text() != Some(""))),
        text("name_prefix").by_kind().create_only(),
        identity_row("cluster").required(),
        identity_row("project"),
        identity_row("location"),
        deletion_policy(),
        operation(),
    ]);
}

fn node_config(rows: impl IntoIterator<Item = Field>) -> Vec<Field> {
    block_at("node_config", "config", rows)
}

/// The update that sends the part `name` of the pool's `config` under that same name.
fn config_part(name: &'static str) -> Change {
    Change::update(name).sends(&format!("config.{name}"), name)
}

//! The version of the nodes, and how they are replaced.

use moorage_core::{Field, Json, Type};

use crate::container::{
    change::{Change, Edit, json_at_mut, remove_json},
    rows::{block, choice, duration, flag, int32, text},
    table::Rows,
    version,
};

pub(super) fn add(rows: &mut Rows) {
    let with_default =
        |row: Field| if row.api.ends_with(".strategy") { row.default("SURGE") } else { row };
    rows.changed_by(
        Change::update("upgradeSettings")
            .sends("upgradeSettings", "upgradeSettings")
            .adjust(|draft, edit| keep_one_strategy(draft, "upgradeSettings", edit)),
        upgrade_settings().into_iter().map(with_default),
    );
    rows.changed_by(
        Change::update("nodeDrainConfig").sends("nodeDrainConfig", "nodeDrainConfig"),
        [flag("node_drain_config.respect_pdb_during_node_pool_deletion")],
    );
    rows.changed_by(
        Change::method("setManagement")
            .sends("management", "management")
            .without("management.upgradeOptions"),
        block(
            "management",
            [flag("auto_repair").default(true), flag("auto_upgrade").default(true)],
        ),
    );
    rows.changed_by(
        Change::update("nodeVersion").sends("version", "nodeVersion"),
        [text("version")
            .met_by(version::is_reached)
            .exact_when_edited(version::stands_for)
            .check(version::check)],
    );
}

pub(in crate::container) fn upgrade_settings() -> Vec<Field> {
    let batches = block(
        "standard_rollout_policy",
        [
            Field::new("batch_percentage", Type::Float).zero_dropped(),
            int32("batch_node_count"),
            duration("batch_soak_duration"),
        ],
    );
    let soak = vec![duration("node_pool_soak_duration")];
    let surge = vec![
        choice("strategy", &["SURGE", "BLUE_GREEN"]).absent_means("SURGE"),
        int32("max_surge"),
        int32("max_unavailable"),
    ];
    block(
        "upgrade_settings",
        [surge, block("blue_green_settings", [soak, batches].concat())].concat(),
    )
}

/// Drops the carried upgrade settings at `api` that belong to another strategy, or to another way
/// of sizing a batch. What the update itself sets stays, for GKE to take or refuse.
pub(in crate::container) fn keep_one_strategy(draft: &mut Json, api: &str, edit: &Edit) {
    let Some(settings) = json_at_mut(draft, api) else { return };
    let sets = |name| edit.updates.iter().any(|update| update.path.contains(name));
    let is_blue_green = settings["strategy"] == "BLUE_GREEN";
    for (name, path, is_displaced) in [
        (".max_surge", "maxSurge", is_blue_green),
        (".max_unavailable", "maxUnavailable", is_blue_green),
        (".blue_green_settings.", "blueGreenSettings", !is_blue_green),
        (
            ".batch_percentage",
            "blueGreenSettings.standardRolloutPolicy.batchPercentage",
            sets(".batch_node_count"),
        ),
        (
            ".batch_node_count",
            "blueGreenSettings.standardRolloutPolicy.batchNodeCount",
            sets(".batch_percentage"),
        ),
    ] {
        if is_displaced && !sets(name) {
            remove_json(settings, path);
        }
    }
}

//! Versions, and when GKE may change them.

use std::sync::LazyLock;

use moorage_core::{Field, Json, Order, Schema, Type, Value, Wire, json_at};
use serde_json::json;

use super::desired;
use crate::container::{
    change::{Change, Edit, only_in, remove_json},
    rows::{block, block_at, choice, duration, instant, optional_text, output, text, text_set},
    spelling,
    table::Rows,
    version,
};

const DAILY: &str = "maintenancePolicy.window.dailyMaintenanceWindow";
const RECURRING: &str = "maintenancePolicy.window.recurringWindow";

pub(super) fn add(rows: &mut Rows) {
    // The channel decides which versions are on offer, and GKE checks a maintenance policy against
    // the version. Hence this order.
    rows.desired_block(
        "desiredReleaseChannel",
        "release_channel",
        [choice("channel", &["UNSPECIFIED", "RAPID", "REGULAR", "STABLE", "EXTENDED"])
            .absent_means("UNSPECIFIED")
            .required()],
    );
    rows.desired_block(
        "gkeAutoUpgradeConfig",
        "gke_auto_upgrade_config",
        [choice("patch_mode", &["PATCH_MODE_UNSPECIFIED", "ACCELERATED"])
            .absent_means("PATCH_MODE_UNSPECIFIED")
            .required()],
    );
    rows.changed_by(
        desired("desiredMasterVersion", "initialClusterVersion"),
        [text("min_master_version")
            .api("initialClusterVersion")
            .met_by(version::is_reached)
            .check(version::check)],
    );
    rows.fixed([
        output("master_version").api("currentMasterVersion"),
        text("node_version").by_kind().create_only().check(version::check),
    ]);
    rows.changed_by(
        Change::update("desiredK8sBetaApis").split(enable_beta_apis),
        [Field {
            in_place_if: Some(only_grows),
            ..text_set("enable_k8s_beta_apis.enabled_apis").required()
        }],
    );
    rows.changed_by(
        Change::method("setMaintenancePolicy")
            .sends("maintenancePolicy", "maintenancePolicy")
            .rivals(&[
                &[DAILY],
                &[RECURRING],
                &["maintenancePolicy.window.recurringMaintenanceWindow"],
            ])
            .adjust(drop_cleared_windows),
        maintenance_policy(),
    );
}

/// GKE cannot turn a beta API off: objects of its kinds would be stranded.
fn only_grows(live: &Value, declared: &Value) -> bool {
    live.texts().iter().all(|api| declared.texts().contains(api))
}

/// GKE refuses to enable an API again.
fn enable_beta_apis(draft: &Json, edit: &Edit) -> Vec<Json> {
    let new = only_in(draft, &edit.live.body, "enableK8sBetaApis.enabledApis");
    vec![json!({"update": {"desiredK8sBetaApis": {"enabledApis": new}}})]
}

fn maintenance_policy() -> Vec<Field> {
    let part_of_window = |row: Field| row.zero_dropped().required().resets();
    let start =
        text("start_time").canonical(spelling::time_of_day).check(spelling::check_time_of_day);
    let daily = block_at(
        "maintenance_policy.daily_maintenance_window",
        DAILY,
        [part_of_window(start), output("duration")],
    );
    let recurring = block_at(
        "maintenance_policy.recurring_window",
        RECURRING,
        [
            instant("start_time").api("window.startTime"),
            instant("end_time").api("window.endTime"),
            optional_text("recurrence").canonical(spelling::recurrence),
        ]
        .map(part_of_window),
    );
    let budget = block(
        "maintenance_policy.disruption_budget",
        [
            duration("minor_version_disruption_interval"),
            duration("patch_version_disruption_interval"),
            output("last_disruption_time"),
            output("last_minor_version_disruption_time"),
        ],
    );
    let by_name = Type::Blocks(EXCLUSION.clone(), Order::Keyed(&["exclusion_name"]));
    let exclusions = Field::new("maintenance_policy.maintenance_exclusion", by_name)
        .api("maintenancePolicy.window.maintenanceExclusions")
        .wire(Wire::Custom { encode: encode_exclusions, decode: decode_exclusions })
        .resets();
    [daily, recurring, budget, vec![exclusions]].concat()
}

/// A window is turned off by leaving it out, not by blank times.
fn drop_cleared_windows(draft: &mut Json, _: &Edit) {
    for (window, mark) in [(DAILY, "startTime"), (RECURRING, "recurrence")] {
        if json_at(draft, window).is_some_and(|window| window[mark] == "") {
            remove_json(draft, window);
        }
    }
}

static EXCLUSION: LazyLock<Schema> = LazyLock::new(|| {
    let options = [
        choice("scope", &["NO_UPGRADES", "NO_MINOR_UPGRADES", "NO_MINOR_OR_NODE_UPGRADES"])
            .absent_means("NO_UPGRADES")
            .resets_to("NO_UPGRADES")
            .required(),
        choice("end_time_behavior", &["UNTIL_END_OF_SUPPORT"]).resets(),
    ];
    let times = vec![
        text("exclusion_name").by_kind().required(),
        instant("start_time").required(),
        instant("end_time"),
    ];
    Schema::new(
        [times, block_at("exclusion_options", "maintenanceExclusionOptions", options)].concat(),
    )
});

/// Files list the exclusions. The API maps each one's name to the rest of it.
fn encode_exclusions(exclusions: &Value) -> Json {
    let blocks = exclusions.as_list().unwrap_or_default().iter().filter_map(Value::as_map);
    let entries = blocks.filter_map(|block| {
        let mut window = EXCLUSION.encode(block);
        if block.contains_key("exclusion_options.end_time_behavior") {
            // GKE works this end out, and gives it in replies.
            remove_json(&mut window, "endTime");
        }
        Some((block.text("exclusion_name")?, window))
    });
    entries.collect()
}

fn decode_exclusions(json: &Json) -> Option<Value> {
    let entries = json.as_object()?.iter();
    let blocks =
        entries.map(|(name, window)| EXCLUSION.decode(window).with("exclusion_name", &**name));
    Some(blocks.collect::<Vec<_>>().into())
}

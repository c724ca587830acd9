//! How many nodes there are, and where.

use moorage_core::Field;

use crate::container::{
    change::Change,
    rows::{block, choice, flag, int32, open_choice, optional_text, presence, text_list, text_set},
    table::Rows,
};

pub(super) fn add(rows: &mut Rows) {
    let limits =
        ["min_node_count", "max_node_count", "total_min_node_count", "total_max_node_count"];
    let mut autoscaling = block("autoscaling", limits.map(|limit| int32(limit).resets()));
    autoscaling.push(presence("autoscaling", "autoscaling").resets());
    autoscaling.push(choice("autoscaling.location_policy", &["BALANCED", "ANY"]));
    rows.changed_by(
        Change::method("setAutoscaling").sends("autoscaling", "autoscaling").rivals(&[
            &["autoscaling.minNodeCount", "autoscaling.maxNodeCount"],
            &["autoscaling.totalMinNodeCount", "autoscaling.totalMaxNodeCount"],
        ]),
        autoscaling,
    );
    rows.changed_by(
        Change::update("locations").sends("locations", "locations"),
        [text_set("node_locations").api("locations")],
    );
    // The pool's reply does not hold its size, so a missing one is not a zero.
    let size = Field { absent_means: None, ..int32("node_count").by_kind() };
    rows.changed_by(Change::method("setSize").sends("nodeCount", "nodeCount"), [size]);

    rows.fixed([
        int32("initial_node_count").create_only(),
        flag("queued_provisioning.enabled").required(),
        text_list("instance_group_urls").computed(),
        text_list("managed_instance_group_urls").by_kind().computed(),
    ]);
    rows.fixed(block(
        "placement_policy",
        [
            open_choice("type", &["TYPE_UNSPECIFIED", "COMPACT"]).required(),
            optional_text("policy_name"),
            optional_text("tpu_topology"),
        ],
    ));
}

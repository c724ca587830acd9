//! What a cluster is called, where it is, whose it is, and how it begins and ends.

use moorage_core::{Field, Json, STAMP_KEY, Type, Value, Wire};
use serde_json::json;

use super::desired;
use crate::{
    container::{
        change::{Change, Edit, items_at, only_in},
        declared::deletion_policy,
        ids::{self, is_zone},
        rows::{
            block, choice, flag, int32, map, open_choice, operation, optional_text, output, text,
            text_set,
        },
        table::Rows,
    },
    labels,
    names::{identity_row, segment_after},
};

pub(super) fn add(rows: &mut Rows) {
    rows.fixed([
        text("name").required().check(ids::check_name),
        identity_row("project"),
        identity_row("location"),
        optional_text("description"),
        flag("enable_autopilot").api("autopilot.enabled"),
        flag("enable_kubernetes_alpha"),
        flag("enable_tpu"),
        int32("initial_node_count").by_kind().create_only(),
        Field::new("remove_default_node_pool", Type::Bool).local(),
        Field::new("deletion_protection", Type::Bool).local().default(true),
        deletion_policy(),
        output("self_link"),
        output("label_fingerprint"),
        Field::new("effective_labels", Type::Map).by_kind().computed(),
        Field::new("terraform_labels", Type::Map).by_kind().computed(),
        operation(),
    ]);
    rows.fixed(block(
        "tpu_config",
        [flag("enabled").required(), flag("use_service_networking"), output("ipv4_cidr_block")],
    ));
    rows.changed_by(
        Change::method("setResourceLabels")
            .sends("resourceLabels", "resourceLabels")
            .sends("labelFingerprint", "labelFingerprint")
            .adjust(|draft, edit| draft["resourceLabels"][STAMP_KEY] = edit.owner.as_str().into()),
        [map("resource_labels").check(labels::check_with_stamp)],
    );
    rows.changed_by(
        Change::update("desiredLocations").split(move_zones),
        [text_set("node_locations").api("locations")],
    );
    rows.changed_by(
        desired("desiredFleet", "fleet").adjust(|draft, _| {
            if draft["fleet"]["project"] == "" {
                draft["fleet"] = json!({"project": ""});
            }
        }),
        block(
            "fleet",
            [
                optional_text("project").resets(),
                choice("membership_type", &["LIGHTWEIGHT"]),
                output("membership"),
                from_membership("membership_id", |json| membership_part(json, "memberships")),
                from_membership("membership_location", |json| membership_part(json, "locations")),
                flag("pre_registered").computed(),
            ],
        ),
    );
    rows.desired_block(
        "desiredEnterpriseConfig",
        "enterprise_config",
        [
            open_choice("desired_tier", &["CLUSTER_TIER_UNSPECIFIED", "STANDARD", "ENTERPRISE"]),
            output("cluster_tier"),
        ],
    );
}

/// GKE does not add and remove zones in one request. Adding first keeps the capacity up.
fn move_zones(draft: &Json, edit: &Edit) -> Vec<Json> {
    let live = &edit.live.body;
    let mut wanted = items_at(draft, "locations").to_vec();
    wanted.extend(edit.live.fields.text("location").filter(|at| is_zone(at)).map(Json::from));
    let wanted = json!({"locations": wanted});

    let (added, removed) =
        (only_in(&wanted, live, "locations"), only_in(live, &wanted, "locations"));
    let mut lists = vec![wanted["locations"].clone()];
    if !added.is_empty() && !removed.is_empty() {
        lists.insert(0, [items_at(live, "locations"), &added].concat().into());
    }
    lists.into_iter().map(|zones| json!({"update": {"desiredLocations": zones}})).collect()
}

fn from_membership(path: &str, decode: fn(&Json) -> Option<Value>) -> Field {
    output(path).api("membership").wire(Wire::Custom { encode: Value::to_json, decode })
}

fn membership_part(membership: &Json, collection: &str) -> Option<Value> {
    segment_after(crate::names::relative(membership.as_str()?), collection).map(Value::from)
}

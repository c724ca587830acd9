//! For every boolean and number: a zero is sent, absence is not, and nothing differs afterwards.

use std::collections::BTreeSet;

use moorage_core::{Field, Mutability, Schema, Type, Wire, json_at};
use moorage_engine::Part;

use super::{
    every_row::{examples, needs, world},
    *,
};

fn has_zero(row: &Field) -> bool {
    matches!(row.ty, Type::Bool | Type::Switch | Type::Int | Type::Float)
}

/// The rows that a request can carry, those inside repeated blocks too, each with its schema.
fn sent_rows(schema: &Schema) -> Vec<(&Schema, &Field)> {
    let is_sent = |row: &&Field| {
        !matches!(row.wire, Wire::ByKind)
            && (row.call().is_some()
                || matches!(row.mutability, Mutability::Immutable | Mutability::CreateOnly))
    };
    let mut rows = Vec::new();
    for row in schema.rows().iter().filter(is_sent) {
        rows.push((schema, row));
        if let Type::Blocks(inner, _) = &row.ty {
            rows.extend(sent_rows(inner));
        }
    }
    rows
}

/// `json` as protocol buffers give it back when no field tracks presence.
fn without_zeros(json: &Json) -> Json {
    let Json::Object(entries) = json else { return json.clone() };
    let zeros = [json!(false), json!(0), json!(0.0), json!("0")];
    let kept = entries.iter().filter(|(_, value)| !zeros.contains(value));
    kept.map(|(key, value)| (key, without_zeros(value))).collect()
}

#[test]
fn every_zero_is_sent_and_only_tracked_ones_need_the_reply_to_repeat_them() {
    let mut tracked = BTreeSet::new();
    for (schema, row) in MODELS.iter().flat_map(|model| sent_rows(model.schema())) {
        if !has_zero(row) {
            continue;
        }
        assert_eq!(schema.encode(&Fields::new()), json!({}));
        let zero = row.ty.zero();
        let body = schema.encode(&Fields::new().with(&row.path, zero.clone()));
        let is_met_by = |reply: &Json| row.is_met(&zero, schema.decode(reply).get(&row.path));
        assert!(json_at(&body, &row.api).is_some() && is_met_by(&body), "{}", row.path);
        if !is_met_by(&without_zeros(&body)) {
            tracked.insert(row.api.rsplit('.').next().unwrap());
        }
    }
    // Each of these is `optional` or a `BoolValue` in GKE's proto, and does not default to false.
    let expected = [
        "cpuCfsQuota",
        "enableInsecureBindingSystemAuthenticated",
        "enableInsecureBindingSystemUnauthenticated",
        "enablePrivateNodes",
        "enabled",
        "gcpPublicCidrsAccessEnabled",
        "insecureKubeletReadonlyPortEnabled",
        "singleProcessOomKill",
    ];
    assert_eq!(tracked, expected.into());
}

/// The part of a create request that holds `fields`.
fn create_body(model: &dyn Model, fields: &Fields) -> Json {
    match model.kind() == Cluster.kind() {
        true => cluster::wire::create_request(fields, &[], &owner())["cluster"].take(),
        false => pool::create_body(fields),
    }
}

/// The rows of `model` itself that have a zero to send.
fn own_rows(model: &dyn Model) -> impl Iterator<Item = &Field> {
    let rows = sent_rows(model.schema()).into_iter();
    let own = rows.filter(move |(schema, _)| std::ptr::eq(*schema, model.schema()));
    own.map(|(_, row)| row).filter(|row| has_zero(row))
}

#[test]
fn a_field_that_is_not_written_is_not_sent_unless_the_provider_has_a_default() {
    for model in MODELS {
        let body = create_body(model, &declare(model, json!({})));
        for row in own_rows(model).filter(|row| row.default.is_none()) {
            assert_eq!(json_at(&body, &row.api), None, "{}", row.path);
        }
    }
}

#[tokio::test]
async fn every_zero_reaches_the_cloud_and_leaves_nothing_to_change() {
    let (examples, mut faults, mut unsent) = (examples(), Vec::new(), Vec::new());
    for model in MODELS {
        for row in own_rows(model) {
            let zero = row.ty.zero();
            let written = needs(&row.path, &examples).with(&row.path, zero.clone());
            let declared = declare(model, Value::from(written).to_json());
            let is_refused = row.check.is_some_and(|check| check(&zero).is_some());
            if is_refused || !declared.contains_key(&row.path) {
                unsent.push(row.path.as_str());
                continue;
            }
            let (mut world, first) = (world().await, declare(&NodePool, json!({"name": "first"})));
            let mut parts = vec![Part { fields: &first, implied: false }];
            if model.kind() == NodePool.kind() {
                (world, ..) = world.holding(json!({}), json!({"name": "first"})).await;
                parts.clear();
            }
            let mut outcome = world.create(model, &declared, &parts).await;
            if row.after_create && outcome.is_ok() {
                outcome = world.update(model, &declared).await.map(drop);
            } else {
                let sent = world.requests(true, "").await.pop().unwrap();
                let sent = sent["body"].as_object().unwrap().values().next().unwrap();
                assert_eq!(json_at(sent, &row.api), Some(&row.encode(&zero)), "{}", row.path);
            }
            match outcome {
                Ok(()) => faults.extend(
                    world.unmet(model, &declared).await.iter().map(|unmet| format!("{unmet:?}")),
                ),
                Err(error) => faults.push(format!("{}: {error}", row.path)),
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    // A disk of no size is an error. For the others, the provider reads 0 as "let GKE choose".
    let expected = [
        "default_max_pods_per_node",
        "cluster_autoscaling.auto_provisioning_defaults.disk_size",
        "node_config.disk_size_gb",
        "node_config.boot_disk.size_gb",
        "node_config.kubelet_config.max_parallel_image_pulls",
        "max_pods_per_node",
    ];
    assert_eq!(unsent, expected);
}

/// Whether an update has `row`'s zero under the row's own key, or under one that stands for it.
fn holds(update: &Json, row: &Field) -> bool {
    let (zero, own) = (row.encode(&row.ty.zero()), row.api.rsplit('.').next().unwrap());
    let is_zero = |value: &Json| *value == zero || value.as_str() == Some("0");
    let is_key = |key: &str| key == own || Some(key) == row.call().map(|call| call.0);
    match update {
        Json::Array(items) => items.iter().any(|item| holds(item, row)),
        Json::Object(entries) => entries.iter().any(|(key, value)| {
            (is_key(key) && (is_zero(value) || is_zero(&value["enabled"]))) || holds(value, row)
        }),
        _ => false,
    }
}

#[test]
fn every_zero_that_can_replace_another_value_in_place_is_in_the_update() {
    for model in MODELS {
        for row in own_rows(model).filter(|row| row.call().is_some() && row.in_place_if.is_none()) {
            let other: Value = match row.ty {
                Type::Int => 2.into(),
                Type::Float => 0.5.into(),
                _ => true.into(),
            };
            let [before, after] = [other, row.ty.zero()]
                .map(|value| needs(&row.path, &examples()).with(&row.path, value));
            let reply = model.schema().encode(&before);
            let [before, after] = [before, after].map(|fields| Value::from(fields).to_json());
            if declare(model, after.clone()).contains_key(&row.path) {
                let sent = bodies(model, reply, before, after);
                assert!(holds(&sent, row), "{}: {sent}", row.path);
            }
        }
    }
}

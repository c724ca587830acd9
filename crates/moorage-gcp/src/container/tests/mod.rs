mod every_row;
mod lifecycle;
mod rules;
mod updates;
mod world;
mod zeros;

use moorage_core::{Fields, Invalid, Json, Model, Uid, Value, compare};
use serde_json::json;

use super::{
    change::{Edit, Step},
    cluster::{self, Cluster},
    ids::ClusterId,
    pool::{self, NodePool},
};

const ID: ClusterId = ClusterId { project: "acme", location: "europe-west4-a", name: "main" };

fn owner() -> Uid {
    Uid::new("0b1f6c1e-5f0e-4d7a-9c53-7a4be1f0a111")
}

fn fields(json: Json) -> Fields {
    Value::from_json(&json).unwrap().as_map().unwrap().clone()
}

/// What a front end makes of `written`: complete, and with the defaults of its blocks.
fn complete(model: &dyn Model, written: Fields, settings: Json) -> (Fields, Vec<Invalid>) {
    let mut all = written.clone();
    for row in model.schema().rows() {
        if let Some(default) = &row.default
            && row.block().is_none_or(|block| written.has_block(block))
        {
            all.entry(row.path.clone()).or_insert(default.clone());
        }
    }
    let problems = model.complete(&mut all, &fields(settings));
    (all, problems)
}

/// The cluster `main`, or its pool `work`, with the `further` fields.
fn attempt(model: &dyn Model, further: Json) -> (Fields, Vec<Invalid>) {
    let mut written = fields(match model.kind() == Cluster.kind() {
        true => json!({"name": ID.name}),
        false => json!({"name": "work", "cluster": ID.name}),
    });
    written.extend(fields(further));
    complete(model, written, json!({"project": ID.project, "zone": ID.location, "beta": true}))
}

fn declare(model: &dyn Model, further: Json) -> Fields {
    let (fields, problems) = attempt(model, further);
    assert_eq!(problems, []);
    fields
}

/// The requests that take a cluster or pool whose reply holds `reply` from `before` to `after`.
fn steps(model: &dyn Model, mut reply: Json, before: Json, after: Json) -> Vec<Step> {
    let (table, live) = if model.kind() == Cluster.kind() {
        reply["id"] = "1".into();
        reply["shieldedNodes"] = json!({"enabled": true});
        (&cluster::TABLE, cluster::wire::live(ID, reply).unwrap())
    } else {
        reply["name"] = "work".into();
        let kubelet = json!({"nodeKubeletConfig": {"insecureKubeletReadonlyPortEnabled": false}});
        let defaults = json!({"nodeConfigDefaults": kubelet});
        let cluster = json!({"id": "1", "nodePools": [reply], "nodePoolDefaults": defaults});
        (&pool::TABLE, pool::wire::live(ID.pool("work"), &cluster).unwrap().unwrap())
    };
    let (applied, declared) = (declare(model, before), declare(model, after));
    let updates = compare(model.schema(), &declared.clone().into(), &applied, &live.fields).updates;
    table.steps(&Edit { live: &live, declared: &declared, updates: &updates, owner: &owner() })
}

fn bodies(model: &dyn Model, reply: Json, before: Json, after: Json) -> Json {
    steps(model, reply, before, after).into_iter().map(|step| step.body).collect()
}

const MODELS: [&dyn Model; 2] = [&Cluster, &NodePool];
const PORT: &str = "node_pool_defaults.node_config_defaults.insecure_kubelet_readonly_port_enabled";

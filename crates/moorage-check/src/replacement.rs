//! A cluster or pool that is replaced with no cause that anyone wrote.

use moorage_audit::{Finding, Remedy, Rule};
use moorage_core::{Field, Json, Model, ResourceId, Type, Value};

use crate::{
    Fault, Plan,
    plan::{Action, Change, Resource},
    values::{self, CLUSTER, POOL, along, is_marked, pool_model},
};

pub(crate) const RULE: Rule = Rule {
    name: "needless-replacement",
    title: "A cluster or pool is replaced over a value that the server set, or that is only respelt",
};

/// The starts of the keys that GKE adds to a pool's metadata, labels and taints as it makes it.
/// One that it adds later shows as drift.
const GKE_KEYS: [&str; 7] = [
    "disable-legacy-endpoints",
    "goog-",
    "cloud.google.com/",
    "components.gke.io/",
    "sandbox.gke.io/",
    "kubernetes.io/",
    "nvidia.com/gpu",
];

/// A replacement is reported only if none of its causes is real.
pub fn replacements(plan: &Plan) -> Vec<Fault> {
    let fault = |(resource, model): (&Resource, &'static dyn Model)| {
        let is_asked_for = ["replace_because_tainted", "replace_by_request", "replace_by_triggers"];
        let is_replaced = resource.does(Action::Delete) && resource.does(Action::Create);
        if !is_replaced
            || ![CLUSTER, POOL].contains(&resource.type_name.as_str())
            || is_asked_for.contains(&resource.action_reason.as_str())
        {
            return None;
        }
        let drift = plan.drift.iter().find(|drifted| drifted.address == resource.address);
        let case = Case { model, change: &resource.change, drift: drift.map(|it| &it.change) };
        let paths = resource.change.replace_paths.iter();
        let mut evidence: Vec<_> = paths.map(|steps| case.excuse(steps)).collect::<Option<_>>()?;
        evidence.dedup();
        evidence.first()?;
        evidence.insert(0, format!("the plan replaces {}", resource.address));

        let id = values::identify(model, &resource.change.before).map(|(id, _)| id);
        let id = id.unwrap_or_else(|| ResourceId::new(resource.address.as_str()));
        let advice = "Write the value as the server has it, or name it in `ignore_changes`";
        let finding = Finding::new(RULE, id, evidence, Remedy::new(advice, None));
        Some(Fault { address: resource.address.clone(), finding })
    };
    plan.known().filter_map(fault).collect()
}

struct Case<'a> {
    model: &'static dyn Model,
    change: &'a Change,
    drift: Option<&'a Change>,
}

impl Case<'_> {
    /// Why the difference at `steps` is no cause, if it is none.
    fn excuse(&self, steps: &[Json]) -> Option<String> {
        let (row, steps) = self.row_at(steps).map_or((None, steps), |(row, at)| (Some(row), at));
        let Change { before, after, after_unknown, .. } = self.change;
        if is_marked(after_unknown, steps) {
            return None;
        }
        let (live, written) = (along(before, steps), along(after, steps));
        let earlier = self.drift.map(|drift| along(&drift.before, steps));
        let path = spell(steps);
        let typed = |json| values::value(row?, json);
        if let Some(row) = row {
            if let Some(keys) = added_keys(row, live, written, earlier) {
                return Some(format!("the server added {} to {path}", keys.join(", ")));
            }
            if let Some(wanted) = typed(written)
                && row.is_met(&wanted, typed(live).as_ref())
            {
                return Some(format!("{path} is only respelt{}", self.shown(steps, live, written)));
            }
            let usual = [&row.default, &row.absent_means];
            if typed(written).is_none() && typed(live).is_some() && usual.contains(&&typed(live)) {
                return Some(format!("{path} is not written, and has the server's own value"));
            }
        }
        let is_unedited =
            earlier.is_some_and(|it| it == written || is_unset(it) && is_unset(written));
        (is_unedited && live != written).then(|| {
            let values = self.shown(steps, live, written);
            format!("{path} changed in the cloud, and not in the files{values}")
        })
    }

    /// The row that `steps` lead to or into, and the steps as far as the row.
    fn row_at<'s>(&self, steps: &'s [Json]) -> Option<(&'static Field, &'s [Json])> {
        let (model, start) = match steps.first()?.as_str()? {
            "node_pool" => (pool_model(), 2),
            "node_config" => (pool_model(), 0),
            _ => (self.model, 0),
        };
        (start + 1..=steps.len()).find_map(|end| {
            let names: Vec<_> = steps[start..end].iter().filter_map(Json::as_str).collect();
            let row = model.schema().row(&names.join("."));
            Some((row.filter(|row| !matches!(row.ty, Type::Block))?, &steps[..end]))
        })
    }

    fn shown(&self, steps: &[Json], live: &Json, written: &Json) -> String {
        let Change { before_sensitive, after_sensitive, .. } = self.change;
        // Metadata holds scripts and keys, which nobody marks.
        let is_hidden = is_marked(before_sensitive, steps)
            || is_marked(after_sensitive, steps)
            || [live, written].iter().any(|json| json.is_object() || json[0].is_object());
        if is_hidden { String::new() } else { format!(": {live} there, {written} in the files") }
    }
}

/// The keys that `live` has and `written` lacks, if they are all that differs and are all the
/// server's. In a plan, a key that was taken out of the files looks just the same.
fn added_keys(
    row: &Field,
    live: &Json,
    written: &Json,
    earlier: Option<&Json>,
) -> Option<Vec<String>> {
    let entries = |json: &Json| -> Option<Vec<(String, Value)>> {
        let keyed = |block: Value| Some((block.as_map()?.text("key")?.to_owned(), block));
        match (&row.ty, values::value(row, json)) {
            (Type::Map | Type::Blocks(..), None) => Some(Vec::new()),
            (Type::Map, Some(Value::Map(entries))) => Some(entries.into_iter().collect()),
            (Type::Blocks(..), Some(Value::List(blocks))) => {
                blocks.into_iter().map(keyed).collect()
            }
            _ => None,
        }
    };
    let (live, written) = (entries(live)?, entries(written)?);
    let earlier = earlier.and_then(entries);
    let has = |entries: &[(String, Value)], key: &str| entries.iter().any(|(it, _)| it == key);
    let is_the_servers = |key: &String| {
        GKE_KEYS.iter().any(|start| key.starts_with(start))
            || earlier.as_ref().is_some_and(|earlier| !has(earlier, key))
    };
    let is_otherwise_alike = written.iter().all(|entry| live.contains(entry));
    let added: Vec<_> =
        live.into_iter().map(|(key, _)| key).filter(|key| !has(&written, key)).collect();
    (is_otherwise_alike && !added.is_empty() && added.iter().all(is_the_servers)).then_some(added)
}

fn is_unset(json: &Json) -> bool {
    match json {
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(entries) => entries.is_empty(),
        other => other.is_null(),
    }
}

/// As Terraform prints a path.
fn spell(steps: &[Json]) -> String {
    let step = |step: &Json| step.as_str().map_or(format!("[{step}]"), |name| format!(".{name}"));
    steps.iter().map(step).collect::<String>().trim_start_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// What is said of a pool whose `node_config.NAME` was `earlier`, is `live`, and is `written`.
    fn verdict(name: &str, earlier: Option<Json>, live: Json, written: Json) -> Option<String> {
        let pool = |value: Json| {
            json!({"project": "acme", "location": "europe-west4", "cluster": "apps", "name": "a",
                   "node_config": [{name: value}]})
        };
        let resource = |change: Json| {
            json!({"address": "google_container_node_pool.a", "mode": "managed", "type": POOL,
                   "name": "a", "change": change})
        };
        let drift = earlier.map(|earlier| {
            resource(json!({"actions": ["update"], "before": pool(earlier), "after": pool(live.clone())}))
        });
        let change = resource(json!({
            "actions": ["delete", "create"], "before": pool(live), "after": pool(written),
            "replace_paths": [["node_config", 0, name]],
        }));
        let plan = json!({"format_version": "1.2", "resource_changes": [change], "resource_drift": Vec::from_iter(drift)});
        let fault =
            replacements(&Plan::parse("plan", plan.to_string().as_bytes()).unwrap()).pop()?;
        assert_eq!(
            fault.finding.id.as_str(),
            "projects/acme/locations/europe-west4/clusters/apps/nodePools/a"
        );
        Some(fault.finding.evidence[1].clone())
    }

    #[test]
    fn a_key_is_the_servers_if_gke_is_known_to_add_it_or_it_came_as_drift() {
        let ours = || json!({"team": "shop"});
        let with = |key: &str| json!({"team": "shop", key: "true"});
        assert_eq!(
            verdict("metadata", None, with("disable-legacy-endpoints"), ours()).unwrap(),
            "the server added disable-legacy-endpoints to node_config[0].metadata"
        );
        assert!(
            verdict("metadata", Some(ours()), with("new"), ours()).unwrap().contains("added new")
        );
        assert_eq!(verdict("metadata", None, with("taken-out"), ours()), None);
    }

    #[test]
    fn an_edit_beside_the_servers_key_is_a_real_cause() {
        let live = json!({"team": "shop", "disable-legacy-endpoints": "true"});
        assert_eq!(verdict("metadata", None, live, json!({"team": "till"})), None);
    }

    #[test]
    fn an_alias_is_a_respelling_and_another_scope_is_not() {
        let live = || json!(["https://www.googleapis.com/auth/cloud-platform"]);
        let said = verdict("oauth_scopes", None, live(), json!(["cloud-platform"])).unwrap();
        assert!(said.starts_with("node_config[0].oauth_scopes is only respelt"), "{said}");
        assert_eq!(verdict("oauth_scopes", None, live(), json!(["monitoring"])), None);
    }

    #[test]
    fn drift_is_no_cause_unless_the_files_changed_too() {
        let said = verdict("min_cpu_platform", Some(json!("")), json!("AMD Milan"), Json::Null);
        assert!(said.unwrap().contains("changed in the cloud, and not in the files"));
        assert_eq!(
            verdict("min_cpu_platform", Some(json!("")), json!("AMD Milan"), json!("AMD Rome")),
            None
        );
    }
}

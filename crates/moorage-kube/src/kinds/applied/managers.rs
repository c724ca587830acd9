//! Whether an object is still as we applied it, told by who manages its fields.
//!
//! The server takes a field from its manager when anyone else changes or removes it. So there is
//! no need to compare values, which the server respells and fills in.

use std::fmt::{self, Write};

use moorage_core::Json;

use crate::api::{MANAGER, items};

/// What an autoscaler, a certificate injector and role aggregation are meant to take over.
const YIELDED: [&str; 3] = ["replicas", "caBundle", "rules"];

/// What the server keeps no manager for.
const UNMANAGED: [&str; 6] = [
    "apiVersion",
    "kind",
    "status",
    "metadata.name",
    "metadata.namespace",
    "metadata.creationTimestamp",
];

/// The managers' claims on one part of an object.
#[derive(Clone)]
struct Claims<'a>(Vec<(&'a str, &'a Json)>);

/// The paths of `declared` that a person has since changed or removed. What another program has
/// taken is its own affair: putting it back would only start a fight.
pub(super) fn drifted(mut declared: Json, managed_fields: &Json) -> Vec<String> {
    let mut paths = Vec::new();
    visit_lost(
        &mut declared,
        &Claims::of(managed_fields),
        &mut String::new(),
        &mut |path, takers| {
            let is_a_person = |manager: &&str| manager.starts_with("kubectl");
            if !is_yielded(path, takers) && takers.iter().all(is_a_person) {
                paths.push(path.to_owned());
            }
            false
        },
    );
    paths
}

/// Leaves out of `declared` what we have yielded, so that an upgrade does not scale a workload
/// down, or blank a certificate.
pub(super) fn leave_out_yielded(declared: &mut Json, managed_fields: &Json) {
    visit_lost(declared, &Claims::of(managed_fields), &mut String::new(), &mut is_yielded);
}

fn is_yielded(path: &str, takers: &[&str]) -> bool {
    let field = path.rsplit('.').next().unwrap_or_default();
    let is_aggregated = || takers.iter().any(|manager| manager.contains("aggregation"));
    !takers.is_empty() && YIELDED.contains(&field) && (field != "rules" || is_aggregated())
}

/// Calls `lost` with each part of `declared` that we do not manage, and with who does. The part is
/// removed if that returns true.
fn visit_lost(
    declared: &mut Json,
    claims: &Claims,
    path: &mut String,
    lost: &mut dyn FnMut(&str, &[&str]) -> bool,
) {
    let dot = if path.is_empty() { "" } else { "." };
    let mut stays = |part: &mut Json, claims: Claims, step: fmt::Arguments| {
        let outer = path.len();
        _ = path.write_fmt(step);
        let is_ours = claims.0.iter().any(|(manager, _)| *manager == MANAGER);
        // A claim with no parts is on the whole value.
        let is_whole = claims.0.iter().all(|(_, claim)| is_blank(claim));
        let stays = if UNMANAGED.contains(&path.as_str()) {
            true
        } else if !is_whole {
            visit_lost(part, &claims, path, lost);
            true
        } else if is_ours || (claims.0.is_empty() && is_blank(part)) {
            true
        } else {
            !lost(path, &Vec::from_iter(claims.0.iter().map(|(manager, _)| *manager)))
        };
        path.truncate(outer);
        stays
    };
    match declared {
        Json::Object(fields) => fields.retain(|name, part| {
            let claims = claims.on(|key| key.strip_prefix("f:") == Some(name));
            stays(part, claims, format_args!("{dot}{name}"))
        }),
        Json::Array(list) => {
            for (index, item) in list.iter_mut().enumerate() {
                let claims = claims.on(|key| names_item(key, item));
                stays(item, claims, format_args!("[{index}]"));
            }
        }
        _ => {}
    }
}

impl<'a> Claims<'a> {
    fn of(managed_fields: &'a Json) -> Self {
        let claim = |entry: &'a Json| Some((entry["manager"].as_str()?, &entry["fieldsV1"]));
        Self(items(managed_fields).iter().filter_map(claim).collect())
    }

    fn on(&self, is_it: impl Fn(&str) -> bool) -> Self {
        let inner = self.0.iter().flat_map(|&(manager, claim)| {
            let parts = claim.as_object().into_iter().flatten();
            parts.filter(|(key, _)| is_it(key)).map(move |(_, part)| (manager, part))
        });
        Self(inner.collect())
    }
}

/// An item of a list is claimed by its value, or by its keys, which defaults may have filled in.
fn names_item(claim: &str, item: &Json) -> bool {
    match claim.split_once(':').map(|(form, json)| (form, json.parse::<Json>())) {
        Some(("v", Ok(value))) => value == *item,
        Some(("k", Ok(Json::Object(keys)))) => {
            keys.iter().all(|(key, value)| item[key].is_null() || item[key] == *value)
        }
        _ => false,
    }
}

/// Whether a value says nothing.
fn is_blank(value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::Array(items) => items.is_empty(),
        Json::Object(fields) => fields.is_empty(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn declared() -> Json {
        json!({
            "kind": "Deployment",
            "metadata": {"name": "web", "labels": {"team": "a"}, "annotations": {}},
            "spec": {"replicas": 1, "containers": [{"name": "main", "image": "v1"}]},
        })
    }

    /// Ours, less what `other` has taken, which is at `pointer`.
    fn taken(other: &str, pointer: &str) -> Json {
        let container = json!({".": {}, "f:name": {}, "f:image": {}});
        let mut ours = json!({
            "f:metadata": {"f:labels": {"f:team": {}}, "f:annotations": {"f:moorage-digest": {}}},
            "f:spec": {"f:replicas": {}, "f:containers": {r#"k:{"name":"main"}"#: container}},
        });
        let (parent, last) = pointer.rsplit_once('/').unwrap();
        ours.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(last);
        let theirs = pointer.rsplit('/').filter(|key| !key.is_empty());
        let theirs = theirs.fold(json!({}), |inner, key| json!({key: inner}));
        json!([{"manager": MANAGER, "fieldsV1": ours}, {"manager": other, "fieldsV1": theirs}])
    }

    const IMAGE: &str = r#"/f:spec/f:containers/k:{"name":"main"}/f:image"#;

    #[test]
    fn what_a_person_changed_is_drift_and_what_a_program_took_is_not() {
        assert_eq!(
            drifted(declared(), &taken("kubectl-edit", IMAGE)),
            ["spec.containers[0].image"]
        );
        assert_eq!(drifted(declared(), &taken("operator", IMAGE)), [""; 0]);
        assert_eq!(drifted(declared(), &taken("kubectl", "/f:spec/f:replicas")), [""; 0]);
    }

    #[test]
    fn what_was_removed_is_drift() {
        let mut managed = taken("kubectl-label", "/f:metadata/f:labels");
        managed.as_array_mut().unwrap().pop();
        assert_eq!(drifted(declared(), &managed), ["metadata.labels"]);
    }

    #[test]
    fn an_upgrade_leaves_an_autoscalers_replicas_and_takes_an_image_back() {
        let mut intent = declared();
        leave_out_yielded(&mut intent, &taken("operator", IMAGE));
        assert_eq!(intent, declared());
        leave_out_yielded(&mut intent, &taken("autoscaler", "/f:spec/f:replicas"));
        assert_eq!(intent["spec"], json!({"containers": [{"name": "main", "image": "v1"}]}));
    }
}

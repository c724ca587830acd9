//! The OAuth scopes of nodes.

use std::collections::BTreeSet;

use moorage_core::{Field, Json, Type, Value, Wire};

const PREFIX: &str = "https://www.googleapis.com/auth/";

const ALIASES: [(&str, &str); 24] = [
    ("bigquery", "bigquery"),
    ("cloud-platform", "cloud-platform"),
    ("cloud-source-repos", "source.full_control"),
    ("cloud-source-repos-ro", "source.read_only"),
    ("compute-ro", "compute.readonly"),
    ("compute-rw", "compute"),
    ("datastore", "datastore"),
    ("logging-write", "logging.write"),
    ("monitoring", "monitoring"),
    ("monitoring-read", "monitoring.read"),
    ("monitoring-write", "monitoring.write"),
    ("pubsub", "pubsub"),
    ("service-control", "servicecontrol"),
    ("service-management", "service.management.readonly"),
    ("sql", "sqlservice"),
    ("sql-admin", "sqlservice.admin"),
    ("storage-full", "devstorage.full_control"),
    ("storage-ro", "devstorage.read_only"),
    ("storage-rw", "devstorage.read_write"),
    ("taskqueue", "taskqueue"),
    ("trace", "trace.append"),
    ("useraccounts-ro", "cloud.useraccounts.readonly"),
    ("useraccounts-rw", "cloud.useraccounts"),
    ("userinfo-email", "userinfo.email"),
];

/// GKE adds these to nodes that send logs or metrics.
const ADDED_BY_GKE: [&str; 3] = ["logging.write", "monitoring", "monitoring.write"];

pub(super) fn row() -> Field {
    let wire = Wire::Custom {
        encode: |scopes| in_full(scopes).into_iter().collect::<Json>(),
        decode: Value::from_json,
    };
    Field::new("oauth_scopes", Type::text_set())
        .wire(wire)
        .canonical(|scope| scope.as_text().map_or_else(|| scope.clone(), |text| url(text).into()))
        .met_by(differ_only_by_additions)
}

fn url(scope: &str) -> String {
    match ALIASES.iter().find(|(alias, _)| *alias == scope) {
        Some((_, name)) => format!("{PREFIX}{name}"),
        None => scope.to_owned(),
    }
}

fn in_full(scopes: &Value) -> BTreeSet<String> {
    scopes.texts().into_iter().map(url).collect()
}

fn differ_only_by_additions(declared: &Value, live: &Value) -> bool {
    let (declared, live) = (in_full(declared), in_full(live));
    let is_added =
        |url: &String| url.strip_prefix(PREFIX).is_some_and(|s| ADDED_BY_GKE.contains(&s));
    declared.is_subset(&live) && live.difference(&declared).all(is_added)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn met(declared: &[&str], live: &[&str]) -> bool {
        let live: Vec<_> = live.iter().map(|name| format!("{PREFIX}{name}")).collect();
        row().is_met(&declared.to_vec().into(), Some(&live.into()))
    }

    #[test]
    fn order_aliases_and_the_scopes_that_gke_adds_are_no_difference() {
        assert!(met(&["trace", "storage-ro"], &["devstorage.read_only", "trace.append"]));
        assert!(met(&["compute-rw"], &["monitoring.write", "compute", "logging.write"]));
    }

    #[test]
    fn any_other_scope_more_or_less_is_a_difference() {
        assert!(!met(&["trace"], &["trace.append", "cloud-platform"]));
        assert!(!met(&["trace", "logging-write"], &["trace.append"]));
    }

    #[test]
    fn an_alias_is_sent_as_its_url_and_only_once() {
        let url = format!("{PREFIX}devstorage.read_only");
        assert_eq!(row().encode(&vec!["storage-ro", &url].into()), json!([url]));
    }
}

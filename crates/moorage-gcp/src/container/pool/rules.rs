//! What a pool's fields mean together.

use moorage_core::{Fields, Invalid, Value};

use super::{TABLE, naming};
use crate::{
    container::{
        beta,
        declared::{conflicts, drop_zeros, first_set, normalise},
        ids::{ClusterId, check_name, complete_location},
    },
    names::complete_project,
};

const CONFLICTS: &[(&str, &str)] = &[
    ("node_count", "initial_node_count"),
    ("node_config.spot", "node_config.preemptible"),
    ("autoscaling.min_node_count", "autoscaling.total_min_node_count"),
    ("autoscaling.min_node_count", "autoscaling.total_max_node_count"),
    ("autoscaling.max_node_count", "autoscaling.total_max_node_count"),
];

pub(super) fn complete(fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
    normalise(&TABLE.schema, fields);
    drop_zeros(
        fields,
        &[
            "node_locations",
            "max_pods_per_node",
            "node_config.oauth_scopes",
            "node_config.kubelet_config.max_parallel_image_pulls",
        ],
    );
    // Modules write a block with a count of zero to mean "no GPU". GKE would refuse it.
    if let Some(Value::List(accelerators)) = fields.get_mut("node_config.guest_accelerator") {
        accelerators.retain(|block| block.as_map().and_then(|block| block.int("count")) != Some(0));
    }
    let mut problems = complete_cluster(fields, settings);
    problems.extend(complete_name(fields, settings));
    problems.extend(beta::check(fields, settings));
    problems.extend(conflicts(fields, CONFLICTS));
    problems.extend(check_limits(fields));
    problems.extend(check_strategy(fields, "upgrade_settings"));
    problems
}

/// Leaves the cluster's bare name in `cluster`. An id says the project and location too.
fn complete_cluster(fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
    let mut problems = Vec::new();
    let written = fields.get("cluster").cloned();
    if let Some(id) = written.as_ref().and_then(Value::as_text).and_then(ClusterId::parse) {
        for (path, part) in [("project", id.project), ("location", id.location)] {
            if let Some(own) = fields.text(path).filter(|own| *own != part) {
                let message =
                    format!("is {own:?}, but the id in `cluster` says {part:?}, which holds");
                problems.push(Invalid::new(path, message).warning());
            }
            fields.set(path, part);
        }
        fields.set("cluster", id.name);
    } else if written == Some(Value::Unknown) {
        // It may turn out to be an id, which would overrule the provider's settings.
        for path in ["project", "location"] {
            fields.entry(path.to_owned()).or_insert(Value::Unknown);
        }
    }
    if let Some(cluster) = fields.get("cluster").filter(|cluster| check_name(cluster).is_some()) {
        let message = format!("is {cluster}, which is neither the name nor the id of a cluster");
        problems.push(Invalid::new("cluster", message));
    }
    problems.extend(complete_project(fields, settings));
    problems.extend(complete_location(fields, settings));
    problems
}

fn complete_name(fields: &mut Fields, settings: &Fields) -> Option<Invalid> {
    let address = settings.text("_address").unwrap_or_default();
    let made = fields.get("name_prefix").map(|prefix| match prefix.as_text() {
        Some(prefix) => naming::from_prefix(prefix, address).into(),
        None => Value::Unknown,
    });
    match (fields.get("name"), made) {
        (Some(_), None) => None,
        (None, None) => {
            fields.set("name", naming::from_prefix("pool-", address));
            None
        }
        (Some(name), Some(made)) => {
            (name.is_known() && made.is_known() && *name != made).then(|| {
                Invalid::new("name_prefix", "cannot be set together with `name`")
                    .hint("remove one of the two")
            })
        }
        (None, Some(made)) => {
            let problem = check_name(&made).map(|rule| {
                Invalid::new("name_prefix", format!("gives the name {made}, but a name {rule}"))
            });
            fields.set("name", made);
            problem
        }
    }
}

fn check_limits(fields: &Fields) -> Option<Invalid> {
    ["", "total_"].into_iter().find_map(|scope| {
        let [least, most] =
            ["min", "max"].map(|end| format!("autoscaling.{scope}{end}_node_count"));
        let (min, max) = (fields.int(&least)?, fields.int(&most)?);
        (min > max).then(|| Invalid::new(least, format!("is {min}, more than `{most}` ({max})")))
    })
}

/// Checks that the upgrade settings at `path` are those of their strategy.
pub(in crate::container) fn check_strategy(fields: &Fields, path: &str) -> Vec<Invalid> {
    let inside = |name: &str| format!("{path}.{name}");
    let batch = |name: &str| inside(&format!("blue_green_settings.standard_rollout_policy.{name}"));
    let mut problems =
        conflicts(fields, &[(&batch("batch_percentage"), &batch("batch_node_count"))]);
    let (others, needed): (&[_], _) = match fields.get(&inside("strategy")) {
        Some(Value::Unknown) => return problems,
        Some(strategy) if strategy.as_text() == Some("BLUE_GREEN") => {
            (&["max_surge", "max_unavailable"], "SURGE")
        }
        _ => (&["blue_green_settings"], "BLUE_GREEN"),
    };
    let misplaced = others.iter().filter_map(|name| first_set(fields, &inside(name)));
    problems
        .extend(misplaced.map(|path| Invalid::new(path, format!("needs `strategy = {needed:?}`"))));
    problems
}

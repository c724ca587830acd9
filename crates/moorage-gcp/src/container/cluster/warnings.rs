//! What a change to a cluster does, or does not do, beyond its own fields.

use moorage_core::{Difference, Live};

use crate::container::{change::items_at, pool};

const DEFAULTS: &str = "node_pool_defaults.node_config_defaults.";

/// The cluster's defaults, each with the pool's own field that it is a default for.
const INHERITED: [(&str, &str); 3] = [
    (
        "insecure_kubelet_readonly_port_enabled",
        "node_config.kubelet_config.insecure_kubelet_readonly_port_enabled",
    ),
    ("logging_variant", "node_config.logging_variant"),
    ("gcfs_config.enabled", "node_config.gcfs_config.enabled"),
];

pub(super) fn of_update(update: &Difference, live: &Live) -> Option<String> {
    match update.path.as_str() {
        "node_locations" => Some(
            "the cluster's zones apply to all its pools: nodes will be added or removed".into(),
        ),
        "database_encryption.state" if update.to.as_text() == Some("DECRYPTED") => {
            Some("the cluster's secrets will no longer be encrypted with your key".into())
        }
        _ => pools_that_keep_their_setting(update, live),
    }
}

fn pools_that_keep_their_setting(update: &Difference, live: &Live) -> Option<String> {
    let name = update.path.strip_prefix(DEFAULTS)?;
    let (_, own) = INHERITED.iter().find(|(default, _)| *default == name)?;
    let pools = items_at(&live.body, "nodePools");
    let names = |differs: bool| -> Vec<_> {
        let value = |body| pool::TABLE.schema.decode(body).remove(*own);
        let pools =
            pools.iter().filter(|body| (value(body).as_ref() != Some(&update.to)) == differs);
        pools.filter_map(|body| body["name"].as_str()).collect()
    };
    let (other, same) = (names(true), names(false));
    let mut warning = format!("{name} applies to new pools only");
    if !other.is_empty() {
        let other = other.join(", ");
        warning += &format!("; these keep their setting until their own {own} is set: {other}");
    }
    if !same.is_empty() {
        warning += &format!("; these keep their setting, which agrees: {}", same.join(", "));
    }
    (!pools.is_empty()).then_some(warning)
}

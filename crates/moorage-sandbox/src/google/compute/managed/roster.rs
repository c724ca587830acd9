//! What a manager knows of its instances, beyond what its own body shows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::document::Document;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Roster {
    /// By their instance's id, whether or not it exists.
    pub(super) members: BTreeMap<String, Member>,
    /// The stateful policy's `preservedState`, which is still needed once the manager is gone.
    pub(super) policy: Value,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Member {
    /// The `instanceTemplate` and `name` of the version that it is made from; null until chosen.
    pub version: Value,
    /// The `preservedState` of its per-instance config, if it has one.
    pub config: Option<Value>,
    /// The config that its instance has taken on.
    pub applied: Option<Value>,
    pub order: Option<Order>,
    /// Why its instance could not be made, as `{code, message}`.
    pub failure: Option<Value>,
}

/// What a client has asked for, and the manager has yet to do.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Order {
    Abandon,
    Delete,
    Recreate,
    /// Take on the per-instance config, in place.
    Refresh,
}

impl Roster {
    /// The members that are of no current version, or beyond their version's share.
    pub(super) fn outdated(&self, manager: &Value) -> Vec<String> {
        let mut shares = shares(manager);
        let mut takes_a_share = |member: &Member| {
            let open =
                shares.iter_mut().find(|(version, left)| *version == member.version && *left > 0);
            open.map(|(_, left)| *left -= 1).is_some()
        };
        let chosen = self.members.iter().filter(|(_, member)| !member.version.is_null());
        chosen.filter(|(_, member)| !takes_a_share(member)).map(|(id, _)| id.clone()).collect()
    }

    /// The version that is short of its share, for the next instance.
    pub(super) fn next_version(&self, manager: &Value) -> Value {
        let shares = shares(manager);
        let count = |version: &Value| -> i64 {
            self.members.values().map(|member| i64::from(member.version == *version)).sum()
        };
        let short = shares.iter().find(|(version, share)| count(version) < *share);
        short.or(shares.first()).map(|(version, _)| version.clone()).unwrap_or_default()
    }
}

/// Each of a manager's versions, with the number of instances that it should have. The one that
/// has no size of its own takes the rest.
pub(super) fn shares(manager: &Value) -> Vec<(Value, i64)> {
    let size = manager.integer("targetSize").max(0);
    let only = [json!({ "instanceTemplate": manager["instanceTemplate"] })];
    let versions = Some(manager.items("versions")).filter(|all| !all.is_empty()).unwrap_or(&only);
    let own = |version: &Value| portion(&version["targetSize"], size).map(|share| share.min(size));
    let rest = size - versions.iter().filter_map(own).sum::<i64>();
    let share = |version: &Value| {
        let mut identity = json!({ "instanceTemplate": version["instanceTemplate"] });
        identity.set("name", version.given("name"));
        (identity, own(version).unwrap_or(rest))
    };
    versions.iter().map(share).collect()
}

/// What a `FixedOrPercent` comes to, rounded up.
pub(super) fn portion(amount: &Value, size: i64) -> Option<i64> {
    let percent =
        || Some(size.saturating_mul(amount["percent"].as_i64()?).saturating_add(99) / 100);
    amount["fixed"].as_i64().or_else(percent)
}

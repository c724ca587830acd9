//! Zonal managed instance groups.
//!
//! A call changes only the manager and its [`Roster`]. The instances follow in [`settle`], so, as in
//! the cloud, a call succeeds even if they cannot be made.

mod actions;
mod listing;
mod member;
mod roster;
mod settling;

use serde_json::{Value, json};

pub use self::listing::{READS, members, read};
pub use self::roster::Roster;
use self::roster::{portion, shares};
pub use self::settling::settle;
use super::collection::{Collection, Draft, Fingerprint};
use super::write::refresh_fingerprint;
use super::{errors, link, made};
use crate::document::{Document, entries};
use crate::google::cloud::{Change, Cloud};
use crate::google::error::Result;
use crate::google::{geography, id};

pub(super) const MANAGERS: Collection = Collection {
    links: &[
        ("autoHealingPolicies.healthCheck", "healthChecks|httpHealthChecks"),
        ("instanceTemplate", "instanceTemplates"),
        ("targetPools", "targetPools"),
        ("versions.instanceTemplate", "instanceTemplates"),
    ],
    output: &["currentActions", "instanceGroup", "status"],
    fingerprint: Fingerprint::Optional,
    act: actions::act,
    parts: |_, id| vec![group_of(id)],
    ..Collection::plain("instanceGroupManagers", admit)
};

const MOST_INSTANCES: i64 = 1000;
/// It leaves room for a hyphen and four characters.
const LONGEST_BASE_NAME: usize = 58;

fn group_of(manager: &str) -> String {
    format!("{}/instanceGroups/{}", id::scope(manager), id::name(manager))
}

pub fn group_description(name: &str) -> String {
    format!(
        "This instance group is controlled by Instance Group Manager '{name}'. To modify \
         instances in this group, use the Instance Group Manager API."
    )
}

/// What every group at rest has in common.
pub fn at_rest() -> Value {
    json!({
        "currentActions": {
            "abandoning": 0, "creating": 0, "creatingWithoutRetries": 0, "deleting": 0, "recreating": 0,
            "refreshing": 0, "restarting": 0, "resuming": 0, "starting": 0, "stopping": 0, "suspending": 0,
            "verifying": 0,
        },
        "instanceLifecyclePolicy.defaultActionOnFailure": "REPAIR",
        "instanceLifecyclePolicy.forceUpdateOnRepair": "NO",
        "instanceLifecyclePolicy.onFailedHealthCheck": "DEFAULT_ACTION",
        "listManagedInstancesResults": "PAGELESS",
        "standbyPolicy.mode": "MANUAL",
        "status.allInstancesConfig.effective": true,
        "status.isStable": true,
        "status.stateful.hasStatefulConfig": false,
        "status.stateful.perInstanceConfigs.allEffective": true,
        "status.versionTarget.isReached": true,
        "targetSizePolicy.mode": "INDIVIDUAL",
        "targetStoppedSize": 0,
        "targetSuspendedSize": 0,
        "updatePolicy.maxSurge": { "calculated": 1, "fixed": 1 },
        "updatePolicy.maxUnavailable": { "calculated": 1, "fixed": 1 },
        "updatePolicy.minimalAction": "REPLACE",
        "updatePolicy.replacementMethod": "SUBSTITUTE",
        "updatePolicy.type": "OPPORTUNISTIC",
    })
}

fn admit(cloud: &Cloud, draft: &mut Draft) -> Result<()> {
    let (id, body) = (draft.id, &mut draft.body);
    let size = body["targetSize"].as_i64().ok_or_else(|| errors::required("targetSize"))?;
    if !(0..=MOST_INSTANCES).contains(&size) {
        let why = format!("Must be between 0 and {MOST_INSTANCES}.");
        return Err(errors::invalid("targetSize", &size.into(), &why));
    }
    body.fill(
        "baseInstanceName",
        id::name(id).chars().take(LONGEST_BASE_NAME).collect::<String>().trim_end_matches('-'),
    );
    if !id::is_label(body.text("baseInstanceName").trim_end_matches('-'), LONGEST_BASE_NAME) {
        let why = "Must be a match of regex '[a-z][-a-z0-9]{0,57}'";
        return Err(errors::invalid("baseInstanceName", &body["baseInstanceName"], why));
    }
    if body.given("resourcePolicies.workloadPolicy").is_none() {
        body.unset("resourcePolicies");
    }
    admit_versions(body, draft.before)?;
    admit_update_policy(body, size)?;
    body.set("instanceGroup", link(&group_of(id)));

    // A node pool's manager has no template here: its machines follow from its size.
    let Some(template) = cloud.get(id::from_link(body.text("instanceTemplate"))) else {
        return Ok(());
    };
    check_template(id, body, &template["properties"])?;
    match draft.before {
        Some(before) => body.set("namedPorts", before["namedPorts"].clone()),
        None => {
            body.set("status.isStable", false);
            draft.parts.push(new_group(cloud, id, body, &template["properties"])?);
        }
    }
    let is_enrolled = draft.parts.iter().any(|part| matches!(part, Change::Enrol { .. }));
    if !is_enrolled && !cloud.rosters.contains_key(id) {
        draft.parts.push(Change::Enrol { id: id.to_owned(), roster: Roster::default() });
    }
    Ok(())
}

/// `versions` overrides `instanceTemplate`, unless the template alone is being changed.
fn admit_versions(body: &mut Value, before: Option<&Value>) -> Result<()> {
    let is_kept = |field| before.is_some_and(|before| before[field] == body[field]);
    if !body.has("versions") || (is_kept("versions") && !is_kept("instanceTemplate")) {
        let template =
            body.given("instanceTemplate").ok_or_else(|| errors::required("instanceTemplate"))?;
        body.set("versions", json!([{ "instanceTemplate": template }]));
    }
    let versions = body.items("versions");
    let main: Vec<_> =
        versions.iter().filter(|version| portion(&version["targetSize"], 0).is_none()).collect();
    if main.len() != 1
        || versions.len() > 2
        || versions.iter().any(|version| !version.has("instanceTemplate"))
    {
        let why = "There may be two versions, each with a template. Exactly one must leave targetSize unset.";
        return Err(errors::invalid("versions", &body["versions"], why));
    }
    let template = main[0]["instanceTemplate"].clone();
    body.set("instanceTemplate", template);
    let shares = shares(body);
    for (version, (_, share)) in body.items_mut("versions").iter_mut().zip(shares) {
        version.set("targetSize.calculated", share);
    }
    Ok(())
}

fn admit_update_policy(body: &mut Value, size: i64) -> Result<()> {
    if body.has("statefulPolicy.preservedState") {
        body.fill("updatePolicy.replacementMethod", "RECREATE");
    }
    let keeps_names = body.text("updatePolicy.replacementMethod") == "RECREATE";
    if keeps_names {
        body.fill("updatePolicy.maxSurge", json!({ "fixed": 0 }));
    }
    body.fill_all(&at_rest());
    let [surge, unavailable] =
        ["updatePolicy.maxSurge", "updatePolicy.maxUnavailable"].map(|field| {
            let amount = portion(body.at(field), size).unwrap_or(1);
            body.set(&format!("{field}.calculated"), amount);
            portion(body.at(field), 100).unwrap_or(1)
        });
    let why = match (surge, unavailable) {
        (0, 0) => "maxSurge and maxUnavailable cannot both be 0.",
        (1.., _) if keeps_names => {
            "maxSurge must be equal to 0 when the replacement method is RECREATE."
        }
        _ => return Ok(()),
    };
    Err(errors::invalid("updatePolicy", &body["updatePolicy"], why))
}

fn check_template(id: &str, body: &Value, properties: &Value) -> Result<()> {
    let region = geography::region_of(id::place(id));
    let is_elsewhere = |link: &str| id::place(id::from_link(link)) != region;
    let nics = properties.items("networkInterfaces");
    let is_attached = |device: &String| {
        properties.items("disks").iter().any(|disk| disk["deviceName"] == *device)
    };
    let (field, why) = if nics.iter().filter_map(|nic| nic.given("subnetwork")).any(is_elsewhere) {
        ("instanceTemplate", "The template's subnetwork must be in the region of the group.")
    } else if body.texts("targetPools").into_iter().any(is_elsewhere) {
        ("targetPools", "A target pool must be in the region of the group.")
    } else if properties.text("scheduling.instanceTerminationAction") == "DELETE" {
        ("instanceTemplate", "A managed instance cannot have the termination action DELETE.")
    } else if !entries(body.at("statefulPolicy.preservedState.disks"))
        .all(|(device, _)| is_attached(device))
    {
        ("statefulPolicy", "A stateful disk's device name must be defined in the template.")
    } else {
        return Ok(());
    };
    Err(errors::invalid(field, &body[field], why))
}

fn new_group(cloud: &Cloud, manager: &str, body: &Value, properties: &Value) -> Result<Change> {
    let id = group_of(manager);
    if cloud.get(&id).is_some() {
        return Err(errors::already_exists(&id));
    }
    let nic = &properties["networkInterfaces"][0];
    let mut group = json!({ "description": group_description(id::name(&id)), "size": 0 });
    group.fill_all(&json!({
        "namedPorts": body["namedPorts"],
        "network": nic["network"],
        "subnetwork": nic["subnetwork"],
    }));
    refresh_fingerprint(&mut group);
    Ok(Change::put(&id, made(&id, group, body.text("creationTimestamp"))))
}

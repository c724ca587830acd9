//! Changing a cluster in place: one change in each call.

use serde_json::{Value, json};

use super::desired::{self, Landing, Special};
use super::operations::{self, Work};
use super::pool_update::{PoolEdit, required};
use super::{check_etag, check_labels, find, parsed, pool_id, seal, summarise_pools};
use super::{cluster, endpoints, groups, networking, settings, versions};
use crate::document::{Document, entries};
use crate::google::call::{Call, Outcome};
use crate::google::cloud::{Change, Cloud};
use crate::google::error::{ApiError, Result};

const POD_RANGES: &str = "ipAllocationPolicy.additionalPodRangesConfig.podRangeNames";

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let edit = ClusterEdit {
        cloud,
        call,
        cluster: find(cloud, &call.path)?.into_owned(),
        changes: Vec::new(),
    };
    let request = parsed(call, call.method.request(), &call.body);
    // These methods are older spellings of an update.
    let respelt =
        |field, desired: &str| Ok::<_, ApiError>(json!({ desired: required(&request, field)? }));
    match call.verb() {
        "update" => edit.update(request.at("update")),
        "setAddons" => edit.update(&respelt("addonsConfig", "desiredAddonsConfig")?),
        "setLocations" => edit.update(&respelt("locations", "desiredLocations")?),
        "setLogging" => edit.update(&respelt("loggingService", "desiredLoggingService")?),
        "setMonitoring" => edit.update(&respelt("monitoringService", "desiredMonitoringService")?),
        "updateMaster" => edit.update(&respelt("masterVersion", "desiredMasterVersion")?),
        _ => edit.set(&request),
    }
}

/// A cluster as an operation will leave it.
struct ClusterEdit<'a> {
    cloud: &'a Cloud,
    call: &'a Call,
    cluster: Value,
    changes: Vec<Change>,
}

impl ClusterEdit<'_> {
    fn start(mut self, operation_type: &'static str) -> Outcome {
        seal(self.call, "Cluster", &mut self.cluster);
        self.changes.push(Change::put(&self.call.path, self.cluster));
        Work::update(operation_type, &self.call.path, self.changes).start(self.cloud, self.call)
    }

    fn replace(&mut self, path: &str, value: &Value) -> Result<()> {
        self.cluster.set(path, value.clone());
        self.complete(path)
    }

    fn complete(&mut self, path: &str) -> Result<()> {
        if path.starts_with("controlPlaneEndpointsConfig") || path == endpoints::PRIVATE_NODES {
            endpoints::synchronise(&mut self.cluster)?;
        }
        settings::complete_changed(&self.call.path, &mut self.cluster, path)
    }

    /// The settings that only a method of their own can change.
    fn set(mut self, request: &Value) -> Result<Outcome> {
        operations::check_free(self.cloud, &self.call.path)?;
        let operation_type = match self.call.verb() {
            "setResourceLabels" => {
                if self
                    .cluster
                    .given("labelFingerprint")
                    .is_some_and(|current| current != request.text("labelFingerprint"))
                {
                    return Err(ApiError::failed_precondition(
                        "Labels could not be set due to fingerprint mismatch.",
                    ));
                }
                check_labels(request.at("resourceLabels"))?;
                self.replace("resourceLabels", request.at("resourceLabels"))?;
                "SET_LABELS"
            }
            "setMaintenancePolicy" => {
                const VERSION: &str = "maintenancePolicy.resourceVersion";
                if request.given(VERSION).is_some_and(|sent| sent != self.cluster.text(VERSION)) {
                    return Err(ApiError::failed_precondition(
                        "The maintenance policy's resource version is out of date.",
                    ));
                }
                self.replace("maintenancePolicy", request.at("maintenancePolicy"))?;
                "SET_MAINTENANCE_POLICY"
            }
            "setNetworkPolicy" => {
                if request.flag("networkPolicy.enabled")
                    && self.cluster.flag("addonsConfig.networkPolicyConfig.disabled")
                {
                    return Err(ApiError::invalid(
                        "The network policy addon must be enabled before updating the nodes.",
                    ));
                }
                self.replace("networkPolicy", required(request, "networkPolicy")?)?;
                "SET_NETWORK_POLICY"
            }
            "setLegacyAbac" => {
                self.replace("legacyAbac.enabled", &request.flag("enabled").into())?;
                "UPDATE_CLUSTER"
            }
            // Turning basic authentication off is all that is left of this method.
            "setMasterAuth" => {
                settings::check_basic_auth(required(request, "update")?)?;
                if required(request, "action")? != "SET_USERNAME" {
                    return Err(ApiError::invalid(
                        "A password cannot be set while basic authentication is off.",
                    ));
                }
                self.cluster.unset("masterAuth.username");
                self.cluster.unset("masterAuth.password");
                "SET_MASTER_AUTH"
            }
            _ => return Err(self.call.unhandled()),
        };
        Ok(self.start(operation_type))
    }

    fn update(mut self, update: &Value) -> Result<Outcome> {
        let changes = one_change(update)?;
        check_etag(update, &self.cluster)?;
        if matches!(changes[0].0, Landing::InPool(_) | Landing::Special(Special::PoolAutoscaling)) {
            return self.update_pool(update, &changes);
        }
        operations::check_free(self.cloud, &self.call.path)?;
        for (landing, value) in changes {
            match landing {
                Landing::At(path) => self.replace(path, value)?,
                Landing::Unwrapped(field, path) => self.replace(path, value.at(field))?,
                Landing::Among(path) => {
                    entries(value).try_for_each(|(key, member)| {
                        self.replace(&format!("{path}.{key}"), member)
                    })?;
                }
                Landing::Special(special) => self.apply(special, value)?,
                Landing::InPool(_) => return Err(self.call.unhandled()),
            }
        }
        Ok(self.start(if update.has("desiredMasterVersion") {
            "UPGRADE_MASTER"
        } else {
            "UPDATE_CLUSTER"
        }))
    }

    fn update_pool(&self, update: &Value, changes: &[(Landing, &Value)]) -> Result<Outcome> {
        let name = match (update.given("desiredNodePoolId"), self.cluster.items("nodePools")) {
            (Some(name), _) => name,
            (None, [only]) => only.text("name"),
            (None, _) => {
                return Err(ApiError::invalid(
                    "desired_node_pool_id must be specified unless there is exactly one node pool.",
                ));
            }
        };
        let id = format!("{}/nodePools/{name}", self.call.path);
        let mut edit = PoolEdit::open(self.cloud, self.call, &id)?;
        let mut request = json!({});
        for (landing, value) in changes {
            let Landing::InPool(field) = landing else {
                edit.set_autoscaling(value)?;
                return Ok(edit.start("UPDATE_CLUSTER"));
            };
            request.set(field, (*value).clone());
        }
        edit.update(&request)?;
        Ok(edit.start("UPGRADE_NODES"))
    }

    fn apply(&mut self, special: Special, value: &Value) -> Result<()> {
        let (id, cluster, text) =
            (&self.call.path, &mut self.cluster, value.as_str().unwrap_or_default());
        match special {
            Special::AddPodRanges => {
                networking::check_ranges_exist(
                    self.cloud,
                    id,
                    cluster,
                    &value.texts("podRangeNames"),
                )?;
                extend(cluster, POD_RANGES, value.items("podRangeNames"));
            }
            Special::RemovePodRanges => {
                let kept = cluster
                    .items(POD_RANGES)
                    .iter()
                    .filter(|name| !value.items("podRangeNames").contains(name));
                cluster.set_items(POD_RANGES, kept.cloned().collect());
            }
            // A beta API cannot be turned off again.
            Special::BetaApis => {
                extend(cluster, "enableK8sBetaApis.enabledApis", value.items("enabledApis"))
            }
            Special::Endpoints => {
                // Taken as sent: `globalAccess: false` is heard here, although it is never echoed.
                for (endpoint, settings) in
                    entries(self.call.body.at("update.desiredControlPlaneEndpointsConfig"))
                {
                    for (key, setting) in entries(settings)
                        .filter(|(_, setting)| !setting.is_null() && *setting != "")
                    {
                        cluster.set(
                            &format!("controlPlaneEndpointsConfig.{endpoint}.{key}"),
                            setting.clone(),
                        );
                    }
                }
                endpoints::synchronise(cluster)?;
            }
            Special::PrivateCluster => {
                endpoints::adopt_private_config(cluster, value);
                endpoints::synchronise(cluster)?;
            }
            Special::PrivateEndpoint => self.replace(endpoints::PUBLIC, &(value != true).into())?,
            Special::Locations => self.relocate(value)?,
            Special::LoggingService => settings::LOGGING.set_service(cluster, text)?,
            Special::MonitoringService => settings::MONITORING.set_service(cluster, text)?,
            Special::MasterVersion => {
                let (channel, current) =
                    (cluster.text("releaseChannel.channel"), cluster.text("currentMasterVersion"));
                cluster.set(
                    "currentMasterVersion",
                    versions::for_master_upgrade(text, channel, current)?,
                );
            }
            Special::PoolAutoscaling => return Err(self.call.unhandled()),
        }
        Ok(())
    }

    /// A cluster's new locations replace those of all its pools.
    fn relocate(&mut self, locations: &Value) -> Result<()> {
        let id = &self.call.path;
        self.cluster.set("locations", locations.clone());
        cluster::check_locations(id, &self.cluster)?;
        for pool in self.cluster.items_mut("nodePools") {
            pool.set("locations", locations.clone());
            self.changes.extend(groups::spread(self.cloud, self.call, &pool_id(id, pool), pool));
        }
        summarise_pools(&mut self.cluster);
        Ok(())
    }
}

/// The fields of an update, provided that they make exactly one change.
fn one_change(update: &Value) -> Result<Vec<(Landing, &Value)>> {
    let fields: Vec<_> = entries(update)
        .map(|(field, _)| field.as_str())
        .filter(|field| !desired::QUALIFIERS.contains(field))
        .collect();
    let together = |group: &&[&str]| fields.iter().all(|field| group.contains(field));
    if fields.len() > 1 && !desired::COMPANIONS.iter().any(together) {
        return Err(ApiError::invalid(format!(
            "Only one update can be applied at a time, but got: {}.",
            fields.join(", ")
        )));
    }
    let changes: Vec<_> = fields
        .iter()
        .filter_map(|field| Some((desired::landing(field)?, &update[field])))
        .collect();
    if changes.is_empty() {
        return Err(ApiError::invalid("Must specify a field to update."));
    }
    Ok(changes)
}

fn extend(cluster: &mut Value, path: &str, items: &[Value]) {
    for item in items {
        if !cluster.items(path).contains(item) {
            cluster.push(path, item.clone());
        }
    }
}

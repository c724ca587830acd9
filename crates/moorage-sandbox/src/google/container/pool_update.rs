//! Changing a node pool in place.

use serde_json::{Value, json};

use super::operations::{self, Work};
use super::{check_etag, cluster, find, groups, node_config, parsed, pool, seal, versions};
use crate::document::{Document, entries};
use crate::google::call::{Call, Outcome};
use crate::google::cloud::{Change, Cloud};
use crate::google::error::{ApiError, Result};
use crate::google::id;

/// The fields of an update that say which pool is meant, or how to go about the change.
const ADDRESSING: [&str; 8] = [
    "clusterId",
    "etag",
    "name",
    "nodeConfigUpdateMode",
    "nodePoolId",
    "nodes",
    "projectId",
    "zone",
];

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let mut edit = PoolEdit::open(cloud, call, &call.path)?;
    let operation_type = match call.verb() {
        "update" => {
            edit.update(&parsed(call, "UpdateNodePoolRequest", &call.body))?;
            "UPGRADE_NODES"
        }
        "setSize" => {
            let size = call.body.integer("nodeCount");
            if size < 0 {
                return Err(ApiError::invalid("The node count must not be negative."));
            }
            edit.changes = groups::resize(cloud, &edit.pool, size);
            "SET_NODE_POOL_SIZE"
        }
        "setAutoscaling" => {
            edit.set_autoscaling(required(&call.body, "autoscaling")?)?;
            "UPDATE_CLUSTER"
        }
        "setManagement" => {
            edit.pool.set("management", required(&call.body, "management")?.clone());
            "SET_NODE_POOL_MANAGEMENT"
        }
        _ => return Err(call.unhandled()),
    };
    Ok(edit.start(operation_type))
}

pub fn required<'a>(request: &'a Value, field: &str) -> Result<&'a Value> {
    let missing =
        || ApiError::invalid(format!("The field {} must be specified.", id::snake_case(field)));
    Some(request.at(field)).filter(|value| !value.is_null()).ok_or_else(missing)
}

/// A pool as an operation will leave it.
pub struct PoolEdit<'a> {
    cloud: &'a Cloud,
    call: &'a Call,
    id: &'a str,
    cluster: Value,
    pool: Value,
    changes: Vec<Change>,
}

impl<'a> PoolEdit<'a> {
    pub fn open(cloud: &'a Cloud, call: &'a Call, id: &'a str) -> Result<Self> {
        let pool = find(cloud, id)?.into_owned();
        operations::check_free(cloud, id)?;
        Ok(Self {
            cloud,
            call,
            id,
            cluster: find(cloud, id::scope(id))?.into_owned(),
            pool,
            changes: Vec::new(),
        })
    }

    pub fn start(mut self, operation_type: &'static str) -> Outcome {
        seal(self.call, "NodePool", &mut self.pool);
        self.changes.push(Change::put(self.id, self.pool));
        Work::update(operation_type, self.id, self.changes).start(self.cloud, self.call)
    }

    pub fn set_autoscaling(&mut self, autoscaling: &Value) -> Result<()> {
        let autoscaling = parsed(self.call, "NodePoolAutoscaling", autoscaling);
        self.pool
            .set("autoscaling", if autoscaling.flag("enabled") { autoscaling } else { json!({}) });
        pool::complete_autoscaling(&mut self.pool)
    }

    /// Each message that `request` holds replaces the pool's own, whole.
    pub fn update(&mut self, request: &Value) -> Result<()> {
        check_etag(request, &self.pool)?;
        let changes: Vec<_> =
            entries(request).filter(|(field, _)| !ADDRESSING.contains(&field.as_str())).collect();
        if changes.is_empty() {
            return Err(ApiError::invalid("At least one field must be specified for the update."));
        }
        let mut config = self.pool.at("config").clone();
        for (field, value) in changes {
            let pool = &mut self.pool;
            match field.as_str() {
                "nodeVersion" => {
                    pool.set(
                        "version",
                        versions::for_nodes(
                            request.text(field),
                            self.cluster.text("currentMasterVersion"),
                        )?,
                    );
                }
                "locations" => {
                    cluster::check_zones(self.id, &request.texts(field))?;
                    pool.set(field, value.clone());
                    self.changes = groups::spread(self.cloud, self.call, self.id, pool);
                }
                "upgradeSettings" => {
                    pool.set(field, value.clone());
                    pool::complete_upgrade_settings(pool)?;
                }
                "nodeNetworkConfig" => {
                    entries(value).for_each(|(key, value)| {
                        pool.set(&format!("networkConfig.{key}"), value.clone())
                    });
                }
                "maintenancePolicy" | "nodeDrainConfig" | "queuedProvisioning" => {
                    pool.set(field, value.clone())
                }
                // These come wrapped, so that an empty one can be told from none.
                "labels" | "tags" | "taints" => config.set(field, value[field].clone()),
                "resourceLabels" => config.set(field, value["labels"].clone()),
                "image" | "imageProject" => {
                    config.set(&format!("nodeImageConfig.{field}"), value.clone())
                }
                _ => config.set(field, value.clone()),
            }
        }
        if config != *self.pool.at("config") {
            node_config::set_boot_disk(&mut config, request);
            node_config::complete(&self.cluster, &mut config)?;
            self.pool.set("config", config);
        }
        Ok(())
    }
}

//! The wait for some workloads to be ready. It is a resource, so a run that is killed while it
//! waits is followed by one that waits too, before any webhook is pointed at them.

use std::{sync::LazyLock, time::Duration};

use async_trait::async_trait;
use moorage_core::{
    Field, Fields, Invalid, Json, KindName, Live, Marking, Model, Reference, ResourceId, Schema,
    ServerId, Type, Value,
};
use moorage_engine::{CloudError, Create, Delete, Read, Update};

use super::ObjectId;
use crate::{
    ClusterApi,
    api::{found, items},
    connection::{Connection, refusal},
    kinds::{Kind, schema, surroundings},
    patience::Patience,
};

const OBJECTS: &str = "_objects";
const TIMEOUT: &str = "_timeout_seconds";
/// The one hindrance that no wait removes.
const FAILED: &str = "it has failed";

pub(super) static READINESS: LazyLock<Readiness> = LazyLock::new(|| {
    Readiness(schema(vec![
        Field::new("name", Type::Text),
        // Of the workloads, so that a change to any is waited for.
        Field::new("digest", Type::Text).exact(),
        Field::new(OBJECTS, Type::texts()).local(),
        Field::new(TIMEOUT, Type::Int).local().default(600),
    ]))
});

pub(super) struct Readiness(Schema);

impl Model for Readiness {
    fn kind(&self) -> KindName {
        KindName::new("kube.readiness")
    }

    fn schema(&self) -> &Schema {
        &self.0
    }

    fn marking(&self) -> Marking {
        Marking::Recorded
    }

    fn is_in_cluster(&self) -> bool {
        true
    }

    fn complete(&self, _: &mut Fields, _: &Fields) -> Vec<Invalid> {
        Vec::new()
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        Some(ResourceId::new(format!("local/readiness/{}", fields.text("name")?)))
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        surroundings(fields)
    }
}

#[async_trait]
impl Kind for Readiness {
    async fn read(&self, _: &Connection, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let live =
            |fields: &Fields| Live::new(ServerId::new("recorded"), fields.clone(), Json::Null);
        Ok(read.recorded.map(live))
    }

    async fn create(&self, api: &ClusterApi, create: &Create<'_>) -> Result<(), CloudError> {
        let seconds = create.fields.int(TIMEOUT).unwrap_or_default().unsigned_abs();
        let mut patience = Patience::of(Duration::from_secs(seconds));
        for id in create.fields.list(OBJECTS).iter().filter_map(Value::as_text) {
            let id = ObjectId::parse(id)?;
            while let Some(why) = look(api, &id).await? {
                if why == FAILED {
                    return Err(refusal(format!("{id} has failed")).hint(
                        "read its logs, then delete it with kubectl: the next run makes it anew",
                    ));
                }
                if !patience.pause().await {
                    return Err(refusal(format!("{id} is not ready after {seconds} s: {why}"))
                        .hint("look at its pods with kubectl, and run the same command again"));
                }
            }
        }
        Ok(())
    }

    async fn update(&self, _: &ClusterApi, _: &Update<'_>) -> Result<(), CloudError> {
        Ok(())
    }

    async fn delete(&self, _: &ClusterApi, _: &Delete<'_>) -> Result<(), CloudError> {
        Ok(())
    }
}

async fn look(api: &ClusterApi, id: &ObjectId) -> Result<Option<String>, CloudError> {
    let object = match id.locate(api, None).await? {
        Some(collection) => found(api.get(&id.path_in(&collection)).await)?,
        None => None,
    };
    Ok(object.map_or(Some("it is not there".to_owned()), |object| hindrance(&object)))
}

/// Why a workload is not ready. `None` if it is, and for any other kind of object.
pub fn hindrance(object: &Json) -> Option<String> {
    let (spec, status) = (&object["spec"], &object["status"]);
    let count = |field: &str| status[field].as_i64().unwrap_or(0);
    let replicas = spec["replicas"].as_i64().unwrap_or(1);
    let (wanted, updated, ready) = match object["kind"].as_str()? {
        "Deployment" => (replicas, count("updatedReplicas"), count("availableReplicas")),
        "StatefulSet" => (replicas, count("updatedReplicas"), count("readyReplicas")),
        "DaemonSet" => (
            count("desiredNumberScheduled"),
            count("updatedNumberScheduled"),
            count("numberAvailable"),
        ),
        "Job" => {
            let conditions = items(&status["conditions"]);
            let is =
                |name| conditions.iter().any(|it| it["type"] == name && it["status"] == "True");
            let why = if is("Failed") { FAILED } else { "it has not completed" };
            return (!is("Complete")).then(|| why.to_owned());
        }
        _ => return None,
    };
    // Such pods are updated only when someone deletes them.
    let rolls = spec["updateStrategy"]["type"] != "OnDelete";
    let held_back = spec["updateStrategy"]["rollingUpdate"]["partition"].as_i64().unwrap_or(0);
    // They count as available, and would stand in for new ones that never start.
    let old = if object["kind"] == "Deployment" { count("replicas") - updated } else { 0 };
    if count("observedGeneration") < object["metadata"]["generation"].as_i64().unwrap_or(0) {
        Some("its controller has not seen the change".to_owned())
    } else if rolls && updated + held_back < wanted {
        Some(format!("{updated} of {wanted} pods are up to date"))
    } else if old > 0 {
        Some(format!("{old} of its earlier pods have yet to be replaced"))
    } else {
        (ready < wanted).then(|| format!("{ready} of {wanted} pods are ready"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_job_that_has_failed_is_told_from_one_that_runs() {
        let job = |condition: &str| {
            let conditions = json!([{"type": condition, "status": "True"}]);
            hindrance(&json!({"kind": "Job", "status": {"conditions": conditions}}))
        };
        assert_eq!(job("Suspended").unwrap(), "it has not completed");
        assert_eq!(job("Failed").unwrap(), FAILED);
        assert_eq!(job("Complete"), None);
    }

    #[test]
    fn a_workload_is_ready_only_once_its_newest_pods_are() {
        let deployment = |seen: i64, updated: i64, available: i64| {
            let status = json!({"observedGeneration": seen, "updatedReplicas": updated, "availableReplicas": available});
            hindrance(
                &json!({"kind": "Deployment", "metadata": {"generation": 2}, "spec": {"replicas": 2}, "status": status}),
            )
        };
        assert_eq!(deployment(1, 2, 2).unwrap(), "its controller has not seen the change");
        assert_eq!(deployment(2, 1, 2).unwrap(), "1 of 2 pods are up to date");
        assert_eq!(deployment(2, 2, 1).unwrap(), "1 of 2 pods are ready");
        assert_eq!(deployment(2, 2, 2), None);
    }

    #[test]
    fn an_old_pod_does_not_stand_in_for_a_new_one() {
        let status = json!({"replicas": 2, "updatedReplicas": 1, "availableReplicas": 1});
        let why = hindrance(&json!({"kind": "Deployment", "status": status}));
        assert_eq!(why.unwrap(), "1 of its earlier pods have yet to be replaced");
    }

    #[test]
    fn pods_below_a_partition_are_not_waited_for() {
        let set = |updated: i64| {
            let spec =
                json!({"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": 2}}});
            let status = json!({"replicas": 3, "updatedReplicas": updated, "readyReplicas": 3});
            hindrance(&json!({"kind": "StatefulSet", "spec": spec, "status": status}))
        };
        assert!(set(0).is_some());
        assert_eq!(set(1), None);
    }
}

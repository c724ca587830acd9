//! An object is not gone until its finalizers have run.

use std::time::Duration;

use moorage_core::Json;
use moorage_engine::{CloudError, Fate};

use crate::{
    ClusterApi,
    api::{Path, found, is_terminating, items, uid_of},
    patience::Patience,
};

const DELETE_TIMEOUT: Duration = Duration::from_secs(300);

pub(super) async fn await_deletion(
    api: &ClusterApi,
    path: &Path,
    uid: &str,
) -> Result<(), CloudError> {
    let mut patience = Patience::of(DELETE_TIMEOUT);
    loop {
        let object = found(api.get(path).await)?;
        let Some(object) = object.filter(|object| uid_of(object) == uid) else { return Ok(()) };
        if !is_terminating(&object) {
            return Err(CloudError::new(Fate::Stale, "it is not being deleted"));
        }
        if !patience.pause().await {
            let message = format!("it is still terminating: {}", hindrances(&object));
            return Err(CloudError::new(Fate::Failed, message)
                .hint("see to what holds it, and run the same command again"));
        }
    }
}

/// What a terminating object says it is waiting for.
fn hindrances(object: &Json) -> String {
    let conditions = items(&object["status"]["conditions"]).iter();
    let conditions = conditions.filter(|condition| condition["status"] == "True");
    let finalizers = items(&object["metadata"]["finalizers"]).iter().filter_map(Json::as_str);
    let all: Vec<_> = conditions
        .filter_map(|condition| condition["message"].as_str().map(str::to_owned))
        .chain(finalizers.map(|name| format!("it has the finalizer {name}")))
        .collect();
    if all.is_empty() { "Kubernetes gives no reason".to_owned() } else { all.join("; ") }
}

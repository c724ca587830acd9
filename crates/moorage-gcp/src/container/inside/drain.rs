//! Emptying a pool before it gives way to its successor.
//!
//! GKE drains a pool that it deletes, but it does not wait for the pods to have somewhere to go,
//! and it gives up on a disruption budget.

use std::time::Duration;

use moorage_core::{Json, ResourceId};
use moorage_engine::{CloudError, ClusterAccess, Fate, Freshness};
use moorage_kube::{Drain, DrainError};

use super::access::connect;
use crate::{
    client::Client,
    container::{calls::find_cluster, ids::PoolId, pool::wire},
};

const POOL_LABEL: &str = "cloud.google.com/gke-nodepool";
const PATIENCE: Duration = Duration::from_secs(300);
const PATIENCE_VARIABLE: &str = "MOORAGE_DRAIN_TIMEOUT";

pub(in crate::container) async fn drain(
    client: &Client,
    pool: PoolId<'_>,
    successor: &ResourceId,
    access: ClusterAccess<'_>,
) -> Result<(), CloudError> {
    let leave_to_gke = |why: &dyn std::fmt::Display| {
        (access.warn)(format!(
            "{pool} is left to GKE's own drain, which may override disruption budgets: {why}"
        ));
        Ok(())
    };
    let successor = PoolId::of(successor)?;
    // Pods do not move between clusters.
    if successor.cluster != pool.cluster {
        return Ok(());
    }
    if !access.allowed {
        return leave_to_gke(&"--cloud-only keeps moorage out of the cluster");
    }
    let patience = patience(std::env::var(PATIENCE_VARIABLE).ok().as_deref())?;
    let Some(cluster) = find_cluster(client, pool.cluster, Freshness::Fresh).await? else {
        return Ok(());
    };
    let drain = Drain {
        label: POOL_LABEL,
        pool: pool.name,
        successor: successor.name,
        successor_size: size(client, successor, &cluster).await?,
        patience,
    };
    loop {
        let token = client.identity.access_token().await?;
        let api = match connect(client, pool.cluster, &cluster).await {
            Ok(api) => api,
            Err(error) => return leave_to_gke(&error),
        };
        return match moorage_kube::drain(&api, &drain).await {
            Ok(()) => Ok(()),
            // A long drain outlasts its token.
            Err(DrainError::Barred(_)) if client.identity.access_token().await? != token => {
                continue;
            }
            Err(DrainError::Barred(error)) => leave_to_gke(&error),
            Err(DrainError::Stopped(error)) => Err(error),
        };
    }
}

async fn size(client: &Client, pool: PoolId<'_>, cluster: &Json) -> Result<usize, CloudError> {
    let mut live = wire::live(pool, cluster)?.ok_or_else(|| {
        CloudError::new(Fate::Refused, format!("{pool}, which is to take its pods, is gone"))
            .hint("run the same command again for a new plan")
    })?;
    wire::add_size(client, &mut live, Freshness::Fresh).await?;
    Ok(live.body[wire::TOTAL_SIZE].as_u64().unwrap_or_default() as usize)
}

pub(super) fn patience(seconds: Option<&str>) -> Result<Duration, CloudError> {
    let Some(text) = seconds.filter(|text| !text.is_empty()) else { return Ok(PATIENCE) };
    let seconds = text.trim().parse().ok().filter(|seconds| *seconds > 0);
    seconds.map(Duration::from_secs).ok_or_else(|| {
        let message = format!("{PATIENCE_VARIABLE} is {text:?}, not a number of seconds above 0");
        CloudError::new(Fate::Refused, message)
    })
}

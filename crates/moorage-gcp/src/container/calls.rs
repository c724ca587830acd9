//! Talking to GKE, which runs few operations on a cluster at once.

use moorage_core::{Json, Phase};
use moorage_engine::{CloudError, Fate, Freshness};

use super::{
    change::Step,
    ids::{ClusterId, PoolId},
};
use crate::client::{Api, ApiError, Client, Request, found};

/// What a write changes, which decides what else must wait for it.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    /// Nothing else runs on the cluster meanwhile.
    Cluster(ClusterId<'a>),
    /// Operations on other pools may run meanwhile.
    Pool(PoolId<'a>),
}

impl Subject<'_> {
    /// Posts `body` to the subject's collection.
    pub async fn create(self, client: &Client, body: Json) -> Result<(), CloudError> {
        let collection = match self {
            Self::Cluster(cluster) => cluster.collection(),
            Self::Pool(pool) => pool.collection(),
        };
        Ok(self.operate(client, Request::post(Api::Container, &collection, body)).await?)
    }

    pub async fn update(self, client: &Client, steps: Vec<Step>) -> Result<(), CloudError> {
        let path = self.path();
        for (done, Step { verb, body }) in steps.into_iter().enumerate() {
            let request = match verb {
                Some(verb) => Request::post(Api::Container, &path, body).verb(verb),
                None => Request::put(Api::Container, &path, body),
            };
            if let Err(mut error) = self.operate(client, request).await {
                if is_outdated(&error) {
                    error.fate = Fate::Stale;
                } else if error.fate == Fate::Refused && done > 0 {
                    // The earlier steps stand, so it is not true that nothing was done.
                    error.fate = Fate::Failed;
                }
                return Err(error.into());
            }
        }
        Ok(())
    }

    pub async fn delete(self, client: &Client) -> Result<(), CloudError> {
        found(self.operate(client, Request::delete(Api::Container, &self.path())).await)?;
        Ok(())
    }

    fn path(self) -> String {
        match self {
            Self::Cluster(cluster) => cluster.to_string(),
            Self::Pool(pool) => pool.to_string(),
        }
    }

    /// The locks keep our own writes apart. Those of GKE and of other people are waited out.
    async fn operate(self, client: &Client, request: Request) -> Result<(), ApiError> {
        let _cluster = match self {
            Self::Cluster(_) => None,
            Self::Pool(pool) => Some(client.locks().shared(&pool.cluster.to_string()).await),
        };
        let _subject = client.locks().exclusive(&self.path()).await;
        // GKE may hear of a new account a minute or more after IAM shows it.
        let request = request.wait_while(is_busy).bear_with(ApiError::is_for_unknown_account);
        client.operate(request).await.map(drop)
    }
}

/// The cluster's reply, which holds its pools too.
pub(super) async fn find_cluster(
    client: &Client,
    cluster: ClusterId<'_>,
    freshness: Freshness,
) -> Result<Option<Json>, ApiError> {
    client.find(Request::get(Api::Container, &cluster.to_string()), freshness).await
}

/// Whether another operation is in the way. GKE gives permanent refusals the same status, so the
/// status alone does not tell.
fn is_busy(error: &ApiError) -> bool {
    let words = ["incompatible operation", "please wait and try again", "currently being"];
    error.has_reason("CLUSTER_ALREADY_HAS_OPERATION")
        || (error.has_reason("failedPrecondition") && error.mentions(&words))
        || (error.status == Some(429) && error.mentions(&["too many operations"]))
}

/// Whether the labels or the maintenance policy have changed since they were read.
fn is_outdated(error: &ApiError) -> bool {
    let words = ["fingerprint", "resource version", "resource_version", "resourceversion"];
    error.fate != Fate::Unknown && error.mentions(&words)
}

/// Of a cluster or a pool. One that is degraded or being reconciled can still be changed.
pub(super) fn phase(body: &Json) -> Phase {
    match body["status"].as_str() {
        Some("PROVISIONING") => Phase::Creating,
        Some("STOPPING") => Phase::Deleting,
        Some("ERROR") => Phase::Failed(trouble(body)),
        _ => Phase::Ready,
    }
}

fn trouble(body: &Json) -> String {
    let conditions = body["conditions"].as_array().into_iter().flatten();
    let mut messages =
        conditions.map(|condition| &condition["message"]).chain([&body["statusMessage"]]);
    let message = messages.find_map(|message| message.as_str().filter(|text| !text.is_empty()));
    message.unwrap_or("GKE gives its status as ERROR, with no reason").to_owned()
}

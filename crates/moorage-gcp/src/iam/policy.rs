//! Reading an IAM policy, and changing it without losing anyone else's change.

use std::time::Duration;

use moorage_core::{Json, ResourceId, ServerId};
use moorage_engine::{Fate, Freshness};
use serde_json::json;

use super::service_account;
use crate::{
    client::{Api, ApiError, Client, Pace, Request, required_text, whole},
    compute::SUBNETWORK,
    names,
};

/// The first version with conditions. Writing an older one would drop them all.
const VERSION: u8 = 3;
/// For others who are writing the policy, and for a new service account to become known.
const PATIENCE: Duration = Duration::from_secs(120);

/// The sort of resource that a policy is on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    Account,
    Bucket,
    Key,
    Project,
    Subnetwork,
}

pub(super) struct Policy {
    /// Of the resource that it is on.
    pub server_id: ServerId,
    pub body: Json,
}

impl Holder {
    /// `None` if there is no such resource.
    pub async fn policy(
        self,
        client: &Client,
        resource: &str,
        freshness: Freshness,
    ) -> Result<Option<Policy>, ApiError> {
        let versioned = |request: Request| {
            request
                .verb("getIamPolicy")
                .query("options.requestedPolicyVersion", VERSION.to_string())
        };
        let (server_id, request) = match self {
            Self::Account => {
                let id = ResourceId::new(resource);
                let Some(live) = service_account::get(client, &id, freshness).await? else {
                    return Ok(None);
                };
                (
                    live.server_id,
                    versioned(Request::post(Api::Iam, resource, json!({})).read_only()),
                )
            }
            Self::Bucket => {
                let name = names::last_segment(resource);
                let request = Request::get(Api::Storage, "b").segment(name);
                let Some(bucket) = client.find(request.clone(), freshness).await? else {
                    return Ok(None);
                };
                (
                    ServerId::new(required_text(&bucket, "timeCreated")?),
                    request
                        .segment("iam")
                        .query("optionsRequestedPolicyVersion", VERSION.to_string()),
                )
            }
            Self::Key => {
                let request = Request::get(Api::Kms, resource);
                let Some(key) = client.find(request.clone(), freshness).await? else {
                    return Ok(None);
                };
                (ServerId::new(required_text(&key, "createTime")?), versioned(request))
            }
            Self::Project => {
                let options = json!({"options": {"requestedPolicyVersion": VERSION}});
                let request = Request::post(Api::ResourceManager, resource, options);
                // A project's id is never given out again.
                let server_id = ServerId::new(names::last_segment(resource));
                (server_id, request.verb("getIamPolicy").read_only())
            }
            Self::Subnetwork => {
                let id = ResourceId::new(resource);
                let Some(live) = SUBNETWORK.get(client, &id, freshness).await? else {
                    return Ok(None);
                };
                let request = Request::get(Api::Compute, resource).segment("getIamPolicy");
                (
                    live.server_id,
                    request.query("optionsRequestedPolicyVersion", VERSION.to_string()),
                )
            }
        };
        let Some(body) = client.find(request, freshness).await? else { return Ok(None) };
        // A write with no etag would replace the policy whatever it holds.
        required_text(&body, "etag")?;
        // Bindings that cannot be read would pass for none, and be written over.
        let has_members = |binding: &Json| binding.get("members").is_none_or(Json::is_array);
        if !whole(body.clone(), "bindings")?.iter().all(has_members) {
            return Err(ApiError::malformed("has no list at `members`"));
        }
        Ok(Some(Policy { server_id, body }))
    }

    /// Writes the bindings that `edit` returns for the current policy, if it returns any. Returns
    /// whether the resource exists.
    pub async fn change(
        self,
        client: &Client,
        resource: &str,
        edit: impl Fn(&Policy) -> Option<Vec<Json>>,
    ) -> Result<bool, ApiError> {
        let mut pace = Pace::within(PATIENCE);
        loop {
            match self.try_change(client, resource, &edit).await {
                Err(error) if may_pass(&error) && pace.pause().await => {}
                outcome => return outcome,
            }
        }
    }

    async fn try_change(
        self,
        client: &Client,
        resource: &str,
        edit: &impl Fn(&Policy) -> Option<Vec<Json>>,
    ) -> Result<bool, ApiError> {
        let _alone = client.locks().exclusive(&format!("policy of {resource}")).await;
        let Some(mut policy) = self.policy(client, resource, Freshness::Fresh).await? else {
            return Ok(false);
        };
        let Some(bindings) = edit(&policy) else { return Ok(true) };
        policy.body["bindings"] = bindings.into();
        policy.body["version"] = VERSION.into();
        let body = json!({"policy": policy.body});
        let request = match self {
            Self::Account => Request::post(Api::Iam, resource, body).verb("setIamPolicy"),
            Self::Bucket => Request::put(Api::Storage, "b", policy.body)
                .segment(names::last_segment(resource))
                .segment("iam"),
            Self::Key => Request::post(Api::Kms, resource, body).verb("setIamPolicy"),
            Self::Project => {
                Request::post(Api::ResourceManager, resource, body).verb("setIamPolicy")
            }
            Self::Subnetwork => Request::post(Api::Compute, resource, body).segment("setIamPolicy"),
        };
        client.send(&request).await.map(|_| true)
    }
}

impl Policy {
    pub fn bindings(&self) -> Vec<Json> {
        self.body["bindings"].as_array().cloned().unwrap_or_default()
    }
}

fn may_pass(error: &ApiError) -> bool {
    // Cloud Storage refuses conditions with the status that it gives an outdated etag.
    let is_outdated =
        error.fate == Fate::Stale && !error.mentions(&["uniform bucket-level access"]);
    is_outdated || error.status == Some(409) || error.is_for_unknown_account()
}

//! A role and what is on it: from the account's one listing in a survey, or else call by call.

use moorage_core::{Json, ServerId};
use moorage_engine::Freshness;
use serde_json::json;

use super::call;
use crate::{
    arn::last_segment,
    client::{ApiError, Client, Reply, found},
    document,
};

pub(super) struct FoundRole<'a> {
    client: &'a Client,
    name: &'a str,
    freshness: Freshness,
    /// The listing shows all that is on a role, and `GetRole` none of it.
    is_from_listing: bool,
    pub body: Json,
}

impl<'a> FoundRole<'a> {
    pub async fn at(
        client: &'a Client,
        arn: &'a str,
        freshness: Freshness,
    ) -> Result<Option<Self>, ApiError> {
        let name = last_segment(arn);
        let role = |body, is_from_listing| Self { client, name, freshness, is_from_listing, body };
        if freshness == Freshness::Survey {
            let all = json!({"Filter": ["Role"], "MaxItems": 1000});
            let request = call("GetAccountAuthorizationDetails", all);
            match client.list(&request, "RoleDetailList", freshness).await {
                Ok(roles) => {
                    let named = roles.iter().find(|role| is_named(role, "RoleName", name));
                    return Ok(named.map(|body| role(body.clone(), true)));
                }
                // Credentials may be limited to the cluster's own roles.
                Err(error) if error.has_code("AccessDenied") => {}
                Err(error) => return Err(error),
            }
        }
        let reply = client.read(&call("GetRole", json!({"RoleName": name})), freshness).await;
        Ok(found(reply)?.map(|reply| role(reply["Role"].clone(), false)))
    }

    pub fn server_id(&self) -> Result<ServerId, ApiError> {
        self.body.required("RoleId").map(ServerId::new)
    }

    pub async fn policy_names(&self) -> Result<Vec<String>, ApiError> {
        self.list(("RolePolicyList", "PolicyName"), "ListRolePolicies", ("PolicyNames", "")).await
    }

    pub async fn attached_policies(&self) -> Result<Vec<String>, ApiError> {
        let (listed, asked) =
            (("AttachedManagedPolicies", "PolicyArn"), ("AttachedPolicies", "PolicyArn"));
        self.list(listed, "ListAttachedRolePolicies", asked).await
    }

    pub async fn profiles(&self) -> Result<Vec<String>, ApiError> {
        let (listed, asked) = (("InstanceProfileList", "Arn"), ("InstanceProfiles", "Arn"));
        self.list(listed, "ListInstanceProfilesForRole", asked).await
    }

    /// The document of the inline policy `name`.
    pub async fn policy(&self, name: &str) -> Result<Option<String>, ApiError> {
        let document = |policy: &Json| policy.required("PolicyDocument").map(document::unescaped);
        if self.is_from_listing {
            let mut policies = self.body.items("RolePolicyList").iter();
            return policies.find(|p| is_named(p, "PolicyName", name)).map(document).transpose();
        }
        let request = call("GetRolePolicy", json!({"RoleName": self.name, "PolicyName": name}));
        found(self.client.send(&request).await)?.as_ref().map(document).transpose()
    }

    /// Each pair is the path of a list, and of the text to take from its items.
    async fn list(
        &self,
        listed: (&str, &str),
        action: &'static str,
        asked: (&str, &str),
    ) -> Result<Vec<String>, ApiError> {
        let texts = |items: &[Json], inner| {
            items.iter().filter_map(|item| item.text(inner)).map(str::to_owned).collect()
        };
        if self.is_from_listing {
            return Ok(texts(self.body.items(listed.0), listed.1));
        }
        let request = call(action, json!({"RoleName": self.name}));
        let items = found(self.client.list(&request, asked.0, self.freshness).await)?;
        Ok(texts(&items.unwrap_or_default(), asked.1))
    }
}

/// IAM does not tell names apart by their letter case.
fn is_named(item: &Json, path: &str, name: &str) -> bool {
    item.text(path).is_some_and(|found| found.eq_ignore_ascii_case(name))
}

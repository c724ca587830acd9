//! Identity and Access Management: roles, their policies, instance profiles and OIDC providers.

mod entity;
mod inline_policy;
mod managed_policy;
mod oidc;
mod profile;
mod role;
mod tagging;

use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

pub use self::profile::role_in_profile;
use super::call::Call;
use super::error::{ApiError, Result};
use super::page::Paging;
use super::policy_document::{self, Purpose};
use super::schema::Schema;
use super::service::Service;
use crate::document::Document;

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::parse(include_str!("iam.schema")));

pub static SERVICE: Service = Service {
    signing_name: "iam",
    schema: &SCHEMA,
    throttling: "Throttling",
    kind: |arn| match arn.noun() {
        "role" => Some("aws.iam.role"),
        "policy" => Some("aws.iam.policy"),
        "instance-profile" => Some("aws.iam.instance_profile"),
        "oidc-provider" => Some("aws.iam.openid_connect_provider"),
        _ => None,
    },
    actions: &[
        ("CreateRole", role::create),
        ("GetRole", role::get),
        ("ListRoles", role::list),
        ("GetAccountAuthorizationDetails", role::list_in_detail),
        ("UpdateRole", role::update),
        ("UpdateRoleDescription", role::update),
        ("UpdateAssumeRolePolicy", role::update_trust),
        ("PutRolePermissionsBoundary", role::set_boundary),
        ("DeleteRolePermissionsBoundary", role::set_boundary),
        ("DeleteRole", role::delete),
        ("PutRolePolicy", inline_policy::put),
        ("GetRolePolicy", inline_policy::get),
        ("ListRolePolicies", inline_policy::list),
        ("DeleteRolePolicy", inline_policy::delete),
        ("CreatePolicy", managed_policy::create),
        ("GetPolicy", managed_policy::get),
        ("GetPolicyVersion", managed_policy::get_version),
        ("ListPolicies", managed_policy::list),
        ("DeletePolicy", managed_policy::delete),
        ("AttachRolePolicy", managed_policy::attach),
        ("DetachRolePolicy", managed_policy::detach),
        ("ListAttachedRolePolicies", managed_policy::list_attached),
        ("CreateInstanceProfile", profile::create),
        ("GetInstanceProfile", profile::get),
        ("ListInstanceProfiles", profile::list),
        ("ListInstanceProfilesForRole", profile::list_for_role),
        ("AddRoleToInstanceProfile", profile::add_role),
        ("RemoveRoleFromInstanceProfile", profile::remove_role),
        ("DeleteInstanceProfile", profile::delete),
        ("CreateOpenIDConnectProvider", oidc::create),
        ("GetOpenIDConnectProvider", oidc::get),
        ("ListOpenIDConnectProviders", oidc::list),
        ("AddClientIDToOpenIDConnectProvider", oidc::add_client),
        ("RemoveClientIDFromOpenIDConnectProvider", oidc::remove_client),
        ("UpdateOpenIDConnectProviderThumbprint", oidc::set_thumbprints),
        ("DeleteOpenIDConnectProvider", oidc::delete),
        ("TagRole", tagging::tag),
        ("TagInstanceProfile", tagging::tag),
        ("TagOpenIDConnectProvider", tagging::tag),
        ("UntagRole", tagging::untag),
        ("UntagInstanceProfile", tagging::untag),
        ("UntagOpenIDConnectProvider", tagging::untag),
        ("ListRoleTags", tagging::list),
        ("ListInstanceProfileTags", tagging::list),
        ("ListOpenIDConnectProviderTags", tagging::list),
    ],
};

const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

fn page(call: &Call, list: &str, items: Vec<(String, Value)>) -> Result<Value> {
    let paging = Paging {
        token: "Marker",
        next_token: "Marker",
        limit: "MaxItems",
        default_limit: 100,
        bad_token: "ValidationError",
    };
    let mut reply = paging.reply(call, list, items)?;
    reply.set("IsTruncated", reply.has("Marker"));
    Ok(reply)
}

/// The policy document in a member of the request.
fn document_in(call: &Call, member: &str, purpose: Purpose) -> Result<Value> {
    policy_document::parse(call.input.text(member), purpose)
        .map_err(|message| ApiError::new("MalformedPolicyDocument", message))
}

/// A document as replies carry it, or null for none.
fn url_encoded(document: &Value) -> Value {
    let encode = || utf8_percent_encode(&policy_document::text(document), UNRESERVED).to_string();
    (!document.is_null()).then(encode).into()
}

fn no_such_entity(message: String) -> ApiError {
    ApiError::new("NoSuchEntity", message).with_status(404)
}

fn already_exists(message: String) -> ApiError {
    ApiError::new("EntityAlreadyExists", message).with_status(409)
}

fn refuse_delete_if(is_held: bool, message: &str) -> Result<()> {
    if is_held { Err(ApiError::new("DeleteConflict", message).with_status(409)) } else { Ok(()) }
}

fn within_quota(name: &str, used: usize, quota: usize) -> Result<()> {
    let message = format!("Cannot exceed quota for {name}: {quota}");
    if used > quota {
        Err(ApiError::new("LimitExceeded", message).with_status(409))
    } else {
        Ok(())
    }
}

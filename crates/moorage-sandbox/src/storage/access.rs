//! Who may read from S3: bucket policies, public access blocks, object ownership and ACLs.
//!
//! The settings are kept, and refuse the writes that S3 refuses. No read is ever denied.

use http::{Method, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::buckets::Buckets;
use super::call::Call;
use super::error::{Result, StorageError};
use super::xml::{self, empty, text};
use crate::document::Document;
use crate::exchange::Reply;

pub const ACLS_DISABLED: &str = "BucketOwnerEnforced";
pub const OWNERSHIPS: [&str; 3] = [ACLS_DISABLED, "BucketOwnerPreferred", "ObjectWriter"];
pub const BLOCKS: [&str; 4] =
    ["BlockPublicAcls", "IgnorePublicAcls", "BlockPublicPolicy", "RestrictPublicBuckets"];

const BLOCK: &str = "PublicAccessBlockConfiguration";
const OWNER_ID: &str = "5a4db0c5a4db0c5a4db0c5a4db0c5a4db0c5a4db0c5a4db0c5a4db0c5a4db0c5";

/// A canned ACL. As one account owns everything, those that favour the bucket's owner add nothing.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Acl {
    #[default]
    Private,
    PublicRead,
    PublicReadWrite,
    AuthenticatedRead,
    BucketOwnerRead,
    BucketOwnerFullControl,
}

impl Acl {
    /// The ACL that a write asks for, if its bucket takes it.
    pub fn requested(buckets: &Buckets, call: &Call) -> Result<Self> {
        let acl = call.header("x-amz-acl").map_or(Ok(Self::Private), |name| {
            Self::deserialize(Value::from(name))
                .map_err(|_| StorageError::invalid_argument("x-amz-acl"))
        })?;
        let settings = buckets.settings(call);
        if settings.text("ObjectOwnership") == ACLS_DISABLED
            && !matches!(acl, Self::Private | Self::BucketOwnerFullControl)
        {
            return Err(acls_disabled());
        }
        if settings.at(BLOCK).flag("BlockPublicAcls") && !acl.group_grants().is_empty() {
            return Err(StorageError::with_status(StatusCode::FORBIDDEN));
        }
        Ok(acl)
    }

    fn group_grants(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::PublicRead => &[("AllUsers", "READ")],
            Self::PublicReadWrite => &[("AllUsers", "READ"), ("AllUsers", "WRITE")],
            Self::AuthenticatedRead => &[("AuthenticatedUsers", "READ")],
            Self::Private | Self::BucketOwnerRead | Self::BucketOwnerFullControl => &[],
        }
    }

    fn describe(self) -> Reply {
        let grant = |kind: &str, grantee: String, permission: &str| {
            format!(
                r#"<Grant><Grantee xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:type="{kind}">{grantee}</Grantee>{}</Grant>"#,
                text("Permission", permission)
            )
        };
        let mut grants = grant("CanonicalUser", text("ID", OWNER_ID), "FULL_CONTROL");
        grants.extend(self.group_grants().iter().map(|(group, permission)| {
            let uri = format!("http://acs.amazonaws.com/groups/global/{group}");
            grant("Group", text("URI", uri), permission)
        }));
        let body = format!("{}<AccessControlList>{grants}</AccessControlList>", owner());
        xml::result("AccessControlPolicy", &body)
    }
}

pub fn owner() -> String {
    format!("<Owner>{}</Owner>", text("ID", OWNER_ID))
}

fn acls_disabled() -> StorageError {
    StorageError::invalid("AccessControlListNotSupported", "The bucket does not allow ACLs")
}

pub fn object_acl(buckets: &mut Buckets, call: &Call) -> Result<Reply> {
    let disabled = buckets.settings(call).text("ObjectOwnership") == ACLS_DISABLED;
    let current = buckets.object(call).ok_or_else(StorageError::no_such_key)?.acl;
    match *call.request.method() {
        Method::GET => Ok(if disabled { Acl::Private } else { current }.describe()),
        Method::PUT if disabled => Err(acls_disabled()),
        Method::PUT if call.header("x-amz-acl").is_some() => {
            let acl = Acl::requested(buckets, call)?;
            buckets.object_mut(call)?.acl = acl;
            Ok(empty(StatusCode::OK))
        }
        _ => Err(StorageError::unsupported("ACLs other than the canned ones")),
    }
}

pub fn policy(buckets: &mut Buckets, call: &Call) -> Result<Reply> {
    match *call.request.method() {
        Method::GET => {
            let policy = stored_policy(buckets, call)?;
            Ok(Reply::new(StatusCode::OK, "application/json", policy.to_string()))
        }
        Method::PUT => {
            let policy = (serde_json::from_slice::<Value>(call.request.body()).ok())
                .filter(|policy| policy.has("Statement"))
                .ok_or_else(|| {
                    let message = "Policies must be valid JSON, with a Statement";
                    StorageError::invalid("MalformedPolicy", message)
                })?;
            if is_public(&policy) && buckets.settings(call).at(BLOCK).flag("BlockPublicPolicy") {
                return Err(StorageError::with_status(StatusCode::FORBIDDEN));
            }
            buckets.settings_mut(call).set("Policy", policy.to_string());
            Ok(empty(StatusCode::NO_CONTENT))
        }
        _ => buckets.delete_setting(call, "Policy"),
    }
}

pub fn policy_status(buckets: &Buckets, call: &Call) -> Result<Reply> {
    let policy = stored_policy(buckets, call)?;
    Ok(xml::result("PolicyStatus", &text("IsPublic", is_public(&policy))))
}

fn stored_policy(buckets: &Buckets, call: &Call) -> Result<Value> {
    match buckets.settings(call).at("Policy") {
        Value::Null => {
            Err(StorageError::missing("NoSuchBucketPolicy", "The bucket policy does not exist"))
        }
        Value::String(policy) => Ok(serde_json::from_str(policy).unwrap_or_default()),
        planted => Ok(planted.clone()),
    }
}

/// Whether a statement allows everyone something, and no condition says who or from where.
fn is_public(policy: &Value) -> bool {
    const NARROWING: [&str; 3] = ["aws:source", "aws:principal", "aws:userid"];
    let opens = |statement: &Value| {
        let condition = statement.at("Condition").to_string().to_lowercase();
        let anyone = |path| one_or_many(statement.at(path)).iter().any(|who| who == "*");
        statement.text("Effect") == "Allow"
            && (anyone("Principal") || anyone("Principal.AWS"))
            && !NARROWING.iter().any(|key| condition.contains(key))
    };
    one_or_many(policy.at("Statement")).iter().any(opens)
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

pub fn ownership_controls(buckets: &mut Buckets, call: &Call) -> Result<Reply> {
    match *call.request.method() {
        Method::GET => {
            let ownership = buckets.settings(call).given("ObjectOwnership").ok_or_else(|| {
                let message = "The bucket ownership controls were not found";
                StorageError::missing("OwnershipControlsNotFoundError", message)
            })?;
            let rule = format!("<Rule>{}</Rule>", text("ObjectOwnership", ownership));
            Ok(xml::result("OwnershipControls", &rule))
        }
        Method::PUT => {
            let controls = call.document("OwnershipControls")?;
            let ownership = (controls.child("Rule").and_then(|it| it.text_of("ObjectOwnership")))
                .filter(|ownership| OWNERSHIPS.contains(ownership))
                .ok_or_else(StorageError::malformed)?;
            buckets.settings_mut(call).set("ObjectOwnership", ownership);
            Ok(empty(StatusCode::OK))
        }
        _ => buckets.delete_setting(call, "ObjectOwnership"),
    }
}

pub fn public_access_block(buckets: &mut Buckets, call: &Call) -> Result<Reply> {
    match *call.request.method() {
        Method::GET => {
            let blocks = buckets.settings(call).at(BLOCK);
            if blocks.is_null() {
                let message = "The public access block configuration was not found";
                return Err(StorageError::missing("NoSuchPublicAccessBlockConfiguration", message));
            }
            Ok(xml::result(BLOCK, &BLOCKS.map(|name| text(name, blocks.flag(name))).concat()))
        }
        Method::PUT => {
            let sent = call.document(BLOCK)?;
            let blocks = BLOCKS.map(|name| (name, sent.text_of(name) == Some("true")));
            buckets.settings_mut(call).set(BLOCK, Value::from_iter(blocks));
            Ok(empty(StatusCode::OK))
        }
        _ => buckets.delete_setting(call, BLOCK),
    }
}

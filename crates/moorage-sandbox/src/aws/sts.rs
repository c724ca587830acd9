//! The Security Token Service: every key but an instance's belongs to the same user.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::arn::ACCOUNT;
use super::call::Call;
use super::cloud::Cloud;
use super::error::Result;
use super::schema::Schema;
use super::service::Service;
use super::session::Session;

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::parse(include_str!("sts.schema")));

pub static SERVICE: Service = Service {
    signing_name: "sts",
    schema: &SCHEMA,
    throttling: "Throttling",
    kind: |_| None,
    actions: &[("GetCallerIdentity", caller_identity)],
};

fn caller_identity(_: &mut Cloud, call: &Call) -> Result<Value> {
    if let Some(Session { account, role_name, role_id, instance, .. }) = &call.session {
        let partition = call.region.partition();
        let arn = format!("arn:{partition}:sts::{account}:assumed-role/{role_name}/{instance}");
        return Ok(
            json!({ "Account": account, "Arn": arn, "UserId": format!("{role_id}:{instance}") }),
        );
    }
    let arn = call.global_arn("iam", "user/sandbox");
    Ok(json!({ "Account": ACCOUNT, "Arn": arn, "UserId": "AIDASANDBOXUSER000000" }))
}

//! Security groups. Their rules are entries, owned one by one.
//!
//! EC2 gives a new group rules that let all traffic out. They are revoked as the last step of the
//! create, so that a group allows only what is declared, and each of its rules has an owner. They
//! differ from a declared rule of the same meaning in having no description.

use async_trait::async_trait;
use moorage_core::{Call, Field, Fields, Json, Tie, Value};
use moorage_engine::Create;
use serde_json::json;

use super::{
    collection::{Collection, SECURITY_GROUPS},
    ids::id_row,
    naming::Naming,
    resource::{Change, Look, Table},
    wire::call,
};
use crate::{
    client::{ApiError, Reply, Request},
    rows::{flag, text},
};

const REVOKE: Call = Call("RevokeSecurityGroupEgress");
const DEFAULT_EGRESS: &str = "default_egress_rule";

/// For IPv4 and IPv6: where a reply has the ranges, what it calls one, and the whole internet.
const EVERYWHERE: [(&str, &str, &str); 2] =
    [("ipRanges", "cidrIp", "0.0.0.0/0"), ("ipv6Ranges", "cidrIpv6", "::/0")];

pub(super) struct SecurityGroup;

#[async_trait]
impl Table for SecurityGroup {
    const KIND: &'static str = "aws.ec2.security_group";
    const COLLECTION: &'static Collection = &SECURITY_GROUPS;
    const CREATE: &'static str = "CreateSecurityGroup";
    const DELETE: &'static str = "DeleteSecurityGroup";
    const NAMING: Naming = Naming::InVpc;
    const LINKS: &'static [(&'static str, Tie)] = &[("vpc_id", Tie::Holds)];
    const CAN_BE_HELD: bool = true;

    fn rows() -> Vec<Field> {
        let only_false = |value: &Value| {
            (*value != false.into()).then(|| "is always false; declare an egress rule".to_owned())
        };
        vec![
            id_row!("vpc_id", "vpc").required(),
            text("name").api("groupName").required(),
            text("description").api("groupDescription"),
            flag(DEFAULT_EGRESS)
                .by_kind()
                .default(false)
                .check(only_false)
                .in_place(REVOKE)
                .after_create(),
        ]
    }

    async fn fields(look: &Look<'_>) -> Result<Option<Fields>, ApiError> {
        Ok(Some(look.decoded().with(DEFAULT_EGRESS, !default_egress(look.item).is_empty())))
    }

    /// EC2 insists on a description.
    fn complete_create(request: Request, create: &Create<'_>) -> Request {
        let Create { fields, .. } = create;
        request.with("GroupDescription", fields.text("description").or(fields.text("name")))
    }

    async fn update(change: &Change<'_>) -> Result<(), ApiError> {
        if change.by(REVOKE).is_empty() {
            return Ok(());
        }
        // One by one: a request is refused whole if an earlier run has revoked a part of it.
        for permission in default_egress(&change.update.live.body) {
            let parameters = json!({"GroupId": change.id, "IpPermissions": [permission]});
            match change.client.write(&call(REVOKE.0, parameters).idempotent()).await {
                Err(error) if error.has_code("InvalidPermission.NotFound") => {}
                result => result?,
            }
        }
        Ok(())
    }
}

/// The rules that `group` was born with and still has, as a revocation names them.
fn default_egress(group: &Json) -> Vec<Json> {
    let rules = group.items("ipPermissionsEgress").iter();
    let rules: Vec<_> = rules.filter(|rule| rule.text("ipProtocol") == Some("-1")).collect();
    let remaining = EVERYWHERE.into_iter().filter(|&(set, key, everywhere)| {
        let mut ranges = rules.iter().flat_map(|rule| rule.items(set));
        ranges
            .any(|range| range.text(key) == Some(everywhere) && range.text("description").is_none())
    });
    let permission =
        |(set, key, all): (&str, &str, &str)| json!({"ipProtocol": "-1", set: [{key: all}]});
    remaining.map(permission).map(super::wire::respell).collect()
}

//! EBS volumes.

use async_trait::async_trait;
use moorage_core::{Call, Difference, Field, Fields, Json, Phase, Type, Value};
use moorage_engine::Fate;
use serde_json::json;

use super::{
    collection::{Collection, VOLUMES},
    resource::{Change, Table},
    wire::{self, call},
};
use crate::{
    client::{ApiError, Pace, Reply, found},
    rows::{flag, number, text},
};

const MODIFY: Call = Call("ModifyVolume");

pub(super) const TYPES: Type = Type::Enum(&["gp2", "gp3", "io1", "io2", "sc1", "st1", "standard"]);

pub(super) struct Volume;

#[async_trait]
impl Table for Volume {
    const KIND: &'static str = "aws.ec2.volume";
    const COLLECTION: &'static Collection = &VOLUMES;
    const CREATE: &'static str = "CreateVolume";
    const DELETE: &'static str = "DeleteVolume";
    const TAKES_TOKEN: bool = true;
    const CAN_BE_HELD: bool = true;
    const IS_STATEFUL: bool = true;

    fn rows() -> Vec<Field> {
        vec![
            text("availability_zone").required(),
            number("size").required().in_place_if(MODIFY, |from, to| to.as_int() > from.as_int()),
            Field::new("type", TYPES).api("volumeType").in_place(MODIFY),
            number("iops").in_place(MODIFY),
            number("throughput").in_place(MODIFY),
            // An account can have every new volume encrypted, whatever is asked for.
            flag("encrypted")
                .absent_means(false)
                .met_by(|declared, _| *declared == false.into())
                .exact_when_edited(|declared, live| declared == live),
            // The reply has the key's ARN, and only KMS knows which key an alias stands for.
            text("kms_key_id")
                .met_by(|declared, live| is_alias(declared) || is_same_key(declared, live))
                .exact_when_edited(is_same_key),
        ]
    }

    fn update_warnings(updates: &[Difference]) -> Vec<String> {
        let grows = updates.iter().any(|update| update.path == "size");
        let warning = "the file system on the volume keeps its size until it is grown too";
        grows.then(|| warning.to_owned()).into_iter().collect()
    }

    fn phase(item: &Json) -> Option<Phase> {
        Some(match item.text("status") {
            Some("creating") => Phase::Creating,
            Some("deleting") => Phase::Deleting,
            Some("deleted") => return None,
            Some("error") => Phase::Failed("EC2 reports that the volume has failed".to_owned()),
            _ => Phase::Ready,
        })
    }

    async fn update(change: &Change<'_>) -> Result<(), ApiError> {
        let mut fields = change.by(MODIFY);
        if fields.is_empty() {
            return Ok(());
        }
        if await_modification(change).await?.was_under_way {
            let message = "an earlier change of the volume was still under way";
            let mut error = ApiError::refused(message);
            error.fate = Fate::Stale;
            return Err(error);
        }
        // A new type would otherwise come with its own defaults.
        if fields.contains_key("type") {
            let declared = change.update.fields.clone().into_iter();
            fields.extend(declared.filter(|(path, _)| path == "iops" || path == "throughput"));
        }
        modify(change, &fields).await
    }
}

async fn modify(change: &Change<'_>, fields: &Fields) -> Result<(), ApiError> {
    let request = call(MODIFY.0, wire::parameters(change.schema, fields));
    change.client.write(&request.with("VolumeId", change.id)).await?;
    match await_modification(change).await?.failure {
        Some(why) => {
            let mut error = ApiError::refused(why);
            error.fate = Fate::Failed;
            Err(error)
        }
        None => Ok(()),
    }
}

struct Modification {
    was_under_way: bool,
    failure: Option<String>,
}

/// Waits until the volume has its new size and speed. Optimising it then goes on for hours.
async fn await_modification(change: &Change<'_>) -> Result<Modification, ApiError> {
    let request = call("DescribeVolumesModifications", json!({"VolumeId": [change.id]}));
    let (mut pace, mut was_under_way) = (Pace::polling(), false);
    loop {
        let reply = found(change.client.send(&request).await)?.unwrap_or_default();
        let all = reply.items("volumeModificationSet").iter();
        let latest = all.max_by_key(|each| each.text("startTime")).unwrap_or(&Json::Null);
        let failure = match latest.text("modificationState") {
            Some("modifying") => {
                was_under_way = pace.pause().await;
                continue;
            }
            Some("failed") => Some(latest.text("statusMessage").unwrap_or("it failed").to_owned()),
            _ => None,
        };
        return Ok(Modification { was_under_way, failure });
    }
}

fn is_alias(key: &Value) -> bool {
    key.as_text().is_some_and(|key| key.starts_with("alias/") || key.contains(":alias/"))
}

fn is_same_key(declared: &Value, live: &Value) -> bool {
    let id = |key: &Value| key.as_text().and_then(|key| key.rsplit('/').next().map(str::to_owned));
    id(declared) == id(live)
}

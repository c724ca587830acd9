//! Where a bucket is, and how an object in it can be made public.

use std::sync::LazyLock;

use async_trait::async_trait;
use futures::try_join;
use http::Method;
use moorage_core::{DataSource, Fields, Invalid, Json, KindName, Schema};
use moorage_engine::{CloudError, Fate};

use super::header;
use crate::{
    client::{ApiError, Client, Reply, Request, Service, found},
    kind::LookUp,
    rows::{flag, output, text},
};

pub(super) struct Bucket;

impl DataSource for Bucket {
    fn kind(&self) -> KindName {
        KindName::new("aws.s3.bucket")
    }

    fn schema(&self) -> &Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
            Schema::new(vec![
                text("bucket").required(),
                // Its other settings take permissions of their own.
                flag("only_region"),
                output("region"),
                flag("takes_acls").computed(),
                // By its policy, so that its objects need no ACL.
                flag("is_public").computed(),
            ])
        });
        &SCHEMA
    }

    fn complete(&self, _fields: &mut Fields, _settings: &Fields) -> Vec<Invalid> {
        Vec::new()
    }
}

#[async_trait]
impl LookUp for Bucket {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let name = arguments.text("bucket").unwrap_or_default();
        let head = Request::rest(Service::S3, "HeadBucket", Method::HEAD, [name]);
        let reply = client.send_raw(&head).await.map_err(|error| match error.status {
            Some(404) => {
                CloudError::new(Fate::Refused, format!("the bucket {name} does not exist"))
                    .hint("create it first: moorage makes no buckets")
            }
            _ => error.into(),
        })?;
        let region = header(&reply, "x-amz-bucket-region")
            .ok_or_else(|| ApiError::malformed("does not say where the bucket is"))?;
        if arguments.bool("only_region") == Some(true) {
            return Ok(Fields::new().with("region", region));
        }
        let client = client.in_region(region)?;
        let (ownership, status) = try_join!(
            setting(&client, name, "GetBucketOwnershipControls", "ownershipControls"),
            setting(&client, name, "GetBucketPolicyStatus", "policyStatus"),
        )?;
        let takes_acls = ownership.text("Rule.ObjectOwnership") != Some("BucketOwnerEnforced");
        let fields = Fields::new().with("region", region).with("takes_acls", takes_acls);
        Ok(fields.with("is_public", status.flag("IsPublic").unwrap_or(false)))
    }
}

/// Null for a setting that was never made.
async fn setting(
    client: &Client,
    bucket: &str,
    action: &'static str,
    name: &str,
) -> Result<Json, ApiError> {
    let request = Request::rest(Service::S3, action, Method::GET, [bucket]).with(name, "");
    match found(client.send(&request).await) {
        Err(error) if error.has_code("OwnershipControlsNotFoundError") => Ok(Json::Null),
        reply => Ok(reply?.unwrap_or_default()),
    }
}

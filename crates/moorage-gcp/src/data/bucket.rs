//! Whether a bucket can grant access to some of its objects and not to others.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Fields, Invalid, KindName, Schema};
use moorage_engine::CloudError;

use crate::{
    client::{Api, Client, Request},
    kind::{DataSource, LookUp},
    rows::{boolean, text},
};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let is_uniform = boolean("is_uniform").api("iamConfiguration.uniformBucketLevelAccess.enabled");
    Schema::new(vec![text("name").required(), is_uniform.zero_dropped().computed()])
});

pub(super) struct Bucket;

impl DataSource for Bucket {
    fn kind(&self) -> KindName {
        KindName::new("gcp.storage.bucket")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn complete(&self, _: &mut Fields, _: &Fields) -> Vec<Invalid> {
        Vec::new()
    }
}

#[async_trait]
impl LookUp for Bucket {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let name = arguments.text("name").unwrap_or_default();
        Ok(SCHEMA.decode(&client.send(&Request::get(Api::Storage, "b").segment(name)).await?))
    }
}

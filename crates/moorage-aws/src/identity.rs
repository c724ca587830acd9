//! Whose credentials these are.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{DataSource, Fields, Invalid, KindName, Schema};
use moorage_engine::CloudError;

use crate::{client::Client, kind::LookUp, rows::output};

pub(crate) const LOOK_UPS: &[&dyn LookUp] = &[&CallerIdentity];

struct CallerIdentity;

impl DataSource for CallerIdentity {
    fn kind(&self) -> KindName {
        KindName::new("aws.sts.caller_identity")
    }

    fn schema(&self) -> &Schema {
        static SCHEMA: LazyLock<Schema> =
            LazyLock::new(|| Schema::new(["account", "partition", "arn"].map(output).into()));
        &SCHEMA
    }

    fn complete(&self, _fields: &mut Fields, _settings: &Fields) -> Vec<Invalid> {
        Vec::new()
    }
}

#[async_trait]
impl LookUp for CallerIdentity {
    async fn look_up(&self, client: &Client, _arguments: &Fields) -> Result<Fields, CloudError> {
        let caller = client.caller().await?;
        let fields = Fields::new().with("account", &*caller.account).with("arn", &*caller.arn);
        Ok(fields.with("partition", client.partition()))
    }
}

//! Systems Manager's parameters, in which publishers name their newest images.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{DataSource, Fields, Invalid, KindName, Schema};
use moorage_engine::{CloudError, Fate, Freshness};
use serde_json::json;

use crate::{
    client::{Client, Reply, Request, Service, found},
    kind::LookUp,
    rows::{output, text},
};

pub(crate) const LOOK_UPS: &[&dyn LookUp] = &[&Parameter];

struct Parameter;

impl DataSource for Parameter {
    fn kind(&self) -> KindName {
        KindName::new("aws.ssm.parameter")
    }

    fn schema(&self) -> &Schema {
        static SCHEMA: LazyLock<Schema> =
            LazyLock::new(|| Schema::new(vec![text("name").required(), output("value")]));
        &SCHEMA
    }

    fn complete(&self, _fields: &mut Fields, _settings: &Fields) -> Vec<Invalid> {
        Vec::new()
    }
}

#[async_trait]
impl LookUp for Parameter {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let name = arguments.text("name").unwrap_or_default();
        let refusal = |why| CloudError::new(Fate::Refused, format!("the parameter {name} {why}"));
        let request = Request::new(Service::Ssm, "GetParameter", json!({"Name": name}));
        let reply = found(client.read(&request, Freshness::Survey).await)?
            .ok_or_else(|| refusal("does not exist").hint("check its name, and the region"))?;
        // What is looked up shows in plans.
        if reply.text("Parameter.Type") == Some("SecureString") {
            return Err(refusal("is a secret").hint("use a parameter of the type String"));
        }
        Ok(Fields::new().with("value", reply.required("Parameter.Value")?))
    }
}

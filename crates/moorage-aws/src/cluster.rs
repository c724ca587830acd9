//! The record that stands for a kOps cluster as a whole. Nothing in AWS corresponds to it: it holds
//! the identities by which what the cluster makes is told from what others make.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{
    Call, Field, Fields, Invalid, Json, KindName, Live, Marking, Model, ResourceId, Schema,
    ServerId, Traits, Type, Value,
};
use moorage_engine::{CloudError, Create, Delete, Read, Update};

use crate::{
    arn::Arn,
    client::Client,
    kind::Kind,
    leftovers::identity,
    rows::{self, text},
};

pub(crate) const KINDS: &[&dyn Kind] = &[&Cluster];

const RECORD: Call = Call("record");

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    rows::regional(vec![
        text("name").required(),
        text("uid").required(),
        // Only those that the deployment owns: being in a shared one proves nothing.
        text("vpc_id").in_place(RECORD).resets(),
        Field::new("security_group_ids", Type::text_set()).in_place(RECORD).resets(),
        // Of a cluster that kOps made: the uids of its LoadBalancer Services.
        Field::new("_services", Type::texts()).local(),
    ])
});

struct Cluster;

impl Model for Cluster {
    fn kind(&self) -> KindName {
        KindName::new("aws.kops.cluster")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn marking(&self) -> Marking {
        Marking::Recorded
    }

    fn is_stateful(&self, _fields: &Fields) -> bool {
        true
    }

    fn traits(&self, fields: &Fields, _server_id: &ServerId) -> Option<Traits> {
        let name = fields.text("name")?;
        let groups = fields.list("security_group_ids").iter().filter_map(Value::as_text);
        let services = fields.list("_services").iter().filter_map(Value::as_text);
        let identities = (groups.map(identity::security_group))
            .chain(services.map(identity::service))
            .chain(fields.text("vpc_id").map(|vpc| identity::name_in_vpc(name, vpc)))
            .chain([identity::uid(fields.text("uid")?)]);
        Some(Traits {
            scopes: [Arn::regional(fields, "ec2", "")?.scope()].into(),
            identities: identities.collect(),
            likenesses: [identity::name(name)].into(),
        })
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        rows::complete(&SCHEMA, fields, settings)
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        Some(Arn::regional(fields, "kops", &format!("cluster/{}", fields.text("name")?))?.id())
    }
}

#[async_trait]
impl Kind for Cluster {
    fn model(&self) -> &dyn Model {
        self
    }

    async fn read(&self, _client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let recorded = read.recorded.and_then(|fields| Some((fields.text("uid")?, fields)));
        Ok(recorded.map(|(uid, fields)| Live::new(ServerId::new(uid), fields.clone(), Json::Null)))
    }

    async fn create(&self, _client: &Client, _create: &Create<'_>) -> Result<(), CloudError> {
        Ok(())
    }

    async fn update(&self, _client: &Client, _update: &Update<'_>) -> Result<(), CloudError> {
        Ok(())
    }

    async fn delete(&self, _client: &Client, _delete: &Delete<'_>) -> Result<(), CloudError> {
        Ok(())
    }
}

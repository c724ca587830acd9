//! An auto scaling group.

use async_trait::async_trait;
use moorage_core::{
    Fields, Invalid, Json, KindName, Live, Marking, Model, Phase, Reference, ResourceId, Schema,
    ServerId, Succession, Tie, Value,
};
use moorage_engine::{CloudError, Create, Delete, Read, Update};

use super::{
    BEFORE_NAME, MEMBER_TAG,
    group_fields::{
        CLUSTER, LIFETIME, LOAD_BALANCERS, METRICS, SCHEMA, STATEFUL, SUBNETS, SUSPENDED,
        TARGET_GROUPS,
    },
    group_update, launch, name_in, on_group, unless_missing,
};
use crate::{
    arn::Arn,
    client::{Client, Reply, Request, Service},
    kind::Kind,
    machines, references, rows, tags,
};

pub(super) struct Group;

impl Model for Group {
    fn kind(&self) -> KindName {
        KindName::new("aws.autoscaling.group")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn marking(&self) -> Marking {
        Marking::Marked
    }

    fn is_stateful(&self, fields: &Fields) -> bool {
        fields.bool(STATEFUL) == Some(true)
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        let mut faults = rows::complete(&SCHEMA, fields, settings);
        faults.extend(launch::complete(fields));
        if let (Some(least), Some(most)) = (fields.int("min_size"), fields.int("max_size"))
            && least > most
        {
            faults.push(Invalid::new("min_size", format!("is above max_size, which is {most}")));
        }
        faults
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        let resource = format!("autoScalingGroup:*{BEFORE_NAME}{}", fields.text("name")?);
        Some(Arn::regional(fields, "autoscaling", &resource)?.provisional())
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        [
            references::at(fields, CLUSTER, Tie::Holds),
            references::to_ec2(fields, SUBNETS, Tie::Holds),
            references::to_ec2(fields, launch::TEMPLATE, Tie::Uses),
            references::at(fields, TARGET_GROUPS, Tie::Uses),
        ]
        .concat()
    }

    /// So a renamed group leaves no gap. A control-plane machine has first to free its volumes.
    fn succession(&self, fields: &Fields) -> Succession {
        if self.is_stateful(fields) { Succession::DeleteFirst } else { Succession::CreateFirst }
    }

    fn delete_warnings(&self, live: &Live) -> Vec<String> {
        match live.fields.list("instances").len() {
            0 => Vec::new(),
            1 => vec!["its machine is terminated".to_owned()],
            count => vec![format!("its {count} machines are terminated")],
        }
    }
}

#[async_trait]
impl Kind for Group {
    fn model(&self) -> &dyn Model {
        self
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let group = match read.id.provisional_name() {
            Some(name) => super::namesake(client, name, read.freshness).await?,
            None => super::group_at(client, read.id.as_str(), read.freshness).await?,
        };
        let Some(group) = group else { return Ok(None) };
        let arn = group.required("AutoScalingGroupARN")?;
        let mut live = Live::new(ServerId::new(arn), fields_of(&group), group.clone());
        live.assigned = read.id.provisional_name().map(|_| ResourceId::new(arn));
        live.fields.set("id", name_in(arn));
        // The order of deletions is read off live fields, and AWS knows nothing of this one.
        let cluster = read.recorded.and_then(|recorded| recorded.get(CLUSTER));
        live.fields.extend(cluster.map(|id| (CLUSTER.to_owned(), id.clone())));
        if group.text("Status").is_some() {
            live.phase = Phase::Deleting;
        }
        // A declared tag that machines do not get is as good as missing.
        let mut tags = group.items("Tags").to_vec();
        tags.retain(|tag| {
            tag.flag("PropagateAtLaunch") == tag.text("Key").map(group_update::is_for_machines)
        });
        tags::mark(&mut live, tags::decode(&tags));
        Ok(Some(live))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let mut fields = create.fields.clone();
        // Only an update takes zero for "no limit".
        fields.retain(|path, value| path != LIFETIME || *value != Value::Int(0));
        let mut group = SCHEMA.encode(&fields);
        launch::encode_into(&mut group, &fields, &[]);
        for (path, api) in
            [(TARGET_GROUPS, "TargetGroupARNs"), (LOAD_BALANCERS, "LoadBalancerNames")]
        {
            let attached = fields.get(path).map(Value::texts).filter(|all| !all.is_empty());
            group[api] = attached.into();
        }
        let name = fields.text("name").unwrap_or_default();
        group["Tags"] = group_update::encode_tags(name, &tags::for_create(create));
        Ok(client
            .write(&Request::new(Service::AutoScaling, "CreateAutoScalingGroup", group))
            .await?)
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        for request in group_update::requests(update) {
            client.write(&request).await?;
        }
        Ok(())
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let arn = delete.proof.id().as_str();
        let request = on_group("DeleteAutoScalingGroup", arn).with("ForceDelete", true);
        unless_missing(client.write(&request).await)?;
        machines::outwait(client, &format!("tag:{MEMBER_TAG}"), name_in(arn)).await
    }
}

fn fields_of(group: &Json) -> Fields {
    let blocks = |api, key| {
        let block = |name| Fields::new().with(key, name);
        group.texts(api, "").into_iter().map(block).collect::<Vec<_>>()
    };
    let mut fields = rows::decode(&SCHEMA, group)
        .with(TARGET_GROUPS, blocks("TargetGroupARNs", "arn"))
        .with(LOAD_BALANCERS, blocks("LoadBalancerNames", "name"))
        .with(METRICS, group.texts("EnabledMetrics", "Metric"))
        .with(SUSPENDED, group.texts("SuspendedProcesses", "ProcessName"));
    fields.extend(launch::decode(group));
    fields
}

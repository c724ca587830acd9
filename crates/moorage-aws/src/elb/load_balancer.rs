//! A network load balancer.

use std::sync::LazyLock;

use async_trait::async_trait;
use futures::try_join;
use moorage_core::{
    Call, Field, Fields, Json, Live, Marking, Model, Order, Phase, Reference, ResourceId, Schema,
    Tie, Type, Value, Wire,
};
use moorage_engine::{CloudError, Create, Delete, Read, Update};

use super::{LISTENERS, LOAD_BALANCERS, SERVICE, attributes::Attributes, listener, renamed};
use crate::{
    arn::Arn,
    client::{Client, Reply},
    description::Description,
    kind::Kind,
    references,
    rows::{self, flag, output, text},
    tags,
};

const NAME: &str = "LoadBalancerName";
const MAPPINGS: &str = "subnet_mapping";
const GROUPS: &str = "security_groups";
const SUBNET: &str = "subnet_id";
const ALLOCATION: &str = "allocation_id";
const PRIVATE_ADDRESS: &str = "private_ipv4_address";

const SET_SUBNETS: Call = Call("SetSubnets");
const SET_GROUPS: Call = Call("SetSecurityGroups");
const SET_ADDRESS_TYPE: Call = Call("SetIpAddressType");

const ATTRIBUTES: Attributes = Attributes {
    sort: LOAD_BALANCERS,
    describe: "DescribeLoadBalancerAttributes",
    modify: Call("ModifyLoadBalancerAttributes"),
};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let mapping = vec![
        text(SUBNET).api("SubnetId").required(),
        text(ALLOCATION).api("AllocationId").resets(),
        text(PRIVATE_ADDRESS).api("PrivateIPv4Address"),
    ];
    let scheme = Wire::Custom {
        encode: |internal| {
            if *internal == true.into() { "internal" } else { "internet-facing" }.into()
        },
        decode: |scheme| Some((scheme.text("")? == "internal").into()),
    };
    let attribute = |row, key| ATTRIBUTES.row(row, key).zero_dropped().resets();
    rows::regional(vec![
        super::name_row(NAME),
        flag("internal").api("Scheme").wire(scheme),
        Field::new(MAPPINGS, Type::blocks(Order::Unordered, mapping))
            .api("SubnetMappings")
            .required()
            .in_place_if(SET_SUBNETS, keeps_addresses),
        // One that was made without security groups can never have any.
        Field::new(GROUPS, Type::text_set())
            .api("SecurityGroups")
            .in_place_if(SET_GROUPS, |from, _| !from.texts().is_empty()),
        text("ip_address_type").api("IpAddressType").in_place(SET_ADDRESS_TYPE).resets_to("ipv4"),
        attribute(flag("enable_cross_zone_load_balancing"), "load_balancing.cross_zone.enabled"),
        attribute(flag("access_logs.enabled"), "access_logs.s3.enabled"),
        attribute(text("access_logs.bucket"), "access_logs.s3.bucket"),
        attribute(text("access_logs.prefix"), "access_logs.s3.prefix"),
        tags::row(),
        output("dns_name").api("DNSName"),
        output("zone_id").api("CanonicalHostedZoneId"),
        output("vpc_id").api("VpcId"),
    ])
});

static MODEL: Description = Description {
    complete: |fields| tags::check_characters(fields),
    references,
    ..Description::new("aws.elb.load_balancer", &SCHEMA, Marking::Marked, identify)
};

fn identify(fields: &Fields) -> Option<ResourceId> {
    let resource = format!("loadbalancer/net/{}", fields.text("name")?);
    Some(Arn::regional(fields, SERVICE, &resource)?.provisional())
}

fn references(fields: &Fields) -> Vec<Reference> {
    [MAPPINGS, GROUPS].map(|path| references::to_ec2(fields, path, Tie::Holds)).concat()
}

pub(super) struct LoadBalancer;

#[async_trait]
impl Kind for LoadBalancer {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let Some(mut item) = LOAD_BALANCERS.find(client, read, NAME).await? else {
            return Ok(None);
        };
        item["SubnetMappings"] = item.items("AvailabilityZones").iter().map(mapping_in).collect();
        let arn = item.required(LOAD_BALANCERS.arn)?;
        let (Some(mut live), Some(attributes), listeners) = try_join!(
            LOAD_BALANCERS.live(client, read, &SCHEMA, &item),
            ATTRIBUTES.read(client, &SCHEMA, arn),
            listener::all_of(client, arn, read.freshness),
        )?
        else {
            return Ok(None);
        };
        live.fields.extend(attributes);
        let listeners = listeners.iter().filter_map(|listener| listener.text(LISTENERS.arn));
        live.holders.extend(listeners.map(ResourceId::new));
        live.phase = match item.text("State.Code") {
            Some("provisioning") => Phase::Creating,
            Some("failed") => {
                Phase::Failed(item.text("State.Reason").unwrap_or("it failed").into())
            }
            _ => Phase::Ready,
        };
        Ok(Some(live))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let mut parameters = renamed(SCHEMA.encode(create.fields), NAME, "Name");
        parameters["Type"] = "network".into();
        super::create(client, "CreateLoadBalancer", parameters, create).await
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        for call in [SET_GROUPS, SET_SUBNETS, SET_ADDRESS_TYPE] {
            let changed = rows::changed_by(&SCHEMA, update, call);
            if !changed.is_empty() {
                let request = super::call(call.0, SCHEMA.encode(&changed)).idempotent();
                client.write(&request.with(LOAD_BALANCERS.arn, update.proof.id().as_str())).await?;
            }
        }
        ATTRIBUTES.update(client, &SCHEMA, update).await?;
        Ok(super::retag(client, update).await?)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let request = LOAD_BALANCERS.on("DeleteLoadBalancer", delete.proof.id().as_str());
        Ok(client.remove(&request).await?)
    }
}

/// One of a reply's zones, as a request spells it.
fn mapping_in(zone: &Json) -> Json {
    let address = |key| zone.texts("LoadBalancerAddresses", key).first().copied();
    serde_json::json!({
        "SubnetId": zone.text("SubnetId"),
        "AllocationId": address("AllocationId"),
        "PrivateIPv4Address": address("PrivateIPv4Address"),
    })
}

/// Subnets can come and go, but one that stays cannot be given another address.
fn keeps_addresses(from: &Value, to: &Value) -> bool {
    fn mappings(value: &Value) -> impl Iterator<Item = &Fields> {
        value.as_list().unwrap_or_default().iter().filter_map(Value::as_map)
    }
    mappings(to).all(|new| {
        mappings(from).filter(|old| old.get(SUBNET) == new.get(SUBNET)).all(|old| {
            old.get(ALLOCATION) == new.get(ALLOCATION)
                && new.get(PRIVATE_ADDRESS).is_none_or(|to| old.get(PRIVATE_ADDRESS) == Some(to))
        })
    })
}

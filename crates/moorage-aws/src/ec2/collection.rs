//! EC2's listings, and finding one thing in them.
//!
//! In a survey every read of a type shares one listing, so that a plan's requests do not grow with
//! the number of resources. Any other read asks for just what it wants.

use std::sync::Arc;

use moorage_core::{Json, STAMP_KEY};
use moorage_engine::Freshness;
use serde_json::json;

use super::{ids, wire::call};
use crate::{
    client::{ApiError, Client, Reply, Request, found},
    tags::{self, Tags},
};

pub(crate) struct Collection {
    /// As ARNs and tag specifications spell it.
    pub resource_type: &'static str,
    describe: &'static str,
    /// Where a page has its items.
    set: &'static str,
    /// What an item calls its id.
    pub id: &'static str,
    /// What a request calls it.
    pub id_parameter: &'static str,
    /// What every request of this listing says.
    extra: Option<&'static str>,
    page_size: Option<u16>,
    /// No quota keeps their number down, so a survey lists only those with a stamp.
    is_unbounded: bool,
}

const fn collection(
    resource_type: &'static str,
    describe: &'static str,
    set: &'static str,
    (id, id_parameter): (&'static str, &'static str),
) -> Collection {
    let (extra, page_size, is_unbounded) = (None, Some(1000), false);
    Collection { resource_type, describe, set, id, id_parameter, extra, page_size, is_unbounded }
}

pub(crate) const VPCS: Collection = collection("vpc", "DescribeVpcs", "vpcSet", ("vpcId", "VpcId"));
pub(crate) const SUBNETS: Collection =
    collection("subnet", "DescribeSubnets", "subnetSet", ("subnetId", "SubnetId"));
pub(crate) const DHCP_OPTIONS: Collection = collection(
    "dhcp-options",
    "DescribeDhcpOptions",
    "dhcpOptionsSet",
    ("dhcpOptionsId", "DhcpOptionsId"),
);
pub(crate) const INTERNET_GATEWAYS: Collection = collection(
    "internet-gateway",
    "DescribeInternetGateways",
    "internetGatewaySet",
    ("internetGatewayId", "InternetGatewayId"),
);
pub(crate) const EGRESS_ONLY_GATEWAYS: Collection = collection(
    "egress-only-internet-gateway",
    "DescribeEgressOnlyInternetGateways",
    "egressOnlyInternetGatewaySet",
    ("egressOnlyInternetGatewayId", "EgressOnlyInternetGatewayId"),
)
.paged(Some(255));
pub(crate) const ADDRESSES: Collection =
    collection("elastic-ip", "DescribeAddresses", "addressesSet", ("allocationId", "AllocationId"))
        .paged(None);
pub(crate) const NAT_GATEWAYS: Collection = collection(
    "natgateway",
    "DescribeNatGateways",
    "natGatewaySet",
    ("natGatewayId", "NatGatewayId"),
);
pub(crate) const ROUTE_TABLES: Collection = collection(
    "route-table",
    "DescribeRouteTables",
    "routeTableSet",
    ("routeTableId", "RouteTableId"),
)
.paged(Some(100));
pub(crate) const SECURITY_GROUPS: Collection = collection(
    "security-group",
    "DescribeSecurityGroups",
    "securityGroupInfo",
    ("groupId", "GroupId"),
);
pub(crate) const SECURITY_GROUP_RULES: Collection = collection(
    "security-group-rule",
    "DescribeSecurityGroupRules",
    "securityGroupRuleSet",
    ("securityGroupRuleId", "SecurityGroupRuleId"),
)
.unbounded();
pub(crate) const KEY_PAIRS: Collection = Collection {
    extra: Some("IncludePublicKey"),
    ..collection("key-pair", "DescribeKeyPairs", "keySet", ("keyName", "KeyName")).paged(None)
};
pub(crate) const NETWORK_INTERFACES: Collection = collection(
    "network-interface",
    "DescribeNetworkInterfaces",
    "networkInterfaceSet",
    ("networkInterfaceId", "NetworkInterfaceId"),
)
.unbounded();
pub(crate) const VOLUMES: Collection =
    collection("volume", "DescribeVolumes", "volumeSet", ("volumeId", "VolumeId"))
        .paged(Some(500))
        .unbounded();
pub(crate) const LAUNCH_TEMPLATES: Collection = collection(
    "launch-template",
    "DescribeLaunchTemplates",
    "launchTemplates",
    ("launchTemplateId", "LaunchTemplateId"),
)
.paged(Some(200));

const ALL: [&Collection; 12] = [
    &VPCS,
    &SUBNETS,
    &DHCP_OPTIONS,
    &INTERNET_GATEWAYS,
    &EGRESS_ONLY_GATEWAYS,
    &ADDRESSES,
    &NAT_GATEWAYS,
    &ROUTE_TABLES,
    &SECURITY_GROUPS,
    &NETWORK_INTERFACES,
    &VOLUMES,
    &LAUNCH_TEMPLATES,
];

impl Collection {
    const fn paged(self, page_size: Option<u16>) -> Self {
        Self { page_size, ..self }
    }

    const fn unbounded(self) -> Self {
        Self { is_unbounded: true, ..self }
    }

    /// The one that `id` would be in.
    pub fn of(id: &str) -> Option<&'static Self> {
        let resource_type = ids::type_of(id)?;
        ALL.into_iter().find(|collection| collection.resource_type == resource_type)
    }

    pub async fn find(
        &self,
        client: &Client,
        id: &str,
        freshness: Freshness,
    ) -> Result<Option<Json>, ApiError> {
        let pick =
            |items: &[Json]| items.iter().find(|item| item.text(self.id) == Some(id)).cloned();
        if freshness == Freshness::Survey {
            let item = pick(&self.survey(client).await?);
            // One that has lost its stamp is still there, and still ours.
            if item.is_some() || !self.is_unbounded {
                return Ok(item);
            }
        }
        let request = self.request().with(self.id_parameter, json!([id]));
        Ok(found(client.list(&request, self.set, freshness).await)?.and_then(|items| pick(&items)))
    }

    /// At least those that pass `filters`: the caller looks for what it wants among them. In a
    /// survey that is the shared listing, if it has them all.
    pub async fn including(
        &self,
        client: &Client,
        filters: Vec<Json>,
        freshness: Freshness,
    ) -> Result<Arc<[Json]>, ApiError> {
        match freshness {
            Freshness::Survey if !self.is_unbounded => self.survey(client).await,
            _ => self.list(client, filters, freshness).await,
        }
    }

    /// The listing that a survey shares.
    pub async fn survey(&self, client: &Client) -> Result<Arc<[Json]>, ApiError> {
        // The listing of rules has no filter `tag-key`.
        let stamped = || json!({"Name": format!("tag:{STAMP_KEY}"), "Value": ["*"]});
        let filters = self.is_unbounded.then(stamped);
        self.list(client, filters.into_iter().collect(), Freshness::Survey).await
    }

    pub async fn list(
        &self,
        client: &Client,
        filters: Vec<Json>,
        freshness: Freshness,
    ) -> Result<Arc<[Json]>, ApiError> {
        let request = self.request().with("Filter", filters).with("MaxResults", self.page_size);
        client.list(&request, self.set, freshness).await
    }

    fn request(&self) -> Request {
        let request = call(self.describe, Json::Null);
        self.extra.into_iter().fold(request, |request, name| request.with(name, true))
    }
}

pub(super) fn tags_of(item: &Json) -> Tags {
    tags::decode(item.items("tagSet"))
}

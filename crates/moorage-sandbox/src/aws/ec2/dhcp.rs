//! DHCP option sets.

use serde_json::{Value, json};

use super::holders::{is_held, refuse_if};
use super::kind::Kind;
use super::listing::Listing;
use super::vpc::VPC;
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{Result, require};
use crate::document::Document;

pub static DHCP: Kind = Kind {
    name: "aws.ec2.dhcp_options",
    noun: "dhcp-options",
    prefix: "dopt",
    id: "DhcpOptionsId",
    not_found: "InvalidDhcpOptionID.NotFound",
    complete: |_, _, options| options.fill("DhcpConfigurations", json!([])),
};

pub const LISTING: Listing = Listing {
    ids: "DhcpOptionsIds",
    list: "DhcpOptions",
    page_sizes: 5..=1000,
    filters: &[
        ("dhcp-options-id", "DhcpOptionsId"),
        ("key", "DhcpConfigurations.Key"),
        ("owner-id", "OwnerId"),
        ("value", "DhcpConfigurations.Values.Value"),
    ],
};

const KEYS: &[&str] = &[
    "domain-name",
    "domain-name-servers",
    "ipv6-address-preferred-lease-time",
    "netbios-name-servers",
    "netbios-node-type",
    "ntp-servers",
];

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut configurations = Vec::new();
    for given in call.input.items("DhcpConfigurations") {
        let key = given.text("Key");
        let message = format!("Value ({key}) for parameter name is invalid. Unknown DHCP option");
        require(KEYS.contains(&key), "InvalidParameterValue", message)?;
        let values: Vec<_> =
            given.items("Values").iter().map(|it| json!({ "Value": it })).collect();
        configurations.push(json!({ "Key": key, "Values": values }));
    }
    let options = DHCP.create(cloud, call, json!({ "DhcpConfigurations": configurations }))?;
    Ok(json!({ "DhcpOptions": options }))
}

pub fn associate(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    VPC.named(cloud, call)?;
    let id = call.input.text("DhcpOptionsId");
    if id != "default" {
        DHCP.named(cloud, call)?;
    }
    let stored = Some(id).filter(|&id| id != "default");
    VPC.edit(cloud, call, call.input.text("VpcId"), |vpc| vpc.set("DhcpOptionsId", stored));
    Ok(json!({}))
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    DHCP.named(cloud, call)?;
    let id = call.input.text("DhcpOptionsId");
    refuse_if(is_held(cloud, call, id, &[(&VPC, "DhcpOptionsId")]), &DHCP, id)?;
    DHCP.remove(cloud, call, id);
    Ok(json!({}))
}

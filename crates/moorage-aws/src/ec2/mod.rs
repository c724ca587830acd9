//! EC2: networks, security groups, volumes and launch templates.
//!
//! A kind is either a [`Resource`], with an id and tags of its own, or an [`Entry`] inside one.

mod cidr_association;
pub(crate) mod collection;
mod dhcp;
mod entry;
mod gateway;
mod ids;
mod interface;
mod key_pair;
mod launch_template;
mod look_up;
mod naming;
mod nat;
mod ranges;
mod resource;
mod route;
mod route_table;
mod rule;
mod security_group;
mod subnet;
mod tag;
mod user_data;
mod volume;
mod vpc;
mod wire;

pub(crate) use ids::{arn, arn_in};
pub(crate) use look_up::LOOK_UPS;
use moorage_core::{Fields, Invalid, Schema};
pub(crate) use rule::rule_id;

use self::{entry::Entry, resource::Resource};
use crate::kind::Kind;

macro_rules! kinds {
    ($($kind:ty),* $(,)?) => {
        &[$({
            static KIND: $kind = <$kind>::new();
            &KIND
        }),*]
    };
}

pub(crate) const KINDS: &[&dyn Kind] = kinds![
    Resource<vpc::Vpc>,
    Entry<cidr_association::CidrAssociation>,
    Resource<dhcp::DhcpOptions>,
    Entry<dhcp::DhcpAssociation>,
    Resource<subnet::Subnet>,
    Resource<gateway::InternetGateway>,
    Resource<gateway::EgressOnlyGateway>,
    Resource<nat::Address>,
    Resource<nat::NatGateway>,
    Resource<route_table::RouteTable>,
    Entry<route_table::RouteTableAssociation>,
    Entry<route::Route>,
    Resource<security_group::SecurityGroup>,
    Entry<rule::Rule>,
    Entry<tag::Tag>,
    Resource<key_pair::KeyPair>,
    Resource<interface::Interface>,
    Resource<volume::Volume>,
    Resource<launch_template::LaunchTemplate>,
];

fn set_text(fields: &mut Fields, path: &str, text: Option<&str>) {
    fields.extend(text.map(|text| (path.to_owned(), text.into())));
}

fn missing(schema: &Schema, fields: &Fields) -> Vec<Invalid> {
    let rows = schema.rows().iter().filter(|row| row.required && !fields.contains_key(&row.path));
    rows.map(|row| Invalid::new(&row.path, "is required")).collect()
}

fn exactly_one(fields: &Fields, paths: &[&str]) -> Vec<Invalid> {
    let written: Vec<_> = paths.iter().filter(|path| fields.contains_key(**path)).collect();
    let fault = match (written.as_slice(), paths) {
        ([one, other, ..], _) => Invalid::new(**other, format!("cannot be set beside {one}")),
        ([], [first, others @ ..]) => {
            Invalid::new(*first, format!("is required, or else {}", others.join(" or ")))
        }
        _ => return Vec::new(),
    };
    vec![fault]
}

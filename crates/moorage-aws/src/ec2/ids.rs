//! EC2's ids, and the ARNs that the ledger knows them by.

use moorage_core::{Fields, Reference, ResourceId, Tie, Value};

use crate::arn::Arn;

/// What an id starts with, and what its ARN calls that type.
const TYPES: [(&str, &str); 20] = [
    ("acl", "network-acl"),
    ("dopt", "dhcp-options"),
    ("eigw", "egress-only-internet-gateway"),
    ("eipalloc", "elastic-ip"),
    ("eni", "network-interface"),
    ("i", "instance"),
    ("igw", "internet-gateway"),
    ("lt", "launch-template"),
    ("nat", "natgateway"),
    ("pcx", "vpc-peering-connection"),
    ("rtb", "route-table"),
    ("sg", "security-group"),
    ("sgr", "security-group-rule"),
    ("snap", "snapshot"),
    ("subnet", "subnet"),
    ("tgw", "transit-gateway"),
    ("vgw", "vpn-gateway"),
    ("vol", "volume"),
    ("vpc", "vpc"),
    ("vpce", "vpc-endpoint"),
];

pub(super) fn type_of(id: &str) -> Option<&'static str> {
    let (prefix, _) = id.split_once('-').filter(|_| !id.contains('/'))?;
    TYPES.iter().find(|(known, _)| *known == prefix).map(|(_, name)| *name)
}

/// The ARN of `id`, such as `sg-0123`, in the partition, region and account of `place`.
pub(crate) fn arn(place: Arn<'_>, id: &str) -> Option<ResourceId> {
    let resource = format!("{}/{id}", type_of(id)?);
    Some(Arn { service: "ec2", ..place.beside(&resource) }.id())
}

/// The ARN of `id`, in the place of `fields`.
pub(crate) fn arn_in(fields: &Fields, id: &str) -> Option<ResourceId> {
    arn(Arn::regional(fields, "ec2", "")?, id)
}

/// What the fields at the paths of `links` name, each with one id or a list of them.
pub(super) fn references(fields: &Fields, links: &[(&str, Tie)]) -> Vec<Reference> {
    let named = links.iter().flat_map(|&(path, tie)| {
        let ids = fields.get(path).map(Value::texts).unwrap_or_default();
        ids.into_iter().filter_map(move |id| Some(Reference { id: arn_in(fields, id)?, tie }))
    });
    named.collect()
}

/// Why `value` is not an id that starts with `prefix` and a dash.
pub(super) fn fault(value: &Value, prefix: &str) -> Option<String> {
    let rest = value.as_text()?.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('-'));
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let is_id = rest.is_some_and(|rest| !rest.is_empty() && rest.chars().all(is_plain));
    (!is_id).then(|| format!("is {value}, which is not an id like {prefix}-0123456789abcdef0"))
}

/// A row that holds the id of one type of resource.
macro_rules! id_row {
    ($path:literal, $prefix:literal) => {
        crate::rows::text($path).check(|value| crate::ec2::ids::fault(value, $prefix))
    };
}
pub(super) use id_row;

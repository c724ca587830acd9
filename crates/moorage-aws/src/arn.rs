//! Amazon Resource Names, and the partitions that they begin with.

use std::fmt;

use moorage_core::{Fields, ResourceId, Scope};
use moorage_engine::{CloudError, Fate};

/// A set of regions with its own accounts, domain and global services.
pub(crate) struct Partition {
    pub name: &'static str,
    region_prefix: &'static str,
    pub domain: &'static str,
}

const COMMERCIAL: Partition = Partition { name: "aws", region_prefix: "", domain: "amazonaws.com" };
const OTHERS: [Partition; 2] = [
    Partition { name: "aws-cn", region_prefix: "cn-", domain: "amazonaws.com.cn" },
    Partition { name: "aws-us-gov", region_prefix: "us-gov-", domain: "amazonaws.com" },
];

impl Partition {
    pub fn of(region: &str) -> &'static Self {
        OTHERS.iter().find(|other| region.starts_with(other.region_prefix)).unwrap_or(&COMMERCIAL)
    }
}

/// The partition that `region` is in: `aws`, `aws-cn` or `aws-us-gov`.
pub fn partition_of(region: &str) -> &'static str {
    Partition::of(region).name
}

/// `arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE`. A part that a service has no use for is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Arn<'a> {
    pub partition: &'a str,
    pub service: &'a str,
    pub region: &'a str,
    pub account: &'a str,
    pub resource: &'a str,
}

impl<'a> Arn<'a> {
    /// A [`Scope`] parses too, with an empty resource.
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut parts = text.strip_prefix("arn:")?.splitn(5, ':');
        Some(Self {
            partition: parts.next()?,
            service: parts.next()?,
            region: parts.next()?,
            account: parts.next()?,
            resource: parts.next().unwrap_or_default(),
        })
    }

    /// A provisional id is spelt as an ARN too, whose resource says how to find the real one.
    pub fn of(id: &'a ResourceId) -> Result<Self, CloudError> {
        Self::parse(id.provisional_name().unwrap_or(id.as_str()))
            .ok_or_else(|| CloudError::new(Fate::Refused, format!("{id} is not an ARN")))
    }

    /// `resource` in the partition, account and region of `fields`, once those are known.
    pub fn regional(fields: &'a Fields, service: &'a str, resource: &'a str) -> Option<Self> {
        Some(Self { region: fields.text("region")?, ..Self::global(fields, service, resource)? })
    }

    /// `resource` in the partition and account of `fields`, once those are known.
    pub fn global(fields: &'a Fields, service: &'a str, resource: &'a str) -> Option<Self> {
        let (partition, account) = (fields.text("partition")?, fields.text("account")?);
        Some(Self { partition, service, region: "", account, resource })
    }

    /// Another resource of the same service, in the same place.
    pub fn beside(self, resource: &'a str) -> Self {
        Self { resource, ..self }
    }

    pub fn id(self) -> ResourceId {
        ResourceId::new(self.to_string())
    }

    /// The id of something whose real ARN the server has yet to assign.
    pub fn provisional(self) -> ResourceId {
        ResourceId::provisional(self)
    }

    /// The listing of what a cluster could have made in this ARN's region.
    pub fn scope(self) -> Scope {
        Scope::new(format!("arn:{}:ec2:{}:{}", self.partition, self.region, self.account))
    }
}

/// What follows the last slash of an ARN, which for most services is the resource's name.
pub(crate) fn last_segment(arn: &str) -> &str {
    arn.rsplit('/').next().unwrap_or(arn)
}

impl fmt::Display for Arn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { partition, service, region, account, resource } = self;
        write!(f, "arn:{partition}:{service}:{region}:{account}:{resource}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_keeps_its_colons_and_slashes() {
        let text = "arn:aws-cn:ec2:cn-north-1:123456789012:key-pair/a-c4:a6/b";
        let arn = Arn::parse(text).unwrap();
        assert_eq!((arn.region, arn.resource), ("cn-north-1", "key-pair/a-c4:a6/b"));
        assert_eq!(arn.to_string(), text);
        assert_eq!(Arn::parse(arn.scope().as_str()), Some(arn.beside("")));
    }
}

//! Amazon Resource Names.

/// The one account behind every key.
pub const ACCOUNT: &str = "123456789012";

/// `arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE`, taken apart.
#[derive(Clone, Copy)]
pub struct Arn<'a> {
    pub service: &'a str,
    pub region: &'a str,
    pub account: &'a str,
    pub resource: &'a str,
}

impl<'a> Arn<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        match text.splitn(6, ':').collect::<Vec<_>>()[..] {
            ["arn", partition, service, region, account, resource]
                if partition.starts_with("aws") && !resource.is_empty() =>
            {
                Some(Self { service, region, account, resource })
            }
            _ => None,
        }
    }

    /// The resource's type: what comes before its first `/` or `:`.
    pub fn noun(&self) -> &'a str {
        self.resource.split(['/', ':']).next().unwrap_or_default()
    }
}

/// What follows the last `/`: the id or name of most resources.
pub fn tail(arn: &str) -> &str {
    arn.rsplit('/').next().unwrap_or_default()
}

//! The services, and what each must tell about itself.

use std::sync::LazyLock;

use serde_json::Value;

use super::arn::Arn;
use super::call::Call;
use super::cloud::Cloud;
use super::error::{ApiError, Result};
use super::schema::Schema;

static ALL: &[&Service] = &[
    &super::autoscaling::SERVICE,
    &super::ec2::SERVICE,
    &super::elb::SERVICE,
    &super::elbv2::SERVICE,
    &super::events::SERVICE,
    &super::iam::SERVICE,
    &super::route53::SERVICE,
    &super::sqs::SERVICE,
    &super::ssm::SERVICE,
    &super::sts::SERVICE,
];

/// Returns the members of the reply. Those that the schema does not list are not sent.
pub type Handler = fn(&mut Cloud, &Call) -> Result<Value>;

pub struct Service {
    /// Its name in signatures and ARNs. Services that share one differ in their version.
    pub signing_name: &'static str,
    pub schema: &'static LazyLock<Schema>,
    /// The error code by which it asks a client to slow down.
    pub throttling: &'static str,
    /// The kind of the resource with an ARN of this service's, such as `aws.ec2.vpc`.
    pub kind: fn(&Arn) -> Option<&'static str>,
    pub actions: &'static [(&'static str, Handler)],
}

impl Service {
    pub fn signed(signing_name: &str, version: Option<&str>) -> Option<&'static Self> {
        let named = || ALL.iter().copied().filter(|service| service.signing_name == signing_name);
        named().find(|service| Some(service.schema.version) == version).or_else(|| named().next())
    }

    pub fn handler(&self, action: &str) -> Result<Handler> {
        let found = self.actions.iter().find(|(name, _)| *name == action);
        found.map(|(_, handler)| *handler).ok_or_else(|| ApiError::not_simulated(action))
    }
}

pub fn kind(arn: &str) -> Option<&'static str> {
    let arn = Arn::parse(arn)?;
    let mut owners = ALL.iter().filter(|service| service.signing_name == arn.service);
    owners.find_map(|service| (service.kind)(&arn))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::ALL;

    #[test]
    fn every_action_of_a_schema_has_a_handler_and_the_reverse() {
        for service in ALL {
            let handled: BTreeSet<_> = service.actions.iter().map(|(name, _)| *name).collect();
            let declared: BTreeSet<_> = service.schema.actions.keys().copied().collect();
            assert_eq!(handled, declared, "{}", service.signing_name);
        }
    }
}

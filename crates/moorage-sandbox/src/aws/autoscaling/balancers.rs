//! The target groups and classic load balancers that a group is attached to.

use serde_json::{Value, json};

use super::group::Group;
use super::{check, invalid, page, settings};
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::ec2;
use crate::aws::error::Result;
use crate::document::Document;

pub struct Balancers {
    /// The member that lists them, in a request and in a group.
    member: &'static str,
    /// The list in a description, and the member that names one there.
    described_as: (&'static str, &'static str),
    title: &'static str,
    arn: fn(&Call, &str) -> String,
}

pub const CLASSIC: Balancers = Balancers {
    member: "LoadBalancerNames",
    described_as: ("LoadBalancers", "LoadBalancerName"),
    title: "Load Balancers",
    arn: |call, name| call.arn("elasticloadbalancing", &format!("loadbalancer/{name}")),
};

pub const TARGET_GROUPS: Balancers = Balancers {
    member: "TargetGroupARNs",
    described_as: ("LoadBalancerTargetGroups", "LoadBalancerTargetGroupARN"),
    title: "Target Groups",
    arn: |_, arn| arn.to_owned(),
};

const MAX_PER_CALL: usize = 10;

impl Balancers {
    /// Adds those that the request names.
    pub fn add(&self, cloud: &Cloud, call: &Call, group: &mut Group) -> Result<()> {
        let subnet =
            settings::subnet_ids(&group.body).first().and_then(|id| ec2::find(cloud, call, id));
        let subnet = subnet.unwrap_or_default();
        for name in call.input.texts(self.member) {
            let refusal =
                |why| invalid(format!("Provided {} may not be valid. {name} {why}.", self.title));
            let found =
                cloud.seen(&(self.arn)(call, name)).ok_or_else(|| refusal("does not exist"))?;
            let vpc = found.given("VpcId").or(found.given("VPCId"));
            if vpc.zip(subnet.given("VpcId")).is_some_and(|(theirs, ours)| theirs != ours) {
                return Err(refusal("is in another VPC"));
            }
            if found.given("TargetType").is_some_and(|kind| kind != "instance") {
                return Err(refusal("does not have the target type 'instance'"));
            }
            if !group.body.texts(self.member).contains(&name) {
                group.body.push(self.member, name.into());
            }
        }
        Ok(())
    }

    fn group(&self, cloud: &Cloud, call: &Call) -> Result<Group> {
        let message = format!("At most {MAX_PER_CALL} {} may be given in one call.", self.title);
        check(call.input.items(self.member).len() <= MAX_PER_CALL, message)?;
        Group::named(cloud, call)
    }

    pub fn attach(&self, cloud: &mut Cloud, call: &Call) -> Result<Value> {
        let mut group = self.group(cloud, call)?;
        self.add(cloud, call, &mut group)?;
        group.store(cloud)
    }

    pub fn detach(&self, cloud: &mut Cloud, call: &Call) -> Result<Value> {
        let mut group = self.group(cloud, call)?;
        for name in call.input.texts(self.member) {
            let message =
                format!("Trying to remove {} that are not part of the group: {name}", self.title);
            check(group.body.texts(self.member).contains(&name), message)?;
            group.body.remove_items(self.member, |it| it == name);
        }
        group.store(cloud)
    }

    pub fn describe(&self, cloud: &Cloud, call: &Call) -> Result<Value> {
        let (group, (list, member)) = (Group::named(cloud, call)?, self.described_as);
        let names = group.body.texts(self.member).into_iter();
        page(
            call,
            list,
            names.map(|it| (it.into(), json!({ member: it, "State": "Added" }))).collect(),
        )
    }
}

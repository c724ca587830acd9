//! What people and autoscalers do to the cluster's own resources.

use serde_json::json;

use super::{Aws, HOSTED_ZONE, api::Api, is_record_of, tag};
use crate::{
    backstage::Backstage,
    dice::Dice,
    inventory::{Inventory, Resource},
    scenario::{
        Step,
        kops::{CLUSTER_LABELS, Change, Role, items, text},
    },
};

const CHANGES: [Change; 13] = [
    ("vpc", "turns off host names in", |vpc| vpc["EnableDnsHostnames"] = json!(false)),
    ("route_table", "empties", |table| table["Routes"] = json!([])),
    ("route_table", "disassociates", |table| table["Associations"] = json!([])),
    ("security_group masters", "empties", |group| group["IpPermissions"] = json!([])),
    ("security_group api-elb", "empties", |group| group["IpPermissions"] = json!([])),
    ("role", "takes the policies off", |role| role["RolePolicyList"] = json!([])),
    ("role nodes", "detaches policies from", |role| role["AttachedManagedPolicies"] = json!([])),
    ("addon_role", "takes the policies off", |role| role["RolePolicyList"] = json!([])),
    ("instance_profile", "takes the role out of", |profile| profile["Roles"] = json!([])),
    ("rule", "takes the targets off", |rule| rule["Targets"] = json!([])),
    ("rule", "disables", |rule| rule["State"] = json!("DISABLED")),
    ("group", "takes the hooks off", |group| group["LifecycleHooks"] = json!([])),
    ("group", "detaches target groups from", |group| group["TargetGroupARNs"] = json!([])),
];

/// The starts of the roles of what can be removed with nothing else changing.
const REMOVABLE: [&str; 5] = ["queue", "rule", "addon_role", "listener", "openid_connect_provider"];

impl Aws {
    pub(super) async fn drift(
        &mut self,
        cloud: &Backstage,
        inventory: &Inventory,
        dice: &mut Dice,
    ) -> Option<Step> {
        let cast = self.cast(inventory);
        let what = match dice.below(12) {
            0..=3 => cast.tamper(cloud, &CHANGES, dice)?,
            4..=5 => {
                let (role, resource) = cast.pick(dice.pick(&REMOVABLE), dice)?;
                cloud.remove(&resource.id);
                format!("someone deletes {role}")
            }
            6..=7 => {
                let start = dice.pick(&["group nodes", "load_balancer", "nat_gateway"]);
                let (role, resource) = cast.pick(start, dice)?;
                delete(cloud, resource).await;
                if role.starts_with("group") {
                    self.cluster.fleet.resize(group_of(resource));
                } else if role == "load_balancer api" {
                    // The next one has another name, which the API's certificate must hold.
                    let members = self.cluster.groups.iter().filter(|it| it.role == Role::Master);
                    members.for_each(|member| self.cluster.fleet.outdate(&member.name));
                }
                format!("someone deletes {role}")
            }
            8 => {
                let (role, group) = cast.pick("group nodes", dice)?;
                let size = dice.within(0..=4).to_string();
                let bounds = ["MinSize", "MaxSize", "DesiredCapacity"].map(|it| (it, &*size));
                let call = Api::AutoScaling.call("UpdateAutoScalingGroup", &bounds);
                call.with(&[("AutoScalingGroupName", group.name())]).send(cloud).await;
                self.cluster.fleet.resize(group_of(group));
                format!("someone pins {role} to {size}")
            }
            9 => {
                let (role, template) = cast.pick("launch_template nodes", dice)?;
                let version = [
                    ("LaunchTemplateId", template.name()),
                    ("SourceVersion", "$Latest"),
                    ("LaunchTemplateData.InstanceType", "r6i.large"),
                ];
                Api::Ec2.call("CreateLaunchTemplateVersion", &version).send(cloud).await;
                self.cluster.fleet.outdate(group_of(template));
                format!("someone adds a version to {role}")
            }
            10 => {
                let start = dice.pick(&["volume", "security_group", "subnet"]);
                let (role, resource) = cast.pick(start, dice)?;
                let call = Api::Ec2.call("DeleteTags", &[("ResourceId.1", resource.name())]);
                let keys = [("Tag.1.Key", CLUSTER_LABELS[0]), ("Tag.2.Key", "KubernetesCluster")];
                call.with(&keys).send(cloud).await;
                format!("someone untags {role}")
            }
            _ => {
                let mut zone = inventory.get(HOSTED_ZONE)?.body.clone();
                let records = items(&zone["ResourceRecordSets"]).iter();
                zone["ResourceRecordSets"] =
                    records.filter(|it| !is_record_of(it, self.cluster.name)).cloned().collect();
                cloud.put(HOSTED_ZONE, zone);
                "someone deletes the cluster's records".to_owned()
            }
        };
        Some(Step::new(what))
    }
}

/// The name of the group of nodes that an auto scaling group or a template is for.
fn group_of(resource: &Resource) -> &str {
    tag(&resource.body, "Name").and_then(|name| name.split('.').next()).unwrap_or_default()
}

/// Through the API, so that its machines, listeners or interfaces go too.
async fn delete(cloud: &Backstage, resource: &Resource) {
    let call = match super::sort(resource) {
        "group" => Api::AutoScaling.call(
            "DeleteAutoScalingGroup",
            &[("AutoScalingGroupName", resource.name()), ("ForceDelete", "true")],
        ),
        "load_balancer" => {
            Api::ElbV2.call("DeleteLoadBalancer", &[("LoadBalancerArn", &resource.id)])
        }
        _ => {
            let id = text(&resource.body["NatGatewayId"]);
            Api::Ec2.call("DeleteNatGateway", &[("NatGatewayId", id)])
        }
    };
    call.send(cloud).await;
}

//! What other teams have in the account, much of it named or tagged as the cluster's things are.

use serde_json::{Value, json};

use super::{
    ACCOUNT, Aws, DISCOVERY_BUCKET, HOSTED_ZONE, SHARED_VPC, VPC_RANGE,
    api::{Api, Pairs, arn},
    controllers::{SERVICE, Spot, VOLUME, volume},
    tag,
};
use crate::{
    backstage::Backstage,
    dice::Dice,
    inventory::Inventory,
    scenario::kops::{Cluster, DOMAIN, Network, ZONES, items, text},
};

/// What a shared subnet has beforehand. A cluster wants the first on a public one too.
pub const SUBNET_TAGS: Pairs = &[("kubernetes.io/role/elb", "1"), ("owner", "net")];

/// In the shared VPC.
const THEIR_SPOT: Spot = Spot { vpc: SHARED_VPC, subnet: "subnet-0000cafe" };

fn listed(tags: Pairs) -> Value {
    tags.iter().map(|(key, value)| json!({"Key": key, "Value": value})).collect()
}

/// The body and ARN of each subnet that the cluster could share, as it grows.
pub fn subnets_on_offer(cluster: &Cluster) -> Vec<(Value, String)> {
    let subnets = Cluster { zones: ZONES.len(), ..cluster.clone() }.subnets().into_iter();
    let planted = subnets.map(|subnet| {
        let body = json!({
            "VpcId": SHARED_VPC,
            "CidrBlock": subnet.range,
            "AvailabilityZone": cluster.cloud.zone(subnet.zone),
            "Tags": listed(SUBNET_TAGS),
        });
        (body, arn("ec2", &format!("subnet/{}", subnet.id)))
    });
    planted.collect()
}

/// What the manifests may name.
pub fn lay_ground(cloud: &Backstage, cluster: &Cluster) {
    let vpc = json!({"CidrBlock": VPC_RANGE, "EnableDnsHostnames": true});
    cloud.put(&arn("ec2", &format!("vpc/{SHARED_VPC}")), vpc);
    let gateway = json!({"Attachments": [{"VpcId": SHARED_VPC}]});
    cloud.put(&arn("ec2", "internet-gateway/igw-0000cafe"), gateway);
    let subnet = json!({
        "VpcId": SHARED_VPC,
        "CidrBlock": "10.30.200.0/24",
        "AvailabilityZone": cluster.cloud.zone('a'),
    });
    cloud.put(&arn("ec2", &format!("subnet/{}", THEIR_SPOT.subnet)), subnet);
    if cluster.network == Network::SharedWithSubnets {
        subnets_on_offer(cluster).into_iter().for_each(|(body, arn)| cloud.put(&arn, body));
    }

    let record = |host: &str, kind: &str, value: &str| {
        let name = format!("{host}.shop.{DOMAIN}.");
        json!({"Name": name, "Type": kind, "TTL": 60, "ResourceRecords": [{"Value": value}]})
    };
    let records = [record("api", "TXT", "\"theirs\""), record("api.old", "A", "192.0.2.1")];
    cloud.put(HOSTED_ZONE, json!({"Name": format!("{DOMAIN}."), "ResourceRecordSets": records}));
    cloud.put(&format!("arn:aws:s3:::{DISCOVERY_BUCKET}"), json!({}));
}

pub async fn plant_look_alikes(cloud: &Backstage, cluster: &Cluster, dice: &mut Dice) {
    let (name, longer) = (cluster.name, format!("{}.other", cluster.name));
    let [own_key, longer_key] = [name, &longer].map(|it| format!("kubernetes.io/cluster/{it}"));
    let of_longer = [(longer_key.as_str(), "owned"), ("KubernetesCluster", &longer)];
    if dice.chance(60) {
        let tags = json!({"Tags": listed(&of_longer)});
        for role in ["nodes", "cluster-autoscaler.kube-system.sa"] {
            cloud.put(&format!("arn:aws:iam::{ACCOUNT}:role/{role}.{longer}"), tags.clone());
        }
        cloud.put(&arn("events", &format!("rule/{longer}-ASGLifecycle")), tags);
        let queue = format!("{}-nth", longer.replace('.', "-"));
        cloud.put(&arn("sqs", &queue), json!({"Tags": {&longer_key: "owned"}}));
    }
    if dice.chance(50) {
        // Each has the very name of something of the cluster's.
        let vpc = Api::Ec2.call("CreateVpc", &[("CidrBlock", VPC_RANGE)]);
        vpc.tagging("vpc", &[("Name", name)]).send(cloud).await;
        volume(cloud, &[("Name", &format!("a.etcd-main.{name}")), of_longer[0]]).await;
    }
    if dice.chance(50) {
        volume(cloud, &[(&own_key, "owned"), VOLUME]).await;
    }
    if dice.chance(50) {
        let near_misses: [Pairs; 4] = [
            &[of_longer[0], SERVICE],
            &[(&own_key, "shared"), SERVICE],
            &[(&own_key, "owned"), SERVICE],
            &[(&own_key, "owned"), SERVICE, ("moorage-cluster", "0")],
        ];
        THEIR_SPOT.classic_balancer(cloud, 0, dice.pick(&near_misses)).await;
    }
}

impl Aws {
    /// Makes something with the tags of a resource of the living cluster, its stamp among them.
    pub(super) async fn imitate(
        &self,
        cloud: &Backstage,
        inventory: &Inventory,
        dice: &mut Dice,
    ) -> Option<String> {
        let cast = self.cast(inventory);
        let (role, original) = cast.pick(dice.pick(&["volume", "security_group"]), dice)?;
        let copy_name = format!("copy of {}", tag(&original.body, "Name")?);
        let tags = items(&original.body["Tags"]).iter();
        let tags: Vec<_> = (tags.map(|tag| (text(&tag["Key"]), text(&tag["Value"]))))
            // Nothing could tell a copy of an open intent's token from its original.
            .filter(|(key, _)| !["moorage-intent", "Name"].contains(key))
            .chain([("Name", copy_name.as_str())])
            .collect();
        if role.starts_with("volume") {
            volume(cloud, &tags).await;
        } else {
            THEIR_SPOT.security_group(cloud, &format!("copy-{}", self.serial), &tags).await;
        }
        Some(format!("someone copies {role}, with its tags"))
    }
}

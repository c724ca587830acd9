//! What the controllers in a cluster make, and nobody deletes.

use super::{
    Aws, REGION, SHARED_VPC,
    api::{Api, Pairs},
    tag,
};
use crate::{backstage::Backstage, dice::Dice, inventory::Inventory, scenario::kops::text};

pub const SERVICE: (&str, &str) = ("kubernetes.io/service-name", "default/web");
pub const VOLUME: (&str, &str) = ("kubernetes.io/created-for/pv/name", "pvc-1");
const STACK: (&str, &str) = ("service.k8s.aws/stack", "default/api");

/// Where something is made.
pub struct Spot<'a> {
    pub vpc: &'a str,
    pub subnet: &'a str,
}

impl Aws {
    /// Has a controller of the cluster called `cluster` make something.
    pub(super) async fn leave(
        &self,
        cloud: &Backstage,
        inventory: &Inventory,
        cluster: &str,
        dice: &mut Dice,
    ) -> Option<String> {
        let named = |kind, part: &str| {
            let name = format!("{part}.{cluster}");
            let mut all = inventory.of_kind(kind).map(|resource| &resource.body);
            all.find(|body| tag(body, "Name") == Some(&name))
        };
        // No controller runs without the control plane.
        let member = named("aws.ec2.instance", "control-a.masters")?;
        let nodes = named("aws.ec2.security_group", "nodes")?;
        let spot = Spot { vpc: text(&member["VpcId"]), subnet: text(&member["SubnetId"]) };
        let key = format!("kubernetes.io/cluster/{cluster}");
        let (owned, uid) = ((&*key, "owned"), ("moorage-cluster", tag(nodes, "moorage-owner")?));
        // In a VPC of the cluster's own, its name is proof enough.
        let ties = if spot.vpc == SHARED_VPC { vec![owned, uid] } else { vec![owned] };
        let signed = |signature| [&ties[..], &[signature]].concat();
        let (nodes, serial) = (text(&nodes["GroupId"]), self.serial);
        // A neighbour's resources must stay as they are.
        let admitting = Some(nodes).filter(|_| cluster == self.cluster.name);

        let made = match dice.below(6) {
            0 => {
                let front = spot.classic_balancer(cloud, serial, &signed(SERVICE)).await;
                admit(cloud, admitting, &front).await;
                "a classic load balancer"
            }
            1 => {
                let front = spot.network_balancer(cloud, serial, &signed(STACK)).await;
                admit(cloud, admitting, &front).await;
                "a network load balancer"
            }
            2 => {
                let place = [("SubnetId", spot.subnet), ("SecurityGroupId.1", nodes)];
                let tags = signed(("io.cilium/cilium-managed", "true"));
                let call = Api::Ec2.call("CreateNetworkInterface", &place);
                call.tagging("network-interface", &tags).send(cloud).await;
                "an interface for pods"
            }
            3 => {
                let machine = [("ImageId", text(&member["ImageId"])), ("SubnetId", spot.subnet)];
                let call = Api::Ec2.call("RunInstances", &machine);
                let call = call.with(&[("MinCount", "1"), ("MaxCount", "1")]);
                let call = call.with(&[("SecurityGroupId.1", nodes)]);
                let tags = signed(("karpenter.sh/nodepool", "default"));
                call.tagging("instance", &tags).send(cloud).await;
                "a machine"
            }
            4 => {
                let call = Api::Ec2.call("AllocateAddress", &[("Domain", "vpc")]);
                call.tagging("elastic-ip", &[uid, STACK]).send(cloud).await;
                "an address"
            }
            _ => {
                let volume = volume(cloud, &[owned, uid, VOLUME]).await;
                let call = Api::Ec2.call("CreateSnapshot", &[("VolumeId", &volume)]);
                call.tagging("snapshot", &[uid, ("CSIVolumeSnapshotName", "s")]).send(cloud).await;
                "a volume and a snapshot"
            }
        };
        Some(format!("a controller of {cluster} makes {made}"))
    }
}

impl Spot<'_> {
    pub async fn security_group(&self, cloud: &Backstage, name: &str, tags: Pairs<'_>) -> String {
        let group = [("GroupName", name), ("GroupDescription", name), ("VpcId", self.vpc)];
        let call = Api::Ec2.call("CreateSecurityGroup", &group);
        call.tagging("security-group", tags).make(cloud, "groupId").await
    }

    /// Returns the id of its security group.
    pub async fn classic_balancer(
        &self,
        cloud: &Backstage,
        serial: u32,
        tags: Pairs<'_>,
    ) -> String {
        let name = format!("a{serial:031x}");
        let front = self.security_group(cloud, &format!("k8s-elb-{name}"), tags).await;
        let balancer = [
            ("LoadBalancerName", name.as_str()),
            ("Scheme", "internal"),
            ("Subnets.member.1", self.subnet),
            ("SecurityGroups.member.1", &front),
            ("Listeners.member.1.Protocol", "TCP"),
            ("Listeners.member.1.LoadBalancerPort", "80"),
            ("Listeners.member.1.InstancePort", "30080"),
        ];
        Api::Elb.call("CreateLoadBalancer", &balancer).list("Tags.member", tags).send(cloud).await;
        front
    }

    /// With its listener and target group. Returns the id of its security group.
    async fn network_balancer(&self, cloud: &Backstage, serial: u32, tags: Pairs<'_>) -> String {
        let name = format!("k8s-default-api-{serial}");
        let front = self.security_group(cloud, &name, tags).await;
        let create = |action, parameters: Pairs| {
            Api::ElbV2.call(action, parameters).with(&[("Name", &name)]).list("Tags.member", tags)
        };
        let targets = [("Protocol", "TCP"), ("Port", "30080"), ("VpcId", self.vpc)];
        let targets = create("CreateTargetGroup", &targets).make(cloud, "TargetGroupArn").await;
        let balancer = [
            ("Type", "network"),
            ("Scheme", "internal"),
            ("Subnets.member.1", self.subnet),
            ("SecurityGroups.member.1", &front),
        ];
        let balancer = create("CreateLoadBalancer", &balancer).make(cloud, "LoadBalancerArn").await;
        let listener = [
            ("LoadBalancerArn", balancer.as_str()),
            ("Protocol", "TCP"),
            ("Port", "80"),
            ("DefaultActions.member.1.Type", "forward"),
            ("DefaultActions.member.1.TargetGroupArn", &targets),
        ];
        Api::ElbV2.call("CreateListener", &listener).send(cloud).await;
        front
    }
}

/// Lets a load balancer's group into that of the nodes.
async fn admit(cloud: &Backstage, nodes: Option<&str>, front: &str) {
    let Some(nodes) = nodes else { return };
    let rule = [
        ("GroupId", nodes),
        ("IpPermissions.1.IpProtocol", "-1"),
        ("IpPermissions.1.Groups.1.GroupId", front),
    ];
    Api::Ec2.call("AuthorizeSecurityGroupIngress", &rule).send(cloud).await;
}

pub async fn volume(cloud: &Backstage, tags: Pairs<'_>) -> String {
    let zone = format!("{REGION}a");
    let call = Api::Ec2.call("CreateVolume", &[("AvailabilityZone", &zone), ("Size", "1")]);
    call.tagging("volume", tags).make(cloud, "volumeId").await
}

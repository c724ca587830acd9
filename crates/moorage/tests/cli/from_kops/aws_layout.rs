//! A small cluster on AWS as kOps lays it out, for names that are too short to be cut.

use reqwest::blocking::Client;
use serde_json::{Value, json};

use super::{
    others::{Others, listed, short, text_in},
    store::Kept,
};
use crate::harness::Site;

pub const ZONE: &str = "arn:aws:route53:::hostedzone/Z0EXAMPLE";
const IMAGE: &str = "ami-12345678";
pub const CONTROLLER_ROLE: &str = "aws-load-balancer-controller.kube-system.sa";

/// `settings` are more lines of the cluster's `spec`. Its subnet is `10.30.NUMBER.0/24`.
pub fn manifests(name: &str, number: u8, settings: &str) -> String {
    let group = |group: &str, role: &str, most: u8| {
        format!(
            "---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {{name: {group}, labels: {{kops.k8s.io/cluster: {name}}}}}
spec: {{role: {role}, machineType: m6i.large, minSize: 1, maxSize: {most}, subnets: [main]}}
"
        )
    };
    format!(
        "apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {{name: {name}}}
spec:
  cloudProvider: aws
  configBase: s3://clusters/{name}
  kubernetesVersion: 1.34.3
  api: {{loadBalancer: {{class: Network, type: Public}}}}
  kubernetesApiAccess: [198.51.100.0/24]
  networking: {{cni: {{}}}}
  networkCIDR: 10.30.0.0/16
  subnets: [{{name: main, type: Public, zone: eu-west-1a, cidr: 10.30.{number}.0/24}}]
  etcdClusters: [{{name: main, etcdMembers: [{{name: a, instanceGroup: control}}]}}]
{settings}{}{}",
        group("control", "Master", 1),
        group("nodes", "Node", 3),
    )
}

pub struct Layout<'a> {
    pub aws: Others<'a>,
    site: &'a Site,
    name: &'a str,
    owned: String,
}

impl<'a> Layout<'a> {
    pub fn plant(kept: &'a Kept) -> Self {
        let (site, name) = (kept.site, kept.name.as_str());
        let owned = format!("kubernetes.io/cluster/{name}");
        let mut layout = Self { aws: Others::at(site), site, name, owned };
        layout.network(kept);
        let [masters, nodes, balancer] = ["masters", "nodes", "api-elb"].map(|group| {
            let name = layout.named(group);
            layout.aws.security_group(&name, &layout.tags(&name, &[]))
        });
        for (group, peer) in
            [(&masters, &nodes), (&nodes, &masters), (&nodes, &nodes), (&masters, &balancer)]
        {
            layout.aws.rule(group, peer, "");
        }
        for (protocol, from, to) in [("tcp", 443, 443), ("icmp", 3, 4)] {
            let form = format!(
                "GroupId={}&IpPermissions.1.IpProtocol={protocol}&IpPermissions.1.FromPort={from}\
                 &IpPermissions.1.ToPort={to}&IpPermissions.1.IpRanges.1.CidrIp=198.51.100.0/24",
                short(&balancer)
            );
            layout.aws.call("ec2", "AuthorizeSecurityGroupIngress", &form);
        }
        let targets = layout.balancer(&balancer);
        let volume = layout
            .aws
            .volume(&layout.tags(&layout.named("a.etcd-main"), &[("k8s.io/etcd/main", "a/a")]));
        layout.group(
            "control",
            "masters",
            &masters,
            &format!("&TargetGroupARNs.member.1={targets}"),
        );
        layout.group("nodes", "nodes", &nodes, "");
        let member = layout.aws.the(":instance/", &format!("\"control.masters.{name}\"")).id;
        let form =
            format!("VolumeId={}&InstanceId={}&Device=/dev/xvdu", short(&volume), short(&member));
        layout.aws.call("ec2", "AttachVolume", &form);
        layout.interruptions();
        layout
    }

    fn named(&self, part: &str) -> String {
        format!("{part}.{}", self.name)
    }

    pub fn tags<'t>(
        &'t self,
        name: &'t str,
        more: &[(&'t str, &'t str)],
    ) -> Vec<(&'t str, &'t str)> {
        [&[("Name", name), ("KubernetesCluster", self.name), (&self.owned, "owned")], more].concat()
    }

    fn network(&mut self, kept: &Kept) {
        let cluster = &kept.manifests.cluster;
        let make = |action, form: &str, sort, element, name: &str| {
            short(&self.aws.make(action, form, sort, element, &self.tags(name, &[]))).to_owned()
        };
        let call = |action, form: String| self.aws.call("ec2", action, &form);
        let vpc = cluster.network.id.as_ref().map(ToString::to_string).unwrap_or_else(|| {
            let vpc = make("CreateVpc", "CidrBlock=10.30.0.0/16", "vpc", "vpcId", self.name);
            let gateway = make(
                "CreateInternetGateway",
                "",
                "internet-gateway",
                "internetGatewayId",
                self.name,
            );
            call("AttachInternetGateway", format!("VpcId={vpc}&InternetGatewayId={gateway}"));
            let form = "DhcpConfiguration.1.Key=domain-name&DhcpConfiguration.1.Value.1=internal";
            let options =
                make("CreateDhcpOptions", form, "dhcp-options", "dhcpOptionsId", self.name);
            call("AssociateDhcpOptions", format!("VpcId={vpc}&DhcpOptionsId={options}"));
            vpc
        });
        let range = cluster.subnets[0].cidr.as_ref().unwrap();
        let form = format!("VpcId={vpc}&CidrBlock={range}&AvailabilityZone=eu-west-1a");
        let subnet = make("CreateSubnet", &form, "subnet", "subnetId", &self.named("main"));
        let table = make(
            "CreateRouteTable",
            &format!("VpcId={vpc}"),
            "route-table",
            "routeTableId",
            self.name,
        );
        call("AssociateRouteTable", format!("SubnetId={subnet}&RouteTableId={table}"));
        (self.aws.vpc, self.aws.subnet) = (vpc, subnet);
    }

    /// Returns its target group.
    fn balancer(&self, group: &str) -> String {
        let (aws, dashed) = (&self.aws, self.name.replace('.', "-"));
        let [api, tcp] = ["api", "tcp"].map(|part| {
            let spelling = format!("{part}-{dashed}");
            moorage_kops::adopted::with_hash(&spelling, &spelling, 32)
        });
        let tags = |name: &str| listed("Tags.member", &self.tags(name, &[]));
        let form = format!("Name={tcp}&Protocol=TCP&Port=443&VpcId={}{}", aws.vpc, tags(&tcp));
        let targets = text_in(&aws.call("elbv2", "CreateTargetGroup", &form), "TargetGroupArn");
        let form = format!(
            "Name={api}&Type=network&Subnets.member.1={}&SecurityGroups.member.1={}{}",
            aws.subnet,
            short(group),
            tags(&self.named("api")),
        );
        let reply = aws.call("elbv2", "CreateLoadBalancer", &form);
        let form = format!(
            "LoadBalancerArn={}&Protocol=TCP&Port=443&DefaultActions.member.1.Type=forward\
             &DefaultActions.member.1.TargetGroupArn={targets}",
            text_in(&reply, "LoadBalancerArn")
        );
        aws.call("elbv2", "CreateListener", &form);

        let alias = json!({
            "DNSName": text_in(&reply, "DNSName") + ".",
            "HostedZoneId": text_in(&reply, "CanonicalHostedZoneId"),
            "EvaluateTargetHealth": false,
        });
        self.record(json!({"Name": self.named("api") + ".", "Type": "A", "AliasTarget": alias}));
        targets
    }

    pub fn record(&self, record: Value) {
        if !self.site.cloud.ids().iter().any(|id| id == ZONE) {
            self.site.cloud.put(ZONE, json!({"Name": "example.com."}));
        }
        self.site.cloud.drift(ZONE, |zone| {
            let earlier = zone["ResourceRecordSets"].as_array().into_iter().flatten().cloned();
            zone["ResourceRecordSets"] = earlier.chain([record]).collect();
        });
    }

    /// A role with the one policy that kOps gives it.
    pub fn role(&self, name: &str, more: &[(&str, &str)]) {
        let statement = r#"{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"ec2.amazonaws.com"}}"#;
        let form = format!(
            r#"RoleName={name}&AssumeRolePolicyDocument={{"Version":"2012-10-17","Statement":[{statement}]}}"#
        );
        self.aws.call(
            "iam",
            "CreateRole",
            &(form + &listed("Tags.member", &self.tags(name, more))),
        );
        self.policy(name, name);
    }

    pub fn policy(&self, role: &str, name: &str) {
        let statement = r#"{"Effect":"Allow","Action":"ec2:DescribeTags","Resource":"*"}"#;
        let document = format!(r#"{{"Version":"2012-10-17","Statement":[{statement}]}}"#);
        let form = format!("RoleName={role}&PolicyName={name}&PolicyDocument={document}");
        self.aws.call("iam", "PutRolePolicy", &form);
    }

    fn group(&self, group: &str, role: &str, security_group: &str, more: &str) {
        let (aws, profile) = (&self.aws, self.named(role));
        self.role(&profile, &[]);
        let tags = listed("Tags.member", &self.tags(&profile, &[]));
        aws.call("iam", "CreateInstanceProfile", &format!("InstanceProfileName={profile}{tags}"));
        let form = format!("InstanceProfileName={profile}&RoleName={profile}");
        aws.call("iam", "AddRoleToInstanceProfile", &form);

        let is_control = role == "masters";
        let name =
            self.named(&if is_control { format!("{group}.masters") } else { group.to_owned() });
        self.site.cloud.put(&format!("arn:aws:ec2:eu-west-1::image/{IMAGE}"), json!({}));
        let form = format!(
            "LaunchTemplateName={name}&LaunchTemplateData.ImageId={IMAGE}&LaunchTemplateData.InstanceType=m6i.large\
             &LaunchTemplateData.IamInstanceProfile.Name={profile}\
             &LaunchTemplateData.NetworkInterface.1.DeviceIndex=0\
             &LaunchTemplateData.NetworkInterface.1.AssociatePublicIpAddress=true\
             &LaunchTemplateData.NetworkInterface.1.SecurityGroupId.1={}",
            short(security_group),
        );
        let template = aws.make(
            "CreateLaunchTemplate",
            &form,
            "launch-template",
            "launchTemplateId",
            &self.tags(&name, &[]),
        );
        let role = if is_control { "k8s.io/role/control-plane" } else { "k8s.io/role/node" };
        let tags = self.tags(&name, &[(role, "1"), ("kops.k8s.io/instancegroup", group)]);
        let launched: String =
            (1..=tags.len()).map(|n| format!("&Tags.member.{n}.PropagateAtLaunch=true")).collect();
        let form = format!(
            "AutoScalingGroupName={name}&MinSize=1&MaxSize={}&VPCZoneIdentifier={}\
             &LaunchTemplate.LaunchTemplateId={}{more}{}{launched}",
            if is_control { 1 } else { 3 },
            aws.subnet,
            short(&template),
            listed("Tags.member", &tags),
        );
        aws.call("autoscaling", "CreateAutoScalingGroup", &form);
        let form = format!(
            "AutoScalingGroupName={name}&LifecycleHookName={group}-NTHLifecycleHook\
             &LifecycleTransition=autoscaling:EC2_INSTANCE_TERMINATING"
        );
        aws.call("autoscaling", "PutLifecycleHook", &form);
    }

    fn interruptions(&self) {
        let queue = format!("{}-nth", self.name.replace('.', "-"));
        let tags: Value = self.tags(&queue, &[]).into_iter().collect();
        self.send(
            "sqs",
            "1.0",
            "AmazonSQS.CreateQueue",
            &json!({"QueueName": queue, "tags": tags}),
        );
        let rule = format!("{}-ASGLifecycle", self.name);
        let tags: Value = self
            .tags(&rule, &[])
            .iter()
            .map(|(key, value)| json!({"Key": key, "Value": value}))
            .collect();
        let pattern = r#"{"source":["aws.autoscaling"]}"#;
        self.send(
            "events",
            "1.1",
            "AWSEvents.PutRule",
            &json!({"Name": rule, "EventPattern": pattern, "Tags": tags}),
        );
        let target =
            json!({"Id": "1", "Arn": format!("arn:aws:sqs:eu-west-1:123456789012:{queue}")});
        self.send(
            "events",
            "1.1",
            "AWSEvents.PutTargets",
            &json!({"Rule": rule, "Targets": [target]}),
        );
    }

    /// To a service that speaks JSON.
    fn send(&self, service: &str, version: &str, target: &str, body: &Value) {
        let http = Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let scope = format!("AKIAKOPS/20250101/eu-west-1/{service}/aws4_request");
        let reply = (http.post(self.site.cloud.url()).body(body.to_string()))
            .header(
                "authorization",
                format!("AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature=0"),
            )
            .header("content-type", format!("application/x-amz-json-{version}"))
            .header("x-amz-target", target)
            .send()
            .unwrap();
        assert!(reply.status().is_success(), "{target}: {}", reply.text().unwrap());
    }
}

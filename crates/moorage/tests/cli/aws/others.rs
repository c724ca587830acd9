//! What controllers and other teams make beside a cluster, through AWS's own API.

use reqwest::blocking::Client;

use crate::harness::{Resource, Site};

const ACCOUNT: &str = "123456789012";
const REGION: &str = "eu-west-1";

pub type Tags<'a> = &'a [(&'a str, &'a str)];

/// Each method returns the ARN of what it made.
pub struct Others<'a> {
    site: &'a Site,
    http: Client,
    pub vpc: String,
    pub subnet: String,
}

impl<'a> Others<'a> {
    /// In no VPC yet.
    pub fn at(site: &'a Site) -> Self {
        let http = Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { site, http, vpc: String::new(), subnet: String::new() }
    }

    /// `api` is a service's name. `form` has no character that needs escaping.
    #[track_caller]
    pub fn call(&self, api: &str, action: &str, form: &str) -> String {
        let (service, region, version) = match api {
            "ec2" => ("ec2", REGION, "2016-11-15"),
            "autoscaling" => ("autoscaling", REGION, "2011-01-01"),
            "elb" => ("elasticloadbalancing", REGION, "2012-06-01"),
            "elbv2" => ("elasticloadbalancing", REGION, "2015-12-01"),
            _ => ("iam", "us-east-1", "2010-05-08"),
        };
        let signature = format!(
            "AWS4-HMAC-SHA256 Credential=AKIAOTHERS/20250101/{region}/{service}/aws4_request, \
             SignedHeaders=host, Signature=0"
        );
        let request = self.http.post(self.site.cloud.url()).header("authorization", signature);
        let request = request.header("content-type", "application/x-www-form-urlencoded");
        let reply =
            request.body(format!("Action={action}&Version={version}&{form}")).send().unwrap();
        let (status, text) = (reply.status(), reply.text().unwrap());
        assert!(status.is_success(), "{action}: {text}");
        text
    }

    /// Sends an EC2 create whose reply gives the new id in `element`.
    #[track_caller]
    pub fn make(&self, action: &str, form: &str, sort: &str, element: &str, tags: Tags) -> String {
        let mut form = form.to_owned();
        if !tags.is_empty() {
            let tags = listed("TagSpecification.1.Tag", tags);
            form += &format!("&TagSpecification.1.ResourceType={sort}{tags}");
        }
        let id = text_in(&self.call("ec2", action, &form), element);
        let account = if sort == "snapshot" { "" } else { ACCOUNT };
        format!("arn:aws:ec2:{REGION}:{account}:{sort}/{id}")
    }

    pub fn security_group(&self, name: &str, tags: Tags) -> String {
        let form = format!("GroupName={name}&GroupDescription={name}&VpcId={}", self.vpc);
        self.make("CreateSecurityGroup", &form, "security-group", "groupId", tags)
    }

    /// Lets `peer` into `group`.
    pub fn rule(&self, group: &str, peer: &str, description: &str) -> String {
        let mut form = format!(
            "GroupId={}&IpPermissions.1.IpProtocol=-1&IpPermissions.1.Groups.1.GroupId={}",
            short(group),
            short(peer)
        );
        if !description.is_empty() {
            form += &format!("&IpPermissions.1.Groups.1.Description={description}");
        }
        self.call("ec2", "AuthorizeSecurityGroupIngress", &form);
        format!("{group}/ingress/all/{}", short(peer))
    }

    pub fn classic_balancer(&self, name: &str, group: &str, tags: Tags) -> String {
        let form = format!(
            "LoadBalancerName={name}&Subnets.member.1={}&SecurityGroups.member.1={}&Scheme=internal\
             &Listeners.member.1.Protocol=TCP&Listeners.member.1.LoadBalancerPort=80\
             &Listeners.member.1.InstancePort=30080{}",
            self.subnet,
            short(group),
            listed("Tags.member", tags),
        );
        self.call("elb", "CreateLoadBalancer", &form);
        format!("arn:aws:elasticloadbalancing:{REGION}:{ACCOUNT}:loadbalancer/{name}")
    }

    /// A load balancer, and the target group that its listener forwards to.
    pub fn network_balancer(&self, name: &str, group: &str, tags: Tags) -> [String; 2] {
        let (vpc, subnet, tags) = (&self.vpc, &self.subnet, listed("Tags.member", tags));
        let form = format!("Name={name}&Protocol=TCP&Port=30080&VpcId={vpc}{tags}");
        let targets = text_in(&self.call("elbv2", "CreateTargetGroup", &form), "TargetGroupArn");
        let form = format!(
            "Name={name}&Type=network&Scheme=internal&Subnets.member.1={subnet}\
             &SecurityGroups.member.1={}{tags}",
            short(group)
        );
        let balancer = text_in(&self.call("elbv2", "CreateLoadBalancer", &form), "LoadBalancerArn");
        self.listener(&balancer, &targets);
        [balancer, targets]
    }

    pub fn listener(&self, balancer: &str, targets: &str) -> String {
        let form = format!(
            "LoadBalancerArn={balancer}&Protocol=TCP&Port=80&DefaultActions.member.1.Type=forward\
             &DefaultActions.member.1.TargetGroupArn={targets}"
        );
        text_in(&self.call("elbv2", "CreateListener", &form), "ListenerArn")
    }

    pub fn interface(&self, group: &str, tags: Tags) -> String {
        let form = format!("SubnetId={}&SecurityGroupId.1={}", self.subnet, short(group));
        self.make("CreateNetworkInterface", &form, "network-interface", "networkInterfaceId", tags)
    }

    pub fn volume(&self, tags: Tags) -> String {
        let form = format!("AvailabilityZone={REGION}a&Size=1");
        self.make("CreateVolume", &form, "volume", "volumeId", tags)
    }

    /// A machine like those of the cluster's groups.
    pub fn machine(&self, tags: Tags) -> String {
        let image = self.the("instance/", "").body["ImageId"].as_str().unwrap().to_owned();
        let form = format!("ImageId={image}&MinCount=1&MaxCount=1&SubnetId={}", self.subnet);
        self.make("RunInstances", &form, "instance", "instanceId", tags)
    }

    /// The first resource whose ARN has `part`, and whose body mentions `word`.
    #[track_caller]
    pub fn the(&self, part: &str, word: &str) -> Resource {
        let is_it = |it: &Resource| it.id.contains(part) && it.body.to_string().contains(word);
        self.site.cloud.resources().into_iter().find(is_it).unwrap()
    }
}

/// The id that ends an ARN.
pub fn short(arn: &str) -> &str {
    arn.rsplit('/').next().unwrap()
}

pub fn listed(name: &str, tags: Tags) -> String {
    let tag = |(n, (key, value))| format!("&{name}.{n}.Key={key}&{name}.{n}.Value={value}");
    (1..).zip(tags.iter().copied()).map(tag).collect()
}

#[track_caller]
pub fn text_in(reply: &str, element: &str) -> String {
    let (_, rest) = reply.split_once(&format!("<{element}>")).unwrap();
    rest.split_once('<').unwrap().0.to_owned()
}

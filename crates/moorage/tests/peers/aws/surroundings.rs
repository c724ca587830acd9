//! What a manifest names and does not make, as resources to plant in the sandbox.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::manifest::Manifest;

const ACCOUNT: &str = "123456789012";
const IPV6_RANGE: &str = "2001:db8:0:100::/56";

/// The beginnings of EC2's ids, and what their ARNs call them.
const EC2_NOUNS: [(&str, &str); 7] = [
    ("eipalloc", "elastic-ip"),
    ("i", "instance"),
    ("nat", "natgateway"),
    ("pcx", "vpc-peering-connection"),
    ("pl", "prefix-list"),
    ("sg", "security-group"),
    ("tgw", "transit-gateway"),
];

pub struct Surroundings<'a> {
    manifest: &'a Manifest,
    /// Bodies by ARN.
    pub resources: BTreeMap<String, Value>,
}

impl<'a> Surroundings<'a> {
    pub fn of(manifest: &'a Manifest) -> Self {
        let mut surroundings = Self { manifest, resources: BTreeMap::new() };
        surroundings.add_network();
        surroundings.add_zone();
        for (key, text) in manifest.texts().into_iter().filter(|(_, text)| !text.is_empty()) {
            surroundings.add_named(key, text);
        }
        surroundings
    }

    fn vpc(&self) -> Option<&'a str> {
        self.manifest.spec()["networkID"].as_str()
    }

    fn add_network(&mut self) {
        let (Some(vpc), spec) = (self.vpc(), self.manifest.spec()) else { return };
        let has_ipv6 = self.manifest.has_ipv6();
        let others = spec["additionalNetworkCIDRs"].as_array().into_iter().flatten();
        let ranges = [&spec["networkCIDR"]].into_iter().chain(others);
        let body = json!({
            "CidrBlock": spec["networkCIDR"],
            "CidrBlockAssociationSet": ranges.map(|it| json!({"CidrBlock": it})).collect::<Value>(),
            "Ipv6CidrBlockAssociationSet": has_ipv6.then(|| json!({"Ipv6CidrBlock": IPV6_RANGE})).as_slice(),
            "EnableDnsHostnames": true,
        });
        self.add_to_ec2("vpc", vpc, body);

        let attached = json!({"Attachments": [{"VpcId": vpc}]});
        self.add_to_ec2("internet-gateway", "igw-00000001", attached.clone());
        if has_ipv6 {
            self.add_to_ec2("egress-only-internet-gateway", "eigw-00000001", attached);
        }
        for subnet in self.manifest.subnets() {
            if let Some(id) = subnet["id"].as_str() {
                let (range, zone) = (&subnet["cidr"], &subnet["zone"]);
                let body = json!({"VpcId": vpc, "CidrBlock": range, "AvailabilityZone": zone});
                self.add_to_ec2("subnet", id, body);
            }
        }
    }

    /// The zone that the manifest names, or else one for its domain, with another team's record.
    fn add_zone(&mut self) {
        let (spec, cluster) = (self.manifest.spec(), self.manifest.name());
        let labels: Vec<_> = cluster.split('.').collect();
        let domain = labels[labels.len() - 2..].join(".");
        let (id, name) = match spec["dnsZone"].as_str() {
            Some(id) if !id.contains('.') => (id, domain.as_str()),
            name => ("Z0SHARED", name.unwrap_or(&domain)),
        };
        let mut zone = json!({
            "Name": name,
            "ResourceRecordSets": [{
                "Name": format!("www.{name}"),
                "Type": "A",
                "TTL": 300,
                "ResourceRecords": [{"Value": "192.0.2.1"}],
            }],
        });
        if spec["topology"]["dns"]["type"] == "Private" {
            let vpc = self.vpc().unwrap_or("vpc-00000002");
            zone["VPCs"] = json!([{"VPCId": vpc, "VPCRegion": self.manifest.region()}]);
        }
        self.resources.insert(format!("arn:aws:route53:::hostedzone/{id}"), zone);
    }

    fn add_named(&mut self, key: &str, text: &str) {
        let ec2_noun = (text.split_once('-'))
            .and_then(|(prefix, _)| EC2_NOUNS.iter().find(|(known, _)| *known == prefix));
        // A manifest that makes its own VPC cannot say which it is, and without one these fit any.
        let in_vpc = self.vpc().map_or_else(|| json!({}), |vpc| json!({"VpcId": vpc}));
        match (key, ec2_noun) {
            ("sshKeyName", _) => {
                let body = json!({"KeyName": text, "KeyPairId": "key-00000001"});
                self.add_to_ec2("key-pair", text, body);
            }
            ("loadBalancerName", _) => {
                let arn = self.arn("elasticloadbalancing", &format!("loadbalancer/{text}"));
                self.resources.insert(arn, json!({}));
            }
            ("targetGroupArn", _) => drop(self.resources.insert(text.into(), in_vpc)),
            ("bucket", _) => self.add_bucket(text),
            ("configBase" | "discoveryStore", _) => {
                self.add_bucket(text.split('/').nth(2).unwrap())
            }
            (_, Some((_, noun @ ("security-group" | "natgateway")))) => {
                self.add_to_ec2(noun, text, in_vpc);
            }
            (_, Some((_, noun))) => self.add_to_ec2(noun, text, json!({})),
            _ if text.starts_with("arn:") && !text.contains(":iam::aws:") => self.add_to_iam(text),
            _ => {}
        }
    }

    fn add_to_iam(&mut self, arn: &str) {
        if arn.contains(":policy/") {
            self.resources.insert(arn.into(), json!({}));
        } else if arn.contains(":instance-profile/") {
            let role = json!({"RoleName": arn.rsplit('/').next()});
            self.resources.insert(arn.into(), json!({"Roles": [role]}));
            self.resources.insert(arn.replace(":instance-profile/", ":role/"), json!({}));
        }
    }

    fn add_bucket(&mut self, name: &str) {
        let body = json!({"BucketRegion": self.manifest.region()});
        self.resources.insert(format!("arn:aws:s3:::{name}"), body);
    }

    /// With a tag of its owner's, which must outlive ours.
    fn add_to_ec2(&mut self, noun: &str, id: &str, mut body: Value) {
        body["Tags"] = json!([{"Key": "team", "Value": "network"}]);
        self.resources.insert(self.arn("ec2", &format!("{noun}/{id}")), body);
    }

    fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:aws:{service}:{}:{ACCOUNT}:{resource}", self.manifest.region())
    }
}

//! An instance's metadata service, in both its versions.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{Method, StatusCode};
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::arn::{self, Arn};
use super::call::{Call, stable_hex};
use super::cloud::Cloud;
use super::ec2::instance::INSTANCE;
use super::ec2::subnet::SUBNET;
use super::iam;
use super::region::Region;
use super::session::Session;
use crate::document::Document;
use crate::exchange::{Reply, Request, percent_decode};
use crate::metadata::plain;

const TOKEN: &str = "x-aws-ec2-metadata-token";
const TOKEN_SECONDS: &str = "x-aws-ec2-metadata-token-ttl-seconds";
const LONGEST_TOKEN: i64 = 6 * 3600;
const SESSION: SignedDuration = SignedDuration::from_hours(6);

/// The ARN of the instance that has this ARN or id.
pub fn find(cloud: &Cloud, id: &str) -> Option<String> {
    let is_instance = |arn: &str| {
        Arn::parse(arn).is_some_and(|it| it.service == "ec2" && it.noun() == "instance")
    };
    let mut all = cloud.list("arn:").map(|(arn, _)| arn);
    all.find(|&arn| (arn == id || arn::tail(arn) == id) && is_instance(arn)).map(String::from)
}

pub fn serve(cloud: &Cloud, arn: &str, request: &Request) -> Option<Reply> {
    let machine = Machine::of(cloud, arn)?;
    let options = &machine.instance["MetadataOptions"];
    let token = request.headers().get(TOKEN).map(|token| token.to_str().unwrap_or_default());
    let is_let_in = token.map_or(options["HttpTokens"] != "required", |it| machine.accepts(it));
    let path = percent_decode(request.uri().path());
    Some(match (request.method(), path.strip_prefix("/latest/")) {
        _ if options["HttpEndpoint"] == "disabled" => plain(StatusCode::FORBIDDEN),
        (&Method::PUT, Some("api/token")) => machine.new_token(request),
        (_, Some("api/token")) => plain(StatusCode::METHOD_NOT_ALLOWED),
        _ if !is_let_in => plain(StatusCode::UNAUTHORIZED),
        (&Method::GET | &Method::HEAD, path) => {
            path.and_then(|path| machine.read(path)).unwrap_or_else(|| plain(StatusCode::NOT_FOUND))
        }
        _ => plain(StatusCode::METHOD_NOT_ALLOWED),
    })
}

struct Machine<'a> {
    cloud: &'a Cloud,
    call: Call,
    arn: &'a str,
    account: &'a str,
    instance: Value,
}

impl<'a> Machine<'a> {
    fn of(cloud: &'a Cloud, arn: &'a str) -> Option<Self> {
        let Arn { region, account, .. } = Arn::parse(arn)?;
        let call = Call {
            action: "DescribeInstances",
            input: Value::Null,
            region: Region::parse(region)?,
            now: cloud.now(),
            operation_time: Duration::ZERO,
            session: None,
        };
        let mut instance = cloud.get(arn)?.clone();
        instance.fill(INSTANCE.id, arn::tail(arn));
        (INSTANCE.complete)(cloud, &call, &mut instance);
        let is_up = matches!(instance.text("State.Name"), "pending" | "running");
        is_up.then_some(Self { cloud, call, arn, account, instance })
    }

    fn token_until(&self, second: i64) -> String {
        format!("{second}-{}", stable_hex(&format!("{} {second}", self.arn), 40))
    }

    fn accepts(&self, token: &str) -> bool {
        let end = token.split_once('-').and_then(|(end, _)| end.parse().ok());
        end.is_some_and(|end| self.call.now.as_second() <= end && self.token_until(end) == token)
    }

    fn new_token(&self, request: &Request) -> Reply {
        // What came through a proxy is not from the machine itself.
        if request.headers().contains_key("x-forwarded-for") {
            return plain(StatusCode::FORBIDDEN);
        }
        let seconds = request.headers().get(TOKEN_SECONDS).and_then(|it| it.to_str().ok());
        let Some(seconds @ 1..=LONGEST_TOKEN) = seconds.and_then(|it| it.parse().ok()) else {
            return plain(StatusCode::BAD_REQUEST);
        };
        let token = self.token_until(self.call.now.as_second() + seconds);
        let mut reply = Reply::new(StatusCode::OK, "text/plain", token);
        reply.response.headers_mut().insert(TOKEN_SECONDS, seconds.into());
        reply
    }

    /// A value, or the names in a folder.
    fn read(&self, path: &str) -> Option<Reply> {
        let path = path.trim_end_matches('/');
        if path == "user-data" {
            let bytes = STANDARD.decode(self.instance.given("UserData")?).ok()?;
            return Some(Reply::new(StatusCode::OK, "application/octet-stream", bytes));
        }
        let mut values = self.values();
        let text = values.remove(path).or_else(|| {
            let within = values.keys().filter_map(|it| it.strip_prefix(path)?.strip_prefix('/'));
            let names: BTreeSet<_> =
                within.filter_map(|it| it.split_inclusive('/').next()).collect();
            (!names.is_empty()).then(|| Vec::from_iter(names).join("\n"))
        })?;
        Some(Reply::new(StatusCode::OK, "text/plain", text))
    }

    fn values(&self) -> BTreeMap<String, String> {
        let (instance, region) = (&self.instance, &self.call.region);
        let zone = instance.text("Placement.AvailabilityZone");
        let domain =
            if region.partition() == "aws-cn" { "amazonaws.com.cn" } else { "amazonaws.com" };
        let mut values = BTreeMap::new();
        let mut add = |path: &str, value: &str| {
            if !value.is_empty() {
                values.insert(format!("meta-data/{path}"), value.to_owned());
            }
        };
        for (path, member) in [
            ("ami-id", "ImageId"),
            ("hostname", "PrivateDnsName"),
            ("instance-id", "InstanceId"),
            ("instance-type", "InstanceType"),
            ("ipv6", "Ipv6Address"),
            ("local-hostname", "PrivateDnsName"),
            ("local-ipv4", "PrivateIpAddress"),
            ("public-ipv4", "PublicIpAddress"),
        ] {
            add(path, instance.text(member));
        }
        add("instance-life-cycle", instance.given("InstanceLifecycle").unwrap_or("on-demand"));
        add("mac", &instance.items("NetworkInterfaces").first().map(mac_of).unwrap_or_default());
        add("placement/availability-zone", zone);
        add("placement/availability-zone-id", &region.zone_id(zone).unwrap_or_default());
        add("placement/region", region.name());
        add("services/domain", domain);
        add("services/partition", region.partition());
        for interface in instance.items("NetworkInterfaces") {
            let mac = mac_of(interface);
            let subnet = SUBNET.get(self.cloud, &self.call, interface.text("SubnetId"));
            for (name, value) in [
                ("device-number", &*interface.integer("Attachment.DeviceIndex").to_string()),
                ("interface-id", interface.text("NetworkInterfaceId")),
                ("local-ipv4s", interface.text("PrivateIpAddress")),
                ("subnet-id", interface.text("SubnetId")),
                ("subnet-ipv4-cidr-block", subnet.unwrap_or_default().text("CidrBlock")),
                ("vpc-id", interface.text("VpcId")),
            ] {
                add(&format!("network/interfaces/macs/{mac}/{name}"), value);
            }
        }
        if instance.text("MetadataOptions.InstanceMetadataTags") == "enabled" {
            for tag in instance.items("Tags") {
                add(&format!("tags/instance/{}", tag.text("Key")), tag.text("Value"));
            }
        }
        if let Some(session) = self.session() {
            let path = format!("iam/security-credentials/{}", session.role_name);
            add(&path, &self.credentials(&session));
            add("iam/info", &self.profile());
        }
        values.insert("dynamic/instance-identity/document".to_owned(), self.identity());
        values
    }

    fn session(&self) -> Option<Session> {
        let role =
            iam::role_in_profile(self.cloud, self.instance.given("IamInstanceProfile.Arn")?)?;
        Some(Session {
            account: self.account.to_owned(),
            role_name: role.text("RoleName").to_owned(),
            role_id: role.text("RoleId").to_owned(),
            instance: self.instance.text(INSTANCE.id).to_owned(),
            expiry: self.call.now.checked_add(SESSION).ok()?,
        })
    }

    fn credentials(&self, session: &Session) -> String {
        document(&json!({
            "Code": "Success",
            "LastUpdated": format!("{:.0}", self.call.now),
            "Type": "AWS-HMAC",
            "AccessKeyId": session.access_key(),
            "SecretAccessKey": session.secret_key(),
            "Token": session.token(),
            "Expiration": format!("{:.0}", session.expiry),
        }))
    }

    fn profile(&self) -> String {
        document(&json!({
            "Code": "Success",
            "LastUpdated": format!("{:.0}", self.call.now),
            "InstanceProfileArn": self.instance.at("IamInstanceProfile.Arn"),
            "InstanceProfileId": self.instance.at("IamInstanceProfile.Id"),
        }))
    }

    fn identity(&self) -> String {
        let instance = &self.instance;
        document(&json!({
            "accountId": self.account,
            "architecture": instance["Architecture"],
            "availabilityZone": instance.at("Placement.AvailabilityZone"),
            "imageId": instance["ImageId"],
            "instanceId": instance[INSTANCE.id],
            "instanceType": instance["InstanceType"],
            "pendingTime": instance["LaunchTime"],
            "privateIp": instance["PrivateIpAddress"],
            "region": self.call.region.name(),
            "version": "2017-09-30",
        }))
    }
}

fn mac_of(interface: &Value) -> String {
    let digits = stable_hex(interface.text("NetworkInterfaceId"), 10);
    let derived = (0..5).fold("02".to_owned(), |mac, at| mac + ":" + &digits[2 * at..][..2]);
    interface.given("MacAddress").map_or(derived, String::from)
}

/// One member to a line, with a space on both sides of its colon, which scripts must allow for.
fn document(json: &Value) -> String {
    format!("{json:#}").replace("\": ", "\" : ")
}

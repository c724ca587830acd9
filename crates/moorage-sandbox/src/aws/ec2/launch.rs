//! Starting an instance, with its interfaces and volumes.

use serde_json::{Value, json};

use super::instance::{self, INSTANCE};
use super::interface::{self, INTERFACE};
use super::kind::names;
use super::subnet::SUBNET;
use super::volume::{self, VOLUME};
use super::{image, instance_type, key_pair, tagging, template, zone};
use crate::aws::arn::{self, Arn};
use crate::aws::call::{Call, pick};
use crate::aws::cloud::{Cloud, Step};
use crate::aws::error::{ApiError, Result, require};
use crate::aws::tags;
use crate::document::{Document, merge_patch};

/// The members of a launch template's data that an instance keeps as they are.
const KEPT: &[&str] = &[
    "CapacityReservationSpecification",
    "CpuOptions",
    "CreditSpecification",
    "DisableApiStop",
    "DisableApiTermination",
    "EbsOptimized",
    "ImageId",
    "InstanceInitiatedShutdownBehavior",
    "InstanceType",
    "KeyName",
    "MetadataOptions",
    "Placement",
    "PrivateDnsNameOptions",
    "UserData",
];

/// An instance that has passed every check, and is not stored yet.
pub struct Launch {
    pub instance: Value,
    interfaces: Vec<Value>,
    volumes: Vec<Value>,
}

impl Launch {
    /// `data` is a launch template's data, with a `SubnetId` unless its first interface has one.
    pub fn prepare(cloud: &Cloud, call: &Call, data: &Value) -> Result<Self> {
        let message = "The request must contain the parameter ImageId";
        require(data.has("ImageId"), "MissingParameter", message)?;
        let image = image::find(cloud, call, data.text("ImageId"))?;
        let mut instance = pick(data, KEPT);
        instance.fill("InstanceType", "m1.small");
        let (name, architecture) = (instance.text("InstanceType"), image.text("Architecture"));
        let fits = names(
            &instance_type::find(name)?,
            "ProcessorInfo.SupportedArchitectures",
            architecture,
        );
        let message = format!(
            "The architecture of the instance type {name} does not match the architecture \
             '{architecture}' of the specified AMI."
        );
        require(fits, "InvalidParameterValue", message)?;
        if let Some(name) = data.given("KeyName") {
            key_pair::by_names(cloud, call, &[name])?;
        }
        template::check_user_data(data)?;

        let id = INSTANCE.new_id();
        let interfaces = interfaces(cloud, call, data, &id)?;
        let zone = interfaces[0].text("AvailabilityZone");
        let is_near = zone::chosen(call, &data["Placement"])?.is_none_or(|wanted| wanted == zone);
        require(is_near, "InvalidParameterValue", "The subnet is in another availability zone")?;
        let volumes = volumes(call, data, &image, &id, zone)?;
        instance.fill_all(&pick(&interfaces[0], &["SubnetId", "VpcId", "PrivateIpAddress"]));
        instance.fill_all(&pick(&image, &["Architecture", "RootDeviceName", "RootDeviceType"]));
        instance.fill_all(&json!({
            "InstanceId": id, "State": instance::state("pending"), "LaunchTime": call.time(),
            "Placement.AvailabilityZone": zone, "Placement.Tenancy": "default",
            "IamInstanceProfile": profile(cloud, &data["IamInstanceProfile"])?,
            "InstanceLifecycle": data.at("InstanceMarketOptions.MarketType"),
            "Monitoring.State": if data.flag("Monitoring.Enabled") { "enabled" } else { "disabled" },
            "MetadataOptions.HttpEndpoint": "enabled", "MetadataOptions.HttpTokens": "optional",
        }));
        let mut launch = Self { instance, interfaces, volumes };
        launch.tag(&tagging::specified(data, INSTANCE.noun)?)?;
        Ok(launch)
    }

    /// Adds tags to the instance. Its metadata service cannot serve every key.
    pub fn tag(&mut self, added: &[Value]) -> Result<()> {
        let are_served = self.instance.text("MetadataOptions.InstanceMetadataTags") == "enabled";
        for key in added.iter().map(|tag| tag.text("Key")).filter(|_| are_served) {
            let is_valid =
                key.chars().all(|it| it.is_ascii_alphanumeric() || "-_+=,.@:".contains(it));
            let message =
                format!("'{key}' is not a valid tag key with InstanceMetadataTags enabled");
            require(is_valid, "InvalidParameterValue", message)?;
        }
        tags::merge(&mut self.instance, added);
        Ok(())
    }

    /// Stores the instance, which is in `state` after the operation time, and returns it.
    pub fn start(self, cloud: &mut Cloud, call: &Call, state: &str) -> Value {
        for interface in self.interfaces {
            INTERFACE.add(cloud, call, interface);
        }
        for volume in self.volumes {
            VOLUME.add(cloud, call, volume);
        }
        let instance = INSTANCE.add(cloud, call, self.instance);
        let settled = json!({ "State": instance::state(state) });
        INSTANCE.later(cloud, call, instance.text(INSTANCE.id), Step::Patch(settled));
        instance
    }
}

/// The tags by which an instance tells which version of which template it came from.
pub fn origin_tags(version: &Value) -> [Value; 2] {
    [
        json!({ "Key": "aws:ec2launchtemplate:id", "Value": version["LaunchTemplateId"] }),
        json!({ "Key": "aws:ec2launchtemplate:version", "Value": version["VersionNumber"].to_string() }),
    ]
}

fn profile(cloud: &Cloud, wanted: &Value) -> Result<Option<Value>> {
    let Some(given) = wanted.given("Arn").or(wanted.given("Name")) else { return Ok(None) };
    let is_meant = |arn: &str| {
        (arn == given || arn::tail(arn) == given)
            && Arn::parse(arn).is_some_and(|it| it.noun() == "instance-profile")
    };
    let found = cloud.list("arn:").find(|(arn, _)| is_meant(arn) && cloud.seen(arn).is_some());
    let (arn, body) = found.ok_or_else(|| {
        let (member, what) = if wanted.has("Arn") { ("arn", "ARN") } else { ("name", "name") };
        let message = format!(
            "Value ({given}) for parameter iamInstanceProfile.{member} is invalid. \
             Invalid IAM Instance Profile {what}"
        );
        ApiError::new("InvalidParameterValue", message)
    })?;
    Ok(Some(json!({ "Arn": arn, "Id": body.text("InstanceProfileId") })))
}

/// At least one interface.
fn interfaces(cloud: &Cloud, call: &Call, data: &Value, instance: &str) -> Result<Vec<Value>> {
    let mut requests = data.items("NetworkInterfaces").to_vec();
    let message = "Network interfaces and an instance-level security groups may not be specified \
                   on the same request";
    require(
        requests.is_empty() || !data.has("SecurityGroupIds"),
        "InvalidParameterCombination",
        message,
    )?;
    if requests.is_empty() {
        let mut only = pick(data, &["PrivateIpAddress", "Ipv6AddressCount"]);
        only.fill_all(&json!({ "DeviceIndex": 0, "Groups": data["SecurityGroupIds"] }));
        requests.push(only);
    }
    // Each takes its addresses from what the earlier ones have left.
    let mut scratch = (requests.len() > 1).then(|| cloud.clone());
    let mut drafts = Vec::new();
    for mut request in requests {
        let message = "Each network interface requires a device index.";
        require(request.has("DeviceIndex"), "InvalidParameterValue", message)?;
        let subnet = data.given("SubnetId").or(request.given("SubnetId"));
        let subnet = subnet
            .ok_or_else(|| ApiError::new("VPCIdNotSpecified", "No default VPC for this user"))?;
        let subnet = SUBNET.find(cloud, call, subnet)?;
        request.fill("AssociatePublicIpAddress", subnet.flag("MapPublicIpOnLaunch"));
        let mut body =
            interface::draft(scratch.as_ref().unwrap_or(cloud), call, &subnet, &request)?;
        interface::join_default_group(cloud, call, &mut body);
        let (index, is_ephemeral) =
            (request.integer("DeviceIndex"), request["DeleteOnTermination"] != false);
        body.set("Attachment", interface::attachment(call, Some(instance), index, is_ephemeral));
        body.set("Status", "in-use");
        body.set_items("TagSet", tagging::specified(data, INTERFACE.noun)?);
        if let Some(scratch) = &mut scratch {
            INTERFACE.add(scratch, call, body.clone());
        }
        drafts.push(body);
    }
    Ok(drafts)
}

/// The image's disks, as the request changes them, and those that it adds.
fn volumes(
    call: &Call,
    data: &Value,
    image: &Value,
    instance: &str,
    zone: &str,
) -> Result<Vec<Value>> {
    let mut mappings = image.items("BlockDeviceMappings").to_vec();
    for given in data.items("BlockDeviceMappings") {
        let device = given.text("DeviceName");
        let Some(own) = mappings.iter_mut().find(|it| it["DeviceName"] == device) else {
            mappings.push(given.clone());
            continue;
        };
        let least = own.integer("Ebs.VolumeSize");
        merge_patch(own, given);
        let message = format!("The volume for {device} is smaller than its snapshot, of {least}GB");
        require(own.integer("Ebs.VolumeSize") >= least, "InvalidBlockDeviceMapping", message)?;
    }
    let draft = |mapping: &Value| {
        let mut request = mapping["Ebs"].clone();
        request.set("Size", request["VolumeSize"].clone());
        let mut body = volume::draft(call, zone, &request)?;
        let (device, is_ephemeral) =
            (mapping.text("DeviceName"), request["DeleteOnTermination"] != false);
        body.fill_all(&volume::attached(call, &VOLUME.new_id(), instance, device, is_ephemeral));
        body.set_items("Tags", tagging::specified(data, VOLUME.noun)?);
        Ok(body)
    };
    mappings.iter().filter(|it| it.has("Ebs") && !it.has("NoDevice")).map(draft).collect()
}

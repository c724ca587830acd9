//! What an instance is made from.

use async_trait::async_trait;
use moorage_core::{Field, Fields, Invalid, Json, Schema, Type};
use moorage_engine::Freshness::Survey;
use serde_json::json;

use super::{Query, absent};
use crate::{
    client::{ApiError, Client, Reply, found},
    ec2::{collection::KEY_PAIRS, exactly_one, ids::id_row, user_data, wire::call},
    rows::{self, flag, number, output, text},
};

pub(super) struct Image;

#[async_trait]
impl Query for Image {
    const KIND: &'static str = "aws.ec2.image";

    fn rows() -> Vec<Field> {
        vec![
            id_row!("id", "ami").api("imageId"),
            // `*` and `?` are wildcards.
            text("name"),
            // An account, `self` or `amazon`.
            text("owner").api("imageOwnerId"),
            output("architecture"),
            output("root_device_name"),
            number("root_volume_size").by_kind().computed(),
        ]
    }

    fn check(arguments: &Fields) -> Vec<Invalid> {
        let mut faults = exactly_one(arguments, &["id", "name"]);
        if arguments.contains_key("name") && !arguments.contains_key("owner") {
            faults.push(Invalid::new("owner", "is required: anyone can publish under any name"));
        }
        faults
    }

    async fn answer(client: &Client, schema: &Schema, asked: &Fields) -> Result<Fields, ApiError> {
        let text = |path| asked.text(path).unwrap_or_default();
        let (wanted, parameters) = match asked.text("id") {
            Some(id) => (id.to_owned(), json!({"ImageId": [id]})),
            None => {
                let filters = json!([{"Name": "name", "Value": [text("name")]}]);
                let wanted = format!("named {:?} of owner {}", text("name"), text("owner"));
                // A pinned name outlives its image's deprecation.
                let owners = [text("owner")];
                (wanted, json!({"Owner": owners, "Filter": filters, "IncludeDeprecated": true}))
            }
        };
        let request = call("DescribeImages", parameters);
        let images = found(client.list(&request, "imagesSet", Survey).await)?.unwrap_or_default();
        let usable =
            images.iter().filter(|i| i.text("imageState").is_none_or(|s| s == "available"));
        let newest = usable.max_by_key(|image| (image.text("creationDate"), image.text("imageId")));
        let image = newest.ok_or_else(|| absent("image", &wanted, asked))?;
        let mut fields = rows::decode(schema, image);
        let mut devices = image.items("blockDeviceMapping").iter();
        let root = devices.find(|device| device.text("deviceName") == image.text("rootDeviceName"));
        if let Some(size) = root.and_then(|root| root.number("ebs.volumeSize")) {
            fields.set("root_volume_size", size);
        }
        Ok(fields)
    }
}

pub(super) struct InstanceType;

#[async_trait]
impl Query for InstanceType {
    const KIND: &'static str = "aws.ec2.instance_type";

    fn rows() -> Vec<Field> {
        vec![
            text("instance_type").required(),
            Field::new("architectures", Type::texts())
                .api("processorInfo.supportedArchitectures")
                .computed(),
            number("vcpus").api("vCpuInfo.defaultVCpus").computed(),
            number("memory_mib").api("memoryInfo.sizeInMiB").computed(),
            flag("is_burstable").api("burstablePerformanceSupported").computed(),
            number("instance_store_disks").by_kind().computed(),
            number("gpus").by_kind().computed(),
        ]
    }

    async fn answer(client: &Client, schema: &Schema, asked: &Fields) -> Result<Fields, ApiError> {
        let name = asked.text("instance_type").unwrap_or_default();
        let request = call("DescribeInstanceTypes", json!({"InstanceType": [name]}));
        let types = match client.list(&request, "instanceTypeSet", Survey).await {
            Err(error) if error.code().starts_with("InvalidInstanceType") => Default::default(),
            types => types?,
        };
        let found = types.iter().find(|found| found.text("instanceType") == Some(name));
        let found = found.ok_or_else(|| absent("instance type", name, asked))?;
        let count = |path| found.items(path).iter().filter_map(|each: &Json| each.number("count"));
        Ok(rows::decode(schema, found)
            .with("instance_store_disks", count("instanceStorageInfo.disks").sum::<i64>())
            .with("gpus", count("gpuInfo.gpus").sum::<i64>()))
    }
}

pub(super) struct KeyPair;

#[async_trait]
impl Query for KeyPair {
    const KIND: &'static str = "aws.ec2.key_pair";

    fn rows() -> Vec<Field> {
        vec![text("key_name").required(), output("id").api("keyPairId")]
    }

    async fn answer(client: &Client, schema: &Schema, asked: &Fields) -> Result<Fields, ApiError> {
        let name = asked.text("key_name").unwrap_or_default();
        let pair = KEY_PAIRS.find(client, name, Survey).await?;
        Ok(rows::decode(schema, &pair.ok_or_else(|| absent("key pair", name, asked))?))
    }
}

/// What the machines of an earlier version of a launch template were given to run.
pub(super) struct TemplateVersion;

#[async_trait]
impl Query for TemplateVersion {
    const KIND: &'static str = "aws.ec2.launch_template_version";

    fn rows() -> Vec<Field> {
        let user_data = user_data::row().under("", "launchTemplateData").computed();
        vec![text("id").by_kind().required(), text("version").by_kind().required(), user_data]
    }

    async fn answer(client: &Client, schema: &Schema, asked: &Fields) -> Result<Fields, ApiError> {
        let [id, version] = ["id", "version"].map(|path| asked.text(path).unwrap_or_default());
        let parameters = json!({"LaunchTemplateId": id, "LaunchTemplateVersion": [version]});
        let request = call("DescribeLaunchTemplateVersions", parameters);
        let versions = client.list(&request, "launchTemplateVersionSet", Survey).await?;
        let missing = || absent("launch template version", &format!("{id}:{version}"), asked);
        Ok(rows::decode(schema, versions.first().ok_or_else(missing)?))
    }
}

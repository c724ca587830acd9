//! Systems Manager's parameters, to read only: planted ones, and the public ones that name images.

mod images;

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::call::Call;
use super::cloud::Cloud;
use super::ec2;
use super::error::{ApiError, Result};
use super::schema::Schema;
use super::service::Service;
use crate::document::Document;

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::parse(include_str!("ssm.schema")));

pub static SERVICE: Service = Service {
    signing_name: "ssm",
    schema: &SCHEMA,
    throttling: "ThrottlingException",
    kind: |arn| (arn.noun() == "parameter").then_some("aws.ssm.parameter"),
    actions: &[("GetParameter", get), ("GetParameters", get_many)],
};

fn get(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let name = call.input.text("Name");
    let parameter = find(cloud, call, name).ok_or_else(|| {
        ApiError::new("ParameterNotFound", format!("Parameter {name} not found."))
    })?;
    Ok(json!({ "Parameter": parameter }))
}

fn get_many(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut reply = json!({ "Parameters": [], "InvalidParameters": [] });
    for name in call.input.texts("Names") {
        match find(cloud, call, name) {
            Some(parameter) => reply.push("Parameters", parameter),
            None => reply.push("InvalidParameters", name.into()),
        }
    }
    Ok(reply)
}

fn find(cloud: &mut Cloud, call: &Call, name: &str) -> Option<Value> {
    let resource = format!("parameter/{}", name.trim_start_matches('/'));
    let arn = call.arn("ssm", &resource);
    let mut parameter = cloud.get(&arn).cloned().or_else(|| {
        let image = images::named_by(name)?;
        Some(json!({
            "Value": ec2::image::public_id(cloud, call, image.owner, &image.name),
            "ARN": format!("arn:{}:ssm:{}::{resource}", call.region.partition(), call.region),
            "DataType": "aws:ec2:image",
        }))
    })?;
    parameter.fill_all(&json!({
        "Name": name,
        "ARN": arn,
        "Type": "String",
        "DataType": "text",
        "Version": 1,
        "LastModifiedDate": "2026-01-01T00:00:00Z",
    }));
    Some(parameter)
}

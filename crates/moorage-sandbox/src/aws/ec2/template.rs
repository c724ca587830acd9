//! Launch templates. A template's body keeps its versions in `Versions`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::kind::Kind;
use super::listing::{Listing, narrow};
use super::tagging;
use crate::aws::call::{Call, pick};
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result, require};
use crate::document::{Document, entries};

pub static TEMPLATE: Kind = Kind {
    name: "aws.ec2.launch_template",
    noun: "launch-template",
    prefix: "lt",
    id: "LaunchTemplateId",
    not_found: "InvalidLaunchTemplateId.NotFound",
    complete,
};

const LISTING: Listing = Listing {
    ids: "LaunchTemplateIds",
    list: "LaunchTemplates",
    page_sizes: 1..=200,
    filters: &[("create-time", "CreateTime"), ("launch-template-name", NAME)],
};

const VERSIONS: Listing = Listing {
    ids: "Versions",
    list: "LaunchTemplateVersions",
    page_sizes: 1..=200,
    filters: &[
        ("image-id", "LaunchTemplateData.ImageId"),
        ("instance-type", "LaunchTemplateData.InstanceType"),
        ("is-default-version", "DefaultVersion"),
    ],
};

const NAME: &str = "LaunchTemplateName";
const MAX_USER_DATA_BYTES: usize = 16_384;
pub const TAGGABLE: &[&str] =
    &["instance", "network-interface", "spot-instances-request", "volume"];

fn complete(_: &Cloud, _: &Call, template: &mut Value) {
    template.fill_all(&json!({
        NAME: template[TEMPLATE.id], "DefaultVersionNumber": 1, "LatestVersionNumber": 1,
    }));
    let only =
        json!({ "VersionNumber": template["LatestVersionNumber"], "LaunchTemplateData": {} });
    template.fill("Versions", json!([only]));
}

/// The template that `request` gives by its id or its name.
pub fn find(cloud: &Cloud, call: &Call, request: &Value) -> Result<Value> {
    match (request.given(TEMPLATE.id), request.given(NAME)) {
        (Some(id), None) => TEMPLATE.find(cloud, call, id),
        (None, Some(name)) => {
            let id = TEMPLATE.ids_naming(cloud, call, NAME, name).pop().unwrap_or_default();
            TEMPLATE.find(cloud, call, &id).map_err(|_| no_such_name(name))
        }
        (id, _) => Err(ApiError::new(
            id.map_or("MissingParameter", |_| "InvalidParameterCombination"),
            "Either a launch template ID or a launch template name must be specified, but not both.",
        )),
    }
}

fn no_such_name(name: &str) -> ApiError {
    let message =
        format!("The specified launch template, with template name {name}, does not exist.");
    ApiError::new("InvalidLaunchTemplateName.NotFoundException", message)
}

/// A version by its number, or as `$Latest` or `$Default`.
pub fn version(template: &Value, wanted: &str) -> Result<Value> {
    let number = match wanted {
        "$Latest" => template.integer("LatestVersionNumber"),
        "$Default" => template.integer("DefaultVersionNumber"),
        _ => wanted.parse().unwrap_or_default(),
    };
    let found = template.items("Versions").iter().find(|it| it["VersionNumber"] == number);
    found.map(|version| described(template, version)).ok_or_else(|| {
        let message = format!("Could not find launch template version {wanted}");
        ApiError::new("InvalidLaunchTemplateId.VersionNotFound", message)
    })
}

fn described(template: &Value, version: &Value) -> Value {
    let mut version = version.clone();
    version.fill_all(&pick(template, &[TEMPLATE.id, NAME, "CreatedBy"]));
    version.set("DefaultVersion", version["VersionNumber"] == template["DefaultVersionNumber"]);
    version
}

pub fn check_user_data(data: &Value) -> Result<()> {
    const MALFORMED: &str = "InvalidUserData.Malformed";
    let bytes = STANDARD.decode(data.text("UserData"));
    let bytes =
        bytes.map_err(|_| ApiError::new(MALFORMED, "Invalid BASE64 encoding of user data."))?;
    require(bytes.len() <= MAX_USER_DATA_BYTES, MALFORMED, "User data is limited to 16384 bytes.")
}

/// What a template names is not checked until something is launched from it.
fn new_version(call: &Call, number: i64, mut data: Value) -> Result<Value> {
    for (member, value) in entries(&call.input["LaunchTemplateData"]) {
        data.set(member, value.clone());
    }
    check_user_data(&data)?;
    tagging::check_specifications(&data, TAGGABLE)?;
    let message = "The version description must be at most 255 characters.";
    require(call.input.text("VersionDescription").len() <= 255, "InvalidParameterValue", message)?;
    let mut version = call.pick(&["VersionDescription"]);
    version.fill_all(&json!({
        "VersionNumber": number, "CreateTime": call.time(), "LaunchTemplateData": data,
    }));
    Ok(version)
}

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let name = call.input.text(NAME);
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || "().-/_".contains(it);
    let is_valid = (3..=128).contains(&name.len()) && name.chars().all(is_allowed);
    let message = "A launch template name must be 3 to 128 letters, digits, or any of - ( ) . / _";
    require(is_valid, "InvalidLaunchTemplateName.MalformedException", message)?;
    let is_free = TEMPLATE.naming(cloud, call, NAME, name).is_empty();
    let message = "Launch template name already in use.";
    require(is_free, "InvalidLaunchTemplateName.AlreadyExistsException", message)?;
    let body = json!({
        NAME: name, "CreateTime": call.time(), "CreatedBy": call.global_arn("iam", "user/sandbox"),
        "DefaultVersionNumber": 1, "LatestVersionNumber": 1,
        "Versions": [new_version(call, 1, json!({}))?],
    });
    let mut template = TEMPLATE.create(cloud, call, body)?;
    template.unset("Versions");
    Ok(json!({ "LaunchTemplate": template }))
}

pub fn create_version(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let template = find(cloud, call, &call.input)?;
    let source = call.input.given("SourceVersion").map(|it| version(&template, it)).transpose()?;
    let data = source.map_or_else(|| json!({}), |mut it| it["LaunchTemplateData"].take());
    // The number of a deleted version is never used again.
    let number = template.integer("LatestVersionNumber").max(template.integer("LastDeleted")) + 1;
    let version = new_version(call, number, data)?;
    let reply = json!({ "LaunchTemplateVersion": described(&template, &version) });
    TEMPLATE.edit(cloud, call, template.text(TEMPLATE.id), |stored| {
        stored.set("Versions", [template.items("Versions"), &[version]].concat());
        stored.set("LatestVersionNumber", number);
    });
    Ok(reply)
}

pub fn modify(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut template = find(cloud, call, &call.input)?;
    let wanted = call.input.given("DefaultVersion").unwrap_or("$Default");
    let number = version(&template, wanted)?.integer("VersionNumber");
    TEMPLATE
        .edit(cloud, call, template.text(TEMPLATE.id), |it| it.set("DefaultVersionNumber", number));
    template.set("DefaultVersionNumber", number);
    template.unset("Versions");
    Ok(json!({ "LaunchTemplate": template }))
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut all = TEMPLATE.listed(cloud, call);
    narrow(&mut all, NAME, &call.input.texts("LaunchTemplateNames")).map_err(no_such_name)?;
    LISTING.of(&TEMPLATE, call, all)
}

pub fn describe_versions(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let wanted = call.input.texts("Versions");
    let is_for_all = !call.input.has(TEMPLATE.id) && !call.input.has(NAME);
    let templates =
        if is_for_all && !wanted.is_empty() && wanted.iter().all(|it| it.starts_with('$')) {
            TEMPLATE.listed(cloud, call)
        } else {
            vec![find(cloud, call, &call.input)?]
        };
    let mut all = Vec::new();
    for template in &templates {
        if wanted.is_empty() {
            all.extend(template.items("Versions").iter().map(|it| described(template, it)));
        }
        all.extend(wanted.iter().map(|it| version(template, it)).collect::<Result<Vec<_>>>()?);
    }
    all.dedup();
    let bound = |member: &str, default| call.input.text(member).parse().unwrap_or(default);
    let numbers = bound("MinVersion", 0)..=bound("MaxVersion", i64::MAX);
    all.retain(|version| numbers.contains(&version.integer("VersionNumber")));
    VERSIONS.page(call, all, |version| {
        let newest_first = i64::MAX.saturating_sub(version.integer("VersionNumber"));
        format!("{} {newest_first}", version.text(TEMPLATE.id))
    })
}

/// A group that uses a template does not hold it.
pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let template = find(cloud, call, &call.input)?;
    TEMPLATE.remove(cloud, call, template.text(TEMPLATE.id));
    Ok(json!({ "LaunchTemplate": template }))
}

pub fn delete_versions(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut template = find(cloud, call, &call.input)?;
    let (mut deleted, mut kept) = (Vec::new(), Vec::new());
    for wanted in call.input.texts("Versions") {
        let number: i64 = wanted.parse().unwrap_or_default();
        let mut item = pick(&template, &[TEMPLATE.id, NAME]);
        item.set("VersionNumber", number);
        let (code, message) = match version(&template, &number.to_string()) {
            Err(error) => ("launchTemplateVersionDoesNotExist", error.message),
            Ok(version) if version.flag("DefaultVersion") => {
                ("unexpectedError", "The default version cannot be deleted.".to_owned())
            }
            Ok(_) => {
                template.remove_items("Versions", |it| it["VersionNumber"] == number);
                template.set("LastDeleted", number.max(template.integer("LastDeleted")));
                deleted.push(item);
                continue;
            }
        };
        item.set("ResponseError", json!({ "Code": code, "Message": message }));
        kept.push(item);
    }
    let latest = template.items("Versions").iter().map(|it| it.integer("VersionNumber")).max();
    TEMPLATE.edit(cloud, call, template.text(TEMPLATE.id), |stored| {
        stored.set("Versions", template["Versions"].clone());
        stored.set("LastDeleted", template["LastDeleted"].clone());
        stored.set("LatestVersionNumber", latest);
    });
    Ok(json!({
        "SuccessfullyDeletedLaunchTemplateVersions": deleted,
        "UnsuccessfullyDeletedLaunchTemplateVersions": kept,
    }))
}

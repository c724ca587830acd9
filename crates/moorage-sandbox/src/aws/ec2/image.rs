//! Machine images. Public ones exist unasked, under any id and any name.

use serde_json::{Value, json};

use super::filter::Filters;
use super::kind::Kind;
use super::listing::Listing;
use crate::aws::arn::ACCOUNT;
use crate::aws::call::{Call, stable_hex};
use crate::aws::cloud::Cloud;
use crate::aws::error::Result;
use crate::document::Document;

pub static IMAGE: Kind = Kind {
    name: "aws.ec2.image",
    noun: "image",
    prefix: "ami",
    id: "ImageId",
    not_found: "InvalidAMIID.NotFound",
    complete: |_, _, image| complete(image),
};

const LISTING: Listing = Listing {
    ids: "ImageIds",
    list: "Images",
    page_sizes: 5..=1000,
    filters: &[
        ("architecture", "Architecture"),
        ("image-id", "ImageId"),
        ("image-type", "ImageType"),
        ("is-public", "Public"),
        ("name", "Name"),
        ("owner-alias", "ImageOwnerAlias"),
        ("owner-id", "OwnerId"),
        ("root-device-name", "RootDeviceName"),
        ("root-device-type", "RootDeviceType"),
        ("state", "State"),
        ("virtualization-type", "VirtualizationType"),
    ],
};

const AMAZON: &str = "137112412989";

/// How a public image's id ends tells its architecture and root device, even after a restart.
const VARIANTS: [(&str, &str, &str); 4] = [
    ("e640", "x86_64", "/dev/sda1"),
    ("e641", "x86_64", "/dev/xvda"),
    ("a640", "arm64", "/dev/sda1"),
    ("a641", "arm64", "/dev/xvda"),
];

fn complete(image: &mut Value) {
    let id = image.text(IMAGE.id);
    let variant = VARIANTS.iter().find(|(ending, ..)| id.ends_with(ending));
    let (_, architecture, device) = variant.unwrap_or(&VARIANTS[0]);
    let disk = json!({
        "SnapshotId": format!("snap-{}", stable_hex(id, 17)), "VolumeSize": 8, "VolumeType": "gp3",
        "DeleteOnTermination": true, "Encrypted": false,
    });
    let device = image.given("RootDeviceName").unwrap_or(device);
    image.fill_all(&json!({
        "Name": id, "Architecture": architecture, "State": "available", "Public": false,
        "CreationDate": "2025-01-01T00:00:00.000Z", "ImageType": "machine", "EnaSupport": true,
        "VirtualizationType": "hvm", "PlatformDetails": "Linux/UNIX", "RootDeviceType": "ebs",
        "RootDeviceName": device, "BlockDeviceMappings": [{ "DeviceName": device, "Ebs": disk }],
    }));
}

/// The id of the public image with this owner and name.
pub fn public_id(cloud: &mut Cloud, call: &Call, owner: &str, name: &str) -> String {
    let owner_id = if owner.bytes().all(|byte| byte.is_ascii_digit()) { owner } else { AMAZON };
    let is_arm = name.contains("arm64") || name.contains("aarch64");
    let uses_xvda = ["al20", "amzn", "debian", "Flatcar"].iter().any(|it| name.starts_with(it));
    let (ending, ..) = VARIANTS[usize::from(is_arm) * 2 + usize::from(uses_xvda)];
    let digits = stable_hex(&format!("{} {owner_id} {name}", call.region), 12);
    let id = format!("ami-0{digits}{ending}");
    let mut facts = json!({ "Name": name, "OwnerId": owner_id });
    facts.set("ImageOwnerAlias", (owner != owner_id).then_some(owner));
    cloud.set_note(&id, facts);
    id
}

/// A planted image, or else a public one.
pub fn find(cloud: &Cloud, call: &Call, id: &str) -> Result<Value> {
    IMAGE.find(cloud, call, id).or_else(|error| {
        if error.code != IMAGE.not_found {
            return Err(error);
        }
        let mut image = cloud.note(id).cloned().unwrap_or_default();
        image.fill_all(&json!({ "ImageId": id, "OwnerId": AMAZON, "Public": true }));
        complete(&mut image);
        Ok(image)
    })
}

pub fn is_owned_by(resource: &Value, owners: &[&str]) -> bool {
    let is_owner = |owner: &&str| match *owner {
        "self" => resource.text("OwnerId") == ACCOUNT,
        _ => resource.text("OwnerId") == *owner || resource.text("ImageOwnerAlias") == *owner,
    };
    owners.is_empty() || owners.iter().any(is_owner)
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (filters, owners) = (call.input.items("Filters"), call.input.texts("Owners"));
    let values = |name: &str| -> Vec<&str> {
        filters.iter().filter(|it| it["Name"] == name).flat_map(|it| it.texts("Values")).collect()
    };
    let admitted = Filters::parse(filters, LISTING.filters)?;
    let mut all = IMAGE.listed(cloud, call);
    let mut ids: Vec<_> = [call.input.texts("ImageIds"), values("image-id")]
        .concat()
        .into_iter()
        .map(String::from)
        .collect();
    if ids.is_empty() && !all.iter().any(|it| admitted.admit(it) && is_owned_by(it, &owners)) {
        let named = [owners.clone(), values("owner-id"), values("owner-alias")].concat();
        let other = named.iter().find(|&&owner| owner != "self" && owner != ACCOUNT);
        if let Some(owner) = other.copied().or(named.is_empty().then_some("amazon")) {
            let is_arm = values("architecture") == ["arm64"];
            let names = values("name").into_iter().map(|pattern| plausible_name(pattern, is_arm));
            ids.extend(names.map(|name| public_id(cloud, call, owner, &name)));
        }
    }
    for id in ids {
        if all.iter().all(|image| image.text(IMAGE.id) != id) {
            all.push(find(cloud, call, &id)?);
        }
    }
    all.retain(|image| is_owned_by(image, &owners));
    LISTING.of(&IMAGE, call, all)
}

/// A name that a filter's value matches.
fn plausible_name(pattern: &str, is_arm: bool) -> String {
    let mut name = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            '*' if is_arm && !pattern.contains("arm64") => name += "arm64-20250101",
            '*' => name += "20250101",
            '?' => name.push('0'),
            '\\' => name.push(characters.next().unwrap_or('\\')),
            literal => name.push(literal),
        }
    }
    name
}

//! Images: a project's own, and those that Google and its partners publish.

use http::StatusCode;
use serde_json::{Value, json};

use super::collection::{Collection, Draft};
use super::write::label_fingerprint;
use super::{errors, link, links, read};
use crate::document::Document;
use crate::google::call::{Call, Outcome};
use crate::google::cloud::Cloud;
use crate::google::error::{ApiError, Result};
use crate::google::id;

pub(super) const IMAGES: Collection = Collection {
    links: &[("sourceDisk", "disks")],
    output: &["archiveSizeBytes", "status"],
    check_deletable: |_, id, _| check_writable(id),
    ..Collection::plain("images", admit)
};

const SIZE_GB: i64 = 10;
const NEWEST_PUBLIC_VERSION: &str = "v20260101";

fn is_public(id: &str) -> bool {
    id::project(id).ends_with("-cloud")
}

/// The image that `id` names, if it is a well-formed one of a public project.
pub fn public(id: &str) -> Option<Value> {
    let name = id::name(id);
    if !is_public(id) || id::collection(id) != IMAGES.name || !id::is_label(name, 63) {
        return None;
    }
    Some(json!({
        "architecture": if name.contains("arm64") { "ARM64" } else { "X86_64" },
        "diskSizeGb": SIZE_GB.to_string(),
        "family": name.rsplit_once("-v").map_or(name, |(family, _)| family),
        "guestOsFeatures": [{ "type": "UEFI_COMPATIBLE" }, { "type": "GVNIC" }],
        "sourceType": "RAW",
        "status": "READY",
    }))
}

/// The image that a reference names, by itself or as the newest of its family.
pub(super) fn find(cloud: &Cloud, reference: &str, project: &str) -> Result<Value> {
    let named = links::qualify(reference, project);
    let id = match named.split('/').collect::<Vec<_>>()[2..] {
        ["global", "images", "family", family] | ["zones", _, "imageFamilyViews", family] => {
            newest(cloud, id::project(&named), family)
        }
        ["global", "images", _] => Some(named.clone()),
        _ => {
            return Err(errors::invalid("sourceImage", &reference.into(), "The URL is malformed."));
        }
    };
    id.and_then(|id| Some(read::identified(&id, cloud.get(&id)?.into_owned())))
        .ok_or_else(|| errors::not_found(&named))
}

fn newest(cloud: &Cloud, project: &str, family: &str) -> Option<String> {
    let global = format!("projects/{project}/global");
    let made = cloud.list_stored(&global, IMAGES.name).into_iter();
    made.filter(|(_, image)| image["family"] == family && !image.has("deprecated"))
        .max_by_key(|(_, image)| image.text("creationTimestamp").to_owned())
        .map(|(id, _)| id)
        .or_else(|| {
            is_public(&global).then(|| format!("{global}/images/{family}-{NEWEST_PUBLIC_VERSION}"))
        })
}

pub(super) fn of_family(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let family = format!("global/images/family/{}", id::name(&call.path));
    let image = find(cloud, &family, call.project())?;
    Ok(Outcome::read(if call.verb() == "get" { json!({ "image": image }) } else { image }))
}

fn check_writable(id: &str) -> Result<()> {
    if is_public(id) {
        let message = format!("Required permission to change '{id}'");
        return Err(ApiError::classic(StatusCode::FORBIDDEN, "forbidden", message));
    }
    Ok(())
}

fn admit(cloud: &Cloud, draft: &mut Draft) -> Result<()> {
    check_writable(draft.id)?;
    let body = &mut draft.body;
    body.set("labelFingerprint", label_fingerprint(body));
    if draft.before.is_some() {
        return Ok(());
    }
    let size = if let Some(reference) = body.given("sourceImage") {
        let source = find(cloud, reference, id::project(draft.id))?;
        body.set("sourceImage", link(id::from_link(source.text("selfLink"))));
        source.integer("diskSizeGb")
    } else if let Some(disk) = body.given("sourceDisk") {
        cloud.get(id::from_link(disk)).map_or(0, |disk| disk.integer("sizeGb"))
    } else if body.has("rawDisk.source") {
        0
    } else {
        return Err(errors::required("sourceDisk"));
    };
    let size = size.max(SIZE_GB).to_string();
    body.fill_all(&json!({ "diskSizeGb": size, "sourceType": "RAW", "status": "READY" }));
    Ok(())
}

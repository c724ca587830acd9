//! Cloud KMS: key rings, keys and their versions. They hold no key material, and are never removed.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::call::{Call, Outcome};
use super::cloud::{Change, Cloud};
use super::error::{ApiError, Result};
use super::page::{self, Page};
use super::{id, policy, projects, update_mask};
use crate::document::Document;

const SYMMETRIC: &str = "ENCRYPT_DECRYPT";
const THIRTY_DAYS: &str = "2592000s";
const EDITABLE: &[&str] =
    &["labels", "nextRotationTime", "rotationPeriod", "versionTemplate.algorithm"];

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let path = call.path.as_str();
    match call.verb() {
        "create" if id::name(path) == "keyRings" => {
            let (id, ring) = begin(cloud, call, "keyRingId")?;
            Ok(Outcome::write(ring.clone(), vec![Change::put(&id, ring)]))
        }
        "create" => create_key(cloud, call),
        "get" => Ok(Outcome::read(with_primary(cloud, find(cloud, path)?))),
        "patch" => {
            let mut key = find(cloud, path)?;
            update_mask::apply(&mut key, &call.body, call.parameter("updateMask"), EDITABLE)?;
            check_key(&key)?;
            Ok(Outcome::write(with_primary(cloud, key.clone()), vec![Change::put(path, key)]))
        }
        "getIamPolicy" => {
            find(cloud, path)?;
            let version = call.integer_parameter("options.requestedPolicyVersion");
            policy::get(cloud, path, version.unwrap_or(0))
        }
        "setIamPolicy" => find(cloud, path).and_then(|_| policy::set(cloud, path, &call.body)),
        "list" => {
            find(cloud, id::parent(path))?;
            let versions = cloud.list(id::parent(path), "cryptoKeyVersions").into_iter();
            let versions = versions.map(|(id, body)| (id.clone(), named(&id, body.into_owned())));
            let page = Page::of(call, page::size(call, "pageSize", 100, 1000)?, versions)?;
            Ok(Outcome::read(page.into_body("cryptoKeyVersions")))
        }
        "destroy" => destroy_version(cloud, call),
        _ => Err(call.unhandled()),
    }
}

fn find(cloud: &Cloud, id: &str) -> Result<Value> {
    let body = cloud.get(id).ok_or_else(|| ApiError::not_found(format!("{id} not found.")))?;
    Ok(named(id, body.into_owned()))
}

fn named(id: &str, mut body: Value) -> Value {
    body.fill_all(&json!({ "name": id, "createTime": projects::EPOCH }));
    body
}

/// Only a symmetric key has a primary version. Here that is always its first.
fn with_primary(cloud: &Cloud, mut body: Value) -> Value {
    if body.text("purpose") == SYMMETRIC {
        let first = find(cloud, &format!("{}/cryptoKeyVersions/1", body.text("name")));
        body.set("primary", first.ok());
    }
    body
}

/// The id and the body of what `call` creates, whose name is in the query's `parameter`.
fn begin(cloud: &Cloud, call: &Call, parameter: &str) -> Result<(String, Value)> {
    let name = call.parameter(parameter).unwrap_or_default();
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    if !(1..=63).contains(&name.len()) || !name.chars().all(is_allowed) {
        return Err(ApiError::invalid(format!("{parameter} must match [a-zA-Z0-9_-]{{1,63}}.")));
    }
    let id = format!("{}/{name}", call.path);
    if cloud.get(&id).is_some() {
        return Err(ApiError::already_exists(format!("{id} already exists.")));
    }
    let mut body = call.body.clone();
    body.set("name", id.as_str());
    body.set("createTime", call.now.to_string());
    Ok((id, body))
}

fn create_key(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    find(cloud, id::parent(&call.path))?;
    let (id, mut key) = begin(cloud, call, "cryptoKeyId")?;
    if key.text("purpose") == SYMMETRIC {
        key.fill("versionTemplate.algorithm", "GOOGLE_SYMMETRIC_ENCRYPTION");
    }
    key.fill("versionTemplate.protectionLevel", "SOFTWARE");
    key.fill("destroyScheduledDuration", THIRTY_DAYS);
    if key["importOnly"] == false {
        key.unset("importOnly");
    }
    check_key(&key)?;

    let mut changes = vec![Change::put(&id, key.clone())];
    if call.parameter("skipInitialVersionCreation") != Some("true") {
        if key["importOnly"] == true {
            return Err(ApiError::invalid("An import-only key must skip its initial version."));
        }
        let mut version = key.at("versionTemplate").clone();
        let name = format!("{id}/cryptoKeyVersions/1");
        version.fill_all(
            &json!({ "name": name, "state": "ENABLED", "createTime": key["createTime"] }),
        );
        if key.text("purpose") == SYMMETRIC {
            key.set("primary", version.clone());
        }
        changes.push(Change::put(&name, version));
    }
    Ok(Outcome::write(key, changes))
}

fn check_key(key: &Value) -> Result<()> {
    let period = key.given("rotationPeriod").and_then(duration);
    let fault = if key.given("purpose").is_none() {
        "CryptoKey.purpose is required."
    } else if key.given("versionTemplate.algorithm").is_none() {
        "CryptoKey.version_template.algorithm is required for this purpose."
    } else if period.is_some() && key.text("purpose") != SYMMETRIC {
        "Only keys with purpose ENCRYPT_DECRYPT support automatic rotation."
    } else if period.is_some_and(|period| period < SignedDuration::from_hours(24)) {
        "CryptoKey.rotation_period must be at least 24 hours."
    } else if period.is_some() && key.given("nextRotationTime").is_none() {
        "CryptoKey.next_rotation_time is required if rotation_period is set."
    } else if id::bad_resource_label(key.at("labels")).is_some() {
        "CryptoKey.labels has a key or a value that is not allowed."
    } else {
        return Ok(());
    };
    Err(ApiError::invalid(fault))
}

fn destroy_version(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let (mut version, key) = (find(cloud, &call.path)?, find(cloud, id::scope(&call.path))?);
    if !matches!(version.text("state"), "ENABLED" | "DISABLED") {
        let state = version.text("state");
        return Err(ApiError::failed_precondition(format!("{} is {state}.", call.path)));
    }
    let wait = duration(key.given("destroyScheduledDuration").unwrap_or(THIRTY_DAYS));
    let due = wait.and_then(|wait| call.now.checked_add(wait).ok());
    version.set("state", "DESTROY_SCHEDULED");
    version.set("destroyTime", due.map(|due| due.to_string()));
    Ok(Outcome::write(version.clone(), vec![Change::put(&call.path, version)]))
}

fn duration(text: &str) -> Option<SignedDuration> {
    text.parse().ok()
}

//! IAM service accounts. Their calls take effect at once, with no operation.

use http::StatusCode;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::call::{Call, Outcome};
use super::cloud::{Change, Cloud};
use super::error::{ApiError, Result};
use super::operation::Operation;
use super::page::{self, Page};
use super::schema::Api;
use super::{id, policy, token};
use crate::document::Document;

/// The fields that a user sets, with their limits in bytes.
const EDITABLE: [(&str, usize); 2] = [("displayName", 100), ("description", 256)];

/// The operations, which no API shows, by which the others come to know of a new account.
const ANNOUNCEMENTS: &str = "announcements";

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    match call.verb() {
        "create" => return create(cloud, call),
        "list" => return list(cloud, call),
        _ => {}
    }
    let (id, mut account) =
        find(cloud, call.project(), id::name(&call.path)).ok_or_else(|| unknown(call))?;
    match call.verb() {
        "get" => Ok(Outcome::read(account)),
        "delete" => Ok(Outcome::write(json!({}), vec![Change::remove(&id)])),
        "enable" | "disable" => {
            account.set("disabled", (call.verb() == "disable").then_some(true));
            Ok(Outcome::write(json!({}), vec![Change::put(&id, account)]))
        }
        "patch" => {
            let mask = call
                .body
                .given("updateMask")
                .ok_or_else(|| ApiError::invalid("update_mask is required."))?;
            edit(&mut account, call.body.at("serviceAccount"), mask)?;
            Ok(Outcome::write(account.clone(), vec![Change::put(&id, account)]))
        }
        "update" => {
            edit(&mut account, &call.body, "displayName")?;
            Ok(Outcome::write(account.clone(), vec![Change::put(&id, account)]))
        }
        "getIamPolicy" => policy::get(
            cloud,
            &id,
            call.integer_parameter("options.requestedPolicyVersion").unwrap_or(0),
        ),
        "setIamPolicy" => policy::set(cloud, &id, &call.body),
        _ => Err(call.unhandled()),
    }
}

/// With no project to check the caller's access in, IAM does not admit that an account is missing.
fn unknown(call: &Call) -> ApiError {
    if call.project() != "-" {
        return ApiError::not_found("Unknown service account");
    }
    let permission = format!("iam.serviceAccounts.{}", call.verb());
    let message = format!("Permission '{permission}' denied on resource (or it may not exist).");
    ApiError::rpc(StatusCode::FORBIDDEN, message)
}

/// Refuses a policy, a cluster or a pool that names an account which is still too new.
pub fn check_known(cloud: &Cloud, call: &Call) -> Result<()> {
    let is_to_gke = call.endpoint.api == Api::Container && call.verb() == "create";
    if !is_to_gke && call.verb() != "setIamPolicy" {
        return Ok(());
    }
    let running = cloud.running().iter();
    let mut too_new = running.filter_map(|it| it.id.strip_prefix(ANNOUNCEMENTS)?.strip_prefix('/'));
    let is_named = |email: &&str| {
        let body = call.body.to_string();
        ['"', ':'].iter().any(|before| body.contains(&format!("{before}{email}\"")))
    };
    match too_new.find(is_named) {
        None => Ok(()),
        Some(email) if is_to_gke => Err(ApiError::failed_precondition(format!(
            "Failed precondition: failed to check status for \"{email}\"; \
             Verify if principal exists and is valid."
        ))),
        Some(email) => Err(ApiError::invalid(format!("Service account {email} does not exist."))),
    }
}

fn announcement(cloud: &Cloud, call: &Call, account: &str) -> Option<Operation> {
    (!cloud.consistency_lag.is_zero()).then(|| Operation {
        id: format!("{ANNOUNCEMENTS}/{}", id::name(account)),
        target: account.to_owned(),
        due: call.now.checked_add(cloud.consistency_lag).unwrap_or(Timestamp::MAX),
        on_finish: Vec::new(),
        running: Value::Null,
        done: Value::Null,
    })
}

/// Finds an account by its email or unique id. The project `-` stands for any.
pub fn find(cloud: &Cloud, project: &str, key: &str) -> Option<(String, Value)> {
    cloud
        .stored()
        .filter(|(id, _)| {
            id::collection(id) == "serviceAccounts"
                && (project == "-" || project == id::project(id))
        })
        .map(|(id, account)| (id.to_owned(), identified(id, account.clone())))
        .find(|(id, account)| id::name(id) == key || account.text("uniqueId") == key)
}

fn identified(id: &str, mut account: Value) -> Value {
    account.fill("uniqueId", unique_id(id));
    account.fill_all(&json!({
        "name": id,
        "projectId": id::project(id),
        "email": id::name(id),
        "oauth2ClientId": account["uniqueId"],
        "etag": "MDEwMjE5MjA=",
    }));
    account
}

fn unique_id(seed: &str) -> String {
    format!("10{}", token::numeric_id(seed))
}

fn create(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let (project, name) = (call.project(), call.body.text("accountId"));
    if name.len() < 6 || !id::is_label(name, 30) {
        return Err(ApiError::invalid(format!(
            "The account ID \"{name}\" must be 6 to 30 characters long and match [a-z]([-a-z0-9]*[a-z0-9])."
        )));
    }
    let id = format!("{}/{name}@{project}.iam.gserviceaccount.com", call.path);
    if cloud.get(&id).is_some() {
        let message =
            format!("Service account {name} already exists within project projects/{project}.");
        return Err(ApiError::already_exists(message)
            .with_detail("ResourceInfo", json!({ "resourceName": id })));
    }
    let mut account = identified(&id, json!({ "uniqueId": unique_id(&token::random_hex()) }));
    edit(&mut account, call.body.at("serviceAccount"), "displayName,description")?;
    let made = Outcome::write(account.clone(), vec![Change::put(&id, account)]);
    Ok(Outcome { operation: announcement(cloud, call, &id), ..made })
}

fn edit(account: &mut Value, sent: &Value, mask: &str) -> Result<()> {
    for path in mask.split(',').map(str::trim) {
        let (field, limit) = EDITABLE
            .into_iter()
            .find(|(field, _)| id::snake_case(field) == id::snake_case(path))
            .ok_or_else(|| ApiError::invalid(format!("Invalid path in update_mask: {path}")))?;
        if sent.text(field).len() > limit {
            return Err(ApiError::invalid(format!(
                "The {field} must be at most {limit} bytes long."
            )));
        }
        account.set(field, sent.given(field));
    }
    Ok(())
}

fn list(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let accounts = cloud.list(id::parent(&call.path), "serviceAccounts").into_iter();
    let accounts =
        accounts.map(|(id, account)| (id.clone(), identified(&id, account.into_owned())));
    let page = Page::of(call, page::size(call, "pageSize", 20, 100)?, accounts)?;
    Ok(Outcome::read(page.into_body("accounts")))
}

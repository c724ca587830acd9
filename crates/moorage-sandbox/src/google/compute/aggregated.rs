//! The shape of a list across all scopes of a project.

use http::{Method, StatusCode};
use serde_json::{Map, Value, json};

use crate::document::Document;
use crate::google::call::Call;
use crate::google::error::{ApiError, Result};
use crate::google::field_mask::FieldMask;
use crate::google::{geography, id};

/// Refuses a list that an unreachable place would leave incomplete, unless that was asked for.
pub fn check_reachable(call: &Call) -> Result<()> {
    let refused = match call.verb() {
        "aggregatedList" => {
            scopes(call).iter().any(|scope| !call.reaches(id::name(scope)))
                && call.flag("returnPartialSuccess") != Some(true)
        }
        _ => !call.reaches(id::place(&call.path)),
    };
    if refused {
        let message = "Internal error. Please try again or contact Google Support.";
        return Err(ApiError::classic(StatusCode::SERVICE_UNAVAILABLE, "backendError", message));
    }
    Ok(())
}

/// Refuses a `fields` mask that names what this collection's aggregated list does not have.
pub fn check_mask(call: &Call) -> Result<()> {
    let mask = call.parameter("fields").filter(|_| call.verb() == "aggregatedList");
    let Some(mask) = mask else { return Ok(()) };
    let lacking = match (id::name(&call.path), call.endpoint.version()) {
        ("targetHttpProxies", "v1") => "warning",
        ("instanceTemplates", _) => "unreachables",
        _ => "",
    };
    let usual = ["id", "items", "kind", "nextPageToken", "selfLink", "unreachables", "warning"];
    let known: Vec<_> = usual.into_iter().filter(|name| *name != lacking).collect();
    FieldMask::parse(mask)?.check_top(&known)
}

pub fn kind(collection: &str) -> String {
    match collection {
        "healthChecks" | "urlMaps" => format!("compute#{collection}AggregatedList"),
        _ => format!("compute#{}AggregatedList", id::singular(collection)),
    }
}

/// Files a page's members under their scopes. Every other scope gets a warning.
pub fn arrange(call: &Call, members: Vec<(Value, String)>, reply: &mut Value) {
    let collection = id::name(&call.path);
    let mut items = Map::new();
    for (body, id) in members {
        let scope = id::scope(&id).splitn(3, '/').last().unwrap_or_default();
        let listed = items.entry(scope).or_insert_with(|| json!({ collection: [] }));
        if let Value::Array(listed) = &mut listed[collection] {
            listed.push(body);
        }
    }
    for scope in scopes(call) {
        let (code, message) = if call.reaches(id::name(&scope)) {
            (
                "NO_RESULTS_ON_PAGE",
                format!("There are no results for scope '{scope}' on this page."),
            )
        } else {
            reply.push("unreachables", scope.as_str().into());
            ("UNREACHABLE", format!("The scope '{scope}' could not be reached."))
        };
        let data = json!([{ "key": "scope", "value": scope }]);
        items.entry(scope).or_insert_with(
            || json!({ "warning": { "code": code, "message": message, "data": data } }),
        );
    }
    reply.set("items", items);
}

/// The scopes in which the listed collection exists, or all of them if that is asked for.
fn scopes(call: &Call) -> Vec<String> {
    let all = call.flag("includeAllScopes") == Some(true);
    let exists_in = |scope: &str| {
        let path = format!("projects/p/{scope}/{}", id::name(&call.path));
        all || call.schema().method(&Method::GET, &path).is_some()
    };
    let mut scopes = Vec::new();
    if exists_in("global") {
        scopes.push("global".to_owned());
    }
    if exists_in("regions/r") {
        scopes.extend(geography::regions().map(|region| format!("regions/{region}")));
    }
    if exists_in("zones/z") {
        let zones = geography::regions().flat_map(geography::zones);
        scopes.extend(zones.map(|zone| format!("zones/{zone}")));
    }
    scopes
}

//! Compute's errors, in its own words.

use http::StatusCode;
use serde_json::Value;

use crate::google::error::ApiError;
use crate::google::id;

pub fn not_found(id: &str) -> ApiError {
    ApiError::classic(
        StatusCode::NOT_FOUND,
        "notFound",
        format!("The resource '{id}' was not found"),
    )
}

pub fn already_exists(id: &str) -> ApiError {
    ApiError::classic(
        StatusCode::CONFLICT,
        "alreadyExists",
        format!("The resource '{id}' already exists"),
    )
}

pub fn not_ready(id: &str) -> ApiError {
    ApiError::classic(
        StatusCode::BAD_REQUEST,
        "resourceNotReady",
        format!("The resource '{id}' is not ready"),
    )
}

pub fn stale_fingerprint() -> ApiError {
    ApiError::classic(StatusCode::PRECONDITION_FAILED, "conditionNotMet", "Invalid fingerprint.")
}

pub fn required(field: &str) -> ApiError {
    ApiError::classic(
        StatusCode::BAD_REQUEST,
        "required",
        format!("Required field 'resource.{field}' not specified"),
    )
}

pub fn invalid_parameter(name: &str, value: &str, why: &str) -> ApiError {
    ApiError::classic(
        StatusCode::BAD_REQUEST,
        "invalid",
        format!("Invalid value for field '{name}': '{value}'. {why}"),
    )
}

pub fn invalid(field: &str, value: &Value, why: &str) -> ApiError {
    let shown = match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    invalid_parameter(&format!("resource.{field}"), &shown, why)
}

pub fn in_use_message(id: &str, holder: &str) -> String {
    let noun = id::snake_case(&id::singular(id::collection(id)));
    format!("The {noun} resource '{id}' is already being used by '{holder}'")
}

pub fn in_use(id: &str, holder: &str) -> ApiError {
    ApiError::classic(
        StatusCode::BAD_REQUEST,
        "resourceInUseByAnotherResource",
        in_use_message(id, holder),
    )
}

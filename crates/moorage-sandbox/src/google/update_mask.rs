//! Updates that name the fields that they change.

use serde_json::Value;

use super::error::{ApiError, Result};
use super::id::snake_case;
use crate::document::Document;

/// Copies each field in `mask` from `sent`, and clears one that `sent` lacks.
pub fn apply(
    stored: &mut Value,
    sent: &Value,
    mask: Option<&str>,
    editable: &[&str],
) -> Result<()> {
    let mask = mask.ok_or_else(|| ApiError::invalid("update_mask is required."))?;
    for path in mask.split(',').map(str::trim) {
        let field = (editable.iter().find(|field| snake_case(field) == snake_case(path)))
            .ok_or_else(|| ApiError::invalid(format!("Invalid path in update_mask: {path}")))?;
        stored.set(field, sent.at(field).clone());
    }
    Ok(())
}

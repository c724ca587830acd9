//! Cloud KMS: the keys that encrypt a cluster's secrets and disks.

mod key;
mod ring;

use key::Key;
use moorage_core::{Fields, Invalid, Value};
use ring::Ring;

use crate::{kind::Kind, names};

/// By Terraform type.
pub(crate) static KINDS: &[(&str, &dyn Kind)] =
    &[("google_kms_crypto_key", &Key), ("google_kms_key_ring", &Ring)];

/// The collections on the way to a ring, and to a key.
const TO_RING: &[&str] = &["projects", "locations", "keyRings"];
pub(crate) const TO_KEY: &[&str] = &["projects", "locations", "keyRings", "cryptoKeys"];

/// Spells the ring or key at `path` in full. The provider also takes the names alone, joined by
/// slashes, with or without the project's.
pub(crate) fn expand(
    fields: &mut Fields,
    path: &str,
    collections: &[&str],
    settings: &Fields,
) -> Option<Invalid> {
    let written = names::relative(fields.text(path)?);
    let segments: Vec<_> = written.split('/').collect();
    let project = names::setting(settings, "project");
    let parts: Vec<_> = if segments.iter().step_by(2).eq(collections) {
        segments.iter().skip(1).step_by(2).copied().collect()
    } else if segments.len() + 1 != collections.len() {
        segments
    } else if project == Some(Value::Unknown) {
        fields.set(path, Value::Unknown);
        return None;
    } else {
        project.as_ref().and_then(Value::as_text).into_iter().chain(segments).collect()
    };
    if parts.len() != collections.len() || !parts.iter().copied().all(names::is_segment) {
        let form: Vec<_> = collections.iter().map(|each| format!("{each}/NAME")).collect();
        return Some(Invalid::new(path, format!("must be an id, like {:?}", form.join("/"))));
    }
    let id: Vec<_> = collections.iter().zip(parts).map(|(c, name)| format!("{c}/{name}")).collect();
    fields.set(path, id.join("/"));
    None
}

fn check_name(value: &Value) -> Option<String> {
    let name = value.as_text()?;
    let is_valid = (1..=63).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    (!is_valid).then(|| "must be 1 to 63 letters, digits, hyphens and underscores".to_owned())
}

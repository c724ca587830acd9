//! The opaque values that a server hands out: ids, fingerprints, times.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde_json::Value;
use sha2::{Digest, Sha256};
use uuid::Uuid;

/// 64 random hexadecimal digits.
pub fn random_hex() -> String {
    hex(&Uuid::new_v4().to_string())
}

/// 64 hexadecimal digits that depend on `seed` alone.
pub fn hex(seed: &str) -> String {
    hex::encode(Sha256::digest(seed))
}

/// A number that looks random and depends on `seed` alone.
pub fn number(seed: &str) -> u64 {
    Sha256::digest(seed)[..8].iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// A Compute id: nineteen digits that fit a signed 64-bit integer.
pub fn numeric_id(seed: &str) -> String {
    (10_u64.pow(18) + number(seed) % (8 * 10_u64.pow(18))).to_string()
}

/// Depends on content alone, so that undoing a change restores a resource exactly.
pub fn fingerprint(content: &Value) -> String {
    STANDARD.encode(number(&content.to_string()).to_be_bytes())
}

/// As [`fingerprint`], in GKE's spelling.
pub fn short_fingerprint(content: &Value) -> String {
    format!("{:08x}", number(&content.to_string()) >> 32)
}

/// Always with six decimals, so that times sort as text.
pub fn time(at: Timestamp) -> String {
    format!("{at:.6}")
}

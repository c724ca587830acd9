//! The temporary credentials of an instance's role.
//!
//! Nothing is stored: the session token says whose they are, and both keys follow from it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::call::stable_hex;
use super::error::{ApiError, Result};

/// Sets these keys apart from all others, which are accepted unseen.
const KEY_PREFIX: &str = "ASIAINSTANCE";

#[derive(Serialize, Deserialize)]
pub struct Session {
    pub account: String,
    pub role_name: String,
    pub role_id: String,
    pub instance: String,
    pub expiry: Timestamp,
}

impl Session {
    pub fn token(&self) -> String {
        STANDARD.encode(serde_json::to_vec(self).unwrap_or_default())
    }

    pub fn access_key(&self) -> String {
        format!("{KEY_PREFIX}{}", stable_hex(&self.token(), 8).to_uppercase())
    }

    pub fn secret_key(&self) -> String {
        stable_hex(&format!("secret {}", self.token()), 40)
    }

    /// `None` for a key that no metadata service gave out.
    pub fn of(access_key: &str, token: Option<&str>, now: Timestamp) -> Result<Option<Self>> {
        if !access_key.starts_with(KEY_PREFIX) {
            return Ok(None);
        }
        let json = token.and_then(|token| STANDARD.decode(token).ok());
        let session = json.and_then(|json| serde_json::from_slice::<Self>(&json).ok());
        let refusal = |code, state| {
            let message = format!("The security token included in the request is {state}");
            Err(ApiError::new(code, message).with_status(403))
        };
        match session.filter(|session| session.access_key() == access_key) {
            None => refusal("InvalidClientTokenId", "invalid."),
            Some(session) if session.expiry <= now => refusal("ExpiredToken", "expired"),
            session => Ok(session),
        }
    }
}

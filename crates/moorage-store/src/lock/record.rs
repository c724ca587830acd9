//! The stored form of a lock.

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Holder;
use crate::Error;

const FORMAT_VERSION: u64 = 1;

/// `id` and `renewals` make every write's bytes new. S3's ETag is a hash of them, so a
/// renewal that repeated itself would not be seen.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    format_version: u64,
    id: Uuid,
    pub(super) renewals: u64,
    term_ms: u32,
    /// `None` once released.
    pub(super) holder: Option<Holder>,
}

impl Record {
    pub(super) fn held(holder: Holder, term: Duration) -> Self {
        let term_ms = term.as_millis().try_into().unwrap_or(u32::MAX);
        Self { holder: Some(holder), term_ms, ..Self::free() }
    }

    pub(super) fn free() -> Self {
        let id = Uuid::new_v4();
        Self { format_version: FORMAT_VERSION, id, renewals: 0, term_ms: 0, holder: None }
    }

    /// How long the holder asks to be waited for.
    pub(super) fn term(&self) -> Duration {
        Duration::from_millis(self.term_ms.into())
    }

    pub(super) fn encode(&self) -> Bytes {
        let mut json = serde_json::to_vec_pretty(self).expect("a record is plain data");
        json.push(b'\n');
        json.into()
    }

    pub(super) fn decode(bytes: &[u8], place: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u64,
        }
        let damaged = |error: serde_json::Error| Error::DamagedLock {
            place: place.into(),
            cause: error.to_string(),
        };
        let version = serde_json::from_slice::<Versioned>(bytes).map_err(damaged)?.format_version;
        if version > FORMAT_VERSION {
            return Err(Error::NewerLock { place: place.into(), version });
        }
        serde_json::from_slice(bytes).map_err(damaged)
    }
}

//! The stored objects.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::call::{Call, Service};

/// By key, in the byte order in which they are listed.
pub type Bucket = BTreeMap<String, Object>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Buckets {
    gcs: BTreeMap<String, Bucket>,
    s3: BTreeMap<String, Bucket>,
    last_generation: i64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Object {
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    pub content: Bytes,
    /// The content's MD5 in quotes, so writing the same bytes again does not change it.
    pub etag: String,
    pub generation: i64,
    pub modified: Timestamp,
    /// The headers that are stored with the object and sent back with it.
    pub headers: BTreeMap<String, String>,
}

impl Buckets {
    pub(super) fn bucket(&self, call: &Call) -> Option<&Bucket> {
        match call.service {
            Service::Gcs => self.gcs.get(&call.bucket),
            Service::S3 => self.s3.get(&call.bucket),
        }
    }

    pub(super) fn bucket_mut(&mut self, call: &Call) -> &mut Bucket {
        let buckets = match call.service {
            Service::Gcs => &mut self.gcs,
            Service::S3 => &mut self.s3,
        };
        buckets.entry(call.bucket.clone()).or_default()
    }

    pub(super) fn object(&self, call: &Call) -> Option<&Object> {
        self.bucket(call)?.get(&call.key)
    }

    /// A time in microseconds, as GCS's are, and never the same twice.
    pub(super) fn next_generation(&mut self, now: Timestamp) -> i64 {
        self.last_generation = now.as_microsecond().max(self.last_generation.saturating_add(1));
        self.last_generation
    }
}

fn to_base64<S: Serializer>(content: &Bytes, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&STANDARD.encode(content))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
    let text = String::deserialize(deserializer)?;
    STANDARD.decode(text).map(Bytes::from).map_err(serde::de::Error::custom)
}

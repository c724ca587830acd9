//! An object's bytes. The sandbox's data is rewritten at every change, so a large object is saved
//! in a file of its own, which the data only names.

use std::ops::Deref;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use md5::{Digest, Md5};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const LARGE: usize = 1 << 20;

#[derive(Clone)]
pub struct Content {
    pub bytes: Bytes,
    /// The number of its file, if it is large.
    pub file: Option<i64>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Saved {
    Base64(String),
    Apart { file: i64 },
}

impl Content {
    /// No other object has had this `generation`.
    pub fn new(bytes: Bytes, generation: i64) -> Self {
        Self { file: (bytes.len() > LARGE).then_some(generation), bytes }
    }

    /// Its MD5 in quotes. That of a large object is opaque, as if it had come in parts.
    pub fn etag(&self) -> String {
        match self.file {
            Some(number) => format!("\"{number:032x}-1\""),
            None => format!("\"{}\"", hex::encode(Md5::digest(&self.bytes))),
        }
    }
}

impl Deref for Content {
    type Target = Bytes;

    fn deref(&self) -> &Bytes {
        &self.bytes
    }
}

impl Serialize for Content {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let inline = || Saved::Base64(STANDARD.encode(&self.bytes));
        self.file.map_or_else(inline, |file| Saved::Apart { file }).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Content {
    /// The bytes of a large object are left for the data folder to fill in.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match Saved::deserialize(deserializer)? {
            Saved::Apart { file } => Self { bytes: Bytes::new(), file: Some(file) },
            Saved::Base64(text) => {
                Self { bytes: STANDARD.decode(text).map_err(de::Error::custom)?.into(), file: None }
            }
        })
    }
}

//! The stored objects.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use http::{Method, StatusCode};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::access::Acl;
use super::call::{Call, Service};
use super::content::Content;
use super::error::{self, StorageError};
use super::tagging::Tags;
use super::xml::empty;
use crate::aws::Region;
use crate::clock;
use crate::document::Document;
use crate::exchange::Reply;

/// By key, in the byte order in which they are listed.
pub type Bucket = BTreeMap<String, Object>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Buckets {
    gcs: BTreeMap<String, Bucket>,
    pub(super) s3: BTreeMap<String, Bucket>,
    /// The S3 buckets that were created, configured or planted. The others have no settings.
    #[serde(default)]
    pub(super) declared: BTreeMap<String, Declared>,
    /// The only S3 buckets that do not exist.
    #[serde(default)]
    pub(super) deleted: BTreeSet<String>,
    last_generation: i64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Declared {
    pub partition: String,
    /// The bucket's settings.
    pub body: Value,
}

impl Declared {
    pub fn new(call: &Call, body: Value) -> Self {
        let partition = Region::parse(call.region()).map_or("aws", |region| region.partition());
        Self { partition: partition.to_owned(), body }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Object {
    pub content: Content,
    pub etag: String,
    pub generation: i64,
    pub modified: Timestamp,
    /// The headers that are stored with the object and sent back with it.
    pub headers: BTreeMap<String, String>,
    #[serde(default)]
    pub acl: Acl,
    #[serde(default)]
    pub tags: Tags,
}

impl Buckets {
    /// The bytes of each object that is saved apart, by the number of its file.
    pub fn large(&self) -> BTreeMap<i64, &Bytes> {
        let objects = self.gcs.values().chain(self.s3.values()).flat_map(Bucket::values);
        objects.filter_map(|object| Some((object.content.file?, &object.content.bytes))).collect()
    }

    /// Gives those objects their bytes, once the rest has been loaded.
    pub fn fill<E>(&mut self, read: impl Fn(i64) -> Result<Bytes, E>) -> Result<(), E> {
        let buckets = self.gcs.values_mut().chain(self.s3.values_mut());
        for Object { content, .. } in buckets.flat_map(Bucket::values_mut) {
            if let Some(number) = content.file {
                content.bytes = read(number)?;
            }
        }
        Ok(())
    }

    /// The content of the latest object whose key is wanted, in any bucket of either cloud.
    pub fn newest(&self, is_wanted: impl Fn(&str) -> bool) -> Option<Bytes> {
        let all = self.gcs.values().chain(self.s3.values()).flatten();
        let wanted = all.filter(|(key, _)| is_wanted(key)).map(|(_, object)| object);
        wanted.max_by_key(|object| object.generation).map(|object| object.content.bytes.clone())
    }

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

    pub(super) fn object_mut(&mut self, call: &Call) -> error::Result<&mut Object> {
        self.bucket_mut(call).get_mut(&call.key).ok_or_else(StorageError::no_such_key)
    }

    pub(super) fn new_object(&mut self, content: Bytes) -> Object {
        let modified = clock::now();
        // A time in microseconds, as GCS's are, and never the same twice.
        let generation = modified.as_microsecond().max(self.last_generation.saturating_add(1));
        self.last_generation = generation;
        let content = Content::new(content, generation);
        let etag = content.etag();
        let (headers, acl, tags) = Default::default();
        Object { content, etag, generation, modified, headers, acl, tags }
    }

    pub(super) fn settings(&self, call: &Call) -> &Value {
        self.declared.get(&call.bucket).map_or(&Value::Null, |bucket| &bucket.body)
    }

    pub(super) fn settings_mut(&mut self, call: &Call) -> &mut Value {
        let bucket = self.declared.entry(call.bucket.clone());
        &mut bucket.or_insert_with(|| Declared::new(call, json!({}))).body
    }

    /// Answers a DELETE of one setting, and refuses any other method.
    pub(super) fn delete_setting(&mut self, call: &Call, name: &str) -> error::Result<Reply> {
        if call.request.method() != Method::DELETE {
            return Err(call.unsupported());
        }
        if let Some(bucket) = self.declared.get_mut(&call.bucket) {
            bucket.body.unset(name);
        }
        Ok(empty(StatusCode::NO_CONTENT))
    }

    pub(super) fn remove_bucket(&mut self, name: &str) {
        self.s3.remove(name);
        self.declared.remove(name);
        self.deleted.insert(name.to_owned());
    }
}

//! S3's buckets and objects as resources, for the control routes.
//!
//! Only a bucket that was created, configured or planted is listed, with its objects. So a state
//! store in a bucket that merely exists does not show.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::access::Acl;
use super::buckets::{Buckets, Declared, Object};
use super::object::S3_METADATA;
use super::tagging;
use crate::document::{Document, entries};

impl Buckets {
    /// Whether `id` is the ARN of a bucket or an object.
    pub fn owns(id: &str) -> bool {
        split(id).is_some()
    }

    pub fn inventory(&self) -> Vec<Value> {
        let mut listed = Vec::new();
        for (name, bucket) in &self.declared {
            let arn = format!("arn:{}:s3:::{name}", bucket.partition);
            listed.push(json!({ "id": arn, "kind": "aws.s3.bucket", "body": bucket.body }));
            listed.extend(self.s3.get(name).into_iter().flatten().map(|(key, object)| {
                let body = describe(object);
                json!({ "id": format!("{arn}/{key}"), "kind": "aws.s3.object", "body": body })
            }));
        }
        listed
    }

    /// An object whose body has no `Body` keeps the content that it has.
    pub fn plant(&mut self, id: &str, body: Value) -> Result<(), String> {
        let (partition, name, key) = split(id).ok_or_else(|| not_of_s3(id))?;
        let mut bucket = Declared { partition: partition.to_owned(), body: json!({}) };
        if key.is_empty() {
            bucket.body = body;
            self.declared.insert(name.to_owned(), bucket);
        } else {
            let existing = self.s3.get(name).and_then(|objects| objects.get(key));
            let content = match body.at("Body").as_str() {
                Some(text) => Bytes::from(text.to_owned()),
                None => existing.map(|object| object.content.bytes.clone()).unwrap_or_default(),
            };
            let mut object = self.new_object(content);
            object.acl = (Option::<Acl>::deserialize(body.at("ACL")))
                .map_err(|error| format!("the ACL of `{id}`: {error}"))?
                .unwrap_or_default();
            object.tags = tagging::from_tag_set(&body);
            object.headers = entries(body.at("Metadata"))
                .filter_map(|(key, value)| Some((format!("{S3_METADATA}{key}"), value.as_str()?)))
                .chain(body.given("ContentType").map(|it| ("content-type".to_owned(), it)))
                .map(|(name, value)| (name, value.to_owned()))
                .collect();
            self.s3.entry(name.to_owned()).or_default().insert(key.to_owned(), object);
            self.declared.entry(name.to_owned()).or_insert(bucket);
        }
        self.deleted.remove(name);
        Ok(())
    }

    pub fn uproot(&mut self, id: &str) -> Result<(), String> {
        let (_, name, key) = split(id).ok_or_else(|| not_of_s3(id))?;
        if key.is_empty() {
            self.remove_bucket(name);
            return Ok(());
        }
        let removed = self.s3.get_mut(name).and_then(|objects| objects.remove(key));
        removed.map(drop).ok_or_else(|| format!("`{id}` does not exist"))
    }
}

/// The partition, the bucket, and the key, which is empty for a bucket.
fn split(id: &str) -> Option<(&str, &str, &str)> {
    let (partition, rest) = id.strip_prefix("arn:")?.split_once(':')?;
    let path = rest.strip_prefix("s3:::")?;
    let (bucket, key) = path.split_once('/').unwrap_or((path, ""));
    (!bucket.is_empty()).then_some((partition, bucket, key))
}

fn not_of_s3(id: &str) -> String {
    format!("`{id}` is not the ARN of a bucket or an object")
}

/// Leaves out the content, which may be a secret.
fn describe(object: &Object) -> Value {
    let metadata: Map<_, _> = (object.headers.iter())
        .filter_map(|(name, value)| Some((name.strip_prefix(S3_METADATA)?.into(), json!(value))))
        .collect();
    let mut body = json!({
        "ETag": object.etag,
        "ContentLength": object.content.len(),
        "Metadata": metadata,
        "ACL": object.acl,
        "TagSet": tagging::to_tag_set(&object.tags),
    });
    body.set("ContentType", object.headers.get("content-type").cloned());
    body
}

//! Listing a bucket, in both versions of the call.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::StatusCode;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::buckets::{Bucket, Buckets, Object};
use super::call::{Call, Service};
use super::error::{Result, StorageError};
use super::xml::{self, text};
use crate::exchange::Reply;

const MAX_KEYS: usize = 1000;
const URL_ENCODED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

/// An object, or without one, a prefix that stands for all the keys below it.
type Entry<'a> = (&'a str, Option<&'a Object>);

struct Query<'a> {
    second_version: bool,
    prefix: &'a str,
    delimiter: Option<&'a str>,
    after: String,
    max_keys: usize,
    url_encoded: bool,
}

pub fn list(buckets: &Buckets, call: &Call) -> Result<Reply> {
    let query = Query::of(call)?;
    let empty = Bucket::new();
    let mut entries = query.entries(buckets.bucket(call).unwrap_or(&empty));
    let truncated = query.max_keys > 0 && entries.len() > query.max_keys;
    entries.truncate(query.max_keys);

    let mut body = text("Name", &call.bucket) + &query.name("Prefix", query.prefix);
    body.extend(query.delimiter.map(|delimiter| query.name("Delimiter", delimiter)));
    body.extend(query.url_encoded.then(|| text("EncodingType", "url")));
    body.extend(query.second_version.then(|| text("KeyCount", entries.len())));
    body.extend([text("MaxKeys", query.max_keys), text("IsTruncated", truncated)]);
    body.extend(entries.last().filter(|_| truncated).map(|(last, _)| query.next_page(last)));
    // Objects come before prefixes.
    entries.sort_by_key(|(_, object)| object.is_none());
    body.extend(entries.iter().map(|entry| query.describe(call.service, *entry)));

    let namespace = match call.service {
        Service::Gcs => "http://doc.s3.amazonaws.com/2006-03-01",
        Service::S3 => xml::S3_NAMESPACE,
    };
    let root = format!(r#"<ListBucketResult xmlns="{namespace}">{body}</ListBucketResult>"#);
    Ok(xml::reply(StatusCode::OK, &root))
}

impl<'a> Query<'a> {
    fn of(call: &'a Call) -> Result<Self> {
        let is = |name, only_value| match call.parameter(name) {
            Some(value) if value != only_value => Err(StorageError::invalid_argument(name)),
            value => Ok(value.is_some()),
        };
        let second_version = is("list-type", "2")?;
        let paging: &[_] =
            if second_version { &["start-after", "continuation-token"] } else { &["marker"] };
        let common = ["list-type", "prefix", "delimiter", "max-keys", "encoding-type"];
        call.allow_parameters(&[&common, paging].concat())?;

        let after = match call.parameter("continuation-token") {
            Some(token) => (STANDARD.decode(token).ok())
                .and_then(|key| String::from_utf8(key).ok())
                .ok_or_else(|| StorageError::invalid_argument("continuation-token"))?,
            None => call.parameter(paging[0]).unwrap_or_default().into(),
        };
        let max_keys = call.parameter("max-keys").map_or(Ok(MAX_KEYS), str::parse);
        Ok(Self {
            second_version,
            prefix: call.parameter("prefix").unwrap_or_default(),
            delimiter: call.parameter("delimiter").filter(|delimiter| !delimiter.is_empty()),
            after,
            max_keys: max_keys
                .map_err(|_| StorageError::invalid_argument("max-keys"))?
                .min(MAX_KEYS),
            url_encoded: is("encoding-type", "url")?,
        })
    }

    /// Everything from where the page starts to the end of the listing.
    fn entries<'b>(&self, bucket: &'b Bucket) -> Vec<Entry<'b>> {
        let entry = |(key, object): (&'b String, &'b Object)| {
            let rest = key.strip_prefix(self.prefix)?;
            let below = self.delimiter.and_then(|delimiter| rest.split_once(delimiter));
            Some(match below {
                Some((_, below)) => (&key[..key.len() - below.len()], None),
                None => (key.as_str(), Some(object)),
            })
        };
        let mut entries: Vec<_> =
            bucket.iter().filter_map(entry).filter(|(name, _)| **name > *self.after).collect();
        entries.dedup_by_key(|(name, _)| *name);
        entries
    }

    fn next_page(&self, last: &str) -> String {
        if self.second_version {
            text("NextContinuationToken", STANDARD.encode(last))
        } else {
            self.name("NextMarker", last)
        }
    }

    fn describe(&self, service: Service, (name, object): Entry) -> String {
        let Some(object) = object else {
            return format!("<CommonPrefixes>{}</CommonPrefixes>", self.name("Prefix", name));
        };
        let fields = [
            self.name("Key", name),
            text("LastModified", format!("{:.3}", object.modified)),
            text("ETag", &object.etag),
            text("Size", object.content.len()),
            match service {
                Service::Gcs => text("Generation", object.generation) + &text("MetaGeneration", 1),
                Service::S3 => text("StorageClass", "STANDARD"),
            },
        ];
        format!("<Contents>{}</Contents>", fields.concat())
    }

    /// An element that holds a key or a part of one.
    fn name(&self, element: &str, name: &str) -> String {
        if self.url_encoded {
            text(element, utf8_percent_encode(name, URL_ENCODED))
        } else {
            text(element, name)
        }
    }
}

//! Tags on S3's buckets and objects.

use std::collections::BTreeMap;

use http::{Method, StatusCode};
use serde_json::{Value, json};

use super::buckets::Buckets;
use super::call::Call;
use super::error::{Result, StorageError};
use super::xml::{self, empty, text};
use crate::document::Document;
use crate::exchange::Reply;

const MAX_ON_OBJECT: usize = 10;
const MAX_ON_BUCKET: usize = 50;

pub type Tags = BTreeMap<String, String>;

pub fn of_object(buckets: &mut Buckets, call: &Call) -> Result<Reply> {
    let object = buckets.object_mut(call)?;
    match *call.request.method() {
        Method::GET => Ok(describe(&object.tags)),
        Method::PUT => {
            object.tags = in_body(call, MAX_ON_OBJECT)?;
            Ok(empty(StatusCode::OK))
        }
        Method::DELETE => {
            object.tags.clear();
            Ok(empty(StatusCode::NO_CONTENT))
        }
        _ => Err(call.unsupported()),
    }
}

pub fn of_bucket(buckets: &mut Buckets, call: &Call) -> Result<Reply> {
    match *call.request.method() {
        Method::GET => match from_tag_set(buckets.settings(call)) {
            tags if tags.is_empty() => {
                Err(StorageError::missing("NoSuchTagSet", "The TagSet does not exist"))
            }
            tags => Ok(describe(&tags)),
        },
        Method::PUT => {
            let tags = in_body(call, MAX_ON_BUCKET)?;
            buckets.settings_mut(call).set_items("TagSet", to_tag_set(&tags));
            Ok(empty(StatusCode::NO_CONTENT))
        }
        _ => buckets.delete_setting(call, "TagSet"),
    }
}

/// The tags that come with a new object.
pub fn in_header(call: &Call) -> Result<Tags> {
    let header = call.header("x-amz-tagging").unwrap_or_default();
    checked(url::form_urlencoded::parse(header.as_bytes()).into_owned().collect(), MAX_ON_OBJECT)
}

fn in_body(call: &Call, most: usize) -> Result<Tags> {
    let tagging = call.document("Tagging")?;
    let pairs = (tagging.child("TagSet").ok_or_else(StorageError::malformed)?.children.iter())
        .map(|tag| Some((tag.text_of("Key")?.into(), tag.text_of("Value")?.into())));
    checked(pairs.collect::<Option<_>>().ok_or_else(StorageError::malformed)?, most)
}

fn checked(pairs: Vec<(String, String)>, most: usize) -> Result<Tags> {
    let refuse = |message: &str| Err(StorageError::invalid("InvalidTag", message));
    let fits = |text: &str, longest| {
        text.chars().count() <= longest
            && text.chars().all(|c| c.is_alphanumeric() || " +-=._:/@".contains(c))
    };
    if pairs.len() > most {
        let message = format!("There cannot be more than {most} tags");
        return Err(StorageError::invalid("BadRequest", &message));
    }
    let mut tags = Tags::new();
    for (key, value) in pairs {
        if key.is_empty() || key.starts_with("aws:") || !fits(&key, 128) {
            return refuse("The TagKey you have provided is invalid");
        }
        if !fits(&value, 256) {
            return refuse("The TagValue you have provided is invalid");
        }
        if tags.insert(key, value).is_some() {
            return refuse("Cannot provide multiple Tags with the same key");
        }
    }
    Ok(tags)
}

fn describe(tags: &Tags) -> Reply {
    let tag = |(key, value)| format!("<Tag>{}{}</Tag>", text("Key", key), text("Value", value));
    let tags: String = tags.iter().map(tag).collect();
    xml::result("Tagging", &format!("<TagSet>{tags}</TagSet>"))
}

pub fn to_tag_set(tags: &Tags) -> Vec<Value> {
    tags.iter().map(|(key, value)| json!({ "Key": key, "Value": value })).collect()
}

pub fn from_tag_set(body: &Value) -> Tags {
    let pair = |tag: &Value| (tag.text("Key").to_owned(), tag.text("Value").to_owned());
    body.items("TagSet").iter().map(pair).collect()
}

//! Tags: the user's, owned key by key, and the two that tie a resource to the create that made it.

use std::collections::BTreeMap;

use moorage_core::{
    Call, Difference, Field, Fields, Invalid, Json, Live, STAMP_KEY, Token, Type, Uid, Value,
};
use moorage_engine::{Create, Update};
use serde_json::json;

use crate::client::{ApiError, Client, Reply, Request};

/// The tag that carries the token of the intent. Few of AWS's creates take a token of their own.
pub(crate) const INTENT_KEY: &str = "moorage-intent";
pub(crate) const RETAG: Call = Call("tags");

/// AWS allows fifty, and two are ours.
const MOST_TAGS: usize = 48;
const LONGEST_KEY: usize = 128;
const LONGEST_VALUE: usize = 256;

pub(crate) type Tags = BTreeMap<String, String>;

pub(crate) fn row() -> Field {
    Field::new("tags", Type::Map).by_kind().in_place(RETAG).resets()
}

/// The known entries of a map.
pub(crate) fn of(value: Option<&Value>) -> Tags {
    let entries = value.and_then(Value::as_map).into_iter().flat_map(|entries| entries.iter());
    entries.filter_map(|(key, value)| Some((key.clone(), value.as_text()?.to_owned()))).collect()
}

pub(crate) fn to_value(tags: Tags) -> Value {
    Value::Map(tags.into_iter().map(|(key, value)| (key, value.into())).collect())
}

/// What the create call is to carry: the declared tags, the stamp and the intent.
pub(crate) fn for_create(create: &Create<'_>) -> Tags {
    let mut tags = of(create.fields.get("tags"));
    tags.insert(STAMP_KEY.to_owned(), create.owner.to_string());
    tags.insert(INTENT_KEY.to_owned(), create.token.to_string());
    tags
}

/// `[{"Key": …, "Value": …}]`, as most services take them.
pub(crate) fn encode(tags: &Tags) -> Json {
    tags.iter().map(|(key, value)| json!({"Key": key, "Value": value})).collect()
}

/// Reads a list of keys and values, in EC2's spelling or that of the other services.
pub(crate) fn decode(list: &[Json]) -> Tags {
    let entry = |tag: &Json| {
        let value = tag.text("value").or(tag.text("Value")).unwrap_or_default();
        Some((tag.text("key").or(tag.text("Key"))?.to_owned(), value.to_owned()))
    };
    list.iter().filter_map(entry).collect()
}

/// Sets the stamp, the token and the `tags` field of `live`.
pub(crate) fn mark(live: &mut Live, mut tags: Tags) {
    live.stamp = tags.remove(STAMP_KEY).map(Uid::new);
    live.token = tags.remove(INTENT_KEY).map(Token::new);
    live.fields.set("tags", to_value(tags));
}

/// `live` with its stamp among its tags, and the change that leaves it with the stamp of `owner`.
pub(crate) fn restamping(live: &Live, owner: Option<&Uid>) -> (Live, Difference) {
    let with = |stamp: Option<&Uid>| {
        let mut tags = of(live.fields.get("tags"));
        tags.extend(stamp.map(|owner| (STAMP_KEY.to_owned(), owner.to_string())));
        to_value(tags)
    };
    let (from, to) = (with(live.stamp.as_ref()), with(owner));
    let live = Live { fields: live.fields.clone().with("tags", from.clone()), ..live.clone() };
    (live, Difference { path: "tags".to_owned(), from: Some(from), to })
}

/// What an update does to tags. The keys of others are in neither part.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Retagging {
    pub set: Tags,
    pub removed: Vec<String>,
}

pub(crate) fn changes(update: &Update<'_>) -> Retagging {
    let Some(difference) = update.updates.iter().find(|d| d.path == "tags") else {
        return Retagging::default();
    };
    let (before, mut set) = (of(difference.from.as_ref()), of(Some(&difference.to)));
    let removed = before.keys().filter(|key| !set.contains_key(*key)).cloned().collect();
    set.retain(|key, value| before.get(key) != Some(value));
    Retagging { set, removed }
}

/// Sends [`changes`] to a service that sets `Tags` by one call, and removes `TagKeys` by another.
pub(crate) async fn send_changes(
    client: &Client,
    update: &Update<'_>,
    [tag, untag]: [Request; 2],
) -> Result<(), ApiError> {
    let Retagging { set, removed } = changes(update);
    if !removed.is_empty() {
        client.write(&untag.with("TagKeys", removed).idempotent()).await?;
    }
    if !set.is_empty() {
        client.write(&tag.with("Tags", encode(&set)).idempotent()).await?;
    }
    Ok(())
}

pub(crate) fn check(fields: &Fields) -> Vec<Invalid> {
    let Some(tags) = fields.get("tags").and_then(Value::as_map) else { return Vec::new() };
    let too_many = (tags.len() > MOST_TAGS)
        .then(|| format!("has {} tags, and there is room for {MOST_TAGS}", tags.len()));
    let faults = tags.iter().filter_map(|(key, value)| fault(key, value.as_text()));
    faults.chain(too_many).map(|message| Invalid::new("tags", message)).collect()
}

/// For IAM and load balancing, which take fewer characters than EC2 does.
pub(crate) fn check_characters(fields: &Fields) -> Vec<Invalid> {
    let is_taken = |c: char| {
        c.is_alphanumeric() || (c.is_whitespace() && !c.is_control()) || "_.:/=+-@".contains(c)
    };
    let fault = |(key, value): (String, String)| {
        let stray = key.chars().chain(value.chars()).find(|c| !is_taken(*c))?;
        let message = format!("has {stray:?} in the tag {key:?}, which AWS would refuse");
        Some(Invalid::new("tags", message).hint("use letters, digits, spaces and _.:/=+-@"))
    };
    of(fields.get("tags")).into_iter().filter_map(fault).collect()
}

/// Why AWS, or moorage, would not take this tag.
pub(crate) fn fault(key: &str, value: Option<&str>) -> Option<String> {
    let why = if [STAMP_KEY, INTENT_KEY].contains(&key) {
        "which moorage sets itself".to_owned()
    } else if key.to_ascii_lowercase().starts_with("aws:") {
        "but keys that start with `aws:` are reserved for AWS".to_owned()
    } else if !(1..=LONGEST_KEY).contains(&key.chars().count()) {
        format!("but a key has 1 to {LONGEST_KEY} characters")
    } else if value.is_some_and(|value| value.chars().count() > LONGEST_VALUE) {
        format!("whose value is longer than {LONGEST_VALUE} characters")
    } else {
        return None;
    };
    Some(format!("has the key {key:?}, {why}"))
}

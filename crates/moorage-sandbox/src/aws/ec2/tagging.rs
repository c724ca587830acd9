//! Tags: in a create call, and on their own.

use serde_json::{Value, json};

use super::listing::Listing;
use super::{KINDS, kind_of, rule};
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result, require};
use crate::aws::tags;
use crate::document::Document;

const MAX_TAGS: usize = 50;
const INVALID: &str = "InvalidParameterValue";

const LISTING: Listing = Listing {
    ids: "",
    list: "Tags",
    page_sizes: 5..=1000,
    filters: &[
        ("key", "Key"),
        ("resource-id", "ResourceId"),
        ("resource-type", "ResourceType"),
        ("value", "Value"),
    ],
};

/// Refuses `TagSpecifications` for types of resource that the request does not make.
pub fn check_specifications(request: &Value, nouns: &[&str]) -> Result<()> {
    for specification in request.items("TagSpecifications") {
        let noun = specification.text("ResourceType");
        let message = format!("'{noun}' is not a valid taggable resource type for this operation.");
        require(nouns.contains(&noun), INVALID, message)?;
        let message = "Tag specification must have at least one tag";
        require(!specification.items("Tags").is_empty(), INVALID, message)?;
        specified(request, noun)?;
    }
    Ok(())
}

/// The tags that a request's `TagSpecifications` give to one type of resource.
pub fn specified(request: &Value, noun: &str) -> Result<Vec<Value>> {
    let specifications = request.items("TagSpecifications").iter();
    let for_noun = specifications.filter(|it| it.text("ResourceType") == noun);
    let given: Vec<_> = for_noun.flat_map(|it| it.items("Tags")).cloned().collect();
    let mut holder = json!({});
    add(&mut holder, &given)?;
    require(holder.items("Tags").len() == given.len(), INVALID, "Duplicate tag key specified.")?;
    Ok(holder.items("Tags").to_vec())
}

/// Adds a user's tags, within the limits that EC2 and Auto Scaling share.
pub fn add(body: &mut Value, added: &[Value]) -> Result<()> {
    for tag in added {
        let key = tag.text("Key");
        require(!key.is_empty(), INVALID, "Tag key cannot be null or empty.")?;
        require(key.chars().count() <= 128, INVALID, "Tag key exceeds 128 characters.")?;
        let message = format!("The value of the tag '{key}' exceeds 256 characters.");
        require(tag.text("Value").chars().count() <= 256, INVALID, message)?;
        refuse_reserved(tag)?;
    }
    tags::merge(body, added);
    let count = body.items("Tags").iter().filter(|tag| !is_reserved(tag)).count();
    let message = "The maximum number of Tags for a resource has been reached.";
    require(count <= MAX_TAGS, "TagLimitExceeded", message)
}

fn is_reserved(tag: &Value) -> bool {
    tag.text("Key").starts_with("aws:")
}

fn refuse_reserved(tag: &Value) -> Result<()> {
    require(
        !is_reserved(tag),
        INVALID,
        "Tag keys starting with 'aws:' are reserved for internal use",
    )
}

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    retag(cloud, call, |body| add(body, call.input.items("Tags")))
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let named = call.input.items("Tags");
    named.iter().try_for_each(refuse_reserved)?;
    let is_named = |tag: &Value| {
        let has_value = |it: &Value| !it.has("Value") || it.text("Value") == tag.text("Value");
        named.iter().any(|it| it["Key"] == tag["Key"] && has_value(it))
    };
    retag(cloud, call, |body| {
        tags::remove(body, |tag| is_named(tag) || (named.is_empty() && !is_reserved(tag)));
        Ok(())
    })
}

fn retag(
    cloud: &mut Cloud,
    call: &Call,
    change: impl Fn(&mut Value) -> Result<()>,
) -> Result<Value> {
    for id in call.input.texts("Resources") {
        if id.starts_with("sgr-") {
            rule::edit(cloud, call, id, &change)?;
            continue;
        }
        let unknown = || ApiError::new("InvalidID", format!("The ID '{id}' is not valid"));
        let kind = kind_of(id).ok_or_else(unknown)?;
        kind.find(cloud, call, id)?;
        let stored = kind.get(cloud, call, id).unwrap_or_default();
        let mut holder = json!({ "Tags": stored[kind.tags()] });
        change(&mut holder)?;
        kind.edit(cloud, call, id, |body| body.set(kind.tags(), holder["Tags"].take()));
    }
    Ok(json!({}))
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut rows = Vec::new();
    let listed = KINDS.iter().map(|&kind| (kind, kind.listed(cloud, call)));
    for (kind, bodies) in listed.chain([(&rule::RULE, rule::listed(cloud, call))]) {
        for body in bodies {
            rows.extend(body.items("Tags").iter().map(|tag| {
                json!({
                    "Key": tag["Key"], "Value": tag["Value"], "Tags": [tag],
                    "ResourceId": body[kind.id], "ResourceType": kind.noun,
                })
            }));
        }
    }
    LISTING.page(call, rows, |row| format!("{} {}", row.text("ResourceId"), row.text("Key")))
}

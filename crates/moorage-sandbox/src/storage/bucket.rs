//! S3's calls that make, find and delete buckets.

use http::StatusCode;
use serde_json::json;

use super::buckets::{Buckets, Declared};
use super::call::Call;
use super::error::{Result, StorageError};
use super::xml::{self, empty, set, text};
use crate::clock;
use crate::document::Document;
use crate::exchange::Reply;

/// The one region that a location constraint may not name, and that is meant where there is none.
const FIRST_REGION: &str = "us-east-1";

pub fn create(buckets: &mut Buckets, call: &Call) -> Result<Reply> {
    call.allow_parameters(&[])?;
    check_name(&call.bucket)?;
    let region = requested_region(call)?;
    if buckets.declared.contains_key(&call.bucket) && region != FIRST_REGION {
        return Err(StorageError::new(
            StatusCode::CONFLICT,
            "BucketAlreadyOwnedByYou",
            "Your previous request to create the named bucket succeeded and you already own it.",
        ));
    }
    if call.header("x-amz-acl").is_some_and(|acl| acl != "private") {
        return Err(StorageError::unsupported("ACLs on buckets"));
    }
    let ownership = call.header("x-amz-object-ownership").unwrap_or(super::access::ACLS_DISABLED);
    if !super::access::OWNERSHIPS.contains(&ownership) {
        return Err(StorageError::invalid_argument("x-amz-object-ownership"));
    }
    let mut body = json!({
        "Name": call.bucket,
        "BucketRegion": region,
        "CreationDate": format!("{:.3}", clock::now()),
        "ObjectOwnership": ownership,
    });
    for block in super::access::BLOCKS {
        body.set(&format!("PublicAccessBlockConfiguration.{block}"), true);
    }
    buckets.deleted.remove(&call.bucket);
    buckets.declared.entry(call.bucket.clone()).or_insert(Declared::new(call, body));

    let mut reply = empty(StatusCode::OK);
    set(&mut reply, "location", format!("/{}", call.bucket));
    Ok(reply)
}

fn check_name(name: &str) -> Result<()> {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let valid = name.len() <= 63
        && name.starts_with(plain)
        && name.ends_with(plain)
        && name.chars().all(|c| plain(c) || c == '-' || c == '.')
        && !name.contains("..")
        && name.parse::<std::net::Ipv4Addr>().is_err();
    match valid {
        true => Ok(()),
        false => Err(StorageError::invalid("InvalidBucketName", "The bucket's name is not valid.")),
    }
}

fn requested_region(call: &Call) -> Result<String> {
    let configuration = match call.request.body().is_empty() {
        true => None,
        false => Some(call.document("CreateBucketConfiguration")?),
    };
    match configuration.as_ref().and_then(|it| it.text_of("LocationConstraint")) {
        Some(FIRST_REGION) => Err(StorageError::invalid(
            "InvalidLocationConstraint",
            "The specified location-constraint is not valid",
        )),
        Some(region) if [region, FIRST_REGION].contains(&call.region()) => Ok(region.to_owned()),
        None if call.region() == FIRST_REGION => Ok(FIRST_REGION.to_owned()),
        other => Err(StorageError::invalid(
            "IllegalLocationConstraintException",
            &format!(
                "The {} location constraint is incompatible for the region specific endpoint \
                 this request was sent to.",
                other.unwrap_or("unspecified")
            ),
        )),
    }
}

pub fn head(buckets: &Buckets, call: &Call) -> Result<Reply> {
    call.allow_parameters(&[])?;
    let mut reply = empty(StatusCode::OK);
    set(&mut reply, "x-amz-bucket-region", region(buckets, call));
    Ok(reply)
}

pub fn location(buckets: &Buckets, call: &Call) -> Reply {
    let region = Some(region(buckets, call)).filter(|region| *region != FIRST_REGION);
    xml::result("LocationConstraint", &xml::escape(region.unwrap_or_default()))
}

/// A bucket that nobody placed is wherever its caller thinks.
fn region<'a>(buckets: &'a Buckets, call: &'a Call) -> &'a str {
    buckets.settings(call).given("BucketRegion").unwrap_or(call.region())
}

pub fn delete(buckets: &mut Buckets, call: &Call) -> Result<Reply> {
    call.allow_parameters(&[])?;
    if buckets.bucket(call).is_some_and(|objects| !objects.is_empty()) {
        let message = "The bucket you tried to delete is not empty";
        return Err(StorageError::new(StatusCode::CONFLICT, "BucketNotEmpty", message));
    }
    buckets.remove_bucket(&call.bucket);
    Ok(empty(StatusCode::NO_CONTENT))
}

pub fn list(buckets: &Buckets, call: &Call) -> Result<Reply> {
    call.allow_parameters(&[])?;
    let entry = |(name, bucket): (&String, &Declared)| {
        let created = bucket.body.given("CreationDate").map(|date| text("CreationDate", date));
        format!("<Bucket>{}{}</Bucket>", text("Name", name), created.unwrap_or_default())
    };
    let entries: String = buckets.declared.iter().map(entry).collect();
    let body = format!("{}<Buckets>{entries}</Buckets>", super::access::owner());
    Ok(xml::result("ListAllMyBucketsResult", &body))
}

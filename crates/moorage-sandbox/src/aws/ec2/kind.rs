//! What all of EC2's resources have in common: ids, ARNs, and how they are found.

use std::collections::BTreeMap;

use serde_json::Value;

use super::tagging;
use crate::aws::arn::{self, ACCOUNT};
use crate::aws::call::{Call, random_hex};
use crate::aws::cloud::{Cloud, Step};
use crate::aws::error::{ApiError, Result};
use crate::document::{Document, each};

/// Ids and bodies, by what they name.
pub type Index<'a> = BTreeMap<&'a str, Vec<(&'a str, &'a Value)>>;

pub struct Kind {
    /// As the inventory shows it.
    pub name: &'static str,
    /// Its type in ARNs and tag specifications.
    pub noun: &'static str,
    /// What its ids begin with.
    pub prefix: &'static str,
    /// The member that holds its id.
    pub id: &'static str,
    pub not_found: &'static str,
    /// Fills in what a planted body may lack, and what follows from other resources.
    pub complete: fn(&Cloud, &Call, &mut Value),
}

impl Kind {
    pub fn new_id(&self) -> String {
        new_id(self.prefix)
    }

    /// The beginnings of its ARNs. Those of images and snapshots may name no account.
    fn prefixes(&self, call: &Call) -> [String; 2] {
        let owned = call.arn("ec2", &format!("{}/", self.noun));
        let unowned = owned.replace(ACCOUNT, "");
        if matches!(self.noun, "image" | "snapshot") { [unowned, owned] } else { [owned, unowned] }
    }

    pub fn arn(&self, cloud: &Cloud, call: &Call, id: &str) -> String {
        let prefixes = self.prefixes(call);
        let usual = format!("{}{id}", prefixes[0]);
        if cloud.get(&usual).is_some() {
            return usual;
        }
        // A planted resource may be under another ARN, as a key pair is under its name.
        let mut all = prefixes.iter().flat_map(|prefix| cloud.list(prefix));
        all.find(|(arn, body)| self.id_of(arn, body) == id).map_or(usual, |(arn, _)| arn.to_owned())
    }

    fn id_of<'a>(&self, arn: &'a str, body: &'a Value) -> &'a str {
        body.given(self.id).unwrap_or_else(|| arn::tail(arn))
    }

    /// The ids and stored bodies of all that truly exist in the call's region.
    pub fn all<'a>(&self, cloud: &'a Cloud, call: &Call) -> Vec<(&'a str, &'a Value)> {
        let all = self.prefixes(call).into_iter().flat_map(|prefix| cloud.list(&prefix));
        all.map(|(arn, body)| (self.id_of(arn, body), body)).collect()
    }

    /// Those that truly exist and have `wanted` at `path`.
    pub fn naming<'a>(
        &self,
        cloud: &'a Cloud,
        call: &Call,
        path: &str,
        wanted: &str,
    ) -> Vec<(&'a str, &'a Value)> {
        let mut all = self.all(cloud, call);
        all.retain(|(_, body)| names(body, path, wanted));
        all
    }

    /// As [`Kind::naming`], for every value at once.
    pub fn by<'a>(&self, cloud: &'a Cloud, call: &Call, path: &str) -> Index<'a> {
        let mut index = Index::new();
        for (id, body) in self.all(cloud, call) {
            for named in each(body, path).into_iter().filter_map(Value::as_str) {
                index.entry(named).or_default().push((id, body));
            }
        }
        index
    }

    /// As [`Kind::naming`], for a caller that goes on to change them.
    pub fn ids_naming(&self, cloud: &Cloud, call: &Call, path: &str, wanted: &str) -> Vec<String> {
        self.naming(cloud, call, path, wanted).into_iter().map(|(id, _)| id.to_owned()).collect()
    }

    /// All that a listing shows, complete.
    pub fn listed(&self, cloud: &Cloud, call: &Call) -> Vec<Value> {
        let all = self.prefixes(call).into_iter().flat_map(|prefix| cloud.list_seen(&prefix));
        all.map(|(arn, body)| self.completed(cloud, call, arn, body.into_owned())).collect()
    }

    /// As [`Kind::listed`], with their ids and in that order. Each is completed only when it is
    /// taken, so that a page does not cost a whole listing.
    pub fn listed_after(
        &self,
        cloud: &Cloud,
        call: &Call,
        last: Option<&str>,
    ) -> impl Iterator<Item = (String, Value)> {
        let all = self.prefixes(call).into_iter().flat_map(|prefix| cloud.arns(&prefix));
        let mut rest: Vec<_> = all.map(|arn| (arn::tail(arn), arn)).collect();
        rest.retain(|&(id, _)| Some(id) > last);
        rest.sort();
        rest.into_iter().filter_map(move |(id, arn)| {
            Some((id.to_owned(), self.completed(cloud, call, arn, cloud.seen(arn)?.into_owned())))
        })
    }

    /// The complete resource, if it exists and the call can see it yet.
    pub fn find(&self, cloud: &Cloud, call: &Call, id: &str) -> Result<Value> {
        let arn = self.arn(cloud, call, id);
        let body = cloud.get(&arn).and_then(|_| cloud.seen(&arn));
        let body = body.ok_or_else(|| self.missing(id))?;
        Ok(self.completed(cloud, call, &arn, body.into_owned()))
    }

    /// The resource whose id the request gives under the usual name.
    pub fn named(&self, cloud: &Cloud, call: &Call) -> Result<Value> {
        self.find(cloud, call, required(call, self.id)?)
    }

    /// The complete resource as it truly is.
    pub fn get(&self, cloud: &Cloud, call: &Call, id: &str) -> Option<Value> {
        let arn = self.arn(cloud, call, id);
        Some(self.completed(cloud, call, &arn, cloud.get(&arn)?.clone()))
    }

    fn completed(&self, cloud: &Cloud, call: &Call, arn: &str, mut body: Value) -> Value {
        body.fill(self.id, arn::tail(arn));
        body.fill("OwnerId", ACCOUNT);
        (self.complete)(cloud, call, &mut body);
        body
    }

    pub fn missing(&self, id: &str) -> ApiError {
        if id.strip_prefix(self.prefix).is_some_and(|rest| rest.starts_with('-')) {
            let message = format!("The {} ID '{id}' does not exist", self.noun);
            return ApiError::new(self.not_found, message);
        }
        let message = format!("Invalid id: \"{id}\" (expecting \"{}-...\")", self.prefix);
        ApiError::new(self.not_found.replace("NotFound", "Malformed"), message)
    }

    /// Stores a new resource with the tags that the request specifies, and returns it complete.
    pub fn create(&self, cloud: &mut Cloud, call: &Call, mut body: Value) -> Result<Value> {
        tagging::check_specifications(&call.input, &[self.noun])?;
        body.set_items(self.tags(), tagging::specified(&call.input, self.noun)?);
        Ok(self.add(cloud, call, body))
    }

    /// Stores a new resource that a call makes along the way, and returns it complete.
    pub fn add(&self, cloud: &mut Cloud, call: &Call, mut body: Value) -> Value {
        body.fill(self.id, self.new_id());
        let [prefix, _] = self.prefixes(call);
        let arn = prefix + body.text(self.id);
        cloud.create(&arn, body.clone());
        self.completed(cloud, call, &arn, body)
    }

    /// The member that holds its tags.
    pub fn tags(&self) -> &'static str {
        if self.noun == "network-interface" { "TagSet" } else { "Tags" }
    }

    pub fn edit(&self, cloud: &mut Cloud, call: &Call, id: &str, edit: impl FnOnce(&mut Value)) {
        cloud.edit(&self.arn(cloud, call, id), edit);
    }

    pub fn remove(&self, cloud: &mut Cloud, call: &Call, id: &str) {
        cloud.remove(&self.arn(cloud, call, id));
    }

    /// Takes a step once the operation time has passed.
    pub fn later(&self, cloud: &mut Cloud, call: &Call, id: &str, step: Step) {
        cloud.schedule(&self.arn(cloud, call, id), call.operation_time, step);
    }
}

pub fn new_id(prefix: &str) -> String {
    format!("{prefix}-0{}", random_hex(16))
}

pub fn names(body: &Value, path: &str, wanted: &str) -> bool {
    each(body, path).iter().any(|value| **value == wanted)
}

/// A text member that this request cannot do without, though its schema allows it.
pub fn required<'a>(call: &'a Call, member: &str) -> Result<&'a str> {
    call.input.given(member).ok_or_else(|| {
        let message = format!("The request must contain the parameter {member}");
        ApiError::new("MissingParameter", message)
    })
}

/// Whether two resources can be used together. One that was planted with no VPC fits any.
pub fn share_vpc(a: &Value, b: &Value) -> bool {
    a.given("VpcId").zip(b.given("VpcId")).is_none_or(|(a, b)| a == b)
}

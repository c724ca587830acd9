//! Insert, change and delete, for every collection.

use serde_json::{Value, json};

use super::collection::{Collection, Draft, InUse};
use super::{COLLECTIONS, errors, links, made, operations, read, route, subnetwork};
use crate::document::{Document, merge_patch};
use crate::google::call::{Call, Outcome};
use crate::google::cloud::{Change, Cloud};
use crate::google::error::Result;
use crate::google::{id, token};

/// The fields that the server sets on every resource.
const OUTPUT: [&str; 8] = [
    "creationTimestamp",
    "fingerprint",
    "id",
    "kind",
    "labelFingerprint",
    "region",
    "selfLink",
    "zone",
];

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let id = match call.verb() {
        "insert" => format!("{}/{}", call.path, valid_name(&call.body, "name")?),
        "patch" | "update" | "delete" => call.path.clone(),
        _ => id::parent(&call.path).to_owned(),
    };
    let collection = COLLECTIONS
        .iter()
        .find(|known| known.name == id::collection(&id))
        .ok_or_else(|| call.unhandled())?;
    if let Some(earlier) = operations::repeated(cloud, call, &id)? {
        return Ok(Outcome::read(earlier));
    }
    let write = Write { cloud, call, collection, id: &id };
    let existing = cloud.get(&id).map(|body| read::identified(&id, body.into_owned()));
    match (call.verb(), existing) {
        ("insert", None) => write.insert(),
        ("insert", Some(_)) => Err(errors::already_exists(&id)),
        (_, None) => Err(errors::not_found(&id)),
        _ if cloud.running().iter().any(|operation| operation.target == id) => {
            Err(errors::not_ready(&id))
        }
        ("delete", Some(before)) => write.delete(&before),
        (_, Some(before)) => write.change(&before),
    }
}

/// The name in `field`, if Compute allows it.
pub fn valid_name<'a>(body: &'a Value, field: &str) -> Result<&'a str> {
    let name = body.given(field).ok_or_else(|| errors::required(field))?;
    if !id::is_label(name, 63) {
        return Err(errors::invalid(
            field,
            body.at(field),
            "Must be a match of regex '(?:[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?)'",
        ));
    }
    Ok(name)
}

pub fn refresh_fingerprint(body: &mut Value) {
    body.unset("fingerprint");
    body.set("fingerprint", token::fingerprint(body));
}

pub fn label_fingerprint(body: &Value) -> String {
    token::fingerprint(body.at("labels"))
}

struct Write<'a> {
    cloud: &'a Cloud,
    call: &'a Call,
    collection: &'a Collection,
    id: &'a str,
}

impl Write<'_> {
    /// The name is taken from the start, though the resource cannot be used until it is done.
    fn insert(&self) -> Result<Outcome> {
        let body = made(self.id, self.sent(), &token::time(self.call.now));
        let Draft { body, mut parts, .. } = self.admit(body, None)?;
        let operation = operations::start(self.call, self.id, &body, Vec::new());
        parts.push(Change::put(self.id, body));
        Ok(Outcome::start(operation, parts))
    }

    fn change(&self, before: &Value) -> Result<Outcome> {
        let request = &self.call.body;
        let mut body = before.clone();
        match self.call.verb() {
            "patch" => merge_patch(&mut body, &self.sent()),
            "update" => {
                body = self.sent();
                for field in self.output().chain(self.fixed()) {
                    body.fill(field, before.at(field).clone());
                }
            }
            "setLabels" => {
                check_fingerprint(request, "labelFingerprint", before)?;
                body.set("labels", request.at("labels").clone());
            }
            "setPrivateIpGoogleAccess" => {
                body.set("privateIpGoogleAccess", request.flag("privateIpGoogleAccess"))
            }
            "expandIpCidrRange" => subnetwork::expand(&mut body, request.at("ipCidrRange"))?,
            _ => return Err(self.call.unhandled()),
        }
        let Draft { body, mut parts, .. } = self.admit(body, Some(before))?;
        if matches!(self.call.verb(), "patch" | "update") {
            if self.collection.fingerprinted {
                check_fingerprint(request, "fingerprint", before)?;
            }
            self.check_fixed(before, &body)?;
        }
        parts.push(Change::put(self.id, body));
        Ok(Outcome::start(operations::start(self.call, self.id, before, parts), Vec::new()))
    }

    fn delete(&self, body: &Value) -> Result<Outcome> {
        subnetwork::check_deletable(self.cloud, self.id, body)?;
        route::check_deletable(self.id, body)?;
        let leaving =
            [vec![self.id.to_owned()], (self.collection.parts)(self.cloud, self.id)].concat();
        let held =
            leaving.iter().find_map(|id| Some((id, links::holder(self.cloud, id, &leaving)?)));
        let operation = match (held, &self.collection.in_use) {
            (None, _) => operations::start(
                self.call,
                self.id,
                body,
                leaving.iter().map(|id| Change::remove(id)).collect(),
            ),
            (Some((id, holder)), InUse::AtOnce) => return Err(errors::in_use(id, &holder)),
            (Some((id, holder)), InUse::InTheOperation) => {
                let mut operation = operations::start(self.call, self.id, body, Vec::new());
                let message = errors::in_use_message(id, &holder);
                operation.done.fill_all(&json!({
                    "error.errors": [{ "code": "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE", "message": message }],
                    "httpErrorStatusCode": 400,
                    "httpErrorMessage": "BAD REQUEST",
                }));
                operation
            }
        };
        Ok(Outcome::start(operation, Vec::new()))
    }

    fn output(&self) -> impl Iterator<Item = &'static str> {
        OUTPUT.iter().chain(self.collection.output).copied()
    }

    fn fixed(&self) -> impl Iterator<Item = &'static str> {
        ["name"].iter().chain(self.collection.fixed).copied()
    }

    /// The request's body, without what is the server's to set and what it does not keep.
    fn sent(&self) -> Value {
        let mut body = self.call.body.clone();
        for field in self.output().chain(["params"]) {
            body.unset(field);
        }
        body
    }

    fn admit<'a>(&'a self, mut body: Value, before: Option<&'a Value>) -> Result<Draft<'a>> {
        drop_empty(&mut body);
        if let Some(key) = id::bad_resource_label(body.at("labels")) {
            let why = "Label keys start with a lowercase letter, and keys and values hold at most 63 \
                       lowercase letters, digits, underscores and dashes.";
            return Err(errors::invalid("labels", &key.into(), why));
        }
        let mut draft = Draft { id: self.id, body, before, parts: Vec::new() };
        links::resolve(self.cloud, self.collection, &mut draft)?;
        (self.collection.admit)(self.cloud, &mut draft)?;
        if self.collection.fingerprinted {
            refresh_fingerprint(&mut draft.body);
        }
        Ok(draft)
    }

    fn check_fixed(&self, before: &Value, after: &Value) -> Result<()> {
        let same = |old: &Value, new: &Value| match (old, new) {
            (Value::String(old), Value::String(new)) => id::from_link(old) == id::from_link(new),
            (Value::Null, zero) | (zero, Value::Null) => {
                zero.is_null() || zero == "" || zero == false
            }
            _ => old == new,
        };
        let changed = |field: &&str| {
            self.call.body.get(field).is_some() && !same(before.at(field), after.at(field))
        };
        match self.fixed().find(changed) {
            Some(field) => {
                Err(errors::invalid(field, after.at(field), "This field cannot be modified."))
            }
            None => Ok(()),
        }
    }
}

fn check_fingerprint(request: &Value, field: &str, current: &Value) -> Result<()> {
    match (request.given(field), current.given(field)) {
        (None, Some(_)) => Err(errors::required(field)),
        (Some(sent), Some(current)) if sent != current => Err(errors::stale_fingerprint()),
        _ => Ok(()),
    }
}

/// Compute returns false, zero and the empty string, but never null, an empty list or no labels.
fn drop_empty(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_empty),
        Value::Object(members) => members.retain(|name, member| {
            drop_empty(member);
            !(member.is_null()
                || *member == json!([])
                || (name == "labels" && *member == json!({})))
        }),
        _ => {}
    }
}

//! Insert, change and delete, for every collection.

use serde_json::{Value, json};

use super::collection::{Collection, Draft, Fingerprint, InUse};
use super::{COLLECTIONS, errors, links, made, operations, read, template};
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

/// The query parameters that say what a new resource is made from.
const SOURCES: [&str; 3] = ["sourceImage", "sourceInstanceTemplate", "sourceMachineImage"];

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

/// A draft with its links resolved and its defaults filled in, if its collection allows it.
pub fn admitted<'a>(
    cloud: &Cloud,
    collection: &Collection,
    mut draft: Draft<'a>,
) -> Result<Draft<'a>> {
    drop_empty(&mut draft.body);
    check_labels(&draft.body)?;
    links::resolve(cloud, collection, &mut draft)?;
    (collection.admit)(cloud, &mut draft)?;
    if collection.fingerprint != Fingerprint::None {
        refresh_fingerprint(&mut draft.body);
    }
    Ok(draft)
}

fn take_source(cloud: &Cloud, call: &Call, parameter: &str, body: &mut Value) -> Result<()> {
    let reference = call.parameter(parameter).unwrap_or_default();
    if parameter == "sourceImage" {
        body.fill(parameter, reference);
        return Ok(());
    }
    let id = links::qualify(reference, call.project());
    let source = cloud.get(&id).ok_or_else(|| errors::not_found(&id))?;
    body.fill_all(&template::instantiate(&source, id::parent(&call.path)));
    Ok(())
}

pub fn check_labels(body: &Value) -> Result<()> {
    let why = "Label keys start with a lowercase letter, and keys and values hold at most 63 \
               lowercase letters, digits, underscores and dashes.";
    id::bad_resource_label(body.at("labels"))
        .map_or(Ok(()), |key| Err(errors::invalid("labels", &key.into(), why)))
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
        let mut body = self.sent();
        if let Some(source) = SOURCES.into_iter().find(|name| self.call.parameter(name).is_some()) {
            take_source(self.cloud, self.call, source, &mut body)?;
        }
        let body = made(self.id, body, &token::time(self.call.now));
        let Draft { body, mut parts, .. } =
            admitted(self.cloud, self.collection, Draft::new(self.id, body))?;
        let operation = operations::start(self.call, self.id, &body, Vec::new());
        parts.push(Change::put(self.id, body));
        Ok(Outcome::start(operation, parts))
    }

    fn change(&self, before: &Value) -> Result<Outcome> {
        let request = &self.call.body;
        let mut draft = Draft { before: Some(before), ..Draft::new(self.id, before.clone()) };
        let is_patch = self.call.verb() == "patch";
        let is_replacement = self.call.method.http_method == "PUT";
        if is_patch {
            merge_patch(&mut draft.body, &self.sent());
        } else if is_replacement {
            draft.body = self.sent();
            for field in self.output().chain(self.fixed()) {
                draft.body.fill(field, before.at(field).clone());
            }
        } else if self.call.verb() == "setLabels" {
            check_fingerprint(request, "labelFingerprint", before)?;
            draft.body.set("labels", request.at("labels").clone());
        } else {
            (self.collection.act)(self.cloud, self.call, &mut draft)?;
        }
        let Draft { body, mut parts, .. } = admitted(self.cloud, self.collection, draft)?;
        if is_patch || is_replacement {
            if self.collection.fingerprint == Fingerprint::Required || request.has("fingerprint") {
                check_fingerprint(request, "fingerprint", before)?;
            }
            self.check_fixed(before, &body)?;
        }
        parts.push(Change::put(self.id, body));
        Ok(Outcome::start(operations::start(self.call, self.id, before, parts), Vec::new()))
    }

    fn delete(&self, body: &Value) -> Result<Outcome> {
        (self.collection.check_deletable)(self.cloud, self.id, body)?;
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
            (Some((_, holder)), InUse::AtOnce) => return Err(errors::in_use(self.id, &holder)),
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

pub fn check_fingerprint(request: &Value, field: &str, current: &Value) -> Result<()> {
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

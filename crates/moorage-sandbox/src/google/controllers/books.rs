//! What was made for which object, and bringing that in line with what the object asks for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Site;
use crate::clock;
use crate::document::Document;
use crate::google::cloud::{Change, Cloud};
use crate::google::compute::{self, link};
use crate::google::{id, token};

#[derive(Clone, Serialize)]
pub struct Part {
    pub id: String,
    pub body: Value,
}

impl Part {
    pub fn new(id: String, body: Value) -> Self {
        Self { id, body }
    }

    pub fn name(&self) -> &str {
        id::name(&self.id)
    }

    pub fn collection(&self) -> &str {
        id::collection(&self.id)
    }

    pub fn link(&self) -> String {
        link(&self.id)
    }
}

/// By owner, such as `service/NAMESPACE/NAME`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Books(BTreeMap<String, Entry>);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Entry {
    /// Of the parts as last asked for. Like the real controllers, ours do not notice a change in
    /// the cloud until the object or the nodes change.
    fingerprint: String,
    /// Each comes after those that it refers to. Any that could not be removed come first.
    parts: Vec<String>,
}

impl Site {
    fn books<'a>(&self, cloud: &'a Cloud) -> Option<&'a Books> {
        let plane = cloud.control_planes.get(&self.id)?;
        (plane.unique == self.unique).then_some(&plane.books)
    }

    pub fn is_gone(&self, cloud: &Cloud) -> bool {
        self.books(cloud).is_none()
    }

    /// The owners of one kind for which something has been made.
    pub fn owners(&self, cloud: &Cloud, kind: &str) -> Vec<String> {
        let all = self.books(cloud).into_iter().flat_map(|books| books.0.keys());
        all.filter(|owner| id::segment(owner, 0) == kind).cloned().collect()
    }

    /// The ids of what has been made for `owner`.
    pub fn made_for<'a>(&self, cloud: &'a Cloud, owner: &str) -> &'a [String] {
        self.books(cloud).and_then(|books| books.0.get(owner)).map_or(&[], |entry| &entry.parts)
    }

    /// Makes `parts`, and removes what else was made for `owner` alone. It fails, to be tried
    /// again, if something holds what must go.
    pub fn converge(&self, cloud: &mut Cloud, owner: &str, parts: Vec<Part>) -> Result<(), String> {
        let books = self.books(cloud).ok_or("the cluster is gone")?;
        let fingerprint = token::fingerprint(&json!(parts));
        let before = books.0.get(owner).cloned().unwrap_or_default();
        let is_made = before.fingerprint == fingerprint;
        if (is_made || parts.is_empty()) && before.parts.len() == parts.len() {
            return Ok(());
        }
        let ids: Vec<_> = parts.iter().map(|part| part.id.clone()).collect();
        let others = books.0.iter().filter(|(other, _)| *other != owner);
        let wanted: Vec<_> = others.flat_map(|(_, other)| &other.parts).chain(&ids).collect();
        let mut unwanted: Vec<_> =
            before.parts.iter().filter(|id| !wanted.contains(id)).cloned().collect();

        if !is_made {
            parts.into_iter().for_each(|part| make(cloud, part));
        }
        let outcome = remove(cloud, &mut unwanted);
        let after = Entry { fingerprint, parts: [unwanted, ids].concat() };
        if after != before {
            cloud.edit_control_plane(&self.id, |plane| match after.parts.is_empty() {
                true => drop(plane.books.0.remove(owner)),
                false => drop(plane.books.0.insert(owner.to_owned(), after)),
            });
        }
        outcome
    }
}

fn make(cloud: &mut Cloud, Part { id, mut body }: Part) {
    // A forwarding rule cannot be changed, only replaced.
    let is_updated = |old: &Value| {
        id::collection(&id) != "forwardingRules"
            || crate::document::entries(&body).all(|(field, value)| old[field] == *value)
    };
    if let Some(old) = cloud.get(&id).filter(|old| is_updated(old)) {
        body.fill_all(&json!({ "id": old["id"], "creationTimestamp": old["creationTimestamp"] }));
    }
    let body = compute::made(&id, body, &token::time(clock::now()));
    cloud.apply(vec![Change::put(&id, body)]);
}

/// Removes from the last to the first. What is left in `ids` could not be removed.
fn remove(cloud: &mut Cloud, ids: &mut Vec<String>) -> Result<(), String> {
    while let Some(id) = ids.last() {
        match compute::holder(cloud, id, &[]) {
            None => cloud.apply(vec![Change::remove(id)]),
            // The controllers take these for shared, and leave them without complaint.
            Some(_) if is_shareable(id) => {}
            Some(holder) => return Err(compute::in_use_message(id, &holder)),
        }
        ids.pop();
    }
    Ok(())
}

fn is_shareable(id: &str) -> bool {
    matches!(
        id::collection(id),
        "backendServices" | "healthChecks" | "httpHealthChecks" | "instanceGroups"
    )
}

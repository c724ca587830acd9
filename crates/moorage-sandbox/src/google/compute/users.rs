//! What uses an address or a disk.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::{address, link};
use crate::document::Document;
use crate::google::cloud::Cloud;
use crate::google::id;

/// Who uses each member of one collection. It is built once for a whole page.
#[derive(Default)]
pub struct Users<'a>(HashMap<Used<'a>, Vec<&'a str>>);

#[derive(PartialEq, Eq, Hash)]
enum Used<'a> {
    Resource(&'a str),
    /// A user shows the address itself, which is unique in its project, region and subnetwork.
    Address {
        project: &'a str,
        region: &'a str,
        subnetwork: Option<&'a str>,
        address: &'a str,
    },
}

impl<'a> Used<'a> {
    fn address(id: &'a str, (subnetwork, address): (Option<&'a str>, &'a str)) -> Self {
        Self::Address { project: id::project(id), region: address::region(id), subnetwork, address }
    }
}

impl<'a> Users<'a> {
    pub fn of(cloud: &'a Cloud, collection: &str) -> Self {
        let mut users = Self::default();
        if !has_users(collection) {
            return users;
        }
        let named = |link| Used::Resource(id::from_link(link));
        let all = |collection| cloud.stored_in("projects", collection);
        let rules = all("forwardingRules").take_while(|_| collection == "addresses");
        for (id, body) in rules.chain(all("instances")) {
            let links: Vec<_> = match id::collection(id) {
                "forwardingRules" => Vec::from_iter(body.given("IPAddress")),
                _ => body.items("disks").iter().map(|disk| disk.text("source")).collect(),
            };
            let literals = address::shown_by(body).map(|shown| Used::address(id, shown));
            for used in links.into_iter().map(named).chain(literals) {
                users.0.entry(used).or_default().push(id);
            }
        }
        users
    }

    /// The ids of a resource's users, with those that its own body lists.
    pub fn using(&self, id: &str, body: &Value) -> BTreeSet<String> {
        if !has_users(id::collection(id)) {
            return BTreeSet::new();
        }
        let literal = address::shown_by(body).next().map(|shown| Used::address(id, shown));
        let keys = [Some(Used::Resource(id)), literal];
        let found = keys.iter().flatten().filter_map(|key| self.0.get(key)).flatten().copied();
        found.chain(body.texts("users").into_iter().map(id::from_link)).map(str::to_owned).collect()
    }

    pub fn show(&self, id: &str, body: &mut Value) {
        let users = self.using(id, body);
        if users.is_empty() {
            return;
        }
        body.set("users", users.iter().map(|user| link(user)).collect::<Vec<_>>());
        if id::collection(id) == "addresses" {
            body.set("status", "IN_USE");
        }
    }
}

fn has_users(collection: &str) -> bool {
    matches!(collection, "addresses" | "disks")
}

/// Takes what is `gone` out of the `users` that a body lists. A group's machines go with it.
pub fn release(body: &mut Value, gone: &str) {
    let Some(Value::Array(users)) = body.get_mut("users") else { return };
    let machines = gone.replace("/instanceGroupManagers/", "/instances/");
    users.retain(|user| {
        let user = id::from_link(user.as_str().unwrap_or_default());
        user != gone && machines.strip_suffix("grp").is_none_or(|base| !user.starts_with(base))
    });
    if users.is_empty() {
        body.unset("users");
        if body.text("status") == "IN_USE" {
            body.set("status", "RESERVED");
        }
    }
}

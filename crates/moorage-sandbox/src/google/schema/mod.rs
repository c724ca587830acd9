//! What each API allows: its methods, their parameters, and the messages that they take.
//!
//! The facts are in the `.schema` files beside this one; [`notation`] says how to read them.

mod check;
mod notation;
mod shape;

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Api {
    Compute,
    Container,
    Iam,
    ResourceManager,
    ServiceUsage,
    Billing,
    Kms,
    PubSub,
    Dns,
    Storage,
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Edition {
    Stable,
    Beta,
}

/// Each API, with its root path and the name of its beta version.
const APIS: [(Api, &str, Option<&str>); 10] = [
    (Api::Compute, "compute", Some("beta")),
    (Api::Container, "container", Some("v1beta1")),
    (Api::Iam, "iam", None),
    (Api::ResourceManager, "cloudresourcemanager", None),
    (Api::ServiceUsage, "serviceusage", Some("v1beta1")),
    (Api::Billing, "cloudbilling", None),
    (Api::Kms, "cloudkms", None),
    (Api::PubSub, "pubsub", None),
    (Api::Dns, "dns", None),
    (Api::Storage, "storage", None),
];

/// One version of one API.
#[derive(Clone, Copy)]
pub struct Endpoint {
    pub api: Api,
    edition: Edition,
    version: &'static str,
}

impl Endpoint {
    /// The endpoint that a URL's path belongs to, and the rest of that path.
    pub fn of(path: &str) -> Option<(Self, &str)> {
        let (root, rest) = path.strip_prefix('/')?.split_once('/')?;
        let (version, rest) = rest.split_once('/')?;
        let &(api, _, beta) = APIS.iter().find(|(_, name, _)| *name == root)?;
        let endpoint = match version {
            "v1" => Self { api, edition: Edition::Stable, version: "v1" },
            _ => {
                Self { api, edition: Edition::Beta, version: beta.filter(|beta| *beta == version)? }
            }
        };
        Some((endpoint, rest))
    }

    pub fn version(self) -> &'static str {
        self.version
    }

    pub fn schema(self) -> &'static Schema {
        static PARSED: [[OnceLock<Schema>; 2]; APIS.len()] =
            [const { [const { OnceLock::new() }; 2] }; APIS.len()];
        let text = match self.api {
            Api::Compute => include_str!("compute.schema"),
            Api::Container => include_str!("container.schema"),
            Api::Iam => include_str!("iam.schema"),
            Api::ResourceManager => include_str!("cloudresourcemanager.schema"),
            Api::ServiceUsage => include_str!("serviceusage.schema"),
            Api::Billing => include_str!("cloudbilling.schema"),
            Api::Kms => include_str!("cloudkms.schema"),
            Api::Dns => include_str!("dns.schema"),
            Api::Storage => include_str!("storage.schema"),
            Api::PubSub => include_str!("pubsub.schema"),
        };
        PARSED[self.api as usize][self.edition as usize]
            .get_or_init(|| notation::parse(text, self.edition))
    }

    /// Links are stored in their v1 form. A beta API returns those to itself in its own.
    pub fn relink(self, body: &mut Value) {
        let stored = match (self.api, self.edition) {
            (Api::Compute, Edition::Beta) => super::compute::LINK_ROOT,
            (Api::Container, Edition::Beta) => super::container::LINK_ROOT,
            _ => return,
        };
        replace_prefix(body, stored, &stored.replace("v1", self.version));
    }
}

fn replace_prefix(value: &mut Value, old: &str, new: &str) {
    match value {
        Value::String(text) if text.starts_with(old) => text.replace_range(..old.len(), new),
        Value::Array(items) => items.iter_mut().for_each(|item| replace_prefix(item, old, new)),
        Value::Object(members) => {
            let links = members.iter_mut().filter(|(name, _)| *name != "description");
            links.for_each(|(_, member)| replace_prefix(member, old, new));
        }
        _ => {}
    }
}

#[derive(Default)]
pub struct Schema {
    /// The query parameters that every method takes.
    parameters: Fields,
    methods: Vec<Method>,
    messages: HashMap<&'static str, Fields>,
}

pub struct Method {
    /// As in the API's reference: `subnetworks.patch`.
    pub id: &'static str,
    pub http_method: &'static str,
    path: &'static str,
    request: Option<&'static str>,
    parameters: Fields,
}

#[derive(Default)]
struct Fields {
    here: BTreeMap<&'static str, Field>,
    /// Those that only the API's other edition has.
    elsewhere: Vec<&'static str>,
}

struct Field {
    kind: Type,
    /// Whether the server tells this field's zero value from its absence.
    tracks_presence: bool,
}

enum Type {
    Any,
    Bool,
    Int,
    Int64,
    Float,
    String,
    Bytes,
    Duration,
    Time,
    /// In a protocol buffer, the first value is the zero value.
    Enum(Vec<&'static str>),
    List(Box<Type>),
    Map(Box<Type>),
    Message(&'static str),
}

impl Schema {
    /// The method that a request is for, and its path without any `:verb`.
    pub fn method<'a>(
        &self,
        http_method: &http::Method,
        path: &'a str,
    ) -> Option<(&Method, &'a str)> {
        let mut candidates = self.methods.iter().filter(|method| http_method == method.http_method);
        candidates.find_map(|method| Some((method, method.resource_path(path)?)))
    }

    /// The names of a message's fields.
    #[cfg(test)]
    pub fn fields(&self, message: &str) -> impl Iterator<Item = &'static str> {
        self.messages[message].here.keys().copied()
    }
}

impl Method {
    /// The last part of the id: `patch`.
    pub fn verb(&self) -> &'static str {
        self.id.rsplit('.').next().unwrap_or(self.id)
    }

    /// The message that the body is. It is empty for a method that takes none.
    pub fn request(&self) -> &'static str {
        self.request.unwrap_or_default()
    }

    /// The part before the verb: `subnetworks`.
    pub fn resource(&self) -> &'static str {
        self.id.rsplit('.').nth(1).unwrap_or_default()
    }

    /// The path without its `:verb`, if it is one of this method's.
    fn resource_path<'a>(&self, path: &'a str) -> Option<&'a str> {
        let (pattern, path) = match self.path.split_once(':') {
            Some((pattern, verb)) => (pattern, path.strip_suffix(verb)?.strip_suffix(':')?),
            None => (self.path, path),
        };
        // An escaped slash would turn one segment into two when the path is decoded.
        let is_name = |segment: &str| {
            !segment.is_empty() && !segment.contains("%2F") && !segment.contains("%2f")
        };
        let fits = |(wanted, got)| wanted == got || (wanted == "*" && is_name(got));
        let (wanted, got) = (pattern.split('/'), path.split('/'));
        (wanted.clone().count() == got.clone().count() && wanted.zip(got).all(fits)).then_some(path)
    }
}

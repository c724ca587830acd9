//! What the sandbox holds and was sent. The invariants go by these, and never by moorage's word.

use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Resource {
    /// A path such as `projects/P/global/networks/N`, or an ARN.
    pub id: String,
    /// Such as `gcp.compute.network`.
    pub kind: String,
    pub body: Value,
}

impl Resource {
    /// The end of its id.
    pub fn name(&self) -> &str {
        self.id.rsplit(['/', ':']).next().unwrap_or_default()
    }
}

/// In the order of their ids, and without the buckets that hold states.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inventory(Vec<Resource>);

impl Inventory {
    pub fn get(&self, id: &str) -> Option<&Resource> {
        self.0.binary_search_by(|resource| resource.id.as_str().cmp(id)).ok().map(|at| &self.0[at])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Resource> {
        self.0.iter()
    }

    pub fn of_kind<'a>(&'a self, kind: &str) -> impl Iterator<Item = &'a Resource> {
        self.iter().filter(move |resource| resource.kind == kind)
    }
}

impl FromIterator<Resource> for Inventory {
    fn from_iter<I: IntoIterator<Item = Resource>>(resources: I) -> Self {
        let mut resources: Vec<_> = resources.into_iter().collect();
        resources.sort_by(|one, other| one.id.cmp(&other.id));
        Self(resources)
    }
}

/// An entry of the sandbox's log.
#[derive(Clone, Debug, Deserialize)]
pub struct Request {
    pub method: String,
    /// Percent-decoded.
    pub path: String,
    /// An AWS call's `service:Action`.
    #[serde(default)]
    pub action: Option<String>,
    /// An AWS form is an object of its parameters.
    pub body: Value,
    pub mutating: bool,
}

impl Request {
    /// Whether its path is that of a Google resource, of a method on it, or of a part of it.
    pub fn is_under(&self, id: &str) -> bool {
        let rest = self.path.split_once(id).map(|(_, rest)| rest);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ':']))
    }
}

impl std::fmt::Display for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.action {
            Some(action) => write!(f, "{action} {}", self.body),
            None => write!(f, "{} {}", self.method, self.path),
        }
    }
}

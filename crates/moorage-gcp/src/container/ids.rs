//! The names of locations, clusters and node pools.

use std::fmt;

use moorage_core::{Fields, Invalid, ResourceId, Value};
use moorage_engine::{CloudError, Fate};

use crate::names::{check_label, is_segment, last_segment, region_of, relative, setting};

pub(super) const LONGEST_NAME: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ClusterId<'a> {
    pub project: &'a str,
    pub location: &'a str,
    pub name: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PoolId<'a> {
    pub cluster: ClusterId<'a>,
    pub name: &'a str,
}

impl<'a> ClusterId<'a> {
    /// The cluster whose name `fields` hold at `path`. `None` while a part is unknown.
    pub fn named(fields: &'a Fields, path: &str) -> Option<Self> {
        let (project, location) = (fields.text("project")?, fields.text("location")?);
        Some(Self { project, location, name: fields.text(path)? })
    }

    /// Reads an id or a self link. The self link of a zonal cluster says `zones`.
    pub fn parse(text: &'a str) -> Option<Self> {
        match relative(text).split('/').collect::<Vec<_>>()[..] {
            ["projects", project, "locations" | "zones", location, "clusters", name] => {
                Some(Self { project, location, name })
            }
            _ => None,
        }
    }

    pub fn of(id: &'a ResourceId) -> Result<Self, CloudError> {
        Self::parse(id.as_str()).ok_or_else(|| not_an_id(id, "cluster"))
    }

    pub fn collection(self) -> String {
        format!("projects/{}/locations/{}/clusters", self.project, self.location)
    }

    pub fn pool(self, name: &'a str) -> PoolId<'a> {
        PoolId { cluster: self, name }
    }
}

impl<'a> PoolId<'a> {
    pub fn of(id: &'a ResourceId) -> Result<Self, CloudError> {
        let parts = id.as_str().rsplit_once("/nodePools/");
        parts
            .and_then(|(cluster, name)| Some(ClusterId::parse(cluster)?.pool(name)))
            .ok_or_else(|| not_an_id(id, "node pool"))
    }

    pub fn collection(self) -> String {
        format!("{}/nodePools", self.cluster)
    }
}

impl fmt::Display for ClusterId<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.collection(), self.name)
    }
}

impl fmt::Display for PoolId<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.collection(), self.name)
    }
}

impl From<ClusterId<'_>> for ResourceId {
    fn from(id: ClusterId<'_>) -> Self {
        Self::new(id.to_string())
    }
}

impl From<PoolId<'_>> for ResourceId {
    fn from(id: PoolId<'_>) -> Self {
        Self::new(id.to_string())
    }
}

fn not_an_id(id: &ResourceId, noun: &str) -> CloudError {
    CloudError::new(Fate::Refused, format!("{id} is not the id of a {noun}"))
}

pub(super) fn is_zone(location: &str) -> bool {
    region_of(location) != location
}

/// For a row's `check`: the name of a cluster or a pool.
pub(super) fn check_name(value: &Value) -> Option<String> {
    check_label(value, 1..=LONGEST_NAME)
}

/// Leaves a bare `location`. As in the provider, its `region` goes before its `zone`.
pub(super) fn complete_location(fields: &mut Fields, settings: &Fields) -> Option<Invalid> {
    let written = setting(fields, "location");
    fields.remove("location");
    let fallback = || setting(settings, "region").or_else(|| setting(settings, "zone"));
    match written.or_else(fallback) {
        Some(Value::Text(text)) if is_segment(last_segment(&text)) => {
            fields.set("location", last_segment(&text));
        }
        Some(Value::Unknown) => fields.set("location", Value::Unknown),
        Some(other) => {
            return Some(Invalid::new("location", format!("is {other}, not a region or a zone")));
        }
        None => {
            let hint = "set `location` here, or `region` or `zone` in the provider block";
            return Some(Invalid::new("location", "is required").hint(hint));
        }
    }
    None
}

/// The `project` and `region` that a bare reference to a network or subnetwork lies in.
pub(super) fn place(fields: &Fields) -> Fields {
    let region = fields.text("location").map_or(Value::Unknown, |at| region_of(at).into());
    let project = fields.get("project").cloned().unwrap_or(Value::Unknown);
    Fields::new().with("project", project).with("region", region)
}

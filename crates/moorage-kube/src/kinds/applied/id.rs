//! What names an object, in every version of its API.

use std::fmt;

use moorage_core::{Json, ResourceId};
use moorage_engine::CloudError;

use crate::{ApiError, ClusterApi, Collection, api::Path, connection::refusal};

/// Stands for the group with no name.
const CORE: &str = "core";

/// Spelt `group/Kind/namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectId {
    /// Empty for the core group.
    pub group: String,
    pub kind: String,
    /// Empty for a kind that has no namespaces.
    pub namespace: String,
    pub name: String,
}

impl ObjectId {
    /// `None` unless the object has an API version, a kind and a name.
    pub fn of(object: &Json) -> Option<Self> {
        Self::of_item(object["apiVersion"].as_str()?, object["kind"].as_str()?, object)
    }

    /// An item of a list does not say what it is.
    pub(super) fn of_item(api_version: &str, kind: &str, item: &Json) -> Option<Self> {
        Some(Self {
            group: api_version.split_once('/').map_or("", |(group, _)| group).to_owned(),
            kind: kind.to_owned(),
            namespace: item["metadata"]["namespace"].as_str().unwrap_or_default().to_owned(),
            name: item["metadata"]["name"].as_str().filter(|name| !name.is_empty())?.to_owned(),
        })
    }

    pub(super) fn parse(id: &str) -> Result<Self, CloudError> {
        let [group, kind, namespace, name] = id.splitn(4, '/').collect::<Vec<_>>()[..] else {
            return Err(refusal(format!("{id} is not the id of an object")));
        };
        let group = if group == CORE { "" } else { group };
        let [group, kind, namespace, name] = [group, kind, namespace, name].map(str::to_owned);
        Ok(Self { group, kind, namespace, name })
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind
    }

    /// Where it would be, in `api_version` if the server still has that. `None` if the server has
    /// no such kind.
    pub(super) async fn locate(
        &self,
        api: &ClusterApi,
        api_version: Option<&str>,
    ) -> Result<Option<Collection>, ApiError> {
        if let Some(api_version) = api_version
            && let Some(collection) = api.discover(api_version, &self.kind).await?
        {
            return Ok(Some(collection));
        }
        api.discover_in_group(&self.group, &self.kind).await
    }

    pub(super) fn path_in(&self, collection: &Collection) -> Path {
        collection.named(&self.namespace, &self.name)
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let group = if self.group.is_empty() { CORE } else { &self.group };
        write!(f, "{group}/{}/{}/{}", self.kind, self.namespace, self.name)
    }
}

impl From<&ObjectId> for ResourceId {
    fn from(id: &ObjectId) -> Self {
        Self::new(id.to_string())
    }
}

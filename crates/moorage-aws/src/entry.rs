//! The ids of what has no ARN of its own: `CONTAINER-ARN/SORT/NAME`.

use moorage_core::{Fields, ResourceId};
use moorage_engine::{CloudError, Fate};

/// A sort of entry, and the field that holds its container's ARN.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub container: &'static str,
    pub sort: &'static str,
}

impl Entry {
    pub fn id(self, container: &str, name: &str) -> ResourceId {
        ResourceId::new(format!("{container}/{}/{name}", self.sort))
    }

    /// The id of the entry whose name is in the field at `path`.
    pub fn identify(self, fields: &Fields, path: &str) -> Option<ResourceId> {
        Some(self.id(fields.text(self.container)?, fields.text(path)?))
    }

    /// The container's ARN, and the entry's name.
    pub fn split(self, id: &ResourceId) -> Result<(&str, &str), CloudError> {
        let spelt = id.provisional_name().unwrap_or(id.as_str());
        spelt.rsplit_once(&format!("/{}/", self.sort)).ok_or_else(|| {
            CloudError::new(Fate::Refused, format!("{id} is not the id of a {}", self.sort))
        })
    }
}

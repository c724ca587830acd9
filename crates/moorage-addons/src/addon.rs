//! One addon of one cluster.

use std::{fmt, path::PathBuf};

use moorage_core::{Json, Place};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Clone, Debug)]
pub struct Addon {
    pub recipe: Recipe,
    /// The addons that must be working first, and that cannot be removed while this one stays.
    pub needs: Vec<String>,
    /// What asks for it.
    pub place: Place,
}

/// All that an addon's objects follow from.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Recipe {
    pub name: String,
    /// Of the chart or the release.
    pub version: String,
    /// The name of the Helm release, from which a chart makes its objects' names.
    pub release: String,
    /// For the objects that name none.
    pub namespace: String,
    /// What charts are told that the cluster runs.
    pub kubernetes_version: Option<String>,
    pub origin: Origin,
    pub values: Json,
    /// Each is merged into the object of its `kind` and `metadata.name`, which must be there.
    /// `null` removes a key, and lists of named items are merged by name.
    pub patches: Vec<Json>,
    /// Added to those of the origin.
    pub objects: Vec<Json>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Origin {
    /// `repository` is the URL of an index, or begins with `oci://`.
    Chart {
        repository: String,
        chart: String,
    },
    Manifests(Vec<Pinned>),
    /// A chart, packed or not, or a file or folder of manifests.
    Local(PathBuf),
    /// The recipe's own objects are all.
    #[default]
    None,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pinned {
    pub url: String,
    /// In hexadecimal.
    pub sha256: String,
}

impl Recipe {
    /// As the look-up takes it.
    pub fn to_text(&self) -> String {
        serde_json::to_string(self).expect("a recipe's paths come from text, and its keys are text")
    }

    pub fn digest(&self) -> String {
        hex::encode(&Sha256::digest(self.to_text())[..8])
    }
}

// Values and objects may hold secrets.
impl fmt::Debug for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recipe({} {})", self.name, self.version)
    }
}

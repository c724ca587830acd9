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
    /// A local origin as the manifest spells it, which is the same from any working folder.
    #[serde(skip)]
    pub written_path: Option<PathBuf>,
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
        let as_written = |path| Self { origin: Origin::Local(path), ..self.clone() };
        self.written_path.clone().map(as_written).as_ref().unwrap_or(self).literal_digest()
    }

    /// Whether a rendering with that digest is of this recipe. Those of earlier releases have a
    /// local origin's path from the working folder.
    pub fn has_digest(&self, digest: &str) -> bool {
        digest == self.digest() || digest == self.literal_digest()
    }

    fn literal_digest(&self) -> String {
        hex::encode(&Sha256::digest(self.to_text())[..8])
    }
}

// Values and objects may hold secrets.
impl fmt::Debug for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recipe({} {})", self.name, self.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A digest that changed would have every chart generate its keys anew.
    #[test]
    fn a_digest_is_the_same_from_any_folder_and_an_earlier_releases_still_holds() {
        let found_at = |path: &str| Recipe {
            origin: Origin::Local(path.into()),
            written_path: Some("shop".into()),
            ..Recipe::default()
        };
        assert_eq!(found_at("shop").digest(), "00482aa4f2c25233");
        assert_eq!(found_at("infra/shop").digest(), "00482aa4f2c25233");
        assert!(found_at("infra/shop").has_digest("7cd943b2d6077a84"));
        assert!(!found_at("shop").has_digest("7cd943b2d6077a84"));
    }
}

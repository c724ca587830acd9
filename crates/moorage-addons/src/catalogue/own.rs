//! The user's own charts, manifests and objects.

use std::path::{Path, PathBuf};

use moorage_manifest::{AddonSource, Manifests, Networking, OwnAddon};

use super::site::{Site, chart};
use crate::{Addon, Origin, Pinned, Recipe};

/// It needs only what it says: it may be the very pod network that the others wait for.
pub(super) fn addon(site: &Site, own: &OwnAddon) -> Addon {
    let (origin, version) = match &own.source {
        AddonSource::Chart { repository, chart: name } => (chart(repository, name), ""),
        AddonSource::Url { url, sha256 } => {
            let file = Pinned { url: url.clone(), sha256: sha256.clone() };
            (Origin::Manifests(vec![file]), sha256.get(..12).unwrap_or(sha256))
        }
        AddonSource::Path(path) => (Origin::Local(resolve(site, &own.place.file, path)), "local"),
    };
    let version = own.version.as_deref().unwrap_or(version);
    let addon = site.addon(&own.name, &own.place, version, origin);
    let needs = own.needs.iter().map(ToString::to_string).collect();
    Addon { needs, ..addon.in_namespace(&own.namespace).values(own.values.clone()) }
}

impl Recipe {
    /// The same from any working folder: a local origin counts as `manifests` spell it.
    pub fn portable_digest(&self, manifests: &Manifests) -> String {
        let own = manifests.cluster.addons.own.iter().find(|own| *own.name == self.name);
        match own.map(|own| &own.source) {
            Some(AddonSource::Path(path)) => {
                Self { origin: Origin::Local(path.into()), ..self.clone() }.digest()
            }
            _ => self.digest(),
        }
    }

    /// Whether a rendering with that digest is of this recipe. Those of earlier releases have a
    /// local origin's path from the working folder.
    pub fn has_digest(&self, digest: &str, manifests: &Manifests) -> bool {
        digest == self.portable_digest(manifests) || digest == self.digest()
    }
}

/// They may be of kinds that `others` define, so they come last, unless they may be the pod network.
pub(super) fn additional_objects(site: &Site, others: &[Addon]) -> Option<Addon> {
    let written = &site.manifests.additional;
    let addon =
        site.addon("additional-objects", &written.first()?.name.place, "local", Origin::None);
    let addon = addon.in_namespace("default").objects(written.iter().map(|it| it.object.clone()));
    let has_network = !matches!(
        *site.cluster.networking,
        Networking::Cni | Networking::Kindnet | Networking::Kopeio | Networking::KubeRouter
    );
    let needs = others.iter().filter(|_| has_network).map(|other| other.recipe.name.clone());
    Some(Addon { needs: needs.collect(), ..addon })
}

/// From the manifest's folder. One that is stored has none, so the working folder stands in.
fn resolve(site: &Site, manifest: &str, path: &str) -> PathBuf {
    let is_stored = manifest.strip_prefix("cluster/") == Some(site.cluster.name.as_str());
    let folder = Path::new(manifest).parent().filter(|_| !is_stored);
    folder.unwrap_or(Path::new("")).join(path)
}

//! What machines write in the store. No file declares it, so it is swept as a cluster's leftovers
//! are, a folder at a time.

use std::collections::BTreeSet;

use moorage_blueprint::layout;
use moorage_core::{Identity, KindName, Nature, ResourceId, Scope, ServerId, Sighting, Traits};
use moorage_store::{Error, Store};

use super::kinds;

pub(super) fn traits(urls: [&str; 2]) -> Traits {
    let (scopes, identities) = (urls.map(Scope::new).into(), urls.map(identity).into());
    Traits { scopes, identities, ..Traits::default() }
}

fn identity(url: &str) -> Identity {
    Identity::new(format!("its place in {url}"))
}

/// Each folder at or under `top` that has objects in it. An id ends with a slash.
pub(super) async fn list(top: Store, scope: &Scope) -> Result<Vec<Sighting>, Error> {
    let (signature, nature) = match scope.as_str().rsplit('/').next() {
        Some(layout::BACKUPS) => ("as backups of etcd", Nature::Data),
        _ => ("for the members of etcd", Nature::Leftover),
    };
    let (mut pending, mut sightings) = (vec![(top, format!("{scope}/"))], Vec::new());
    while let Some((folder, url)) = pending.pop() {
        for name in folder.children().await? {
            pending.push((folder.child(&name), format!("{url}{name}/")));
        }
        if !folder.objects().await?.is_empty() {
            sightings.push(Sighting {
                kind: KindName::new(kinds::FOLDER),
                id: ResourceId::new(url.as_str()),
                server_id: ServerId::new(url),
                signature: Some(signature.to_owned()),
                ties: [identity(scope.as_str())].into(),
                vouches_for: BTreeSet::new(),
                holds: BTreeSet::new(),
                nature,
            });
        }
    }
    Ok(sightings)
}

pub(super) async fn empty(folder: &Store) -> Result<(), Error> {
    for object in folder.objects().await? {
        folder.delete_object(&object.name).await?;
    }
    Ok(())
}

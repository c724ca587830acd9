//! What a cluster makes by itself, and what else can hold a network of ours.
//!
//! A project is listed whole, and each resource is read for the evidence that it bears. Whose it
//! is gets decided elsewhere, against the identities that are on record for each cluster.

pub(crate) mod adopted;
mod claims;
mod control_plane;
mod controllers;
mod description;
mod holds;
pub(crate) mod identity;
pub(crate) mod inventory;
mod listing;
mod machines;
mod nodes;
mod sighting;
mod sort;
#[cfg(test)]
mod tests;
mod traces;

use moorage_core::{KindName, Live, Proof, ResourceId, Scope, Sighting, Traits};
use moorage_engine::{CloudError, Fate, Freshness};

use self::sort::Sort;
use crate::{
    client::{Api, Client, Request, found, required_text},
    names::{last_segment, segment_after},
};

/// The listing that covers the project in a relative name.
pub(crate) fn scope_of(id: &str) -> Option<Scope> {
    segment_after(id, "projects").map(|project| Scope::new(format!("projects/{project}")))
}

/// What GKE's reply tells of a cluster, beyond its id.
pub(crate) fn traits_shown_by(cluster: &Live) -> Traits {
    let groups = listing::texts_at(&cluster.body, "nodePools/instanceGroupUrls");
    let stamp = cluster.stamp.iter().map(identity::inherited_stamp);
    Traits {
        identities: groups.iter().copied().map(identity::node_group).collect(),
        likenesses: groups.iter().copied().map(identity::members_from).chain(stamp).collect(),
        ..Traits::default()
    }
}

pub(crate) async fn list(client: &Client, scope: &Scope) -> Result<Vec<Sighting>, CloudError> {
    if scope_of(scope.as_str()).as_ref() != Some(scope) {
        return Err(CloudError::new(Fate::Refused, format!("{scope} is not a project")));
    }
    let mut items = listing::of_project(client, scope).await?;
    machines::settle_membership(client, &mut items).await?;
    adopted::label_members(&client.settings, &mut items);
    let mut sightings = sighting::of_all(&items);
    adopted::tie_by_tags(&client.settings, &items, &mut sightings);
    Ok(sightings)
}

pub(crate) async fn delete(
    client: &Client,
    kind: &KindName,
    proof: &Proof,
) -> Result<(), CloudError> {
    let id = proof.id();
    if !can_be_left_over(kind, id) {
        let message = format!("a {kind} is not something that a cluster leaves behind");
        return Err(CloudError::new(Fate::Refused, message));
    }
    let _alone = client.locks().exclusive(id.as_str()).await;
    let read = Request::get(Api::Compute, id.as_str()).query("fields", "id");
    let Some(body) = client.find(read, Freshness::Fresh).await? else { return Ok(()) };
    // The one that was proved is gone, and what has its name now was never judged.
    if required_text(&body, "id")? != proof.server_id().as_str() {
        return Ok(());
    }
    let deletion = Request::delete(Api::Compute, id.as_str()).with_fresh_token();
    match found(client.operate(deletion).await) {
        Ok(_) => Ok(()),
        Err(error) if error.is_in_use() => Err(CloudError { fate: Fate::Stale, ..error.into() }),
        Err(error) => Err(error.into()),
    }
}

fn can_be_left_over(kind: &KindName, id: &ResourceId) -> bool {
    let is_deletable = |sort: &&Sort| match sort {
        Sort::Network | Sort::Router => false,
        Sort::Subnetwork => control_plane::is_subnetwork_name(last_segment(id.as_str())),
        _ => true,
    };
    Sort::COMPUTE.iter().filter(is_deletable).any(|sort| sort.kind(id) == *kind)
}

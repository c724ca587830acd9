//! What a cluster's controllers make, and what else can hold a network of ours.
//!
//! A region is listed whole, and each resource is read for the evidence that it bears. Whose it is
//! gets decided elsewhere, against the identities that are on record for each cluster.

mod evidence;
mod holds;
pub(crate) mod identity;
pub(crate) mod inventory;
mod listing;
mod named;
mod removal;
mod rules;
mod sighting;
mod sort;
#[cfg(test)]
mod tests;
mod traces;

use moorage_core::Sighting;
use moorage_engine::CloudError;
pub(crate) use removal::delete;
pub(crate) use rules::id as id_of_rule;

use crate::{arn::Arn, client::Client};

/// `place` is the partition, region and account that `client` reaches.
pub(crate) async fn list(client: &Client, place: Arn<'_>) -> Result<Vec<Sighting>, CloudError> {
    Ok(sighting::of_all(&listing::of_region(client, place).await?, place))
}

//! What Compute knows of a machine that asks to join a cluster.

use std::net::IpAddr;

use moorage_core::{ConnectionName, Fields, Json, ResourceId};
use moorage_engine::{CloudError, Freshness};

use crate::{
    Google,
    client::{Api, Request},
    compute::{MACHINES, members},
};

/// An instance, and the managed group that lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Affiliation {
    pub group: String,
    /// Compute's number for it. An instance that is recreated keeps only its name.
    pub id: String,
    /// The addresses of its first interface.
    pub addresses: Vec<IpAddr>,
}

impl Google {
    /// `None` unless one of the zone's managed `groups` has the instance, and means to keep it.
    pub async fn affiliation(
        &self,
        project: &str,
        zone: &str,
        instance: &str,
        groups: &[&str],
    ) -> Result<Option<Affiliation>, CloudError> {
        let client = self.client(&ConnectionName::new("google"), &Fields::new()).await?;
        let path = [project, "zones", zone, "instances", instance].into_iter();
        let request = path.fold(Request::get(Api::Compute, "projects"), Request::segment);
        let Some(instance) = client.find(request, Freshness::Fresh).await? else { return Ok(None) };

        // Anybody can write this item, so it only says which group to ask.
        let mut items = instance["metadata"]["items"].as_array().into_iter().flatten();
        let hint = items.find(|item| item["key"] == "created-by");
        let hint = hint.and_then(|item| item["value"].as_str()?.rsplit('/').next());
        let group = hint.filter(|group| groups.contains(group));
        let (Some(group), Some(id)) = (group, instance["id"].as_str()) else { return Ok(None) };

        let manager = format!("projects/{project}/zones/{zone}/instanceGroupManagers/{group}");
        let members = members(&client, &ResourceId::new(manager), MACHINES.0, MACHINES.1).await?;
        let stays = |member: &Json| {
            !matches!(member["currentAction"].as_str(), Some("ABANDONING" | "DELETING"))
        };
        let interface = &instance["networkInterfaces"][0];
        let addresses = ["networkIP", "ipv6Address"].into_iter();
        let addresses = addresses.filter_map(|key| interface[key].as_str()?.parse().ok()).collect();
        let is_member = members.iter().any(|member| member["id"] == id && stays(member));
        Ok(is_member.then(|| Affiliation { group: group.into(), id: id.into(), addresses }))
    }
}

//! A GKE cluster. It is stamped in its labels.

mod fields;
mod rules;
mod warnings;
pub(super) mod wire;

use async_trait::async_trait;
pub(super) use fields::TABLE;
use moorage_core::{
    Difference, Disposal, Fields, Invalid, KindName, Live, Marking, Model, Phase, Reference,
    ResourceId, Schema, ServerId, Tie, Traits,
};
use moorage_engine::{CloudError, Create, Delete, Read, Stamp, Update};
use serde_json::json;

use super::{
    calls::{Subject, find_cluster},
    change::Step,
    declared,
    ids::ClusterId,
};
use crate::{client::Client, iam::use_of_account, kind::Kind, leftovers, names::references, stamp};

pub(super) struct Cluster;

impl Model for Cluster {
    fn kind(&self) -> KindName {
        KindName::new("gcp.container.cluster")
    }

    fn schema(&self) -> &Schema {
        &TABLE.schema
    }

    fn marking(&self) -> Marking {
        Marking::Marked
    }

    fn is_stateful(&self, _fields: &Fields) -> bool {
        true
    }

    fn traits(&self, fields: &Fields, server_id: &ServerId) -> Option<Traits> {
        let id = ClusterId::named(fields, "name")?;
        // In a shared network, firewall rules and routes are made in the host project.
        let places = [Some(id.collection()), fields.text("network").map(String::from)];
        let scopes = places.iter().flatten().filter_map(|id| leftovers::scope_of(id)).collect();
        Some(Traits { scopes, ..leftovers::identity::of_cluster(id.location, id.name, server_id) })
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        rules::complete(fields, settings)
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        ClusterId::named(fields, "name").map(ResourceId::from)
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        let further = fields.list("ip_allocation_policy.additional_ip_ranges_config").iter();
        let further = further.map(|block| block.as_map()?.get("subnetwork"));
        let networks = [fields.get("network"), fields.get("subnetwork")].into_iter().chain(further);
        let account = "cluster_autoscaling.auto_provisioning_defaults.service_account";
        networks
            .flat_map(|network| references(network, Tie::Holds))
            .chain(fields.text(account).and_then(use_of_account))
            .collect()
    }

    fn disposal(&self, fields: &Fields) -> Disposal {
        match declared::disposal(fields) {
            Disposal::Delete if fields.bool("deletion_protection") != Some(false) => {
                Disposal::Protected { path: "deletion_protection", off: "false" }
            }
            disposal => disposal,
        }
    }

    fn update_warnings(&self, updates: &[Difference], live: &Live) -> Vec<String> {
        updates.iter().filter_map(|update| warnings::of_update(update, live)).collect()
    }
}

#[async_trait]
impl Kind for Cluster {
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let id = ClusterId::of(read.id)?;
        let body = find_cluster(client, id, read.freshness).await?;
        Ok(body.map(|body| wire::live(id, body)).transpose()?)
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let request = wire::create_request(create.fields, create.parts, create.owner);
        Subject::Cluster(ClusterId::of(create.id)?).create(client, request).await
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let cluster = Subject::Cluster(ClusterId::of(update.proof.id())?);
        cluster.update(client, TABLE.steps(&update.into())).await
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        Subject::Cluster(ClusterId::of(delete.proof.id())?).delete(client).await
    }

    /// GKE takes no change to a cluster that it is making, or has given up on.
    fn can_stamp(&self, live: &Live) -> bool {
        live.phase == Phase::Ready
    }

    async fn stamp(&self, client: &Client, request: &Stamp<'_>) -> Result<(), CloudError> {
        let body = json!({
            "resourceLabels": stamp::labels_for(request, "resourceLabels"),
            "labelFingerprint": request.live.body["labelFingerprint"],
        });
        let step = Step { verb: Some("setResourceLabels"), body };
        Subject::Cluster(ClusterId::of(request.proof.id())?).update(client, vec![step]).await
    }
}

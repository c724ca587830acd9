//! What kOps manifests declare on Google Cloud, and the record that stands for such a cluster.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{
    Call, DataSource, Field, Fields, Invalid, Json, KindName, Live, Marking, Model, ResourceId,
    Schema, ServerId, Traits, Type,
};
use moorage_engine::{CloudError, Create, Delete, Read, Update};

use crate::{
    catalogue,
    client::Client,
    kind::Kind,
    leftovers::{adopted, identity, scope_of},
    names::{self, identity_row},
    rows::{optional, text},
    settings::FOR_KOPS,
};

/// The label that holds a cluster's uid, on its machines and on its volumes' disks.
pub const CLUSTER_LABEL: &str = "moorage-cluster";

/// The label that holds a cluster's name, with dashes for dots.
pub const NAME_LABEL: &str = "k8s-io-cluster-name";

/// In a node tag, what comes between the cluster's `node_tag_prefix` and the role.
pub const ROLE_INFIX: &str = "-k8s-io-role-";

const KIND: &str = "gcp.kops.cluster";

/// Every kind of resource that a manifest can lead to, among others.
pub fn resources() -> &'static [&'static dyn Model] {
    static ALL: LazyLock<Vec<&dyn Model>> =
        LazyLock::new(|| catalogue::all_kinds().map(|kind| kind as &dyn Model).collect());
    &ALL
}

/// Every data source that a manifest can lead to, among others.
pub fn data_sources() -> &'static [&'static dyn DataSource] {
    static ALL: LazyLock<Vec<&dyn DataSource>> =
        LazyLock::new(|| catalogue::all_look_ups().map(|s| s as &dyn DataSource).collect());
    &ALL
}

/// The settings of a connection for a cluster. All that it creates is stamped, and its listings
/// take a managed group and its machines as one.
pub fn settings(project: &str, region: &str) -> Fields {
    Fields::new().with("project", project).with("region", region).with(FOR_KOPS, true)
}

pub(crate) const ADOPTED_UID: &str = "adopted_uid";
pub(crate) const ADOPTED_MANAGERS: &str = "adopted_managers";

/// What to add to [`settings`] for a cluster that kOps made, whose groups have no stamp.
pub fn adopted_settings(uid: &str, managers: &[&ResourceId]) -> Fields {
    let managers: Vec<_> = managers.iter().map(|id| id.as_str()).collect();
    Fields::new().with(ADOPTED_UID, uid).with(ADOPTED_MANAGERS, managers)
}

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let noted = |path| optional(text(path), Call("record"));
    Schema::new(vec![
        text("name").required(),
        text("uid").required(),
        identity_row("project"),
        identity_row("region"),
        text("node_tag_prefix").required(),
        // Where its firewall rules and routes are, if that is another project.
        noted("network_project"),
        // The server's id of its network, if that is its own.
        noted("network_id"),
        // Of a cluster that kOps made: its nodes' tag, and the uids of its LoadBalancer Services.
        text("_node_tag").local(),
        Field::new("_services", Type::texts()).local(),
    ])
});

/// It exists by being recorded, and opens the estate by which leftovers are derived.
pub(crate) struct Cluster;

pub(crate) fn is_cluster(kind: &KindName) -> bool {
    kind.as_str() == KIND
}

impl Model for Cluster {
    fn kind(&self) -> KindName {
        KindName::new(KIND)
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn marking(&self) -> Marking {
        Marking::Recorded
    }

    fn is_stateful(&self, _: &Fields) -> bool {
        true
    }

    fn traits(&self, fields: &Fields, _: &ServerId) -> Option<Traits> {
        let [name, uid, tags] = ["name", "uid", "node_tag_prefix"].map(|path| fields.text(path));
        let mut traits = identity::of_kops_cluster(name?, uid?, tags?, fields.text("network_id"));
        traits.absorb(adopted::traits(fields));
        let projects = ["project", "network_project"].into_iter().filter_map(|p| fields.text(p));
        let scopes = projects.filter_map(|project| scope_of(&format!("projects/{project}")));
        Some(Traits { scopes: scopes.collect(), ..traits })
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        let project = names::complete_project(fields, settings);
        project.into_iter().chain(names::complete_region(fields, settings)).collect()
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        let [project, region, name] = ["project", "region", "name"].map(|path| fields.text(path));
        let id = format!("projects/{}/regions/{}/kopsClusters/{}", project?, region?, name?);
        Some(ResourceId::new(id))
    }
}

#[async_trait]
impl Kind for Cluster {
    async fn read(&self, _: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let live = |fields: &Fields| {
            Some(Live::new(ServerId::new(fields.text("uid")?), fields.clone(), Json::Null))
        };
        Ok(read.recorded.and_then(live))
    }

    async fn create(&self, _: &Client, _: &Create<'_>) -> Result<(), CloudError> {
        Ok(())
    }

    async fn update(&self, _: &Client, _: &Update<'_>) -> Result<(), CloudError> {
        Ok(())
    }

    async fn delete(&self, _: &Client, _: &Delete<'_>) -> Result<(), CloudError> {
        Ok(())
    }
}

//! What kOps makes on GCE.
//!
//! Names there have dashes for dots, so a sibling's can be spelt as ours is, and few resources take
//! labels. Only a template's metadata spells the cluster's name in full. So the proof starts from
//! the templates, and spreads to what they use and what uses their groups.

mod balancer;
mod machines;
mod network;

use moorage_core::{Fields, Json, Problem};
use moorage_kops::adopted::fit;
use moorage_manifest::{Cluster, Manifests};

use super::{
    search::{Reader, Search, Sighted},
    takeover::Outline,
};
use crate::Evidence;

const LIMIT: usize = 63;
const NAME_LABEL: &str = "k8s-io-cluster-name";

const MANAGER: &str = "gcp.compute.instance_group_manager";
const TEMPLATE: &str = "gcp.compute.instance_template";

struct Site<'a> {
    reader: &'a Reader,
    manifests: &'a Manifests,
    cluster: &'a Cluster,
    project: &'a str,
    /// The cluster's name, with dashes for dots.
    dashed: String,
}

pub(super) async fn search(
    search: &mut Search,
    reader: &Reader,
    manifests: &Manifests,
) -> Result<Outline, Problem> {
    let cluster = &manifests.cluster;
    let project = cluster.project.as_ref().map_or("", |project| project.as_str());
    let site = Site { reader, manifests, cluster, project, dashed: cluster.name.replace('.', "-") };

    let addresses = machines::search(search, &site).await?;
    network::search(search, &site).await?;
    let api_address = balancer::search(search, &site, &addresses).await?;
    search.order(
        &[MANAGER],
        &[
            "gcp.compute.disk",
            "gcp.compute.firewall",
            "gcp.compute.router_nat",
            "gcp.compute.subnetwork",
            "gcp.compute.target_pool",
            "gcp.resourcemanager.project_iam_member",
        ],
    );

    let mut record = Fields::new()
        .with("project", project)
        .with("region", cluster.region.as_str())
        .with("_node_tag", site.tag("node"));
    let own_network = search.of_kind(network::NETWORK).next();
    let texts = [
        ("network_project", cluster.network.project.as_ref().map(|project| project.as_str())),
        ("network_id", own_network.map(|network| network.live.server_id.as_str())),
    ];
    record.extend(texts.into_iter().filter_map(|(path, it)| Some((path.to_owned(), it?.into()))));
    Ok(Outline { kind: "gcp.kops.cluster", record, group_kind: MANAGER, api_address })
}

impl Site<'_> {
    /// `THING-CLUSTER`, in which only the cluster's name is ever cut.
    fn name(&self, thing: &str) -> String {
        self.name_within(thing, LIMIT)
    }

    fn name_within(&self, thing: &str, limit: usize) -> String {
        // kOps refuses to go on with less room than this.
        const LEAST_ROOM: usize = 10;
        let room = limit.saturating_sub(thing.len() + 1).max(LEAST_ROOM);
        format!("{thing}-{}", fit(&self.dashed, room))
    }

    /// The network tag of the machines in `role`.
    fn tag(&self, role: &str) -> String {
        let end = format!("-k8s-io-role-{role}");
        fit(&self.dashed, LIMIT - end.len()) + &end
    }

    fn global(&self, collection: &str, name: &str) -> String {
        format!("projects/{}/global/{collection}/{name}", self.project)
    }

    fn regional(&self, collection: &str, name: &str) -> String {
        format!("projects/{}/regions/{}/{collection}/{name}", self.project, self.cluster.region)
    }

    /// What the label of the cluster's name says, if `found` has one. Another cluster's name can
    /// have the same dashes, so it counts only once something has shown whose they are.
    fn by_label(&self, search: &Search, found: &Sighted) -> Option<Evidence> {
        let label = found.live.body["labels"][NAME_LABEL].as_str()?;
        Some(match (label == self.dashed, search.of_kind(TEMPLATE).next().is_some()) {
            (false, _) => Evidence::Against(format!("it has the label {NAME_LABEL}={label}")),
            (true, true) => Evidence::Proof(format!(
                "it has kOps's name for it, and the label {NAME_LABEL}={label}"
            )),
            (true, false) => Evidence::Likely(
                "it has kOps's name and label, but no template shows that they are this cluster's"
                    .to_owned(),
            ),
        })
    }
}

/// The relative names of the links at `pointer`, which is one link or a list of them.
fn links<'j>(body: &'j Json, pointer: &str) -> Vec<&'j str> {
    let links = match body.pointer(pointer) {
        Some(Json::Array(links)) => links.as_slice(),
        other => other.map(std::slice::from_ref).unwrap_or_default(),
    };
    let relative = |link: &'j str| link.find("projects/").map_or(link, |start| &link[start..]);
    links.iter().filter_map(Json::as_str).map(relative).collect()
}

/// Whether a resource of `kind` that is the cluster's has a link to `found` at `pointer`.
fn is_used(search: &Search, kind: &str, pointer: &str, found: &Sighted) -> bool {
    search.of_kind(kind).any(|user| links(&user.live.body, pointer).contains(&found.id.as_str()))
}

//! A cluster on Google Compute Engine.

mod accounts;
mod balancer;
mod boot;
mod dns;
mod firewall;
mod group;
mod image;
pub(crate) mod labels;
mod member;
mod names;
mod network;
pub(crate) mod sizes;
mod store;
mod template;
#[cfg(test)]
mod tests;

use moorage_core::{Address, Fields, Place, Problem};
use moorage_manifest::{Cluster, InstanceGroup, Manifests, Role, Written};

use self::{accounts::Accounts, image::Image, member::Members, names::Names, network::Network};
use crate::{
    boot::{Lack, Order, Origin, Supplies, keys::Keys},
    graph::{Block, CLUSTER, Graph, Handle, keyed},
    source::API_URL,
    term::Term,
};

/// The ports of the control plane.
const API_PORT: u16 = 443;
const JOIN_PORT: u16 = 3988;

/// What every part of the model starts from.
struct Site<'a> {
    manifests: &'a Manifests,
    cluster: &'a Cluster,
    project: &'a Written<String>,
    uid: String,
    names: Names,
    /// Of every resource that takes labels.
    labels: Fields,
}

/// What a group's machines stand on.
struct Ground<'a> {
    cluster: Handle,
    network: &'a Network,
    accounts: Accounts,
    members: Members,
    supplies: Result<Supplies<'a>, Lack>,
    /// What a machine needs at its first boot, though no field names it.
    amenities: Vec<Handle>,
}

pub(crate) fn declare(graph: &mut Graph, manifests: &Manifests) {
    let cluster = &manifests.cluster;
    let Some(project) = &cluster.project else {
        return graph.error(Problem::new("a cluster on GCE needs `project`").at(&cluster.place));
    };
    let mut settings = moorage_gcp::settings_from_environment(&|name| std::env::var(name).ok());
    settings.extend(moorage_gcp::kops::settings(project, &cluster.region));
    graph.connect("google", settings);

    let uid = graph.cluster_uid();
    let (names, labels) = (Names::new(&cluster.name, &uid), labels::of_cluster(cluster));
    let site = Site { manifests, cluster, project, uid, names, labels };
    site.refuse_to_move(graph);

    let network = network::declare(graph, &site);
    let record = graph.resource(site.record(&network));
    let accounts = accounts::declare(graph, &site, &network);
    let mut amenities = firewall::declare(graph, &site, &network);
    amenities.extend(network.nat.iter().chain(&accounts.grants).cloned());

    let members = member::reserve(graph, &site, &network);
    let addresses = balancer::reserve(graph, &site, &network, &members);
    let published = dns::declare(graph, &site, &network, &addresses);
    graph.output("api_addresses", Term::list(&addresses.for_clients));
    graph.output(API_URL, boot::api_url(&site, &addresses, &published));

    let keys = Keys::declare(graph, &cluster.place);
    let supplies = store::find(graph, &site).map(|shelf| {
        amenities.extend(store::grant(graph, &site, &shelf, &accounts));
        let nodes = manifests.groups.iter().filter(|group| *group.role != Role::Bastion);
        let order = Order {
            cluster: &record,
            keys: &keys,
            roster: boot::roster(&site),
            architectures: nodes.map(Image::architecture).collect(),
            endpoints: boot::endpoints(&site, &addresses, &published, &members),
            fleet: boot::fleet(graph, &site),
        };
        Supplies::declare(graph, manifests, (shelf, Origin::CloudStorage), order)
    });
    let ground =
        Ground { cluster: record, network: &network, accounts, members, supplies, amenities };

    // Nothing of one group refers to another, but all else may.
    let wanted: Vec<_> =
        manifests.groups.iter().filter(|it| graph.wants(&address_of(it))).collect();
    let wanted = if wanted.is_empty() { manifests.groups.iter().collect() } else { wanted };
    let groups: Vec<_> =
        wanted.into_iter().map(|spec| group::declare(graph, &site, &ground, spec)).collect();
    balancer::declare(graph, &site, &network, &addresses, &groups);
}

impl Site<'_> {
    fn record(&self, network: &Network) -> Block {
        Block::new("gcp.kops.cluster", CLUSTER, &self.cluster.place)
            .set("name", &self.cluster.name)
            .set("uid", &self.uid)
            .set("project", self.project)
            .set("region", &self.cluster.region)
            .set("node_tag_prefix", self.names.tag_prefix())
            .set_some("network_project", self.cluster.network.project.as_ref())
            .set_some("network_id", network.own.as_ref().map(|own| own.get("numeric_id")))
    }

    /// No disk, address or machine could come along, and the two clusters would share a uid.
    fn refuse_to_move(&self, graph: &mut Graph) {
        let Some(recorded) = graph.world.last_applied(&Address::new(CLUSTER)) else { return };
        for (path, written) in [("project", self.project), ("region", &self.cluster.region)] {
            if let Some(before) = recorded.text(path).filter(|before| *before != **written) {
                let message = format!("the cluster is in {path} {before}, and cannot move");
                let hint = format!("write {before} again, or delete the cluster first");
                graph.cannot_apply(Problem::new(message).hint(hint).at(&written.place));
            }
        }
    }

    fn has_role(&self, role: Role) -> bool {
        self.manifests.groups.iter().any(|group| *group.role == role)
    }

    /// A resource that is named after `thing` and the cluster.
    fn named(&self, kind: &str, address: impl Into<String>, thing: &str, place: &Place) -> Block {
        Block::new(kind, address, place).set("name", Term::at(place, self.names.of(thing)))
    }
}

/// What all that belongs to one group alone is addressed within.
fn address_of(group: &InstanceGroup) -> String {
    keyed("group", &group.name)
}

/// One repeated block.
fn block<const N: usize>(fields: [(&str, Term); N]) -> Term {
    Term::entries(fields)
}

//! A cluster on AWS.

mod addons;
mod balancer;
mod boot;
mod dns;
mod etcd;
mod facts;
mod firewall;
mod grants;
mod groups;
mod image;
mod interruptions;
mod issuer;
mod network;
mod policy;
mod quotas;
mod roles;
mod routing;
mod site;
mod store;
mod template;

use moorage_core::Fields;
use moorage_manifest::{Manifests, Role};

use self::{facts::Facts, groups::Surroundings, site::Site, store::Store};
use crate::{
    boot::{Order, Supplies, keys::Keys},
    graph::{Block, CLUSTER, Graph, keyed},
    source::API_URL,
    term::Term,
};

pub(crate) fn declare(graph: &mut Graph, manifests: &Manifests) {
    let cluster = &manifests.cluster;
    graph.connect("aws", Fields::new().with("region", cluster.region.as_str()));
    // Nothing is declared until the account and the facts are known. The engine plans after that.
    let Some(site) = Site::find(graph, manifests) else { return };
    let wanted: Vec<_> =
        site.cloud_groups().filter(|group| graph.wants(&keyed("group", &group.name))).collect();
    let store = Store::find(graph, &site);
    let Some(facts) = Facts::gather(graph, &site, &wanted) else { return };

    let mut network = network::declare(graph, &site, &facts);
    network.ways_out = routing::declare(graph, &site, &facts, &network);
    let firewall = firewall::declare(graph, &site, &network);
    let record = Block::new("aws.kops.cluster", CLUSTER, &cluster.place)
        .set("name", &cluster.name)
        .set("uid", graph.cluster_uid())
        .set_some("vpc_id", network.is_ours.then_some(&network.id))
        .set("security_group_ids", Term::list(firewall.our_machine_groups()));
    let record = graph.resource(record);

    let roles = roles::declare(graph, &site, store.as_ref().ok());
    let keys = Keys::declare(graph, &cluster.place);
    let issuer = issuer::declare(graph, &site, &facts, &keys.signing);
    roles::declare_for_service_accounts(graph, &site, issuer.as_ref());
    let queue = interruptions::declare(graph, &site);
    addons::declare(graph, &site, &facts, &roles, issuer.as_ref(), queue.as_ref());

    let balancers = balancer::declare(graph, &site, &network, &firewall);
    let members = etcd::declare(graph, &site, &network, &firewall);
    let published = dns::declare(graph, &site, &facts, &network, &balancers, &members);
    graph.output(API_URL, boot::api_url(&site, &published, &balancers, &members));
    let supplies = store.map(|store| {
        let nodes = wanted.iter().filter(|group| *group.role != Role::Bastion);
        let issuer = issuer.map(|issuer| issuer.url);
        let order = Order {
            cluster: &record,
            keys: &keys,
            roster: boot::roster(&site),
            architectures: nodes.map(|it| facts.images[it.name.as_str()].architecture).collect(),
            endpoints: boot::endpoints(&site, &published, &balancers, &members, issuer),
            fleet: boot::fleet(graph, &site),
        };
        let origin = store.origin(&site);
        Supplies::declare(graph, manifests, (store.shelf, origin), order)
    });
    let key = template::key_pair(graph, &site);
    let surroundings = Surroundings {
        record: &record,
        facts: &facts,
        network: &network,
        firewall: &firewall,
        roles: &roles,
        balancers: &balancers,
        members: &members,
        key: key.as_ref(),
        supplies: &supplies,
    };
    for group in wanted {
        groups::declare(graph, &site, &surroundings, group);
    }
    quotas::check(graph);
}

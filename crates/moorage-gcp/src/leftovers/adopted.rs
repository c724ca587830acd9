//! The evidence for a cluster that kOps made. Its groups have no stamp, and nothing of it has a
//! uid, so the connection's settings say which groups are its own.

use std::collections::{BTreeSet, HashMap};

use moorage_core::{Fields, Identity, Sighting, Traits, Value};

use super::{identity, listing::Item, machines::MEMBERS, sort::Sort};
use crate::{
    kops::{ADOPTED_MANAGERS, ADOPTED_UID, CLUSTER_LABEL, ROLE_INFIX},
    names::relative,
};

/// What follows from the record of such a cluster, beyond what any kOps cluster's tells.
pub(crate) fn traits(record: &Fields) -> Traits {
    let services = record.list("_services").iter().filter_map(Value::as_text);
    let tag = record.text("_node_tag");
    let in_own_network = tag.zip(record.text("network_id"));
    let in_own_network = in_own_network.map(|(tag, network)| tag_in_network(tag, network));
    Traits {
        identities: services.map(identity::service).chain(in_own_network).collect(),
        likenesses: tag.map(tag_alone).into_iter().collect(),
        ..Traits::default()
    }
}

fn tag_in_network(tag: &str, network_id: &str) -> Identity {
    Identity::new(format!("node tag {tag} in network {network_id}"))
}

/// A likeness: an earlier cluster of that name had it too.
fn tag_alone(tag: &str) -> Identity {
    Identity::new(format!("kOps's node tag {tag}"))
}

pub(super) fn is_manager(settings: &Fields, item: &Item) -> bool {
    settings.list(ADOPTED_MANAGERS).iter().any(|id| id.as_text() == Some(item.id.as_str()))
}

/// A member of an adopted group counts as labelled with the cluster's uid, as our own machines are.
pub(super) fn label_members(settings: &Fields, items: &mut [Item]) {
    let Some(uid) = settings.text(ADOPTED_UID) else { return };
    let managers = items.iter().filter(|item| is_manager(settings, item));
    let members = managers.flat_map(|manager| manager.texts(MEMBERS));
    let members: BTreeSet<_> = members.map(|link| relative(link).to_owned()).collect();
    for machine in items.iter_mut().filter(|item| members.contains(item.id.as_str())) {
        machine.body["labels"][CLUSTER_LABEL] = uid.into();
    }
}

/// Ties a controller's firewall rule to the nodes that it serves. Where that is short of proof,
/// the rest of its load balancer is as likely as the rule is.
pub(super) fn tie_by_tags(settings: &Fields, items: &[Item], sightings: &mut [Sighting]) {
    if !settings.contains_key(ADOPTED_UID) {
        return;
    }
    let by_id: HashMap<_, _> = items.iter().map(|item| (item.id.as_str(), item)).collect();
    let mut likenesses = HashMap::new();
    for rule in sightings.iter_mut().filter(|sighting| sighting.signature.is_some()) {
        let item = by_id.get(rule.id.as_str()).filter(|item| item.sort == Sort::Firewall);
        let Some(item) = item else { continue };
        let [tag] = item.texts("targetTags")[..] else { continue };
        if !tag.contains(ROLE_INFIX) {
            continue;
        }
        likenesses.extend(rule.vouches_for.iter().map(|mark| (mark.clone(), tag_alone(tag))));
        let network = by_id.get(relative(item.text("network")));
        rule.ties.extend(network.map(|network| tag_in_network(tag, network.server_id.as_str())));
        rule.ties.insert(tag_alone(tag));
    }
    for part in sightings.iter_mut().filter(|sighting| sighting.signature.is_some()) {
        let shared: Vec<_> = part.ties.iter().filter_map(|tie| likenesses.get(tie)).collect();
        part.ties.extend(shared.into_iter().cloned());
    }
}

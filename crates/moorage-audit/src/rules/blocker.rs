//! What is no leftover, and keeps a leftover or a network from being deleted.

use std::collections::BTreeSet;

use moorage_core::{Nature, ResourceId};

use crate::{
    Command, Finding, Remedy, Rule, cloud_commands,
    judgement::{At, Judgement, Standing},
    network::is_subnet,
    text::some_of,
};

pub(crate) const RULE: Rule = Rule { name: "blocker", title: "In the way of a deletion" };

/// `doomed` are the networks that the user means to delete.
pub(crate) fn findings(judgement: &Judgement, doomed: &BTreeSet<&ResourceId>) -> Vec<Finding> {
    let finding = |at| {
        let held = judgement.held_by(at).filter(|held| judgement.is_leftover(*held));
        let left: Vec<_> = held.map(|held| judgement.id(held)).collect();
        let mut networks = BTreeSet::new();
        if !doomed.is_empty() && outlives_clusters(judgement, at) {
            networks = &judgement.networks(at) & doomed;
        }
        let mut evidence = Vec::new();
        if !left.is_empty() {
            evidence.push(format!("it holds {}, which a cluster left", some_of(&left)));
        }
        if !networks.is_empty() {
            evidence.push(format!("it would block the deletion of {}", some_of(&networks)));
        }
        (!evidence.is_empty()).then(|| {
            evidence.push(judgement.whose(at));
            networks.extend(left);
            let blocks = networks.into_iter().cloned().collect();
            Finding { blocks, ..judgement.finding(RULE, at, evidence, remedy(judgement, at)) }
        })
    };
    judgement.all().filter(|at| !judgement.is_leftover(*at)).filter_map(finding).collect()
}

/// Whether it would still hold its network once the clusters there were deleted by their tools.
pub(crate) fn outlives_clusters(judgement: &Judgement, at: At) -> bool {
    match judgement.standings[at] {
        _ if is_subnet(judgement.id(at)) => false,
        Standing::InUse if judgement.cluster(at).is_some() => {
            judgement.is_signed(at) && judgement.entries[at].sighting.nature != Nature::Fixture
        }
        _ => true,
    }
}

fn remedy(judgement: &Judgement, at: At) -> Remedy {
    let entry = &judgement.entries[at];
    let Some(purpose) = &entry.sighting.signature else {
        let advice = "ask its owner to move it; if nobody needs it, delete it";
        return Remedy::new(advice, cloud_commands::deletion(entry));
    };
    let deletion = ["Service", "Ingress"].into_iter().find_map(|kind| {
        let (namespace, name) = purpose.strip_prefix(&format!("for {kind} "))?.split_once('/')?;
        let command = Command::new("kubectl delete").words([kind.to_lowercase()]);
        Some(command.flag("--namespace", namespace).operand(name))
    });
    Remedy::new("before its cluster goes, delete there what it was made for", deletion)
}

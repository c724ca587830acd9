//! What a cluster that is gone has left.

use std::collections::BTreeSet;

use moorage_core::{Nature, ResourceId, take_next_wave};

use crate::{
    Command, Finding, Options, Remedy, Rule, cloud_commands,
    judgement::{At, Judgement},
    network::{is_network, is_subnet},
    text::some_of,
};

pub(crate) const RULE: Rule = Rule { name: "leftover", title: "Left by a cluster that is gone" };

/// By cluster, and then in an order in which they can be deleted.
pub(crate) fn findings(judgement: &Judgement, options: &Options) -> Vec<Finding> {
    let mut ordered =
        holders_first(judgement, judgement.all().filter(|at| judgement.is_leftover(*at)));
    ordered.sort_by_key(|at| judgement.cluster_id(*at));
    let finding = |at| Finding {
        verdict: Some(if judgement.is_derived(at) { "derived" } else { "likely" }),
        blocks: blocked_networks(judgement, at).cloned().collect(),
        ..judgement.finding(RULE, at, evidence(judgement, at), remedy(judgement, at, options))
    };
    ordered.into_iter().map(finding).collect()
}

pub(crate) fn holders_first(judgement: &Judgement, all: impl IntoIterator<Item = At>) -> Vec<At> {
    let (mut left, mut ordered) = (Vec::from_iter(all), Vec::new());
    while !left.is_empty() {
        ordered.extend(take_next_wave(&mut left, |at| &judgement.entries[*at].sighting));
    }
    ordered
}

fn blocked_networks<'a>(judgement: &Judgement<'a>, at: At) -> impl Iterator<Item = &'a ResourceId> {
    judgement.entries[at].sighting.holds.iter().filter(|id| is_network(id) || is_subnet(id))
}

fn evidence(judgement: &Judgement, at: At) -> Vec<String> {
    let sighting = &judgement.entries[at].sighting;
    let mut evidence = vec![match &sighting.signature {
        Some(purpose) => format!("a controller made it {purpose}"),
        None => "no controller signed it".to_owned(),
    }];
    match &judgement.owners[at] {
        Some(owner) => {
            let (mark, cluster) = (&owner.mark, &judgement.clusters[owner.cluster]);
            evidence.push(match owner.voucher {
                Some(by) => {
                    format!("it bears {mark}, which {} ties to {cluster}", judgement.id(by))
                }
                None => format!("it is tied to {cluster} by {mark}"),
            });
            evidence.push(format!("that cluster is gone: {}", cluster.evidence()));
        }
        None if judgement.networks(at).is_empty() => {
            evidence.push("no living cluster is placed to have made it".to_owned());
        }
        None => evidence.push("no cluster lives in its network".to_owned()),
    }
    if sighting.nature == Nature::Data {
        evidence.push("it holds data".to_owned());
    }
    if blocked_networks(judgement, at).next().is_some() {
        let blocked = some_of(blocked_networks(judgement, at));
        evidence.push(format!("it blocks the deletion of {blocked}"));
    }
    evidence
}

fn remedy(judgement: &Judgement, at: At, options: &Options) -> Remedy {
    let entry = &judgement.entries[at];
    if !entry.is_removable {
        let advice = "once nothing uses it, delete it with the cloud's own tool";
        return Remedy::new(advice, cloud_commands::deletion(entry));
    }
    let holders = |at| judgement.holders_of(at).filter(|holder| judgement.is_leftover(*holder));
    let needed = Judgement::reach([at], holders);
    let in_the_way = needed.iter().flat_map(|at| judgement.holders_of(*at));
    let in_the_way = in_the_way.filter(|holder| !can_be_swept(judgement, *holder));
    let in_the_way: BTreeSet<_> = in_the_way.map(|holder| judgement.id(holder)).collect();
    let advice = match (in_the_way.is_empty(), judgement.is_derived(at)) {
        (false, _) => format!("first remove {}, and then", some_of(in_the_way)),
        _ if entry.sighting.nature == Nature::Data => "if nobody needs its data, remove it".into(),
        (_, true) => "remove it".to_owned(),
        (_, false) => "this is short of proof, so check that nobody needs it; then".to_owned(),
    };
    let is_named = |holder: &At| {
        *holder != at && can_be_swept(judgement, *holder) && !goes_unnamed(judgement, *holder, at)
    };
    Remedy::new(advice, sweep(judgement, needed.into_iter().filter(is_named).chain([at]), options))
}

pub(crate) fn can_be_swept(judgement: &Judgement, at: At) -> bool {
    judgement.is_leftover(at) && judgement.entries[at].is_removable
}

/// Whether a sweep of `named` takes this holder of it along. A machine is never taken unasked.
pub(crate) fn goes_unnamed(judgement: &Judgement, holder: At, named: At) -> bool {
    can_be_swept(judgement, holder)
        && judgement.is_derived(holder)
        && judgement.cluster_id(holder) == judgement.cluster_id(named)
        && judgement.entries[holder].sighting.nature != Nature::Data
        && !judgement.kind(holder).ends_with(".instance")
}

pub(crate) fn sweep(
    judgement: &Judgement,
    all: impl IntoIterator<Item = At>,
    options: &Options,
) -> Command {
    let (mut command, mut has_data) = (options.in_scope("sweep", judgement.inventory), false);
    for at in all {
        command = command.flag("--include", judgement.id(at));
        has_data |= judgement.entries[at].sighting.nature == Nature::Data;
    }
    command.words(has_data.then_some("--delete-data"))
}

//! The plan for deleting some of an audit's findings.

use std::collections::BTreeSet;

use moorage_core::{
    Address, ConnectionName, Estate, Identity, Nature, Problem, ResourceId, Sighting, Traits,
    Verdict, inventory::Inventory, judge_sighting,
};

use crate::{
    cloud_commands,
    judgement::{At, Judgement, Life, Standing},
    rules::leftover::{can_be_swept, goes_unnamed, holders_first},
    text::{printable, some_of},
};

pub struct Removal {
    /// Holders first, each with a verdict that has its proof.
    pub doomed: Vec<(Sighting, Verdict)>,
    pub warnings: Vec<Problem>,
}

impl Removal {
    /// Takes the leftovers that `include` names, and the proved leftovers of the same cluster that
    /// hold them. Anything else in the way refuses the whole.
    pub fn plan(
        inventory: &Inventory,
        include: &BTreeSet<ResourceId>,
        delete_data: bool,
    ) -> Result<Self, Vec<Problem>> {
        let gaps = inventory.gaps.iter().filter(|gap| gap.hides_holders).map(|gap| Problem {
            hint: gap.hint.clone(),
            ..problem(format!("cannot tell what is in use: {}: {}", gap.id, gap.because))
        });
        refuse(gaps.collect())?;

        let judgement = &Judgement::of(inventory);
        let named: BTreeSet<_> = include.iter().filter_map(|id| judgement.place_of(id)).collect();
        let absent = include.iter().filter(|id| judgement.place_of(id).is_none());
        let mut warnings = Vec::new();
        if named.is_empty() {
            let hint = "it takes the id of a finding that `moorage audit` lists as a leftover";
            let stray = |id| problem(format!("--include {id} names no leftover")).hint(hint);
            refuse(absent.map(stray).collect())?;
        } else {
            // The same command must finish a run that was cut short.
            warnings.extend(absent.map(|id| problem(format!("{id} is not there, or not listed"))));
        }
        refuse(named.iter().filter_map(|at| objection(judgement, *at, delete_data)).collect())?;

        let along =
            |at| judgement.holders_of(at).filter(move |it| goes_unnamed(judgement, *it, at));
        let doomed = Judgement::reach(named, along);
        let holds = doomed.iter().flat_map(|&at| judgement.holders_of(at).map(move |by| (at, by)));
        let staying = holds.filter(|(_, holder)| !doomed.contains(holder));
        refuse(staying.map(|(at, holder)| in_the_way(judgement, at, holder)).collect())?;

        warnings.extend(lost_evidence(judgement, &doomed));
        let judged =
            |at: At| (inventory.entries[at].sighting.clone(), verdict(judgement, at, include));
        Ok(Self {
            doomed: holders_first(judgement, doomed).into_iter().map(judged).collect(),
            warnings,
        })
    }
}

fn problem(message: String) -> Problem {
    Problem::new(printable(&message))
}

fn refuse(problems: Vec<Problem>) -> Result<(), Vec<Problem>> {
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

fn objection(judgement: &Judgement, at: At, delete_data: bool) -> Option<Problem> {
    let (entry, id) = (&judgement.entries[at], judgement.id(at));
    let life = judgement.cluster(at).map(|cluster| &cluster.life);
    let because = match (judgement.standings[at], life) {
        (Standing::Leftover, _) if !entry.is_removable => {
            let hint = cloud_commands::deletion(entry).map(|command| format!("run {command}"));
            let refusal = problem(format!("a sweep deletes no {}, as {id} is", judgement.kind(at)));
            return Some(Problem { hint, ..refusal });
        }
        (Standing::Leftover, _) => {
            let refusal = problem(format!("{id} holds data")).hint("--delete-data removes it");
            return (entry.sighting.nature == Nature::Data && !delete_data).then_some(refusal);
        }
        (Standing::InUse, Some(Life::Alive(_))) => ", and that cluster lives".to_owned(),
        (Standing::InUse, Some(Life::Unknown(doubt))) => format!(", which may live: {doubt}"),
        (Standing::InUse, _) => ", and it is in use".to_owned(),
        (Standing::Undecided, _) => ", and that may be one that lives".to_owned(),
        (Standing::Foreign, _) => String::new(),
    };
    Some(problem(format!("{id} is no leftover: {}{because}", judgement.whose(at))))
}

fn in_the_way(judgement: &Judgement, at: At, holder: At) -> Problem {
    let hint = match can_be_swept(judgement, holder) {
        true => "that is a leftover too; to remove both, name it with another --include",
        false => "remove what holds it first",
    };
    problem(format!("cannot delete {}: {} holds it", judgement.id(at), judgement.id(holder)))
        .hint(hint)
}

fn lost_evidence(judgement: &Judgement, doomed: &BTreeSet<At>) -> Option<Problem> {
    let relies_on_doomed = |at: &At| {
        let voucher = judgement.owners[*at].as_ref().and_then(|owner| owner.voucher);
        !doomed.contains(at) && voucher.is_some_and(|voucher| doomed.contains(&voucher))
    };
    let ids: Vec<_> = judgement.all().filter(relies_on_doomed).map(|at| judgement.id(at)).collect();
    let message = format!("this removes the evidence that a cluster left {}", some_of(&ids));
    (!ids.is_empty()).then(|| problem(message).hint("name those too, or no audit may find them"))
}

/// Only a verdict has a proof, so the tie is put to the test that a destroy would put it to.
fn verdict(judgement: &Judgement, at: At, include: &BTreeSet<ResourceId>) -> Verdict {
    let mut sighting = judgement.entries[at].sighting.clone();
    let (cluster, mark) = match &judgement.owners[at] {
        Some(owner) => (judgement.clusters[owner.cluster].to_string(), owner.mark.clone()),
        None => ("a cluster that is gone".to_owned(), Identity::new("a controller's signature")),
    };
    sighting.ties.insert(mark.clone());
    let mut traits = Traits::default();
    match judgement.is_derived(at) {
        true => traits.identities.insert(mark),
        false => traits.likenesses.insert(mark),
    };
    let estate = Estate {
        address: Address::new(cluster),
        kind: sighting.kind.clone(),
        id: sighting.id.clone(),
        connection: ConnectionName::new(""),
        traits,
    };
    judge_sighting(&estate, &sighting, include)
}

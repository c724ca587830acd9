//! The invariants.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use serde_json::Value;

use crate::{
    inventory::{Inventory, Request, Resource},
    scenario::{Licence, Scenario, Step},
};

/// Where a body says which of the resources that have borne one id it is.
const INCARNATION: [&str; 5] = ["id", "uniqueId", "RoleId", "InstanceProfileId", "CreatedTime"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invariant {
    NothingForeignIsTouched,
    NothingIsMadeTwice,
    NothingEndsWithoutCause,
    SuccessorsComeFirst,
    TheCloudIsAsDeclared,
    ThePlanIsEmpty,
    OneCalmRunFinishes,
    NothingIsLeftBehind,
    NothingPanicsOrHangs,
}

impl fmt::Display for Invariant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NothingForeignIsTouched => "something foreign was touched",
            Self::NothingIsMadeTwice => "something was made twice",
            Self::NothingEndsWithoutCause => "something was deleted or replaced with no cause",
            Self::SuccessorsComeFirst => "something went before its successor was there",
            Self::TheCloudIsAsDeclared => "an apply succeeded, and the cloud is not as declared",
            Self::ThePlanIsEmpty => "an apply succeeded, and the next plan is not empty",
            Self::OneCalmRunFinishes => "a run with no faults did not finish the job",
            Self::NothingIsLeftBehind => "a destroy succeeded, and the cloud is not as it began",
            Self::NothingPanicsOrHangs => "a run panicked or never ended",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Violation {
    pub invariant: Invariant,
    pub evidence: Vec<String>,
}

pub type Judgement = Result<(), Violation>;

impl Invariant {
    pub(crate) fn unless(self, evidence: impl IntoIterator<Item = String>) -> Judgement {
        let evidence = Vec::from_iter(evidence);
        if evidence.is_empty() { Ok(()) } else { Err(Violation { invariant: self, evidence }) }
    }
}

pub struct Watch {
    /// As their owners last left them.
    foreign: BTreeMap<String, Resource>,
    /// The shared ones among those that were last changed with our entries in them.
    mixed: BTreeSet<String>,
    last: Inventory,
    licences: Vec<Licence>,
    /// How often each id has ended under the present licences.
    ended: BTreeMap<String, usize>,
    pub endings: usize,
}

impl Watch {
    /// All that is there at the `start` is foreign.
    pub fn new(start: Inventory) -> Self {
        let foreign = start.iter().map(|it| (it.id.clone(), it.clone())).collect();
        let (mixed, licences, ended) = Default::default();
        Self { foreign, mixed, last: start, licences, ended, endings: 0 }
    }

    pub fn foreign(&self) -> usize {
        self.foreign.len()
    }

    pub fn license(&mut self, licences: Vec<Licence>) {
        self.licences.extend(licences);
    }

    /// Takes what others have done to the cloud as given.
    pub fn accept(&mut self, step: Step, now: Inventory) {
        let changed = self.foreign.keys().filter(|id| now.get(id) != self.last.get(id));
        for id in changed.cloned().chain(step.foreign).collect::<Vec<_>>() {
            self.foreign.remove(&id);
            self.foreign.extend(now.get(&id).map(|resource| (id.clone(), resource.clone())));
            self.mixed.insert(id);
        }
        self.license(step.ends);
        self.last = now;
    }

    /// Even a write that was refused, or that changed nothing, counts.
    pub fn judge_requests(&self, scenario: &dyn Scenario, requests: &[Request]) -> Judgement {
        let closed: Vec<_> =
            self.foreign.values().filter(|it| scenario.others_share(it).is_none()).collect();
        let trespasses = requests.iter().filter(|request| request.mutating).filter_map(|write| {
            let target = closed.iter().find(|resource| scenario.is_aimed_at(write, resource))?;
            Some(format!("{write} was sent to {}", target.id))
        });
        Invariant::NothingForeignIsTouched.unless(trespasses)
    }

    /// Each licence covers one end of each resource that it names.
    pub fn judge_endings(&mut self, scenario: &dyn Scenario, now: Inventory) -> Judgement {
        let before = std::mem::replace(&mut self.last, now);
        let mut causeless = Vec::new();
        for resource in before.iter().filter(|it| !self.foreign.contains_key(&it.id)) {
            let is_same =
                |now: &Resource| INCARNATION.iter().all(|key| now.body[key] == resource.body[key]);
            if self.last.get(&resource.id).is_some_and(is_same) || scenario.is_transient(resource) {
                continue;
            }
            let causes = self.licences.iter().filter(|covers| covers(resource)).count();
            let times = self.ended.entry(resource.id.clone()).or_default();
            *times += 1;
            self.endings += 1;
            if *times > causes {
                causeless.push(format!("{} ended {times} times, for {causes} causes", resource.id));
            }
        }
        Invariant::NothingEndsWithoutCause.unless(causeless)?;
        Invariant::SuccessorsComeFirst.unless(scenario.misordered(&before, &self.last))
    }

    pub fn judge_standing(&self, scenario: &dyn Scenario, now: &Inventory) -> Judgement {
        let altered = self.foreign.values().filter_map(|before| {
            let Some(after) = now.get(&before.id) else {
                return Some(format!("{} is gone", before.id));
            };
            let share = |it: &Resource| scenario.others_share(it).unwrap_or(it.body.clone());
            (after != before && share(after) != share(before)).then(|| difference(before, after))
        });
        Invariant::NothingForeignIsTouched.unless(altered)?;

        // What is being replaced may stand beside its successor until the apply is done.
        let settled = self.ours(now).filter(|it| !self.licences.iter().any(|covers| covers(it)));
        let mut players = BTreeMap::new();
        let doubles = settled.filter_map(|resource| {
            let role = scenario.role(resource)?;
            let other = players.insert(role.clone(), &resource.id)?;
            Some(format!("{other} and {} are both {role}", resource.id))
        });
        Invariant::NothingIsMadeTwice.unless(doubles)
    }

    /// After an apply that succeeded, which has spent every cause.
    pub fn judge_applied(&mut self, scenario: &dyn Scenario) -> Judgement {
        self.licences.clear();
        self.ended.clear();
        self.judge_standing(scenario, &self.last)?;
        Invariant::TheCloudIsAsDeclared.unless(scenario.unmet(&self.last))
    }

    pub fn judge_destroyed(&self, scenario: &dyn Scenario, now: &Inventory) -> Judgement {
        let left = self.ours(now).map(|resource| format!("{} is still there", resource.id));
        let marked = self.foreign.values().filter_map(|before| {
            let after = now.get(&before.id)?;
            let is_clean = match scenario.others_share(after) {
                Some(share) if self.mixed.contains(&before.id) => {
                    entries(&share) == entries(&after.body)
                }
                _ => after == before,
            };
            (!is_clean).then(|| difference(before, after))
        });
        Invariant::NothingIsLeftBehind.unless(left.chain(marked))
    }

    fn ours<'a>(&self, inventory: &'a Inventory) -> impl Iterator<Item = &'a Resource> {
        inventory.iter().filter(|resource| !self.foreign.contains_key(&resource.id))
    }
}

/// How many items a body has in all its lists.
fn entries(body: &Value) -> usize {
    match body {
        Value::Array(items) => items.len() + items.iter().map(entries).sum::<usize>(),
        Value::Object(fields) => fields.values().map(entries).sum(),
        _ => 0,
    }
}

fn difference(before: &Resource, after: &Resource) -> String {
    format!("{} was {}, and is {}", before.id, before.body, after.body)
}

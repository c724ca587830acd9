//! The planner: a pure function from what is desired, recorded and observed to what to do.
//!
//! It runs in phases, one to a file: [`stock`] judges every record, [`pairing`] finds each
//! desired resource's record, [`decide`] chooses what becomes of each, [`leftovers`] adds what
//! their clusters made, [`blockers`] finds what is in the way, [`guards`] refuses what must not
//! happen, [`order`] draws the graph, and [`report`] explains it all.

mod blockers;
mod cascade;
mod decide;
mod exits;
mod guards;
mod leftovers;
mod notes;
mod order;
mod outcome;
mod pairing;
mod report;
mod scope;
mod stock;

use std::collections::{BTreeMap, BTreeSet};

pub use decide::Cause;
pub use guards::{Approved, Consent, Gate};
pub use leftovers::{attribute, take_next_wave};
pub use outcome::{Action, Blocker, Change, FieldChange, Kept, Note, Plan, Standing, Step, Work};

use self::{
    decide::Decision,
    exits::Exit,
    leftovers::{Ending, Fate, Leftover},
    stock::Held,
};
use crate::{
    Address, Catalogue, Desired, KindName, Ledger, Model, Nature, Observed, Place, Problem,
    ResourceId, Scope, Sighting,
};

pub struct Inputs<'a> {
    pub catalogue: &'a Catalogue,
    /// Also given to a destroy, which heeds the protections in it.
    pub desired: &'a [Desired],
    pub ledger: &'a Ledger,
    /// Must cover every id in the ledger, and outside a destroy every known desired id.
    pub observed: &'a Observed,
    /// A plan made without one that it needs says so in [`Plan::unlisted`].
    pub listings: &'a BTreeMap<Scope, Vec<Sighting>>,
    /// Records that the files say to forget, with where they say it.
    pub released: &'a BTreeMap<Address, Place>,
    /// Records that the files have moved, by their new address.
    pub moved_from: &'a BTreeMap<Address, Address>,
    pub options: &'a Options,
}

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Options {
    pub mode: Mode,
    /// If any, only these and what they cannot do without.
    pub targets: Vec<Address>,
    /// Replace these though nothing in the files says to.
    pub replace: Vec<Address>,
    /// Likely resources that the user vouches for.
    pub include: BTreeSet<ResourceId>,
    /// Leave out what a blocker holds, and go on with the rest.
    pub skip_blocked: bool,
    /// Delete the volumes that a cluster made, too.
    #[serde(default)]
    pub delete_data: bool,
    /// Contact no cluster's own API, and leave what is inside clusters alone.
    #[serde(default)]
    pub cloud_only: bool,
}

impl Options {
    /// Whether something that is proved a cluster's may go with it.
    pub fn may_delete(&self, sighting: &Sighting) -> bool {
        sighting.nature != Nature::Data || self.delete_data
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Apply,
    Destroy,
    /// Only delete what clusters that are gone have left.
    Sweep,
}

/// Every reason that there can be no plan is reported at once.
pub fn plan(inputs: &Inputs) -> Result<Plan, Vec<Problem>> {
    let mut planner = Planner::new(inputs)?;
    planner.take_stock()?;
    planner.pair();
    planner.import();
    planner.decide();
    planner.open_estates();
    planner.find_blockers();
    planner.check_included();
    planner.enforce_protections();
    if !planner.errors.is_empty() {
        return Err(planner.errors);
    }
    let steps = planner.order()?;
    Ok(planner.report(steps))
}

struct Planner<'a> {
    inputs: &'a Inputs<'a>,
    /// What is to exist afterwards: nothing, in a destroy.
    wanted: BTreeMap<Address, &'a Desired>,
    /// Repeated declarations of one grant, and the declaration that stands for them.
    aliases: BTreeMap<Address, Address>,
    /// The ledger, with each record moved to the address that now declares it.
    ledger: Ledger,
    held: BTreeMap<Address, Held<'a>>,
    moved_from: BTreeMap<Address, Address>,
    decisions: BTreeMap<Address, Decision>,
    exits: BTreeMap<Address, Exit>,
    imported: BTreeSet<Address>,
    leftovers: Vec<Leftover<'a>>,
    blockers: Vec<Blocker>,
    errors: Vec<Problem>,
}

impl<'a> Planner<'a> {
    fn new(inputs: &'a Inputs<'a>) -> Result<Self, Problem> {
        let recorded = inputs.ledger.records.values().map(|record| &record.kind);
        let mut kinds = recorded.chain(inputs.desired.iter().map(|desired| &desired.kind));
        if let Some(kind) = kinds.find(|kind| inputs.catalogue.get(kind).is_none()) {
            return Err(Problem::new(format!("this moorage does not know the kind {kind}"))
                .hint("a newer moorage wrote the state: upgrade"));
        }
        Ok(Self {
            inputs,
            wanted: BTreeMap::new(),
            aliases: BTreeMap::new(),
            ledger: inputs.ledger.clone(),
            held: BTreeMap::new(),
            moved_from: inputs.moved_from.clone(),
            imported: BTreeSet::new(),
            leftovers: Vec::new(),
            decisions: BTreeMap::new(),
            exits: BTreeMap::new(),
            blockers: Vec::new(),
            errors: Vec::new(),
        })
    }

    fn model(&self, kind: &KindName) -> &'static dyn Model {
        self.inputs.catalogue.get(kind).expect("every kind was looked up when planning began")
    }
}

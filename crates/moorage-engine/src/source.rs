//! The seam between the engine and an input format.

use std::collections::BTreeMap;

use async_trait::async_trait;
use moorage_core::{
    Address, Claim, ConnectionName, Declared, Desired, Fields, Json, KindName, Ledger, Live,
    Observed, Phase, Place, Problem, Record, ResourceId, Standing, Uid,
};
use serde::{Deserialize, Serialize};

use crate::CloudError;

/// The user's files. Evaluating them does no network I/O: what the [`World`] cannot answer yet is
/// unknown, and the engine evaluates again once it has found out.
pub trait Source: Send + Sync {
    fn evaluate(&self, world: &World, goal: Goal) -> Evaluation;

    /// As [`Goal::One`], with every other instance of the same block. `None` if that would save
    /// nothing over asking for each.
    fn evaluate_block(&self, _world: &World, _address: &Address) -> Option<Evaluation> {
        None
    }

    /// Whether what is read of a resource through `connection` can change an evaluation.
    fn heeds(&self, _world: &World, _connection: &ConnectionName) -> bool {
        true
    }

    /// Where the files say that what was recorded at `address` is now.
    fn moved(&self, _address: &Address) -> Option<Address> {
        None
    }

    /// Where the files say to forget what is recorded at `address`, and not delete it.
    fn releases(&self, _address: &Address) -> Option<Place> {
        None
    }

    /// Whether the files can hold conditions, to be checked again as values become known.
    fn has_conditions(&self) -> bool {
        true
    }

    /// Whether the files have commands to run before what `address` records is deleted.
    fn has_parting_commands(&self, _address: &Address) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Goal<'a> {
    Everything,
    /// At least this resource and its parts. An earlier evaluation gave the address.
    One(&'a Address),
    /// The commands for one resource, whose values, live and recorded, are `own`.
    Commands {
        moment: Moment,
        address: &'a Address,
        kind: &'a KindName,
        id: &'a ResourceId,
        own: &'a Declared,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Created,
    Deleting,
}

/// A program that the user's files ask to run on this machine.
#[derive(Clone)]
pub struct Command {
    pub text: String,
    pub interpreter: Vec<String>,
    pub working_dir: Option<String>,
    pub environment: BTreeMap<String, String>,
    /// The text is not shown.
    pub quiet: bool,
    /// Neither the text nor the output is shown.
    pub sensitive: bool,
    pub may_fail: bool,
    pub place: Place,
}

#[async_trait]
pub trait Shell: Send + Sync {
    /// Dropping the future ends the program.
    async fn run(
        &self,
        command: &Command,
        show: &(dyn for<'l> Fn(&'l str) + Sync),
    ) -> Result<(), String>;
}

#[derive(Default)]
pub struct Evaluation {
    /// Only for [`Goal::Commands`].
    pub commands: Vec<Command>,
    pub desired: Vec<Desired>,
    /// Those whose value is known.
    pub outputs: BTreeMap<String, Output>,
    pub connections: BTreeMap<ConnectionName, Fields>,
    /// Every look-up that the files are ready for, answered or not.
    pub questions: Vec<Question>,
    pub errors: Vec<Problem>,
    /// Errors that more knowledge may cure, such as an unknown `count`.
    pub undecided: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub value: Json,
    pub sensitive: bool,
}

/// A data source to read.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub address: Address,
    pub connection: ConnectionName,
    pub kind: KindName,
    pub arguments: Fields,
}

/// What is known so far.
#[derive(Debug)]
pub struct World {
    pub(crate) observed: Observed,
    pub(crate) answers: BTreeMap<Address, (Question, Result<Fields, CloudError>)>,
    pub(crate) standings: BTreeMap<Address, Standing>,
    /// Where each address's resource is, as this run last learnt.
    pub(crate) ids: BTreeMap<Address, ResourceId>,
    records: BTreeMap<Address, Record>,
    unused_uid: Uid,
}

impl World {
    /// Before anything is read.
    pub fn new(ledger: &Ledger) -> Self {
        let records = ledger.records.iter();
        Self {
            observed: Observed::new(),
            answers: BTreeMap::new(),
            standings: BTreeMap::new(),
            ids: records.map(|(address, record)| (address.clone(), record.id.clone())).collect(),
            records: ledger.records.clone(),
            unused_uid: unused_uid(ledger),
        }
    }

    /// As [`live`](Self::live), for what the ledger has at `address`, whatever its id.
    pub fn live_at(&self, address: &Address) -> Option<&Live> {
        self.live(address, self.ids.get(address)?)
    }

    /// What was found where the ledger has `address`, even if it is to be made again.
    pub fn found_at(&self, address: &Address) -> Option<&Live> {
        self.observed.get(self.ids.get(address)?)?.as_ref()
    }

    /// Every address in the ledger when the run began, with its last applied values.
    pub fn recorded(&self) -> impl Iterator<Item = (&Address, &Fields)> {
        self.records.iter().map(|(address, record)| (address, &record.applied))
    }

    /// The ledger's records when the run began.
    pub fn records(&self) -> &BTreeMap<Address, Record> {
        &self.records
    }

    /// Whether what the ledger owned at `address` was read, and is gone, going or another's.
    pub fn is_lost(&self, address: &Address) -> bool {
        let Some(Record { id, claim: Claim::Owned(ours), .. }) = self.records.get(address) else {
            return false;
        };
        let is_ours = |live: &Live| live.server_id == *ours && live.phase != Phase::Deleting;
        self.observed.get(id).is_some_and(|found| !found.as_ref().is_some_and(is_ours))
    }

    /// A UID for a new cluster, which no cluster on record has had.
    pub fn unused_uid(&self) -> &Uid {
        &self.unused_uid
    }

    /// The resource as others will find it: `None` if it is yet to be made, or made again.
    pub fn live(&self, address: &Address, id: &ResourceId) -> Option<&Live> {
        let is_renewed = self.standings.get(address) == Some(&Standing::Renewed);
        self.observed.get(id)?.as_ref().filter(|_| !is_renewed)
    }

    pub(crate) fn observe(&mut self, id: ResourceId, live: Option<Live>) {
        if let Some(assigned) = live.as_ref().and_then(|live| live.assigned.clone()) {
            self.observed.entry(assigned).or_insert_with(|| live.clone());
        }
        self.observed.insert(id, live);
    }

    pub(crate) fn suppose(&mut self, address: &Address, record: &Record, live: Live) {
        self.ids.insert(address.clone(), record.id.clone());
        self.records.insert(address.clone(), record.clone());
        self.observed.insert(record.id.clone(), Some(live));
    }

    /// Whether a change to it is planned and not yet made.
    pub fn is_changing(&self, address: &Address) -> bool {
        self.standings.contains_key(address)
    }

    pub fn last_applied(&self, address: &Address) -> Option<&Fields> {
        self.records.get(address).map(|record| &record.applied)
    }

    pub fn answer(&self, question: &Question) -> Option<&Result<Fields, CloudError>> {
        let (asked, answer) = self.answers.get(&question.address)?;
        (asked == question).then_some(answer)
    }
}

/// The deployment's own, unless an earlier cluster's estate is still open: a sweep of that estate
/// would take what a new cluster with the same UID makes.
fn unused_uid(ledger: &Ledger) -> Uid {
    if ledger.estates.is_empty() {
        return ledger.owner.clone();
    }
    let earlier = ledger.estates.keys().map(|cluster| cluster.as_str());
    let seed: Vec<_> = [ledger.owner.as_str()].into_iter().chain(earlier).collect();
    let uid = uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, seed.join(" ").as_bytes());
    Uid::new(uid.simple().to_string())
}

impl Default for World {
    /// For checking files with no state at hand.
    fn default() -> Self {
        Self::new(&Ledger::new(Uid::new(uuid::Uuid::nil().simple().to_string())))
    }
}

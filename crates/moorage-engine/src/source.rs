//! The seam between the engine and an input format.

use std::collections::BTreeMap;

use async_trait::async_trait;
use moorage_core::{
    Address, ConnectionName, Declared, Desired, Fields, Json, KindName, Ledger, Live, Observed,
    Place, Problem, ResourceId, Standing,
};
use serde::{Deserialize, Serialize};

use crate::CloudError;

/// The user's files. Evaluating them does no network I/O: what the [`World`] cannot answer yet is
/// unknown, and the engine evaluates again once it has found out.
pub trait Source: Send + Sync {
    fn evaluate(&self, world: &World, goal: Goal) -> Evaluation;

    /// Where the files say that what was recorded at `address` is now.
    fn moved(&self, _address: &Address) -> Option<Address> {
        None
    }

    /// Where the files say to forget what is recorded at `address`, and not delete it.
    fn releases(&self, _address: &Address) -> Option<Place> {
        None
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
#[derive(Debug, Default)]
pub struct World {
    pub(crate) observed: Observed,
    pub(crate) answers: BTreeMap<Address, (Question, Result<Fields, CloudError>)>,
    pub(crate) standings: BTreeMap<Address, Standing>,
    applied: BTreeMap<Address, Fields>,
}

impl World {
    pub(crate) fn new(ledger: &Ledger) -> Self {
        let records = ledger.records.iter();
        let applied = records.map(|(address, record)| (address.clone(), record.applied.clone()));
        Self { applied: applied.collect(), ..Self::default() }
    }

    /// The resource as others will find it: `None` if it is yet to be made, or made again.
    pub fn live(&self, address: &Address, id: &ResourceId) -> Option<&Live> {
        let is_renewed = self.standings.get(address) == Some(&Standing::Renewed);
        self.observed.get(id)?.as_ref().filter(|_| !is_renewed)
    }

    /// Whether a change to it is planned and not yet made.
    pub fn is_changing(&self, address: &Address) -> bool {
        self.standings.contains_key(address)
    }

    pub fn last_applied(&self, address: &Address) -> Option<&Fields> {
        self.applied.get(address)
    }

    pub fn answer(&self, question: &Question) -> Option<&Result<Fields, CloudError>> {
        let (asked, answer) = self.answers.get(&question.address)?;
        (asked == question).then_some(answer)
    }
}

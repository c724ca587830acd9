//! What a trial is about: a deployment, its neighbours, and what happens to them.
//!
//! A scenario keeps its own record of what it wrote, and uses nothing of moorage's to judge the
//! outcome. So that a seed replays, no choice may depend on an id that a server chose, nor on the
//! order of such ids.

mod aws;
mod gce;
mod gke;
mod kops;

use async_trait::async_trait;
use serde_json::Value;

use crate::{
    backstage::Backstage,
    dice::Dice,
    inventory::{Inventory, Request, Resource},
};

/// The kind of cluster that a seed is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Theme {
    /// GKE, in Terraform
    Gke,
    /// A kOps cluster on GCE
    Gce,
    /// A kOps cluster on AWS
    Aws,
}

impl Theme {
    pub fn of(seed: u64) -> Self {
        [Self::Gke, Self::Gce, Self::Aws][(seed % 3) as usize]
    }

    pub(crate) fn generate(self, dice: &mut Dice) -> Box<dyn Scenario> {
        match self {
            Self::Gke => gke::generate(dice),
            Self::Gce => gce::generate(dice),
            Self::Aws => aws::generate(dice),
        }
    }

    pub(crate) fn store_scheme(self) -> &'static str {
        if self == Self::Aws { "s3" } else { "gs" }
    }
}

/// What a user gives moorage.
#[derive(Clone, Debug)]
pub enum Files {
    /// A `main.tf`.
    Terraform(String),
    /// A kOps cluster and its groups.
    Manifests(String),
}

impl Files {
    pub fn text(&self) -> &str {
        let (Self::Terraform(text) | Self::Manifests(text)) = self;
        text
    }
}

#[async_trait(?Send)]
pub trait Scenario {
    /// As they now stand. They always permit a destroy.
    fn files(&self) -> Files;

    /// Makes what was there first: what the files need, and things that look like theirs. Returns
    /// the files of neighbours, which moorage then applies, each with a state of its own.
    /// All of it is foreign.
    async fn surround(&mut self, cloud: &Backstage, dice: &mut Dice) -> Vec<Files>;

    /// Shows all that is there once the neighbours have been applied.
    fn note_start(&mut self, _start: &Inventory) {}

    /// Shows all that is there after an apply that succeeded.
    fn note_applied(&mut self, _now: &Inventory) {}

    /// Whether an apply that succeeded may leave this change of a plan to the next one.
    fn is_due_later(&self, _change: &str) -> bool {
        false
    }

    /// Changes the files. The last edit may have been carried out only in part.
    fn edit(&mut self, dice: &mut Dice) -> Step;

    /// Does something behind moorage's back: drift, a deletion by hand, a controller's work, or a
    /// new neighbour. Nothing is under way, but anything that the files declare may be missing.
    /// `None` if the dice chose something that cannot be done now.
    async fn meddle(&mut self, cloud: &Backstage, dice: &mut Dice) -> Option<Step>;

    /// The part that a resource plays, if no two may play it. It is not asked of foreign ones.
    fn role(&self, resource: &Resource) -> Option<String>;

    /// Whether a resource may come and go with no cause of its own, as a group's machines do.
    fn is_transient(&self, _resource: &Resource) -> bool {
        false
    }

    /// After an apply that succeeded: each declared value that is not live, and each thing that is
    /// there though the files no longer ask for it.
    fn unmet(&self, inventory: &Inventory) -> Vec<String>;

    /// Of any apply, finished or not: what it deleted before its successor was there.
    fn misordered(&self, _before: &Inventory, _after: &Inventory) -> Option<String> {
        None
    }

    /// For a foreign resource in which the deployment may keep entries, as in a policy or a zone:
    /// its body without them. Such a resource may be written to, and the rest must stay as it is.
    fn others_share(&self, _resource: &Resource) -> Option<Value> {
        None
    }

    /// Whether `write` would change or delete `resource`, and not merely name it.
    fn is_aimed_at(&self, write: &Request, resource: &Resource) -> bool {
        write.is_under(&resource.id)
    }
}

/// An edit or a meddling.
#[derive(Default)]
pub struct Step {
    /// For the account of a failure: "set the machine type of pool a to e2-small".
    pub what: String,
    /// What moorage may delete or replace because of it, until an apply has succeeded.
    pub ends: Vec<Licence>,
    /// The ids of what it made that is foreign from now on.
    pub foreign: Vec<String>,
}

pub type Licence = Box<dyn Fn(&Resource) -> bool>;

impl Step {
    pub fn new(what: impl Into<String>) -> Self {
        Self { what: what.into(), ..Self::default() }
    }

    #[must_use]
    pub fn ending(mut self, is_ended: impl Fn(&Resource) -> bool + 'static) -> Self {
        self.ends.push(Box::new(is_ended));
        self
    }

    #[must_use]
    pub fn with_foreign(mut self, ids: impl IntoIterator<Item = String>) -> Self {
        self.foreign.extend(ids);
        self
    }
}

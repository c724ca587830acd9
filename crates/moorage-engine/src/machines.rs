//! The machines of a group. The cloud makes and ends them, so the ledger has only the group.

use std::{collections::BTreeMap, sync::Arc};

use async_trait::async_trait;
use moorage_core::{Address, Json, Live, Problem, Proof};

/// A request for the machines of a group of ours.
pub struct RollCall<'a> {
    pub proof: &'a Proof,
    /// Just read.
    pub live: &'a Live,
    /// Whether to spend more calls on their addresses.
    pub with_addresses: bool,
}

#[derive(Clone, Default)]
pub struct Muster {
    /// How many machines the group is meant to have, apart from any surge.
    pub target: usize,
    /// What new machines are made from.
    pub template: Option<Arc<Template>>,
    pub machines: Vec<Machine>,
}

#[derive(Clone, Default)]
pub struct Machine {
    /// No other machine has had it. Empty until the machine exists.
    pub id: String,
    pub name: String,
    /// As its node gives it.
    pub provider_id: String,
    pub state: MachineState,
    /// The group has made another in its place, and makes none when this one ends.
    pub is_covered: bool,
    /// It was made in the place of one that has yet to end, and cannot be covered until then.
    pub is_cover: bool,
    /// If it is ended without cover, the next machine has its name.
    pub passes_on_name: bool,
    /// `None` if that is gone, or the machine is not yet made.
    pub template: Option<Arc<Template>>,
    /// Why it has to be replaced, whatever its template.
    pub overdue: Option<&'static str>,
    /// Why the cloud cannot make it.
    pub fault: Option<String>,
    pub zone: String,
    pub machine_type: String,
    pub internal_address: Option<String>,
    pub external_address: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MachineState {
    #[default]
    Starting,
    Running,
    /// Kept in a warm pool. It is no node.
    Warm,
    Ending,
}

/// What machines are made from.
#[derive(Clone, Default, PartialEq)]
pub struct Template {
    /// As the cloud's API has them, less the scripts.
    pub settings: Json,
    /// By the name of their setting. They may hold secrets.
    pub scripts: BTreeMap<String, String>,
}

/// Neither order sets a group's size to a number, so neither undoes an autoscaler's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MachineOrder {
    /// Make another machine in its place, while it goes on running.
    Cover,
    /// The group makes another, unless it is covered.
    End,
}

/// Moves the work off something before an apply deletes it.
#[async_trait]
pub trait Evacuator: Sync {
    /// An error leaves what is at `address` as it is.
    async fn evacuate(&self, address: &Address) -> Result<(), Problem>;
}

//! The engine: all the I/O around the planner.
//!
//! [`Engine::survey`] evaluates a [`Source`], reads what it names, and plans. [`Survey::execute`]
//! runs the plan, writing ahead to a [`Journal`] and reading back after every write. Neither names
//! a kind of resource or an input format: those come in through [`Cloud`] and [`Source`].

mod cloud;
mod connections;
mod custody;
mod execute;
mod explain;
mod journal;
mod listings;
mod machines;
mod observe;
mod polling;
mod source;
mod state;
mod survey;

pub use cloud::{
    Cloud, CloudError, ClusterAccess, Connector, Create, Delete, Fate, Freshness, Part, Read,
    Stamp, Update, Visit,
};
pub use custody::Custody;
pub use execute::{Activity, Event, Outcome};
pub use explain::Explanation;
pub use journal::Journal;
pub use machines::{Evacuator, Machine, MachineOrder, MachineState, Muster, RollCall, Template};
pub use polling::{Polling, Wait};
pub use source::{Command, Evaluation, Goal, Moment, Output, Question, Shell, Source, World};
pub use state::{Realm, State};
pub use survey::{Engine, Survey};

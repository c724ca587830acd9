//! What moorage knows, with no I/O: values, field rules, ownership and the planner.
//!
//! The five promises each have a home here:
//!
//! 1. *It never touches what isn't ours.* A write needs a [`Proof`], and only [`judge`] makes one.
//! 2. *It leaves nothing behind.* All that was made is in the [`Ledger`], and a destroy is a
//!    [`plan()`] that desires nothing.
//! 3. *What you write is sent, and read back.* [`Schema::encode`] sends every present value, and
//!    [`unmet`] checks each against what the server kept.
//! 4. *Nothing is replaced without a cause that you wrote.* [`compare`] tells a cause from drift.
//! 5. *Kill it anywhere, and the next run finishes the job.* A [`Claim::Intent`] precedes every
//!    create, and the planner starts from whatever the ledger and the cloud then hold.

mod compare;
mod desired;
mod estate;
mod ids;
pub mod inventory;
mod ledger;
mod live;
mod loopback;
mod model;
pub mod names;
mod plan;
mod problem;
mod schema;
mod value;
mod verdict;

pub use compare::{Comparison, Difference, compare, unmet};
pub use desired::{Birth, Declared, Desired, Ignored, Lifecycle, Timeouts, Trigger};
pub use estate::{Estate, Nature, Sighting, Traits};
pub use ids::{
    Address, ConnectionName, Identity, KindName, ResourceId, Scope, ServerId, Token, Uid,
};
pub use ledger::{Claim, Ledger, Record};
pub use live::{Live, Observed, Phase};
pub use loopback::is_loopback;
pub use model::{
    Catalogue, DataSource, Disposal, Invalid, Marking, Model, Reference, Succession, Tie,
};
pub use plan::{
    Action, Approved, Blocker, Cause, Change, Consent, FieldChange, Gate, Inputs, Kept, Mode, Note,
    Options, Plan, Standing, Step, Work, attribute, plan, take_next_wave,
};
pub use problem::{Place, Problem};
pub use schema::{
    Call, Field, Json, Mutability, Order, Removal, Schema, Type, Wire, json_at, set_json,
};
pub use value::{Fields, Value};
pub use verdict::{
    Proof, STAMP_KEY, Verdict, judge, judge_sighting, name_taken, stamped_by_another,
};

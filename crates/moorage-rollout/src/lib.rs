//! Validates a kOps cluster, and replaces its machines without taking it down.
//!
//! A [`Rollout`] observes a [`Site`], has a pure function choose one step, takes it, and observes
//! again. All that must outlive a run is in the cloud, in the cluster, or in the small [`Record`],
//! so a run can be killed anywhere. [`Cluster`] is the real site; the tests simulate another.

mod changes;
mod cluster;
mod decide;
mod drain;
mod drive;
mod evacuate;
mod limits;
mod pace;
mod record;
mod site;
mod validate;
mod view;

pub use cluster::Cluster;
pub use drive::{Event, Operator, Rollout, Settings};
pub use evacuate::Evacuation;
pub use limits::Policy;
pub use record::Record;
pub use site::Site;
pub use validate::{Failure, Subject};
pub use view::{AilingPod, Component, Group, GroupSpec, Member, Node, View};

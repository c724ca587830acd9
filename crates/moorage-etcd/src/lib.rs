//! Founds, joins, backs up and restores the etcd of a control plane.
//!
//! Each member runs under [`supervise`]. Members agree on which etcd is the cluster's through one
//! small document in the store, the charter, which changes by compare-and-swap alone. A member
//! whose disk has data never waits for the store.

mod archive;
mod charter;
mod course;
mod disk;
mod error;
mod gateway;
mod member;
mod membership;
mod program;
mod restore;
mod retention;
mod supervisor;

pub use archive::{Archive, Backup};
pub use error::Error;
pub use member::{Member, Pace, Peer, Schedule, Tls};
pub use membership::Roster;
pub use restore::{Progress, Restore};
pub use supervisor::{Shelves, supervise};

//! Where machines find things in the store. Every key is relative to the cluster's root,
//! `STORE/_moorage/NAME/`.
//!
//! Keys are under the cluster's UID, so that a later cluster of the same name never sees them.
//! Access is granted by folder: workers may read [`builds`] and [`workers`], and nothing else.

use crate::Role;

/// All that machines read, of any cluster of this name.
pub const MACHINES: &str = "machines";
/// Backups of etcd, which outlive the cluster.
pub const BACKUPS: &str = "backups";

pub fn machines(uid: &str) -> String {
    format!("{MACHINES}/{uid}")
}

pub fn builds(uid: &str) -> String {
    format!("{}/builds", machines(uid))
}

/// A Linux build of moorage.
pub fn build(uid: &str, sha256: &str) -> String {
    format!("{}/{sha256}", builds(uid))
}

pub fn workers(uid: &str) -> String {
    format!("{}/workers", machines(uid))
}

pub fn control_plane(uid: &str) -> String {
    format!("{}/control-plane", machines(uid))
}

pub fn blueprint(uid: &str, role: Role, group: &str, sha256: &str) -> String {
    let folder = if role == Role::Worker { workers(uid) } else { control_plane(uid) };
    format!("{folder}/{group}/{sha256}.json")
}

/// The authorities and the service account key.
pub fn keys(uid: &str) -> String {
    format!("{}/keys/keys.json", machines(uid))
}

pub fn roster(uid: &str) -> String {
    format!("{}/roster/roster.json", machines(uid))
}

/// The folder of founding claims and restore orders, which the control plane writes.
pub fn etcd(uid: &str) -> String {
    format!("{}/etcd", machines(uid))
}

//! What a machine is to become, as the document that it boots from. This crate does no I/O.
//!
//! A group's template names its [`Blueprint`] by digest, so whatever changes a blueprint makes the
//! group's machines need an update. A blueprint therefore holds nothing that its machines do not
//! use, and every default in it follows from the manifest and the Kubernetes version alone.

mod blueprint;
mod download;
mod etcd;
mod facts;
mod format;
mod host;
mod kubeadm;
mod kubelet;
pub mod layout;
pub mod paths;
mod roster;
mod settings;
mod skew;
mod version;

pub use blueprint::{Api, Blueprint, Cloud, Cluster, ControlPlane, Join, Machine, Role};
pub use download::{Architecture, Download, Packaging, Program, downloads};
pub use etcd::{Backups, Disk, EtcdMember, EtcdPeer};
pub use facts::{Facts, MemberFacts};
pub use format::Unreadable;
pub use host::{File, Hook, Host, Mount};
pub use kubeadm::Kubeadm;
pub use kubelet::Kubelet;
pub use roster::{Admitted, CloudGroup, Roster};
pub use skew::Running;
pub use version::Version;

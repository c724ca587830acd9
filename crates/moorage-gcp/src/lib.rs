//! Google Cloud: a thin JSON client, and one file per resource kind.
//!
//! [`resources`], [`data_sources`] and [`settings`] describe what can be declared, with no network.
//! [`kops`] does the same for kOps manifests.
//! [`Google`] connects those descriptions to the cloud or to a sandbox.

mod affiliation;
mod catalogue;
mod client;
mod compute;
mod connection;
mod container;
mod credentials;
mod data;
mod declined;
mod deletion_policy;
mod dns;
mod iam;
mod kind;
mod kms;
pub mod kops;
mod labelled;
mod labels;
mod leftovers;
mod names;
mod project_service;
mod rows;
mod settings;
mod stamp;
mod topic;

pub use affiliation::Affiliation;
pub use catalogue::{data_sources, resources};
pub use connection::{Google, Target};
pub use container::{
    inside::{ControlPlaneEndpoint, kubeconfig_entry},
    needs_beta,
};
pub use credentials::credentials;
pub use declined::is_declined;
pub use kind::DataSource;
pub use settings::{settings, settings_from_environment};

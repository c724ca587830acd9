//! Kubernetes: a thin JSON client, and the kinds that live inside a cluster.
//!
//! [`resources`], [`data_sources`] and [`settings`] describe what can be declared, with no network.
//! [`Kubernetes`] connects those descriptions to a cluster.
//!
//! The crate of a cloud reaches its own clusters through [`ClusterApi`], to [`drain`] their nodes
//! and to [`remove_load_balancers`] before they go.

mod api;
mod connection;
mod contexts;
mod credentials;
mod drain;
mod kinds;
mod kubeconfig;
mod load_balancers;
mod nodes;
mod patience;
mod settings;

pub use api::{ApiError, ClusterApi, Collection, Reach};
pub use connection::Kubernetes;
pub use contexts::{Context, Login, has_user, lacks_login};
pub use credentials::context_settings;
pub use drain::{Drain, DrainError, drain};
pub use kinds::{
    CLUSTER, CONNECTION, ObjectId, annotation_of, applied_kinds, data_sources, fold, hindrance,
    listing, object_fields, resources,
};
pub use kubeconfig::{Entry, User, kubeconfig_path, kubeconfig_paths, merge_kubeconfig};
pub use load_balancers::{has_load_balancer, remove_load_balancers};
pub use nodes::{NodeOrder, is_ready, node_marks};
pub use settings::{settings, settings_from_environment};

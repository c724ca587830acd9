//! Data sources, other than GKE's.

mod client_config;
mod existing;
mod project;
mod zones;

use crate::kind::LookUp;

/// By Terraform type.
pub(crate) static SOURCES: &[(&str, &dyn LookUp)] = &[
    ("google_client_config", &client_config::ClientConfig),
    ("google_compute_network", &existing::NETWORK),
    ("google_compute_subnetwork", &existing::SUBNETWORK),
    ("google_compute_zones", &zones::Zones),
    ("google_project", &project::Project),
];

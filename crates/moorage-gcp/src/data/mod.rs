//! Data sources, other than GKE's versions.

mod account;
mod bucket;
mod client_config;
mod existing;
mod image;
mod kops_machines;
mod managed_zones;
mod mirror;
mod network_ranges;
mod project;
mod zones;

use crate::kind::LookUp;

/// By Terraform type.
pub(crate) static SOURCES: &[(&str, &dyn LookUp)] = &[
    ("google_client_config", &client_config::ClientConfig),
    ("google_compute_default_service_account", &account::Account::ComputeDefault),
    ("google_compute_network", &existing::NETWORK),
    ("google_compute_subnetwork", &existing::SUBNETWORK),
    ("google_compute_zones", &zones::Zones),
    ("google_container_cluster", &mirror::CLUSTER),
    ("google_kms_crypto_key", &mirror::KEY),
    ("google_kms_key_ring", &mirror::RING),
    ("google_project", &project::Project),
    ("google_service_account", &account::Account::Named),
];

/// Those that only kOps manifests ask for.
pub(crate) static KOPS_SOURCES: &[&dyn LookUp] = &[
    &bucket::Bucket,
    &image::Image,
    &kops_machines::KopsMachines,
    &managed_zones::ManagedZones,
    &network_ranges::NetworkRanges,
];

//! Runs other people's tools against the sandbox, on loopback only.
//!
//! For the peer suite and the benchmarks. Whatever is missing is an error that says how to get
//! it, so that a peer test fails rather than skips.

mod cases;
mod gcloud;
mod isolation;
mod kubectl;
mod machine;
mod moto;
mod paths;
mod proxy;
mod python;
mod tofu;

pub use cases::{copy_case, copy_terraform_files, copy_tree};
pub use gcloud::Gcloud;
pub use isolation::cut_off;
pub use kubectl::Kubectl;
pub use machine::{Machine, Mirror, Network, blank_disk};
pub use moto::Moto;
pub use paths::{
    DISCOVERY_DOCUMENTS, ETCD_VERSION, GCLOUD_VERSION, GOOGLE_PROVIDER_VERSION, HELM_VERSION,
    KUBERNETES_VERSION, OLD_GOOGLE_PROVIDERS, OPENTOFU_VERSION, SIDE_PROVIDERS, discovery,
    discovery_document, discovery_folder, gcloud_bin, gcloud_folder, google_provider,
    kubernetes_bin, kubernetes_folder, node_packages, node_packages_folder, old_provider_folder,
    provider, python_binary, python_folder, shared, tofu_binary, tools_folder, workspace_root,
};
pub use proxy::RefusingProxy;
pub use python::Python;
pub use tofu::{Answer, Tofu};

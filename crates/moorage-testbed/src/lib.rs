//! Runs other people's tools against the sandbox, on loopback only.
//!
//! For the peer suite and the benchmarks. Whatever is missing is an error that says how to get
//! it, so that a peer test fails rather than skips.

mod cases;
mod paths;
mod proxy;
mod tofu;

pub use cases::{copy_case, copy_terraform_files};
pub use paths::{
    DISCOVERY_DOCUMENTS, GOOGLE_PROVIDER_VERSION, OPENTOFU_VERSION, discovery, discovery_document,
    discovery_folder, google_provider, shared, tofu_binary, tools_folder, workspace_root,
};
pub use proxy::RefusingProxy;
pub use tofu::{Answer, Tofu};

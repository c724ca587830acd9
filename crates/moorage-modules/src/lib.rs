//! Finds, fetches and caches Terraform modules.
//!
//! A source names a package, and maybe a folder in it. The lock file ties each source to a digest
//! of the package's content, and the cache keeps packages by that digest, so a run that has both
//! needs no network.

mod archive;
mod cache;
mod constraint;
mod error;
mod fetch;
mod git;
mod http;
mod lock;
mod modules;
mod overrides;
mod registry;
mod remote;
mod source;
mod subfolder;
mod tree;

pub use cache::default_cache;
pub use error::Error;
pub use modules::{Environment, Modules, Options, Package};

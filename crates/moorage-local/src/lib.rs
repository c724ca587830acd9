//! Resources that exist only in the ledger, and programs run on this machine.

mod adoption;
mod authorities;
mod catalogue;
mod connection;
mod external;
mod kind;
mod placeholders;
mod process;
mod random;
mod script;
mod signing_key;
mod time;

pub use authorities::{cluster_authority_from, existing_authorities, keys_from};
pub use catalogue::{adoption, authorities, data_sources, resources, signing_key};
pub use connection::Local;
pub use script::{Script, run};
pub use signing_key::existing_signing_key;

//! Versioned, locked documents in a folder, GCS or S3.
//!
//! A [`Store`] holds one document, its earlier revisions, its companions, and secrets. It knows
//! nothing of their content. Anyone may read; writing the document takes a [`Lease`], which one
//! run holds at a time.
//! The lease keeps runs out of each other's way, but safety does not rest on it: every write
//! is also a compare-and-swap.
//!
//! ```
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), moorage_store::Error> {
//! let store = moorage_store::Store::in_memory();
//! let lease = store.lock("apply").await?;
//! assert_eq!(lease.document(), None);
//! lease.write("{}").await?;
//! lease.release().await?;
//! assert_eq!(store.read().await?, Some(b"{}".to_vec()));
//! # Ok(())
//! # }
//! ```

mod companion;
mod error;
mod lease;
mod location;
mod lock;
mod objects;
mod plain;
mod revisions;
mod slot;
mod store;

pub use companion::Companion;
pub use error::Error;
pub use lease::Lease;
pub use location::{BucketPath, Location};
pub use lock::Holder;
pub use plain::Stored;
pub use revisions::Revision;
pub use store::{Access, SecretWrite, Store};

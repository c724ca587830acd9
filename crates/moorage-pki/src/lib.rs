//! A cluster's certificate authorities, and the certificates that they sign. No I/O.
//!
//! Everything crosses this crate's boundary as PEM, and no `Debug` output shows a private key.

mod authority;
mod error;
mod key;
mod keys;
mod leaf;

pub use authority::{Authority, Issued};
pub use error::Error;
pub use key::PrivateKey;
pub use keys::Keys;
pub use leaf::{Leaf, Usage, expiry};

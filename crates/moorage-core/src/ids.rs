//! The names that things go by. Each is its own type, so one cannot stand in for another.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

macro_rules! names {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn new(text: impl Into<Arc<str>>) -> Self {
                Self(text.into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    )*};
}

names! {
    /// What the user's files call a resource: `google_container_node_pool.pool["gpu"]`.
    Address,
    /// A kind of resource: `gcp.container.cluster`.
    KindName,
    /// Where a resource lives: `projects/p/global/networks/n`. Anyone can choose it, so it is
    /// never proof of ownership.
    ResourceId,
    /// The id that the server assigned. Something remade under the same name has another.
    ServerId,
    /// The random identity of a deployment, carried by its stamps.
    Uid,
    /// The idempotency token of one create.
    Token,
    /// Which credentials and settings reach a resource: `google`, `google.host`.
    ConnectionName,
    /// A mark that ties things to a cluster, worded for people and compared as text:
    /// `node tag gke-lab-1a2b3c4d-node`. Ledgers keep these, so a wording never changes.
    Identity,
    /// What one listing covers: `projects/p`.
    Scope,
}

const STAND_IN: &str = " (stand-in)";
const PROVISIONAL: &str = "provisional/";

impl ResourceId {
    /// The id of something that exists only in the ledger, and so has no name but its address.
    pub fn of_address(address: &Address) -> Self {
        Self::new(format!("local/{address}"))
    }

    /// What an intent is recorded under where the server will choose the id. `name` tells the
    /// cloud where to look, and [`crate::Live::assigned`] what it found there.
    pub fn provisional(name: impl fmt::Display) -> Self {
        Self::new(format!("{PROVISIONAL}{name}"))
    }

    pub fn provisional_name(&self) -> Option<&str> {
        self.as_str().strip_prefix(PROVISIONAL)
    }
}

impl Address {
    /// Where the temporary resource that covers for this one is recorded.
    pub fn stand_in(&self) -> Self {
        Self::new(format!("{self}{STAND_IN}"))
    }

    pub fn stands_in_for(&self) -> Option<Self> {
        self.as_str().strip_suffix(STAND_IN).map(Self::new)
    }

    /// Where a resource is recorded once its successor has taken its address. Interrupted runs
    /// can leave several, so the id tells them apart.
    pub fn outgoing(&self, id: &ResourceId) -> Self {
        Self::new(format!("{self} (outgoing {id})"))
    }

    /// Whether this is `whole`, or an instance, part or companion of it.
    pub fn is_within(&self, whole: &Address) -> bool {
        self.as_str()
            .strip_prefix(whole.as_str())
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[', ' ']))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longer_name_is_not_within_its_prefix() {
        let pool = Address::new("pool.a");
        assert!(Address::new("pool.a[0]").is_within(&pool));
        assert!(pool.stand_in().is_within(&pool));
        assert!(!Address::new("pool.ab").is_within(&pool));
    }
}

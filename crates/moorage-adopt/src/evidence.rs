//! What a tool's records tell of a resource: where it is, and why it is the user's.

use moorage_core::{Desired, Fields, Live, Model, Record, ResourceId};

/// How to find a declared resource. The default looks at the id that the files give it.
#[derive(Clone, Default)]
pub struct Lead {
    /// Where it is, if the files cannot say: the server chose its id, or the tool its name.
    pub id: Option<ResourceId>,
    /// Values to record in place of the files' own, and which the files then go by: a name that
    /// nobody wrote, or a cluster's UID. Never a value that a server computed.
    pub pinned: Fields,
    /// Values that exist nowhere but in the tool's records, such as a random string or a key.
    pub generated: Fields,
}

/// A declared resource that is there, and that the ledger does not have.
pub struct Found {
    pub desired: Desired,
    pub model: &'static dyn Model,
    pub live: Live,
    /// What adopting it would record. Its id is the real one, and never provisional.
    pub record: Record,
    /// Whether a stamp can go on it in place.
    pub can_stamp: bool,
}

/// Why something that was found is, or is not, the user's. Each text completes "because …".
#[derive(Clone, Debug, PartialEq)]
pub enum Evidence {
    /// It is adopted, unless it is inside something that is not.
    Proof(String),
    /// An entry that is the same whoever made it. It is recorded as shared, so a destroy leaves
    /// it, unless `--include` names it.
    Shared(String),
    /// Short of proof. It is adopted only if `--include` names it.
    Likely(String),
    /// It is someone else's, whatever the user says.
    Against(String),
}

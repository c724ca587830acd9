//! The seam between the engine and a cloud. The engine never names a kind.

use std::sync::Arc;

use async_trait::async_trait;
use moorage_core::{
    ConnectionName, Difference, Fields, KindName, Live, Problem, Proof, Record, ResourceId, Scope,
    Sighting, Token, Traits, Uid,
};

use crate::{Machine, MachineOrder, Muster, RollCall};

/// Makes a [`Cloud`] from the settings that the user's files give a connection.
#[async_trait]
pub trait Connector: Send + Sync {
    /// Whether the clouds that this makes have the calls of `kind`.
    fn serves(&self, kind: &KindName) -> bool;

    async fn connect(
        &self,
        name: &ConnectionName,
        settings: &Fields,
    ) -> Result<Arc<dyn Cloud>, CloudError>;
}

/// The calls of every kind that one set of credentials reaches.
///
/// A write returns when the cloud has finished it, and retries by itself whatever is known to
/// have had no effect. The engine drops a call's future on Ctrl-C or a timeout, reads back after
/// every write, and looks before it repeats one whose [`Fate`] is unknown.
#[async_trait]
pub trait Cloud: Send + Sync {
    /// `Ok(None)` only when the server says that it is not there.
    async fn read(&self, request: &Read<'_>) -> Result<Option<Live>, CloudError>;

    /// Goes beside a survey's read of a part of a cluster. What is known of that cluster may tell
    /// what the read will need next, which saves a round trip.
    async fn read_ahead(&self, _kind: &KindName, _id: &ResourceId, _cluster: &Traits) {}

    /// Says that a survey will make this read, if the cluster that it goes to proves to be there.
    /// The cloud may start on it meanwhile. Nothing waits for that, and it cannot fail.
    fn anticipate(&self, _request: &Read<'_>) {}

    async fn create(&self, request: &Create<'_>) -> Result<(), CloudError>;

    async fn update(&self, request: &Update<'_>) -> Result<(), CloudError>;

    /// Something already gone is no error.
    async fn delete(&self, request: &Delete<'_>) -> Result<(), CloudError>;

    /// Whether a stamp can go on `live`, or come off it, in place and with nothing restarted.
    fn can_stamp(&self, _kind: &KindName, _live: &Live) -> bool {
        false
    }

    /// Changes the stamp of something that [`can_stamp`](Self::can_stamp), and nothing else.
    async fn stamp(&self, request: &Stamp<'_>) -> Result<(), CloudError> {
        Err(CloudError::new(Fate::Refused, format!("a {} takes no stamp", request.kind)))
    }

    /// Reads a data source.
    async fn look_up(&self, kind: &KindName, arguments: &Fields) -> Result<Fields, CloudError>;

    /// Chooses the values that will exist only in the ledger. They are recorded with the intent.
    async fn generate(&self, _kind: &KindName, _fields: &Fields) -> Result<Fields, CloudError> {
        Ok(Fields::new())
    }

    /// Everything in `scope` that a cluster could have made, or that could hold something of
    /// ours. All of it or an error: a listing with a page or a zone missing is not a listing.
    async fn list(&self, scope: &Scope) -> Result<Vec<Sighting>, CloudError> {
        Err(CloudError::new(Fate::Refused, format!("this connection cannot list {scope}")))
    }

    /// Deletes something that [`list`](Self::list) showed, if it still has the proof's server id.
    async fn delete_sighted(&self, kind: &KindName, _proof: &Proof) -> Result<(), CloudError> {
        Err(CloudError::new(Fate::Refused, format!("this connection cannot delete a {kind}")))
    }

    /// Lists the machines of a group.
    async fn muster(&self, call: &RollCall<'_>) -> Result<Muster, CloudError> {
        Err(CloudError::new(Fate::Refused, format!("{} has no machines", call.proof.id())))
    }

    /// For a machine that [`muster`](Self::muster) showed. It returns once the group has taken the
    /// order, and does not wait for any machine.
    async fn order(
        &self,
        group: &Proof,
        _machine: &Machine,
        _order: MachineOrder,
    ) -> Result<(), CloudError> {
        Err(CloudError::new(Fate::Refused, format!("{} has no machines", group.id())))
    }

    /// What a living cluster shows of itself beyond its record. If its API does not answer, that
    /// is no error: it is what can be told without.
    async fn identify(&self, _visit: &Visit<'_>) -> Result<Traits, CloudError> {
        Ok(Traits::default())
    }

    /// Before a cluster's deletion: has its controllers remove what they made, as far as they do
    /// in a bounded time. Returns the identities seen meanwhile.
    async fn wind_down(&self, _visit: &Visit<'_>) -> Result<Traits, CloudError> {
        Ok(Traits::default())
    }

    /// After an apply: checks that the cloud shows the effects of what is declared inside a
    /// cluster, and returns lines for the user on what was left to the cluster.
    async fn review(
        &self,
        _visit: &Visit<'_>,
        _declared_inside: &[(&KindName, &Fields)],
    ) -> Result<Vec<String>, CloudError> {
        Ok(Vec::new())
    }
}

/// A call on a cluster of ours that may go to the cluster's own API.
pub struct Visit<'a> {
    pub kind: &'a KindName,
    pub proof: &'a Proof,
    pub live: &'a Live,
    pub access: ClusterAccess<'a>,
}

/// Whether clusters' own APIs may be contacted, and whom to tell when one does not answer.
#[derive(Clone, Copy)]
pub struct ClusterAccess<'a> {
    pub allowed: bool,
    pub warn: &'a (dyn Fn(String) + Sync),
}

impl ClusterAccess<'static> {
    pub const NONE: Self = Self { allowed: false, warn: &|_| {} };
}

pub struct Read<'a> {
    pub kind: &'a KindName,
    pub id: &'a ResourceId,
    /// The token of an open intent. Where the API can find a create by its token, the read waits
    /// for that create to end, and sets [`Live::token`] if it made what is there.
    pub token: Option<&'a Token>,
    /// The applied and generated values of a resource that the ledger has as made. A kind that
    /// exists by being recorded is not there without them.
    pub recorded: Option<&'a Fields>,
    pub freshness: Freshness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// Part of the survey before a plan. Reads of one URL may share a reply.
    Survey,
    /// The request must be sent now.
    Fresh,
    /// As `Fresh`, and a delete may be under way. Where the resource itself would not show that,
    /// the read waits for the delete to end.
    AfterDelete,
}

/// Reads `id`, telling the cloud what its record says: an open intent, its values, a delete sent.
pub(crate) async fn read_with_record(
    cloud: &dyn Cloud,
    kind: &KindName,
    id: &ResourceId,
    record: Option<&Record>,
    freshness: Freshness,
) -> Result<Option<Live>, Problem> {
    let (token, values) = (record.and_then(Record::token), record.and_then(Record::values));
    let is_doomed = record.is_some_and(|record| record.delete_sent);
    let freshness = if is_doomed { Freshness::AfterDelete } else { freshness };
    let live = cloud.read(&Read { kind, id, token, recorded: values.as_ref(), freshness }).await;
    live.map_err(|error| error.into_problem(format_args!("cannot read {id}")))
}

pub struct Create<'a> {
    pub kind: &'a KindName,
    pub id: &'a ResourceId,
    pub fields: &'a Fields,
    /// What the stamp is to say.
    pub owner: &'a Uid,
    pub token: &'a Token,
    /// The resources that this same call makes.
    pub parts: &'a [Part<'a>],
}

pub struct Part<'a> {
    pub fields: &'a Fields,
    /// The user wrote no block for it: it is what the API makes when it is given none.
    pub implied: bool,
}

pub struct Update<'a> {
    pub kind: &'a KindName,
    pub proof: &'a Proof,
    /// Just read.
    pub live: &'a Live,
    /// Everything declared, changed or not.
    pub fields: &'a Fields,
    /// What to change. Each is a row that changes in place.
    pub updates: &'a [Difference],
    pub owner: &'a Uid,
}

pub struct Stamp<'a> {
    pub kind: &'a KindName,
    pub proof: &'a Proof,
    /// Just read.
    pub live: &'a Live,
    /// `None` takes the stamp off.
    pub owner: Option<&'a Uid>,
}

pub struct Delete<'a> {
    pub kind: &'a KindName,
    pub proof: &'a Proof,
    /// Just read.
    pub live: &'a Live,
    /// As last declared, for the settings that steer a deletion.
    pub fields: &'a Fields,
    /// Whether volumes may be lost with it.
    pub delete_data: bool,
    /// What takes over its work, if anything does.
    pub successor: Option<&'a ResourceId>,
    pub access: ClusterAccess<'a>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct CloudError {
    pub message: String,
    pub hint: Option<String>,
    pub fate: Fate,
}

/// What became of a write that did not succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The server turned it down, and did nothing.
    Refused,
    /// It was based on a reading that has gone out of date. A new one may succeed.
    Stale,
    /// The server began it and gave up. Something may be left.
    Failed,
    /// The reply was lost, or was a server error. It may have been done, or be under way.
    Unknown,
}

impl CloudError {
    pub fn new(fate: Fate, message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None, fate }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// As the user sees it: `doing` is "cannot create X".
    pub fn into_problem(self, doing: impl std::fmt::Display) -> Problem {
        Problem { message: format!("{doing}: {}", self.message), hint: self.hint, place: None }
    }
}

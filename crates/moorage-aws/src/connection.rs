//! From a connection's settings to a client, and from the engine's calls to each kind's.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use async_trait::async_trait;
use moorage_core::{
    ConnectionName, Fields, KindName, Live, Marking, Proof, ResourceId, Scope, Sighting,
    inventory::{Inventory, Role},
};
use moorage_engine::{
    Cloud, CloudError, Connector, Create, Delete, Fate, Freshness, Machine, MachineOrder, Muster,
    Read, RollCall, Stamp, Update,
};

use crate::{
    arn::Arn,
    autoscaling::members,
    catalogue,
    client::{Client, Pace, Patience, Transport},
    kind::Kind,
    lag::Lag,
    leftovers, rows, tags,
};

/// Where requests go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// AWS, or the endpoints that `AWS_ENDPOINT_URL` and its kin name.
    Cloud,
    /// A sandbox on loopback. Credentials, proxies and custom endpoints are not used.
    Sandbox { url: String },
}

/// Connects to AWS. Make one for the whole process: its connections share credentials, sockets, a
/// bound on requests, and the memory of what was just written.
///
/// A connection's settings are `region`, and the `partition` and `account` that fill in fields.
pub struct Aws {
    target: Target,
    patience: Patience,
    transport: OnceLock<Result<Arc<Transport>, CloudError>>,
    lag: OnceLock<Arc<Lag>>,
}

impl Aws {
    pub fn new(target: Target) -> Self {
        // On AWS a deleted load balancer keeps its network interfaces for minutes.
        let release = Duration::from_secs(if target == Target::Cloud { 600 } else { 30 });
        let patience = Patience { lag: Duration::from_secs(10), release };
        Self { target, patience, transport: OnceLock::new(), lag: OnceLock::new() }
    }

    /// Sets how long a read may lag behind a write, which is otherwise ten seconds, and how long
    /// a delete waits for whatever still uses its resource. Beyond loopback, a run waits twelve
    /// times `lag` for its own writes.
    #[must_use]
    pub fn with_patience(self, lag: Duration, release: Duration) -> Self {
        Self { patience: Patience { lag, release }, ..self }
    }

    /// Reads a region for an audit. It fails only if nothing can be listed.
    pub async fn inventory(&self, region: &str) -> Result<Inventory, CloudError> {
        leftovers::inventory::take(&self.client(region)?).await
    }

    /// The roles that kOps made for service accounts, in the account that `region` is reached by.
    pub async fn service_account_roles(&self, region: &str) -> Result<Vec<Role>, CloudError> {
        Ok(leftovers::inventory::service_account_roles(&self.client(region)?).await?)
    }

    pub(crate) fn client(&self, region: &str) -> Result<Client, CloudError> {
        let set_up = || Ok(Arc::new(Transport::new(&self.target, self.patience)?));
        Ok(Client::new(self.transport.get_or_init(set_up).clone()?, region)?)
    }
}

#[async_trait]
impl Connector for Aws {
    fn serves(&self, kind: &KindName) -> bool {
        catalogue::kind(kind).is_some() || catalogue::look_up(kind).is_some()
    }

    async fn connect(
        &self,
        _name: &ConnectionName,
        settings: &Fields,
    ) -> Result<Arc<dyn Cloud>, CloudError> {
        let region = settings.text("region").ok_or_else(|| refusal("no AWS region is set"))?;
        let client = self.client(region)?;
        // Missing or rejected credentials are then one error, and not one for each resource.
        client.caller().await?;
        let propagation = client.propagation().await?;
        let lag = self.lag.get_or_init(|| Lag::new(self.patience.lag, propagation).into()).clone();
        Ok(Arc::new(Connection { client, lag }))
    }
}

struct Connection {
    client: Client,
    lag: Arc<Lag>,
}

impl Connection {
    async fn client_for(&self, id: &ResourceId) -> Result<Client, CloudError> {
        self.client_at(id.provisional_name().unwrap_or(id.as_str())).await
    }

    /// A client for the region of an ARN or a scope.
    async fn client_at(&self, arn: &str) -> Result<Client, CloudError> {
        let Some(arn) = Arn::parse(arn) else { return Ok(self.client.in_region("")?) };
        // To another account's credentials everything reads as gone, and would be forgotten.
        let ours = &self.client.caller().await?.account;
        if !arn.account.is_empty() && arn.account != ours {
            let message =
                format!("it is in account {}, and the credentials are for {ours}", arn.account);
            return Err(refusal(message).hint("check AWS_PROFILE and AWS_ACCESS_KEY_ID"));
        }
        Ok(self.client.in_region(arn.region)?)
    }
}

#[async_trait]
impl Cloud for Connection {
    async fn read(&self, request: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let (kind, client) = (kind(request.kind)?, self.client_for(request.id).await?);
        let place = client.place().await?;
        let (mut read, mut pace) = (Read { ..*request }, Pace::polling());
        loop {
            let mut live = kind.read(&client, &read).await?;
            if let Some(live) = &mut live {
                rows::place(kind.model().schema(), live, read.id, place);
            }
            if !self.lag.doubts(kind.model(), &read, live.as_ref()) {
                return Ok(live);
            }
            pace.pause().await;
            if read.freshness == Freshness::Survey {
                read.freshness = Freshness::Fresh;
            }
        }
    }

    async fn create(&self, request: &Create<'_>) -> Result<(), CloudError> {
        let (kind, client) = (kind(request.kind)?, self.client_for(request.id).await?);
        let result = kind.create(&client, request).await.map_err(|error| match error.fate {
            Fate::Refused | Fate::Stale if client.has_written() => {
                CloudError { fate: Fate::Failed, ..error }
            }
            _ => error,
        });
        if !result.as_ref().is_err_and(|error| matches!(error.fate, Fate::Refused | Fate::Stale)) {
            self.lag.expect_created(kind.model().schema(), request);
        }
        result
    }

    async fn update(&self, request: &Update<'_>) -> Result<(), CloudError> {
        let client = self.client_for(request.proof.id()).await?;
        let result = kind(request.kind)?.update(&client, request).await;
        if may_have_landed(&result) {
            self.lag.expect_updated(request);
        }
        result
    }

    async fn delete(&self, request: &Delete<'_>) -> Result<(), CloudError> {
        let client = self.client_for(request.proof.id()).await?;
        kind(request.kind)?.delete(&client, request).await?;
        self.lag.expect_gone(request.proof.id());
        Ok(())
    }

    fn can_stamp(&self, kind: &KindName, _: &Live) -> bool {
        catalogue::kind(kind).map(Kind::model).is_some_and(|model| {
            model.marking() == Marking::Marked && model.schema().row("tags").is_some()
        })
    }

    /// A stamp is a tag, so it goes by each kind's own way of changing tags.
    async fn stamp(&self, request: &Stamp<'_>) -> Result<(), CloudError> {
        let Stamp { proof, live, owner, .. } = *request;
        let Some(signer) = owner.or(live.stamp.as_ref()) else { return Ok(()) };
        let (live, updates) = tags::restamping(live, owner);
        let (live, fields, updates) = (&live, &live.fields, &[updates]);
        let update = Update { kind: request.kind, proof, live, fields, updates, owner: signer };
        kind(request.kind)?.update(&self.client_for(proof.id()).await?, &update).await
    }

    async fn look_up(&self, kind: &KindName, arguments: &Fields) -> Result<Fields, CloudError> {
        let source = catalogue::look_up(kind).ok_or_else(|| unknown(kind))?;
        let client = self.client.in_region(arguments.text("region").unwrap_or_default())?;
        let results = source.look_up(&client, arguments).await?;
        Ok(arguments.clone().into_iter().chain(results).collect())
    }

    async fn list(&self, scope: &Scope) -> Result<Vec<Sighting>, CloudError> {
        let place = Arn::parse(scope.as_str());
        let place = place.ok_or_else(|| refusal(format!("{scope} is not an AWS region")))?;
        leftovers::list(&self.client_at(scope.as_str()).await?, place).await
    }

    async fn muster(&self, call: &RollCall<'_>) -> Result<Muster, CloudError> {
        Ok(members::muster(&self.client_for(call.proof.id()).await?, call).await?)
    }

    async fn order(
        &self,
        group: &Proof,
        machine: &Machine,
        order: MachineOrder,
    ) -> Result<(), CloudError> {
        Ok(members::order(&self.client_for(group.id()).await?, group, machine, order).await?)
    }

    async fn delete_sighted(&self, kind: &KindName, proof: &Proof) -> Result<(), CloudError> {
        leftovers::delete(&self.client_for(proof.id()).await?, kind, proof).await
    }
}

fn may_have_landed(result: &Result<(), CloudError>) -> bool {
    result.as_ref().err().is_none_or(|error| error.fate == Fate::Unknown)
}

fn kind(name: &KindName) -> Result<&'static dyn Kind, CloudError> {
    catalogue::kind(name).ok_or_else(|| unknown(name))
}

fn unknown(kind: &KindName) -> CloudError {
    refusal(format!("this version of moorage does not know the kind {kind}"))
}

fn refusal(message: impl Into<String>) -> CloudError {
    CloudError::new(Fate::Refused, message)
}

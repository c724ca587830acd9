//! The deployments whose traffic and state are fuzzed.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use bytes::Bytes;
use http::Request;
use moorage_core::{Catalogue, Consent, Ledger, Mode, Options, Problem};
use moorage_engine::{Command, Engine, Evaluation, Journal, Realm, Shell, Source, State};
use moorage_kops::Kops;
use moorage_manifest::{File, Manifests};
use moorage_sandbox::Direct;
use moorage_store::Store;
use serde_json::Value as Json;
use tokio_util::sync::CancellationToken;

use super::{Call, Relay, block_on};
use crate::folder::Folder;

pub const EVERY_KIND: &str = include_str!("../../../moorage/tests/cases/every-kind/main.tf");
pub const GCE_CLUSTER: &str = include_str!("../../../../examples/kops/gce.yaml");
pub const AWS_CLUSTER: &str = include_str!("../../../../examples/kops/aws.yaml");

#[derive(Clone, Copy, Debug)]
pub enum Deployment {
    Gke,
    Gce,
    Aws,
}

/// A deployment that has been applied. Cases share it, so they only read.
pub struct Site {
    pub deployment: Deployment,
    pub sandbox: Arc<Direct>,
    pub state: Vec<u8>,
    /// The name and content of the state's secrets.
    pub secrets: Option<(String, Vec<u8>)>,
    /// All that a plan may ask of the cloud.
    pub calls: Vec<Call>,
}

pub fn empty_sandbox() -> Arc<Direct> {
    Direct::open(&Default::default()).expect("a sandbox with no folder opens").into()
}

pub fn resource_ids(sandbox: &Direct) -> Vec<String> {
    let request =
        Request::get("/_sandbox/resources").body(Bytes::new()).expect("it is well formed");
    let (reply, _) = sandbox.answer(request).expect("no fault is injected");
    let resources: Vec<Json> = serde_json::from_slice(reply.body()).expect("it is a list");
    resources.iter().filter_map(|resource| resource["id"].as_str()).map(str::to_owned).collect()
}

impl Deployment {
    /// What an undisturbed destroy leaves, such as a key ring.
    pub fn undeletable(self) -> &'static [String] {
        static LEFT: [OnceLock<Vec<String>>; 3] = [const { OnceLock::new() }; 3];
        let cycle = async {
            let (sandbox, store) = (empty_sandbox(), Store::in_memory());
            let relay = Relay::to(&sandbox).await;
            for mode in [Mode::Apply, Mode::Destroy] {
                self.run(&relay, &store, mode).await.expect("a sample comes and goes");
            }
            resource_ids(&sandbox)
        };
        LEFT[self as usize].get_or_init(|| block_on(cycle))
    }

    pub fn site(self) -> &'static Site {
        static SITES: [OnceLock<Site>; 3] = [const { OnceLock::new() }; 3];
        SITES[self as usize].get_or_init(|| block_on(self.set_up()).expect("a sample applies"))
    }

    async fn set_up(self) -> Result<Site, Vec<Problem>> {
        let (sandbox, store) = (empty_sandbox(), Store::in_memory());
        let relay = Relay::to(&sandbox).await;
        self.run(&relay, &store, Mode::Apply).await?;

        let ledger = State::read(&store).await?.expect("it was applied").ledger;
        let calls = Call::all(&ledger, self.plan(&relay, &ledger, Mode::Apply).await?);
        let state = store.read().await.ok().flatten().expect("it was just read");
        let document: Json = serde_json::from_slice(&state).expect("it was just read");
        let secrets = match document["secrets"].as_str() {
            Some(name) => store.secret(name).await.ok().flatten().map(|it| (name.to_owned(), it)),
            None => None,
        };
        Ok(Site { deployment: self, sandbox, state, secrets, calls })
    }

    /// Plans, and returns what the files came to.
    pub async fn plan(
        self,
        relay: &Relay,
        ledger: &Ledger,
        mode: Mode,
    ) -> Result<Evaluation, Vec<Problem>> {
        let plan =
            async |engine: Engine<'_>| Ok(engine.survey(ledger, &options(mode)).await?.evaluation);
        self.with_engine(relay, plan).await
    }

    pub async fn run(self, relay: &Relay, store: &Store, mode: Mode) -> Result<(), Vec<Problem>> {
        let journal = Journal::open(store, Some(Realm::Sandbox), "fuzz").await?;
        let ledger = journal.state().ledger.clone();
        let run = async |engine: Engine<'_>| {
            let survey = engine.survey(&ledger, &options(mode)).await?;
            let gated = || survey.plan.gates.iter().map(|gate| gate.address.clone()).collect();
            let approved = survey.plan.approve(&Consent { replace: gated(), delete: gated() })?;
            let outcome =
                survey.execute(approved, &journal, &|_| {}, &CancellationToken::new()).await;
            if outcome.errors.is_empty() { Ok(()) } else { Err(outcome.errors) }
        };
        let outcome = self.with_engine(relay, run).await;
        journal.close().await?;
        outcome
    }

    async fn with_engine<T>(self, relay: &Relay, work: impl AsyncFnOnce(Engine<'_>) -> T) -> T {
        let ((source, catalogue), clients) = (self.source(), relay.clients());
        let connectors = &clients.all();
        work(Engine { catalogue: &catalogue, connectors, source: &*source, shell: &NoShell }).await
    }

    fn source(self) -> (Box<dyn Source>, Catalogue) {
        let manifest = match self {
            Self::Gke => {
                let files = Folder::new(&[("main.tf", EVERY_KIND)]).terraform();
                return (Box::new(files.expect("a sample loads")), moorage_terraform::catalogue());
            }
            Self::Gce => GCE_CLUSTER,
            Self::Aws => AWS_CLUSTER,
        };
        let manifests = Manifests::read(&[File::new("cluster.yaml", manifest)]);
        (Box::new(Kops::new(manifests.expect("a sample loads"))), moorage_kops::catalogue())
    }
}

/// A spoiled reply may name any address as a cluster's, so none is contacted.
fn options(mode: Mode) -> Options {
    Options { mode, cloud_only: true, delete_data: true, ..Options::default() }
}

/// Nor may a spoiled value reach a command.
struct NoShell;

#[async_trait]
impl Shell for NoShell {
    async fn run(&self, _: &Command, _: &(dyn for<'l> Fn(&'l str) + Sync)) -> Result<(), String> {
        Ok(())
    }
}

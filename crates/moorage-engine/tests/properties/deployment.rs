//! The real planner and executor, run against the toy cloud.

use std::collections::BTreeSet;

use moorage_core::{Catalogue, Consent, Mode, Model, Options, Plan, Problem};
use moorage_engine::{Connector, Engine, Journal, Realm, Source};
use moorage_store::Store;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use crate::{
    cloud::{Toy, Write},
    files::Files,
    kinds::KINDS,
};

pub struct Deployment {
    pub cloud: Toy,
    store: Store,
    runtime: Runtime,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Go {
    PlanOnly,
    /// Without `--allow-replace` or `--allow-delete`.
    Unasked,
    Asked,
    /// Asked, and stopped at the write after this many.
    CutAfter(usize),
}

impl Deployment {
    pub fn of(files: &Files) -> Self {
        let deployment = Self::empty();
        deployment.apply(files);
        deployment
    }

    pub fn empty() -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        Self { cloud: Toy::default(), store: Store::in_memory(), runtime }
    }

    pub fn plan(&self, files: &Files) -> Plan {
        self.run(files, Mode::Apply, Go::PlanOnly).unwrap()
    }

    /// Returns the writes that it made.
    pub fn apply(&self, files: &Files) -> Vec<Write> {
        self.run(files, Mode::Apply, Go::Asked).unwrap();
        self.writes()
    }

    /// Those of the last run.
    pub fn writes(&self) -> Vec<Write> {
        self.cloud.contents().writes.clone()
    }

    pub fn run(&self, source: &dyn Source, mode: Mode, go: Go) -> Result<Plan, Vec<Problem>> {
        self.run_with(source, &Options { mode, ..Options::default() }, go)
    }

    pub fn run_with(
        &self,
        source: &dyn Source,
        options: &Options,
        go: Go,
    ) -> Result<Plan, Vec<Problem>> {
        let stop = CancellationToken::new();
        self.cloud.contents().writes.clear();
        self.cloud.contents().cut =
            if let Go::CutAfter(n) = go { Some((n, stop.clone())) } else { None };
        let catalogue: Catalogue = KINDS.iter().map(|kind| kind as &dyn Model).collect();
        let connectors: [&dyn Connector; 1] = [&self.cloud];
        let shell = &Files(Vec::new());
        let engine = Engine { catalogue: &catalogue, connectors: &connectors, source, shell };
        self.runtime.block_on(async {
            let journal = Journal::open(&self.store, Some(Realm::Sandbox), "test").await?;
            let ledger = journal.state().ledger.clone();
            let result = async {
                let survey = engine.survey(&ledger, options).await?;
                let gated = survey.plan.gates.iter().filter(|_| go != Go::Unasked);
                let gated: BTreeSet<_> = gated.map(|gate| gate.address.clone()).collect();
                if go != Go::PlanOnly {
                    let approved =
                        survey.plan.approve(&Consent { replace: gated.clone(), delete: gated })?;
                    let errors = survey.execute(approved, &journal, &|_| {}, &stop).await.errors;
                    if !errors.is_empty() && !stop.is_cancelled() {
                        return Err(errors);
                    }
                }
                Ok(survey.plan)
            };
            let result = result.await;
            journal.close().await?;
            result
        })
    }
}

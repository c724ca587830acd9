//! Runs a plan's steps, as many at once as its edges allow.
//!
//! Every step starts from a fresh read and a fresh verdict, records what it is about to do, does
//! it, and reads back. So a step can be dropped at any `await`, by Ctrl-C or by `kill -9`, and the
//! next plan picks up from there.

mod commands;
mod create;
mod delete;
mod estates;
mod inspect;
mod make;
mod progress;
mod resolve;
mod sweep;
mod update;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use futures::{StreamExt, future::try_join_all, stream::FuturesUnordered};
use inspect::Finding;
pub(crate) use inspect::Patience;
use moorage_core::{
    Action, Address, Approved, Change, Desired, Kept, KindName, Mode, Model, Plan, Problem,
    ResourceId, ServerId, Step, Work,
};
pub use progress::{Activity, Event};
use tokio_util::sync::CancellationToken;

use crate::{Evacuator, Goal, Journal, Polling, Survey, World};

/// How long one step may take unless the files say. Rolling a large pool takes hours.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(4 * 60 * 60);

/// Few, since one read may be several requests, and AWS allows some twenty a second.
const POLLED_CLOSELY: u32 = 2;

#[derive(Debug)]
pub struct Outcome {
    /// The changes that were seen through.
    pub changes: Vec<Change>,
    /// Empty if the whole plan was carried out.
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
    /// What the user should know of how things now stand.
    pub remarks: Vec<String>,
    /// What the last look found staying behind, beyond what the plan listed.
    pub kept: Vec<Kept>,
}

impl Survey<'_> {
    /// `approved` is this survey's own plan. Once `stop` is cancelled, the run records what is
    /// under way and returns.
    pub async fn execute(
        &self,
        approved: Approved<'_>,
        journal: &Journal,
        observer: &(dyn Fn(Event) + Sync),
        stop: &CancellationToken,
    ) -> Outcome {
        self.execute_evacuating(approved, journal, observer, stop, None).await
    }

    /// As [`execute`](Self::execute), and each deletion first waits for `evacuator`.
    pub async fn execute_evacuating(
        &self,
        approved: Approved<'_>,
        journal: &Journal,
        observer: &(dyn Fn(Event) + Sync),
        stop: &CancellationToken,
        evacuator: Option<&dyn Evacuator>,
    ) -> Outcome {
        let plan = approved.plan();
        journal.state().ledger = plan.ledger.clone();
        let desired = self.evaluation.desired.iter().map(|d| (&d.address, d)).collect();
        let (tally, polling) = (Mutex::default(), Polling::new(POLLED_CLOSELY));
        let run = Run { survey: self, plan, desired, journal, observer, evacuator, polling, tally };

        let mut errors = Vec::new();
        let work = async {
            run.steps(&mut errors).await;
            if errors.is_empty() {
                errors = run.record_outputs().await.err().unwrap_or_default();
            }
            if self.options.mode == Mode::Apply {
                let whole_plan_done = errors.is_empty();
                errors.extend(run.visit_clusters(whole_plan_done).await);
            }
        };
        let stopped = tokio::select! {
            biased;
            () = stop.cancelled() => Some("interrupted"),
            () = journal.lost() => Some("stopped, since another run took the lock"),
            () = work => None,
        };
        errors.extend(stopped.map(|message| {
            Problem::new(message)
                .hint("what was under way goes on in the cloud; run the same command to finish")
        }));
        errors.extend(journal.commit().await.err().filter(|problem| !errors.contains(problem)));
        let changes = run.changes_made();
        let Tally { warnings, remarks, kept, .. } = std::mem::take(&mut *run.tally());
        Outcome { changes, errors, warnings, remarks, kept }
    }
}

struct Run<'a> {
    survey: &'a Survey<'a>,
    plan: &'a Plan,
    desired: BTreeMap<&'a Address, &'a Desired>,
    journal: &'a Journal,
    observer: &'a (dyn Fn(Event) + Sync),
    evacuator: Option<&'a dyn Evacuator>,
    polling: Polling,
    tally: Mutex<Tally>,
}

/// What this run has done so far.
#[derive(Default)]
struct Tally {
    /// Desired addresses whose step has succeeded.
    settled: BTreeSet<Address>,
    /// What was evaluated along with others of its block, when their steps became ready.
    resolved: BTreeMap<Address, Desired>,
    created: BTreeSet<Address>,
    updated: BTreeSet<Address>,
    deleted: BTreeSet<ResourceId>,
    /// What read as gone after its deletion.
    seen_gone: BTreeSet<ServerId>,
    /// Containers that were read once every step had ended.
    reread: BTreeSet<Address>,
    /// What sweeps deleted, planned or not.
    swept: Vec<Change>,
    kept: Vec<Kept>,
    warnings: Vec<Problem>,
    remarks: Vec<String>,
}

impl Run<'_> {
    /// A failure holds back what waits for it, and nothing else.
    async fn steps(&self, errors: &mut Vec<Problem>) {
        let steps = &self.plan.steps;
        let mut waiting: Vec<_> = steps.iter().map(|step| step.after.len()).collect();
        let mut followers = vec![Vec::new(); steps.len()];
        for (index, step) in steps.iter().enumerate() {
            step.after.iter().for_each(|&earlier| followers[earlier].push(index));
        }
        let start = |index: usize| async move { (index, self.step(&steps[index]).await) };
        let mut ready: Vec<_> = (0..steps.len()).filter(|&index| waiting[index] == 0).collect();
        let mut running = FuturesUnordered::new();
        loop {
            self.resolve_together(ready.iter().map(|&index| &steps[index]));
            running.extend(ready.drain(..).map(start));
            let Some((index, result)) = running.next().await else { return };
            if let Err(problems) = result {
                let fresh: Vec<_> = problems.into_iter().filter(|p| !errors.contains(p)).collect();
                errors.extend(fresh);
                continue;
            }
            for &follower in &followers[index] {
                waiting[follower] -= 1;
                if waiting[follower] == 0 {
                    ready.push(follower);
                }
            }
        }
    }

    async fn step(&self, Step { address, work, .. }: &Step) -> Result<(), Vec<Problem>> {
        let timeouts = self.desired.get(address).map(|d| d.lifecycle.timeouts).unwrap_or_default();
        let limit = match work {
            Work::Vacate(_) | Work::Remove | Work::Sweep { .. } => timeouts.delete,
            _ if self.may_create(address) => timeouts.create,
            _ => timeouts.update,
        };
        let limit = limit.unwrap_or(DEFAULT_TIMEOUT);
        let work = async {
            match work {
                Work::Keep => self.keep(address),
                Work::Make { cause, parts } => self.make(address, cause.as_ref(), parts).await?,
                Work::Vacate(cause) => self.vacate(address, cause).await?,
                Work::Remove => {
                    if let Some(evacuator) = self.evacuator {
                        evacuator.evacuate(address).await?;
                    }
                    self.remove(address).await?
                }
                Work::Sweep { cluster, last } => self.sweep(cluster, *last).await?,
            }
            Ok(())
        };
        tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
            Err(Problem::new(format!("{address} was not done after {limit:?}"))
                .hint("it may still finish in the cloud; run the same command to go on")
                .into())
        })
    }

    async fn record_outputs(&self) -> Result<(), Vec<Problem>> {
        let options = &self.survey.options;
        if options.mode != Mode::Apply {
            if self.journal.state().ledger.records.is_empty() {
                self.journal.state().outputs.clear();
            }
            return Ok(());
        }
        self.world().standings.clear();
        // A container shows what is in it, so a change inside outdates what was read of it.
        let records = &self.journal.state().ledger.records.clone();
        let changed = self.plan.changes.iter().flat_map(|change| {
            [records.get(&change.address), self.plan.ledger.records.get(&change.address)]
        });
        let outdated: BTreeSet<_> = changed.filter_map(|record| record?.within.as_ref()).collect();
        let outdated = records.iter().filter(|(_, record)| outdated.contains(&record.id));
        let reread = async |address: &Address| {
            if let Finding::Ours(_) = self.inspect(address).await? {
                self.tally().reread.insert(address.clone());
            }
            Ok::<_, Problem>(())
        };
        try_join_all(outdated.map(|(address, _)| reread(address))).await?;
        let outputs = self.evaluate(Goal::Everything).await?.outputs;
        let mut state = self.journal.state();
        if options.targets.is_empty() {
            state.outputs.clear();
        }
        state.outputs.extend(outputs);
        Ok(())
    }

    fn changes_made(&self) -> Vec<Change> {
        let (tally, state) = (self.tally(), self.journal.state());
        let made = self.plan.changes.iter().filter_map(|change| {
            let address = &change.address;
            let action = match change.action {
                Action::Forget => Action::Forget,
                Action::Delete if tally.deleted.contains(change.id.as_ref()?) => Action::Delete,
                Action::Delete => return None,
                _ if !tally.settled.contains(address) => return None,
                // An unknown value turned out to be the old one.
                Action::Replace if !tally.created.contains(address) => {
                    tally.updated.contains(address).then_some(Action::Update)?
                }
                action => action,
            };
            let recorded = || state.ledger.records.get(address).map(|record| record.id.clone());
            Some(Change { action, id: change.id.clone().or_else(recorded), ..change.clone() })
        });
        let is_planned =
            |swept: &&Change| self.plan.changes.iter().any(|change| change.id == swept.id);
        made.chain(tally.swept.iter().filter(|swept| !is_planned(swept)).cloned()).collect()
    }

    fn warn(&self, message: String) {
        let warning = Problem::new(message);
        if !self.survey.evaluation.warnings.contains(&warning)
            && !self.tally().warnings.contains(&warning)
        {
            (self.observer)(Event::Warning(warning.clone()));
            self.tally().warnings.push(warning);
        }
    }

    fn may_create(&self, address: &Address) -> bool {
        let mut changes = self.plan.changes.iter();
        changes
            .any(|c| matches!(c.action, Action::Create | Action::Replace) && c.address == *address)
    }

    fn model(&self, kind: &KindName) -> &'static dyn Model {
        self.survey.engine.catalogue.get(kind).expect("the planner knew every kind")
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.survey.world.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

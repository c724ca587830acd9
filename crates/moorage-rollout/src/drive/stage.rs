//! One stage's loop: observe, decide, take the step.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use futures::future::join_all;
use moorage_core::Problem;
use moorage_engine::{MachineOrder, MachineState};
use moorage_kube::NodeOrder;
use tokio::time::sleep;

use super::{Debts, Event, Operator, Rollout};
use crate::{
    Group, Member, Site, View,
    decide::{Situation, Step},
    drain::drain,
    pace::{Pace, summary},
};

/// How often one write is sent, whether it fails or something keeps undoing it.
const MOST_TRIES: u32 = 5;
const FIRST_RETRY: Duration = Duration::from_secs(1);
/// The longest pause between the validations that `validate_count` counts.
const LONGEST_RECHECK: Duration = Duration::from_secs(10);

const RESUME: &str = "run the same command again to go on from here";

pub(super) struct Stage<'a> {
    rollout: &'a mut Rollout,
    groups: &'a [String],
    debts: &'a mut Debts,
    site: &'a dyn Site,
    operator: &'a dyn Operator,
    drained: BTreeSet<String>,
    ended: BTreeSet<String>,
    /// The names of the machines that were there at first, and that this run has not ended.
    old: Option<BTreeSet<String>>,
    tries: BTreeMap<String, u32>,
    /// The time that the cluster has to get ready for the next step.
    pace: Pace,
    /// How many more times it must be found ready.
    unconfirmed: u32,
    waives_validation: bool,
}

impl<'a> Stage<'a> {
    pub fn new(
        rollout: &'a mut Rollout,
        groups: &'a [String],
        debts: &'a mut Debts,
        site: &'a dyn Site,
        operator: &'a dyn Operator,
    ) -> Self {
        Self {
            pace: Pace::within(rollout.settings.validation_timeout),
            rollout,
            groups,
            debts,
            site,
            operator,
            drained: BTreeSet::new(),
            ended: BTreeSet::new(),
            old: None,
            tries: BTreeMap::new(),
            unconfirmed: 0,
            waives_validation: false,
        }
    }

    /// Returns the view in which the stage was found done.
    pub async fn run(mut self) -> Result<View, Problem> {
        loop {
            let view = match self.site.observe(self.groups).await {
                Ok(view) => view,
                // The API is down for as long as a control plane of one is being replaced.
                Err(problem) => {
                    self.wait(&[problem.message]).await?;
                    continue;
                }
            };
            let Some(group) = view.groups.iter().find(|it| self.groups.contains(&it.spec.name))
            else {
                return Ok(view);
            };
            let interval = self.rollout.settings.interval(group.spec.role);
            self.take_stock(&view, interval)?;
            if self.advance(&view, interval).await? {
                return Ok(view);
            }
        }
    }

    /// Takes one step, or waits a while. True once there is no step left.
    async fn advance(&mut self, view: &View, interval: Duration) -> Result<bool, Problem> {
        let Rollout { record, settings, .. } = &*self.rollout;
        let (record, only) = (record.clone(), settings.only.clone());
        let (drained, ended) = (self.drained.clone(), self.ended.clone());
        let situation = Situation {
            view,
            stage: self.groups,
            record: &record,
            only: only.as_deref(),
            drained: &drained,
            ended: &ended,
            one_at_a_time: settings.interactive,
            waives_validation: self.waives_validation,
        };
        match situation.decide() {
            Step::Wait(causes) => self.wait(&causes).await?,
            Step::Mark(order, nodes) => self.mark(order, &nodes).await?,
            Step::End(group, members) => self.end(group, &members, interval).await?,
            _ if self.unconfirmed > 0 => {
                self.unconfirmed -= 1;
                sleep(interval.min(LONGEST_RECHECK)).await;
            }
            Step::Done => return Ok(true),
            _ if self.debts.rest.is_some() || self.debts.question => self.pay_debts().await?,
            Step::Cover(group, members) => self.cover(group, &members, interval).await?,
            Step::Drain(group, members) => self.drain(group, &members).await?,
        }
        Ok(false)
    }

    /// A group that makes outdated machines would be rolled for ever.
    fn take_stock(&mut self, view: &View, interval: Duration) -> Result<(), Problem> {
        let groups = view.groups.iter().filter(|group| self.groups.contains(&group.spec.name));
        let mut members = groups.flat_map(|group| &group.members);
        let Some(old) = &self.old else {
            self.old = Some(members.map(|member| member.machine.name.clone()).collect());
            // An earlier run may have ended a machine a moment ago.
            if self.groups.iter().any(|name| self.rollout.saved.begun.contains_key(name)) {
                self.note_change(interval);
            }
            return Ok(());
        };
        let is_born_outdated = |member: &&Member| {
            let machine = &member.machine;
            matches!(machine.state, MachineState::Running | MachineState::Warm)
                && !member.changes.is_empty()
                && !old.contains(&machine.name)
                && !self.ended.contains(&machine.id)
        };
        let Some(Member { machine, changes, .. }) = members.find(is_born_outdated) else {
            return Ok(());
        };
        let message =
            format!("the new machine {} is outdated too: {}", machine.name, summary(changes));
        Err(Problem::new(message).hint(format!("run `moorage update cluster`, and then {RESUME}")))
    }

    async fn wait(&mut self, causes: &[String]) -> Result<(), Problem> {
        let settings = &self.rollout.settings;
        self.operator.tell(Event::Waiting(summary(causes)));
        if !self.waives_validation {
            self.unconfirmed = settings.validate_count.saturating_sub(1);
        }
        if self.pace.pause().await {
            return Ok(());
        }
        let problem = Problem::new(format!(
            "the cluster was not ready to go on after {:?}: {}",
            settings.validation_timeout,
            summary(causes)
        ));
        if settings.fail_on_validate_error || self.waives_validation {
            return Err(problem.hint(format!("see to that, and {RESUME}")));
        }
        self.operator.tell(Event::Warning(problem.hint("--fail-on-validate-error is false")));
        (self.waives_validation, self.unconfirmed) = (true, 0);
        Ok(())
    }

    /// Both take time, so the cluster is looked at again afterwards.
    async fn pay_debts(&mut self) -> Result<(), Problem> {
        if std::mem::take(&mut self.debts.question) && !self.operator.may_go_on().await {
            return Err(Problem::new("stopped, as you asked").hint(RESUME));
        }
        sleep(self.debts.rest.take().unwrap_or_default()).await;
        self.pace = Pace::within(self.rollout.settings.validation_timeout);
        Ok(())
    }

    async fn mark(&mut self, order: NodeOrder, nodes: &[&str]) -> Result<(), Problem> {
        let outcomes = join_all(nodes.iter().map(|node| self.site.order_node(node, order))).await;
        for (node, outcome) in nodes.iter().zip(outcomes) {
            self.count_try(format!("the taint of node {node}"), outcome).await?;
        }
        Ok(())
    }

    async fn cover(
        &mut self,
        group: &Group,
        members: &[&Member],
        interval: Duration,
    ) -> Result<(), Problem> {
        self.begin(group, members).await?;
        for member in members {
            self.operator.tell(Event::Covering(group, member));
            let outcome = self.site.order_machine(member, MachineOrder::Cover).await;
            if !self.count_try(format!("the surge for {}", member.machine.name), outcome).await? {
                break;
            }
            self.note_change(interval);
        }
        Ok(())
    }

    async fn drain(&mut self, group: &Group, members: &[&Member]) -> Result<(), Problem> {
        self.begin(group, members).await?;
        let (site, operator, settings) = (self.site, self.operator, &self.rollout.settings);
        let empty = async |member: &&Member| {
            let Some(node) = &member.node else { return Ok(()) };
            operator.tell(Event::Draining(group, member));
            let tell = |cause| operator.tell(Event::Waiting(cause));
            drain(site, &node.name, settings.drain_timeout, tell).await?;
            sleep(settings.post_drain_delay).await;
            Ok::<_, Problem>(())
        };
        for problem in join_all(members.iter().map(empty)).await.into_iter().filter_map(Result::err)
        {
            if settings.fail_on_drain_error {
                let hint = format!("it stays cordoned; let its pods move, and {RESUME}");
                return Err(problem.hint(hint));
            }
            operator.tell(Event::Warning(problem.hint("--fail-on-drain-error is false")));
        }
        self.drained.extend(members.iter().map(|member| member.machine.id.clone()));
        self.pace = Pace::within(settings.validation_timeout);
        Ok(())
    }

    async fn end(
        &mut self,
        group: &Group,
        members: &[&Member],
        interval: Duration,
    ) -> Result<(), Problem> {
        for member @ Member { machine, node, .. } in members {
            let order = async {
                // Its successor would otherwise inherit the cordon, and look ready from the start.
                if let Some(node) = node.as_ref().filter(|_| machine.passes_on_name) {
                    self.site.order_node(&node.name, NodeOrder::Delete).await?;
                }
                self.site.order_machine(member, MachineOrder::End).await
            };
            let outcome = order.await;
            if !self.count_try(format!("the end of machine {}", machine.name), outcome).await? {
                break;
            }
            self.operator.tell(Event::Ended(group, member));
            self.ended.insert(machine.id.clone());
            self.old.get_or_insert_default().remove(&machine.name);
            if machine.state != MachineState::Warm {
                self.note_change(interval);
                self.debts.question = self.rollout.settings.interactive;
            }
        }
        Ok(())
    }

    async fn begin(&mut self, group: &Group, members: &[&Member]) -> Result<(), Problem> {
        let begun = self.rollout.record.begun.entry(group.spec.name.clone()).or_default();
        begun.extend(members.iter().map(|member| member.machine.id.clone()));
        self.rollout.save(self.site).await
    }

    fn note_change(&mut self, interval: Duration) {
        let settings = &self.rollout.settings;
        self.pace = Pace::within(settings.validation_timeout);
        self.unconfirmed = settings.validate_count.saturating_sub(1);
        self.waives_validation = false;
        self.debts.rest = Some(interval);
    }

    /// False after a failure, which may have been done all the same: the caller must look again.
    async fn count_try(
        &mut self,
        what: String,
        outcome: Result<(), Problem>,
    ) -> Result<bool, Problem> {
        let tries = self.tries.entry(what.clone()).or_default();
        *tries += 1;
        match outcome {
            Ok(()) if *tries <= MOST_TRIES => Ok(true),
            Ok(()) => Err(Problem::new(format!("something keeps undoing {what}")).hint(RESUME)),
            Err(problem) if *tries >= MOST_TRIES => Err(problem),
            Err(problem) => {
                self.operator.tell(Event::Waiting(problem.message));
                sleep(FIRST_RETRY * 2u32.pow(*tries - 1)).await;
                Ok(false)
            }
        }
    }
}

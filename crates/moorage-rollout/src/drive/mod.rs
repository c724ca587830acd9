//! A rolling update from start to end: which groups, in what order, and what stays on record.

mod stage;

use std::{collections::BTreeSet, time::Duration};

use async_trait::async_trait;
use moorage_core::Problem;
use moorage_manifest::Role;

use self::stage::Stage;
use crate::{
    Group, Member, Record, Site, View,
    decide::{Situation, stages},
};

#[derive(Clone)]
pub struct Settings {
    /// Replace the machines that are up to date too.
    pub force: bool,
    /// Replace the machine with this id, and no other.
    pub only: Option<String>,
    /// Take one machine at a time, and ask the operator before each but the first.
    pub interactive: bool,
    pub bastion_interval: Duration,
    pub control_plane_interval: Duration,
    pub node_interval: Duration,
    /// Zero is no limit.
    pub drain_timeout: Duration,
    pub post_drain_delay: Duration,
    pub validation_timeout: Duration,
    /// How many times in a row the cluster must be found ready after a change.
    pub validate_count: u32,
    pub fail_on_drain_error: bool,
    pub fail_on_validate_error: bool,
}

impl Settings {
    fn interval(&self, role: Role) -> Duration {
        match role {
            Role::Bastion => self.bastion_interval,
            Role::ControlPlane => self.control_plane_interval,
            Role::ApiServer | Role::Node => self.node_interval,
        }
    }
}

pub enum Event<'a> {
    Covering(&'a Group, &'a Member),
    Draining(&'a Group, &'a Member),
    /// The cloud has taken the order.
    Ended(&'a Group, &'a Member),
    /// For this to pass. It is told again at each look.
    Waiting(String),
    Warning(Problem),
}

/// Whoever is watching.
#[async_trait(?Send)]
pub trait Operator {
    fn tell(&self, event: Event<'_>);

    /// Asked only in an interactive run.
    async fn may_go_on(&self) -> bool;
}

pub struct Rollout {
    settings: Settings,
    /// As it is in the store.
    saved: Record,
    record: Record,
    selected: Vec<String>,
    /// Those that have work.
    stages: Vec<Vec<String>>,
}

/// What a stage leaves for the next to do before it touches a machine.
#[derive(Default)]
struct Debts {
    rest: Option<Duration>,
    question: bool,
}

impl Rollout {
    /// Of the `selected` groups. `view` has every group of the cluster.
    pub fn new(
        view: &View,
        selected: &[String],
        saved: Record,
        settings: Settings,
    ) -> Result<Self, Problem> {
        let mut record = saved.clone();
        for ids in [&mut record.begun, &mut record.forced] {
            ids.retain(|name, _| view.groups.iter().any(|group| group.spec.name == *name));
        }
        let groups = view.groups.iter().filter(|group| selected.contains(&group.spec.name));
        for Group { spec, members, .. } in groups.clone().filter(|_| settings.only.is_none()) {
            if settings.force {
                let ids = members.iter().filter(|it| it.remains()).map(|it| it.machine.id.clone());
                record.forced.entry(spec.name.clone()).or_insert_with(|| ids.collect());
            } else {
                record.forced.remove(&spec.name);
            }
        }

        let (mut stages, none) = (stages(groups.clone()), BTreeSet::new());
        stages.retain(|stage| {
            let situation = Situation {
                view,
                stage,
                record: &record,
                only: settings.only.as_deref(),
                drained: &none,
                ended: &none,
                one_at_a_time: false,
                waives_validation: false,
            };
            situation.has_work()
        });
        let has_work = |group: &&Group| stages.iter().flatten().any(|it| *it == group.spec.name);
        groups.filter(has_work).try_for_each(check_limits)?;
        Ok(Self { settings, saved, record, selected: selected.to_vec(), stages })
    }

    pub fn has_work(&self) -> bool {
        !self.stages.is_empty()
    }

    /// It says which machines are due.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// The future may be dropped at any point. The same rollout, made anew, goes on from there.
    pub async fn run(mut self, site: &dyn Site, operator: &dyn Operator) -> Result<(), Problem> {
        let mut debts = Debts::default();
        for groups in std::mem::take(&mut self.stages) {
            let view = Stage::new(&mut self, &groups, &mut debts, site, operator).run().await?;
            let remains =
                |id: &String| view.members().any(|it| it.remains() && it.machine.id == *id);
            self.record.begun.retain(|name, ids| {
                ids.retain(|id| !groups.contains(name) || remains(id));
                !ids.is_empty()
            });
            self.save(site).await?;
        }
        if self.settings.only.is_none() {
            self.record.forced.retain(|name, _| !self.selected.contains(name));
        }
        self.save(site).await
    }

    async fn save(&mut self, site: &dyn Site) -> Result<(), Problem> {
        if self.record != self.saved {
            site.save(&self.record).await?;
            self.saved.clone_from(&self.record);
        }
        Ok(())
    }
}

fn check_limits(group: &Group) -> Result<(), Problem> {
    let limits = group.limits();
    if limits.surge > 0 || limits.unavailable > 0 || !group.spec.policy.drain_and_terminate {
        return Ok(());
    }
    let message = format!(
        "no machine of {} can be replaced: its maxSurge and maxUnavailable are both 0",
        group.spec.name
    );
    Err(Problem::new(message).hint("raise one of them in its `rollingUpdate`"))
}

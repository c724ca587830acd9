//! Chooses the next step of a rolling update. It has no I/O, no clock and no memory.

use std::collections::BTreeSet;

use moorage_engine::MachineState;
use moorage_kube::NodeOrder;
use moorage_manifest::Role;

use crate::{Failure, Group, Member, Record, View};

pub(crate) struct Situation<'a> {
    pub view: &'a View,
    /// The groups whose turn it is: all of the control plane's, or one other.
    pub stage: &'a [String],
    pub record: &'a Record,
    /// The id of the one machine to replace, if that is all that was asked for.
    pub only: Option<&'a str>,
    /// The ids of the machines that this run has drained. To forget one is to drain it again.
    pub drained: &'a BTreeSet<String>,
    /// The ids of those that it has ordered to end.
    pub ended: &'a BTreeSet<String>,
    pub one_at_a_time: bool,
    /// Go on though validation fails. Quorums and `maxUnavailable` hold even so.
    pub waives_validation: bool,
}

pub(crate) enum Step<'a> {
    Mark(NodeOrder, Vec<&'a str>),
    Cover(&'a Group, Vec<&'a Member>),
    Drain(&'a Group, Vec<&'a Member>),
    End(&'a Group, Vec<&'a Member>),
    /// For these causes to pass.
    Wait(Vec<String>),
    Done,
}

/// How well the cluster must be for a step.
#[derive(Clone, Copy, PartialEq)]
enum Bar {
    /// For a machine that is out of service already. A pod that the cluster needs may be waiting
    /// for that very machine's replacement.
    Machines,
    MachinesAndPods,
}

/// The stages in their order. The control plane is one, so that a member that is down goes first.
pub(crate) fn stages<'a>(groups: impl Iterator<Item = &'a Group> + Clone) -> Vec<Vec<String>> {
    let named =
        |role| groups.clone().filter(move |it| it.spec.role == role).map(|it| it.spec.name.clone());
    let singly = |role| named(role).map(|name| vec![name]);
    (singly(Role::Bastion).chain([named(Role::ControlPlane).collect()]))
        .chain(singly(Role::ApiServer))
        .chain(singly(Role::Node))
        .filter(|stage| !stage.is_empty())
        .collect()
}

impl<'a> Situation<'a> {
    pub fn decide(&self) -> Step<'a> {
        // Reads lag. A machine that is ending must not pass for one that is up.
        let lingering = self.members().filter(|(_, it)| self.ended.contains(&it.machine.id));
        let lingering = lingering.filter(|(_, it)| it.remains());
        let causes: Vec<_> = lingering
            .map(|(_, it)| format!("machine {} has yet to end", it.machine.name))
            .collect();
        if !causes.is_empty() {
            return Step::Wait(causes);
        }
        let stray = self.stray_marks();
        if !stray.is_empty() {
            return Step::Mark(NodeOrder::Restore, stray);
        }

        let failures = self.view.failures();
        let mut due: Vec<_> = self.members().filter(|(g, it)| self.is_due(g, it)).collect();
        // The warm ones go first, or they would be what replaces the others.
        if let Some(&(group, _)) = due.iter().find(|(_, it)| it.machine.state == MachineState::Warm)
        {
            due.retain(|(_, it)| it.machine.state == MachineState::Warm);
            return Step::End(group, due.into_iter().map(|(_, member)| member).collect());
        }
        due.retain(|(_, member)| member.is_running());
        due.sort_by_key(|&(group, member)| {
            let ails = failures.iter().any(|failure| is_on(failure, member));
            (
                !group.spec.policy.drain_and_terminate,
                self.view.is_up(group, member),
                !self.is_under_way(group, member),
                !member.machine.is_covered,
                !self.record.has_begun(group, member),
                !ails,
            )
        });

        let (step, bar) = match due.first() {
            None => (Step::Done, Bar::MachinesAndPods),
            Some(&(group, _)) => {
                let own = due.iter().filter(|(other, _)| other.spec.name == group.spec.name);
                self.next_in(group, own.map(|&(_, member)| member).collect())
            }
        };
        let causes = self.objections(&failures, &due, bar);
        if !causes.is_empty() {
            return Step::Wait(causes);
        }
        if let Step::Wait(mut causes) = step {
            causes.extend(failures.into_iter().map(|failure| failure.message));
            return Step::Wait(causes);
        }
        if let Step::Drain(group, _) | Step::End(group, _) = &step
            && let Some(cause) = self.threat_to_quorum(group)
        {
            return Step::Wait(vec![cause]);
        }
        let nodes = due.iter().filter_map(|(_, member)| member.node.as_ref());
        let unmarked: Vec<_> =
            nodes.filter(|node| !node.is_scheduled).map(|node| node.name.as_str()).collect();
        if unmarked.is_empty() { step } else { Step::Mark(NodeOrder::Schedule, unmarked) }
    }

    /// Whether the stage has anything to do, or to see through for an earlier run.
    pub fn has_work(&self) -> bool {
        let is_unfinished = self.stage.iter().any(|name| self.record.begun.contains_key(name));
        (is_unfinished && self.only.is_none())
            || self.members().any(|(group, member)| self.is_due(group, member))
            || !self.stray_marks().is_empty()
    }

    /// `due` are the group's running machines that are to be replaced, the most urgent first.
    fn next_in(&self, group: &'a Group, mut due: Vec<&'a Member>) -> (Step<'a>, Bar) {
        let (limits, ends) = (group.limits(), group.spec.policy.drain_and_terminate);
        let is_up = |member: &Member| self.view.is_up(group, member);
        // Until one new machine has come up, nothing says that the template works.
        let is_proven = group.members.iter().any(|it| is_up(it) && !self.is_due(group, it));
        let at_once = match is_proven && !self.one_at_a_time {
            true => limits.surge.saturating_add(limits.unavailable).max(1),
            false => 1,
        };

        if ends && (!is_up(due[0]) || self.is_under_way(group, due[0])) {
            let is_down = !is_up(due[0]);
            due.retain(|it| if is_down { !is_up(it) } else { self.is_under_way(group, it) });
            due.truncate(at_once);
            return (self.drain_or_end(group, due), Bar::Machines);
        }

        let surge = if self.one_at_a_time { limits.surge.min(1) } else { limits.surge };
        let covered = group.members.iter().filter(|it| it.machine.is_covered && it.remains());
        let room = surge.saturating_sub(covered.filter(|it| self.record.is_due(group, it)).count());
        let bare = due.iter().copied().filter(|it| !it.machine.is_covered && !it.machine.is_cover);
        let bare: Vec<_> = bare.take(room.min(at_once)).collect();
        let step = if !bare.is_empty() {
            Step::Cover(group, bare)
        } else if ends {
            self.take_out(group, due, at_once)
        } else {
            Step::Done
        };
        (step, Bar::MachinesAndPods)
    }

    /// As many of `due`, which are all in service, as `maxUnavailable` allows.
    fn take_out(&self, group: &'a Group, mut due: Vec<&'a Member>, at_once: usize) -> Step<'a> {
        let serves = |member: &&Member| {
            self.view.is_up(group, member)
                && !self.is_under_way(group, member)
                // Otherwise it is somebody else who has set it aside.
                && (!member.machine.is_covered || self.is_due(group, member))
        };
        let serving = group.members.iter().filter(serves).count();
        let least = group.target.unwrap_or(0).saturating_sub(group.limits().unavailable);
        due.truncate(serving.saturating_sub(least).min(at_once));
        if due.is_empty() {
            let name = &group.spec.name;
            return Step::Wait(vec![format!(
                "group {name} has {serving} machines in service, and maxUnavailable keeps {least}"
            )]);
        }
        Step::Drain(group, due)
    }

    fn drain_or_end(&self, group: &'a Group, members: Vec<&'a Member>) -> Step<'a> {
        let (drained, full): (Vec<_>, Vec<_>) =
            members.into_iter().partition(|it| self.drained.contains(&it.machine.id));
        if drained.is_empty() { Step::Drain(group, full) } else { Step::End(group, drained) }
    }

    /// What ails a machine that is to be replaced is no reason to keep it.
    fn objections(&self, failures: &[Failure], due: &[(&Group, &Member)], bar: Bar) -> Vec<String> {
        let is_for_bastions = self.groups().all(|group| group.spec.role == Role::Bastion);
        let stands = |failure: &&Failure| {
            let concerns_stage = match failure.group {
                Some(group) if self.stage.contains(&group.spec.name) => true,
                _ if is_for_bastions => false,
                Some(group) => group.spec.role == Role::ControlPlane,
                None => bar == Bar::MachinesAndPods,
            };
            let is_excused = due.iter().any(|(group, member)| {
                group.spec.policy.drain_and_terminate && is_on(failure, member)
            });
            concerns_stage && !is_excused && !self.waives_validation
        };
        failures.iter().filter(stands).map(|failure| failure.message.clone()).collect()
    }

    /// The others must be a quorum by themselves, even if this member looks down: its etcd may be
    /// running all the same. One or two members cannot spare any, so the other must just be up.
    fn threat_to_quorum(&self, group: &Group) -> Option<String> {
        group.spec.etcd.iter().find_map(|etcd| {
            let mut peers: Vec<_> = self.view.groups.iter().collect();
            peers.retain(|it| it.spec.etcd.contains(etcd) && it.spec.name != group.spec.name);
            let size = peers.len() + 1;
            let needed = (size / 2 + 1).min(peers.len());
            peers.retain(|peer| !peer.members.iter().any(|member| self.view.is_up(peer, member)));
            let down: Vec<_> = peers.iter().map(|peer| peer.spec.name.as_str()).collect();
            (size - 1 - down.len() < needed).then(|| {
                format!(
                    "without {}, etcd {etcd} would have no quorum: of its {size} members, these \
                     are down: {}",
                    group.spec.name,
                    down.join(", ")
                )
            })
        })
    }

    /// The nodes that an earlier run marked, for a purpose that has since been given up.
    fn stray_marks(&self) -> Vec<&'a str> {
        let is_stray = |(group, member): (&Group, &'a Member)| {
            let node = member.node.as_ref().filter(|_| member.remains() && self.only.is_none())?;
            let is_stray = (node.is_cordoned && !self.record.has_begun(group, member))
                || (node.is_scheduled && !self.is_due(group, member));
            is_stray.then_some(node.name.as_str())
        };
        self.members().filter_map(is_stray).collect()
    }

    fn is_due(&self, group: &Group, member: &Member) -> bool {
        match self.only {
            Some(id) => member.machine.id == id && member.remains(),
            None => self.record.is_due(group, member),
        }
    }

    /// Whether a rolling update has taken it out of service.
    fn is_under_way(&self, group: &Group, member: &Member) -> bool {
        let is_cordoned = member.node.as_ref().is_some_and(|node| node.is_cordoned);
        self.record.has_begun(group, member)
            && (is_cordoned || self.drained.contains(&member.machine.id))
    }

    fn groups(&self) -> impl Iterator<Item = &'a Group> + use<'a> {
        let stage = self.stage;
        self.view.groups.iter().filter(move |group| stage.contains(&group.spec.name))
    }

    pub fn members(&self) -> impl Iterator<Item = (&'a Group, &'a Member)> + use<'a> {
        self.groups().flat_map(|group| group.members.iter().map(move |member| (group, member)))
    }
}

fn is_on(failure: &Failure, member: &Member) -> bool {
    failure.member.is_some_and(|other| std::ptr::eq(other, member))
}

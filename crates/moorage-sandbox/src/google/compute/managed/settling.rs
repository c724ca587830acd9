//! Bringing instances in line with what their managers say.

use serde_json::Value;

use super::member::Seat;
use super::roster::{Member, Order, Roster};
use super::{MOST_INSTANCES, group_of};
use crate::document::Document;
use crate::google::cloud::{Change, Cloud};
use crate::google::{id, token};

/// Settles every group of a project, as any change may free what an instance was waiting for.
pub fn settle(cloud: &mut Cloud, project: &str) {
    let rosters = cloud.rosters.iter().filter(|(id, _)| id::project(id) == project);
    let mut groups: Vec<_> = rosters
        .map(|(id, roster)| {
            (id.clone(), cloud.get(id).map(|body| body.into_owned()), roster.clone())
        })
        .collect();
    // Those that are gone come first, and free their disks and addresses.
    groups.sort_by_key(|(_, manager, _)| manager.is_some());
    for (id, manager, roster) in groups {
        let mut group =
            Group { cloud, id: &id, manager: manager.clone().unwrap_or_default(), roster };
        match manager {
            Some(_) => group.settle(),
            None => group.disband(),
        }
    }
}

struct Group<'a> {
    cloud: &'a mut Cloud,
    id: &'a str,
    manager: Value,
    roster: Roster,
}

impl Group<'_> {
    fn disband(&mut self) {
        self.resize(0);
        self.cloud.apply(vec![Change::remove(&group_of(self.id))]);
        self.cloud.rosters.remove(self.id);
    }

    fn settle(&mut self) {
        self.roster.policy = self.manager.at("statefulPolicy.preservedState").clone();
        let size = self.manager.integer("targetSize").clamp(0, MOST_INSTANCES);
        self.obey();
        self.resize(size.try_into().unwrap_or_default());
        if self.manager.text("updatePolicy.type") == "PROACTIVE" {
            self.order_updates();
            self.obey();
            self.resize(size.try_into().unwrap_or_default());
        }
        self.make_missing();
        self.report();
    }

    fn obey(&mut self) {
        let Roster { members, policy } = &mut self.roster;
        members.retain(|id, member| {
            let (seat, order) = (Seat { id, policy }, member.order.take());
            match order {
                Some(Order::Abandon) => seat.abandon(self.cloud),
                Some(Order::Delete) => seat.delete(self.cloud, member),
                Some(Order::Recreate) => {
                    seat.take_down(self.cloud, member);
                    member.version = Value::Null;
                }
                Some(Order::Refresh) if seat.refresh(self.cloud, member).is_ok() => {
                    member.applied.clone_from(&member.config);
                }
                // A config that could not be taken on stays unapplied.
                Some(Order::Refresh) | None => {}
            }
            !matches!(order, Some(Order::Abandon | Order::Delete))
        });
    }

    /// A group that shrinks gives up failed members first, then outdated ones, and configured ones last.
    fn resize(&mut self, size: usize) {
        let outdated = self.roster.outdated(&self.manager);
        let mut members: Vec<_> = self.roster.members.iter_mut().collect();
        members.sort_by_key(|(id, member)| {
            (member.config.is_none(), member.failure.is_some(), outdated.contains(id))
        });
        members.into_iter().skip(size).for_each(|(_, member)| member.order = Some(Order::Delete));
        self.obey();
        while self.roster.members.len() < size {
            let base = self.manager.given("baseInstanceName").unwrap_or(id::name(self.id));
            let id =
                format!("{}/instances/{base}-{}", id::scope(self.id), &token::random_hex()[..4]);
            if self.cloud.get(&id).is_none() {
                self.roster.members.entry(id).or_default();
            }
        }
    }

    fn order_updates(&mut self) {
        let keeps_names = self.manager.text("updatePolicy.replacementMethod") == "RECREATE";
        let outdated = self.roster.outdated(&self.manager);
        for (id, member) in &mut self.roster.members {
            member.order = match outdated.contains(id) {
                true if keeps_names || member.config.is_some() => Some(Order::Recreate),
                true => Some(Order::Delete),
                false => (member.config != member.applied).then_some(Order::Refresh),
            };
        }
    }

    fn make_missing(&mut self) {
        let updates = self.manager.text("instanceLifecyclePolicy.forceUpdateOnRepair") == "YES";
        for (id, mut member) in self.roster.members.clone() {
            if self.cloud.get(&id).is_none() {
                // A repair keeps the instance's template, as long as that exists.
                let template = id::from_link(member.version.text("instanceTemplate"));
                if updates || member.failure.is_some() || self.cloud.get(template).is_none() {
                    self.roster.members.remove(&id);
                    member.version = self.roster.next_version(&self.manager);
                }
                let seat = Seat { id: &id, policy: &self.roster.policy };
                let outcome = seat.make(self.cloud, self.id, &self.manager, &member);
                let failure = outcome.err().map(|error| error.into_entry());
                let applied = member.config.clone().filter(|_| failure.is_none());
                self.roster.members.insert(id.clone(), Member { failure, applied, ..member });
            }
            if !self.roster.policy.is_null() {
                Seat { id: &id, policy: &self.roster.policy }.reserve_addresses(self.cloud);
            }
        }
    }

    /// Shows the outcome in the manager and its instance group.
    fn report(&mut self) {
        let members = || self.roster.members.values();
        let failed = members().filter(|member| member.failure.is_some()).count();
        let running = members().count() - failed;
        let is_stateful = !self.roster.policy.is_null()
            || members().any(|member| member.config.is_some() || member.applied.is_some());
        let mut manager = self.manager.clone();
        manager.set("currentActions.creating", failed);
        manager.set("currentActions.none", running);
        manager.set("status.isStable", failed == 0);
        manager.set("status.stateful.hasStatefulConfig", is_stateful);
        manager.set(
            "status.stateful.perInstanceConfigs.allEffective",
            members().all(|member| member.config == member.applied),
        );
        manager
            .set("status.versionTarget.isReached", self.roster.outdated(&self.manager).is_empty());

        let mut changes =
            vec![Change::Enrol { id: self.id.to_owned(), roster: self.roster.clone() }];
        let id = group_of(self.id);
        if let Some(mut group) = self.cloud.get(&id).map(|group| group.into_owned()) {
            manager.set("namedPorts", group["namedPorts"].clone());
            group.set("size", running);
            changes.push(Change::put(&id, group));
        }
        changes.push(Change::put(self.id, manager));
        self.cloud.apply(changes);
    }
}

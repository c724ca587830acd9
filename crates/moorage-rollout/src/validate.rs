//! What keeps a cluster from being ready.

use moorage_engine::MachineState;
use moorage_manifest::Role;

use crate::{Component, Group, Member, View};

pub struct Failure<'a> {
    pub subject: Subject,
    pub name: &'a str,
    pub message: String,
    /// `None` if it concerns the whole cluster.
    pub group: Option<&'a Group>,
    /// The machine that it is on.
    pub member: Option<&'a Member>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Subject {
    InstanceGroup,
    Machine,
    Node,
    Pod,
}

impl View {
    /// Empty if the cluster is ready. What is in no group of this view is not looked at, but for
    /// the pods that the whole cluster needs.
    pub fn failures(&self) -> Vec<Failure<'_>> {
        let mut failures = Vec::new();
        for group in &self.groups {
            failures.extend(shortage(group));
            let members = group.members.iter().filter(|member| member.counts());
            failures.extend(members.filter_map(|member| self.trouble_with(group, member)));
        }
        for pod in &self.ailing_pods {
            let is_on = |member: &&Member| {
                member.node.as_ref().is_some_and(|node| Some(&node.name) == pod.node.as_ref())
            };
            let mut groups = self.groups.iter();
            let host = groups.find_map(|group| Some((group, group.members.iter().find(is_on)?)));
            if pod.is_for_cluster || host.is_some_and(|(_, member)| member.counts()) {
                failures.push(Failure {
                    subject: Subject::Pod,
                    name: &pod.name,
                    message: format!("the critical pod {} {}", pod.name, pod.trouble),
                    group: host.map(|(group, _)| group).filter(|_| !pod.is_for_cluster),
                    member: host.map(|(_, member)| member),
                });
            }
        }
        failures
    }

    fn trouble_with<'a>(&self, group: &'a Group, member: &'a Member) -> Option<Failure<'a>> {
        let (machine, role) = (&member.machine, group.spec.role);
        let of_machine = |what: &str| {
            let message = format!("machine {} of {} {what}", machine.name, group.spec.name);
            (Subject::Machine, machine.name.as_str(), message)
        };
        let (subject, name, message) = match (&member.node, &machine.fault) {
            (_, fault) if machine.state == MachineState::Starting => match fault {
                Some(fault) => of_machine(&format!("cannot start: {fault}")),
                None => of_machine("is not yet running"),
            },
            _ if !self.has_nodes || role == Role::Bastion => return None,
            (None, _) => of_machine("has not joined the cluster"),
            (Some(node), _) => {
                let absent = Component::of(role).iter().find(|it| !node.components.contains(it));
                let what = match node.is_ready {
                    true => format!("has no ready {}", absent?.name()),
                    false => "is not ready".to_owned(),
                };
                let message = format!("node {} of {} {what}", node.name, group.spec.name);
                (Subject::Node, node.name.as_str(), message)
            }
        };
        Some(Failure { subject, name, message, group: Some(group), member: Some(member) })
    }
}

fn shortage(group: &Group) -> Option<Failure<'_>> {
    let (name, present) = (&group.spec.name, group.members.iter().filter(|it| it.counts()).count());
    let message = match group.target {
        None => format!("group {name} is not in the cloud: `moorage update cluster` makes it"),
        Some(target) if present < target => {
            format!("group {name} has {present} of its {target} machines")
        }
        Some(_) => return None,
    };
    let subject = Subject::InstanceGroup;
    Some(Failure { subject, name, message, group: Some(group), member: None })
}

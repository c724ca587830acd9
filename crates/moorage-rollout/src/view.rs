//! A cluster's machines and nodes, at one moment.

use std::sync::Arc;

use moorage_core::Address;
use moorage_engine::{Machine, MachineState, Template};
use moorage_manifest::Role;

use crate::Policy;

#[derive(Clone, Default)]
pub struct View {
    pub groups: Vec<Group>,
    /// False if the cluster's API was not asked. No member then has a node.
    pub has_nodes: bool,
    pub ailing_pods: Vec<AilingPod>,
}

/// What the manifests say of a group.
#[derive(Clone)]
pub struct GroupSpec {
    pub name: String,
    pub role: Role,
    pub policy: Policy,
    /// The etcd clusters that have a member on its machine.
    pub etcd: Vec<String>,
}

#[derive(Clone)]
pub struct Group {
    pub spec: Arc<GroupSpec>,
    /// How many machines it is meant to have, apart from any surge. `None` if the cloud does not
    /// have the group.
    pub target: Option<usize>,
    pub members: Vec<Member>,
}

#[derive(Clone)]
pub struct Member {
    /// Where the ledger has the cloud's group that it is in.
    pub home: Address,
    pub machine: Machine,
    /// What that group makes new machines from.
    pub wanted: Option<Arc<Template>>,
    /// How a new machine would differ from it.
    pub changes: Vec<String>,
    pub node: Option<Node>,
}

#[derive(Clone, Default)]
pub struct Node {
    pub name: String,
    pub is_ready: bool,
    /// Somebody has asked, by an annotation, for its machine to be replaced.
    pub wants_update: bool,
    /// It has the taint of a node whose turn is to come.
    pub is_scheduled: bool,
    /// By us.
    pub is_cordoned: bool,
    /// Those whose static pods are ready.
    pub components: Vec<Component>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    ApiServer,
    ControllerManager,
    Scheduler,
}

/// A critical pod that is not running as it should.
#[derive(Clone)]
pub struct AilingPod {
    /// With its namespace.
    pub name: String,
    pub node: Option<String>,
    /// Whether the whole cluster needs it, and not just its node.
    pub is_for_cluster: bool,
    pub trouble: String,
}

impl Component {
    pub const ALL: [Self; 3] = [Self::ApiServer, Self::ControllerManager, Self::Scheduler];

    pub fn name(self) -> &'static str {
        match self {
            Self::ApiServer => "kube-apiserver",
            Self::ControllerManager => "kube-controller-manager",
            Self::Scheduler => "kube-scheduler",
        }
    }

    pub(crate) fn of(role: Role) -> &'static [Self] {
        match role {
            Role::ControlPlane => &Self::ALL,
            Role::ApiServer => &[Self::ApiServer],
            Role::Node | Role::Bastion => &[],
        }
    }
}

impl View {
    pub(crate) fn members(&self) -> impl Iterator<Item = &Member> {
        self.groups.iter().flat_map(|group| &group.members)
    }

    /// Whether `member` does its job, as far as can be seen. An API server is ready only while the
    /// etcd members on its own machine are in their quorums.
    pub(crate) fn is_up(&self, group: &Group, member: &Member) -> bool {
        let role = group.spec.role;
        let serves = |node: &Node| {
            node.is_ready
                && (!role.runs_api_server() || node.components.contains(&Component::ApiServer))
        };
        member.is_running()
            && (!self.has_nodes
                || role == Role::Bastion
                || member.node.as_ref().is_some_and(serves))
    }
}

impl Member {
    /// Whether it is one of the machines that the group's size counts.
    pub(crate) fn counts(&self) -> bool {
        matches!(self.machine.state, MachineState::Starting | MachineState::Running)
            && !self.machine.is_covered
    }

    pub(crate) fn is_running(&self) -> bool {
        self.machine.state == MachineState::Running
    }

    /// Whether it is there, and is not already on its way out.
    pub(crate) fn remains(&self) -> bool {
        self.machine.state != MachineState::Ending && !self.machine.id.is_empty()
    }

    pub fn needs_update(&self) -> bool {
        self.remains()
            && (!self.changes.is_empty() || self.node.as_ref().is_some_and(|it| it.wants_update))
    }
}

//! Drains a group that an apply removes, before the cloud ends its machines.

use std::time::Duration;

use async_trait::async_trait;
use futures::future::try_join_all;
use moorage_core::{Action, Address, Plan, Problem};
use moorage_engine::{Evacuator, Event, Journal, Template};
use moorage_kube::NodeOrder;
use moorage_manifest::Role;
use tokio::sync::Mutex;

use crate::{
    Cluster, Group, Member, Site,
    cluster::{belongs_to, is_group},
    drain::drain,
    pace::{Pace, summary},
};

const WAY_OUT: &str = "--cloud-only deletes the group without draining it";

pub struct Evacuation {
    cluster: Cluster,
    /// The cloud's groups that the plan deletes, and those that it makes.
    going: Vec<Address>,
    coming: Vec<Address>,
    /// For each node's drain, and for the new machines to be ready.
    patience: Duration,
}

struct Evacuating<'a> {
    evacuation: &'a Evacuation,
    journal: &'a Journal,
    observer: &'a (dyn Fn(Event) + Sync),
    /// One node at a time, so that a workload with no budget does not lose all its pods at once.
    turn: Mutex<()>,
}

fn groups_with(plan: &Plan, action: Action) -> Vec<Address> {
    let changes = plan.changes.iter().filter(|it| it.action == action && is_group(&it.kind));
    changes.map(|change| change.address.clone()).collect()
}

impl Evacuation {
    pub fn may_be_needed(plan: &Plan) -> bool {
        !groups_with(plan, Action::Delete).is_empty()
    }

    /// Only reads. `None` if no node goes. Without the API, the plan is refused if it ends a
    /// machine whose template `makes_a_node`.
    pub async fn prepare(
        cluster: Cluster,
        plan: &Plan,
        patience: Duration,
        makes_a_node: impl Fn(&Template) -> bool,
    ) -> Result<Option<Self>, Problem> {
        let [going, coming] = [Action::Delete, Action::Create].map(|it| groups_with(plan, it));
        let evacuation = Self { cluster, going, coming, patience };
        let doomed = evacuation.doomed().await?;
        if doomed.is_empty() {
            return Ok(None);
        }
        let has_nodes = async {
            let inside = evacuation.cluster.inside().await?;
            if inside.check(doomed.iter()).is_ok() {
                return Ok(true);
            }
            inside.check(evacuation.cluster.machines().await?.members()).map(|()| false)
        };
        let may_be_node = |it: &&Member| it.machine.template.as_deref().is_none_or(&makes_a_node);
        match (has_nodes.await, doomed.iter().find(may_be_node)) {
            (Ok(true), _) => Ok(Some(evacuation)),
            (Ok(false), _) | (Err(_), None) => Ok(None),
            (Err(cause), Some(Member { home, .. })) => {
                let message = format!("{home} is to be drained first: {}", cause.message);
                Err(Problem::new(message).hint(format!("nothing was changed; {WAY_OUT}")))
            }
        }
    }

    pub fn evacuator<'a>(
        &'a self,
        journal: &'a Journal,
        observer: &'a (dyn Fn(Event) + Sync),
    ) -> impl Evacuator + 'a {
        Evacuating { evacuation: self, journal, observer, turn: Mutex::new(()) }
    }

    async fn doomed(&self) -> Result<Vec<Member>, Problem> {
        let groups = try_join_all(self.going.iter().map(|it| self.cluster.members_at(it))).await?;
        let members = groups.into_iter().flatten().flat_map(|(_, members)| members);
        Ok(members.filter(Member::is_running).collect())
    }

    /// The name of each node that is to go, with its group.
    async fn doomed_nodes(&self) -> Result<Vec<(Address, String)>, Problem> {
        let (doomed, inside) = (self.doomed().await?, self.cluster.inside().await?);
        let named = |it: Member| Some((it.home, inside.node_of(&it.machine)?.name));
        Ok(doomed.into_iter().filter_map(named).collect())
    }
}

impl Evacuating<'_> {
    async fn empty(&self, address: &Address) -> Result<(), Problem> {
        let Evacuation { cluster, patience, .. } = self.evacuation;
        let last = std::sync::Mutex::new(String::new());
        let tell = |line: String| {
            if let Ok(mut last) = last.lock()
                && *last != line
            {
                last.clone_from(&line);
                (self.observer)(Event::Output(address.clone(), line));
            }
        };
        let mut emptied = Vec::new();
        // An autoscaler may add to the group, to make room for the evicted.
        loop {
            let nodes = self.evacuation.doomed_nodes().await?;
            let own =
                nodes.iter().filter(|(home, node)| home == address && !emptied.contains(node));
            let own: Vec<_> = own.map(|(_, node)| node.clone()).collect();
            if own.is_empty() {
                return Ok(());
            }
            self.await_successors(&tell).await?;
            // All of them, so that no pod moves twice.
            try_join_all(nodes.iter().map(|(_, it)| cluster.order_node(it, NodeOrder::Cordon)))
                .await?;
            for node in own {
                tell(format!("draining node {node}"));
                drain(cluster, &node, *patience, |cause| tell(format!("waiting: {cause}"))).await?;
                emptied.push(node);
            }
        }
    }

    /// Waits for the workers that this plan makes, and for a group of which none has yet joined:
    /// a run that was killed may have made that.
    async fn await_successors(&self, tell: &(impl Fn(String) + Sync)) -> Result<(), Problem> {
        let Evacuation { cluster, going, coming, patience } = self.evacuation;
        let mut cluster = cluster.clone();
        let mut pace = Pace::within(*patience);
        let is_awaited = |Group { spec, members, .. }: &Group| {
            let is_new = coming.iter().any(|address| belongs_to(address, &spec.name));
            let is_joining = !members.is_empty() && members.iter().all(|it| it.node.is_none());
            spec.role == Role::Node && (is_new || is_joining)
        };
        loop {
            cluster.ledger = self.journal.state().ledger.clone();
            cluster.ledger.records.retain(|address, _| !going.contains(address));
            let mut view = cluster.machines().await?;
            cluster.inside().await?.add_to(&mut view);
            let failures =
                view.failures().into_iter().filter(|it| it.group.is_some_and(is_awaited));
            let causes: Vec<_> = failures.map(|failure| failure.message).collect();
            if causes.is_empty() {
                return Ok(());
            }
            tell(format!("waiting: {}", summary(&causes)));
            if !pace.pause().await {
                let causes = summary(&causes);
                return Err(Problem::new(format!("its pods have nowhere to go: {causes}")));
            }
        }
    }
}

#[async_trait]
impl Evacuator for Evacuating<'_> {
    async fn evacuate(&self, address: &Address) -> Result<(), Problem> {
        if !self.evacuation.going.contains(address) {
            return Ok(());
        }
        let _turn = self.turn.lock().await;
        self.empty(address).await.map_err(|cause| {
            Problem::new(format!("{address} is not deleted: {}", cause.message))
                .hint(format!("see to that, and run the same command again; {WAY_OUT}"))
        })
    }
}

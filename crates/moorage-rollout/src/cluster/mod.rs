//! A real cluster: its groups as the ledger and the cloud have them, and its API.

mod inside;

use std::sync::Arc;

use async_trait::async_trait;
use futures::future::{try_join, try_join_all};
use moorage_core::{
    Address, KindName, Ledger, Live, Marking, Phase, Problem, Proof, Verdict, judge,
};
use moorage_engine::{Cloud, Freshness, MachineOrder, Muster, Read, RollCall};
use moorage_kube::{ClusterApi, NodeOrder};
use moorage_manifest::{InstanceGroup, Manager, Manifests, Role};
use moorage_store::Store;

pub(crate) use self::inside::Inside;
use crate::{Group, GroupSpec, Member, Policy, Record, Site, View, changes};

const GROUP_KINDS: [&str; 2] = ["aws.autoscaling.group", "gcp.compute.instance_group_manager"];

#[derive(Clone)]
pub struct Cluster {
    specs: Vec<Arc<GroupSpec>>,
    pub(crate) ledger: Ledger,
    cloud: Arc<dyn Cloud>,
    /// `None` if only the cloud is to be asked.
    api: Option<Result<Arc<ClusterApi>, Problem>>,
    store: Store,
    with_addresses: bool,
}

pub(crate) fn is_group(kind: &KindName) -> bool {
    GROUP_KINDS.contains(&kind.as_str())
}

pub(crate) fn belongs_to(address: &Address, group: &str) -> bool {
    address.is_within(&Address::new(format!("group[{group:?}]")))
}

impl Cluster {
    /// `store` is the cluster's own. Until [`with_api`](Self::with_api), only the cloud is asked.
    pub fn new(manifests: &Manifests, ledger: Ledger, cloud: Arc<dyn Cloud>, store: Store) -> Self {
        let spec = |group: &InstanceGroup| {
            let etcd = manifests.cluster.etcd_clusters.iter().filter(|etcd| {
                etcd.members.iter().any(|member| *member.instance_group == *group.name)
            });
            Arc::new(GroupSpec {
                name: group.name.to_string(),
                role: *group.role,
                policy: Policy::of(group),
                etcd: etcd.map(|etcd| etcd.name.to_string()).collect(),
            })
        };
        let groups = manifests.groups.iter().filter(|it| *it.manager == Manager::CloudGroup);
        let specs = groups.map(spec).collect();
        Self { specs, ledger, cloud, api: None, store, with_addresses: false }
    }

    #[must_use]
    pub fn with_api(self, api: ClusterApi) -> Self {
        Self { api: Some(Ok(Arc::new(api))), ..self }
    }

    /// Whatever needs the API then fails with `why`.
    #[must_use]
    pub fn without_api(self, why: Problem) -> Self {
        Self { api: Some(Err(why)), ..self }
    }

    /// Its machines then come with their addresses.
    #[must_use]
    pub fn with_addresses(self) -> Self {
        Self { with_addresses: true, ..self }
    }

    /// Every group follows `policy`, whatever the manifests say.
    #[must_use]
    pub fn with_policy(mut self, policy: Policy) -> Self {
        self.specs.iter_mut().for_each(|spec| Arc::make_mut(spec).policy = policy);
        self
    }

    /// Every group's machines, from the cloud alone.
    pub async fn machines(&self) -> Result<View, Problem> {
        let groups = try_join_all(self.specs.iter().map(|spec| self.group(spec))).await?;
        Ok(View { groups, ..View::default() })
    }

    /// Adds the nodes and pods to a view of every group.
    ///
    /// A kubeconfig's context is only a name, and may be that of another cluster. So an API that
    /// has none of our machines is refused.
    pub async fn add_nodes(&self, view: &mut View) -> Result<(), Problem> {
        let inside = self.inside().await?;
        inside.check(view.members())?;
        inside.add_to(view);
        Ok(())
    }

    pub(crate) async fn inside(&self) -> Result<Inside, Problem> {
        Inside::read(self.api()?).await
    }

    fn api(&self) -> Result<&ClusterApi, Problem> {
        let api = self.api.as_ref().ok_or_else(|| Problem::new("only the cloud may be asked"))?;
        api.as_deref().map_err(Problem::clone)
    }

    async fn group(&self, spec: &Arc<GroupSpec>) -> Result<Group, Problem> {
        // One that covers for an address is on its way out.
        let homes = self.ledger.records.iter().filter(|(address, record)| {
            is_group(&record.kind) && record.covers.is_none() && belongs_to(address, &spec.name)
        });
        let parts = try_join_all(homes.map(|(address, _)| self.members_at(address))).await?;
        let (targets, members): (Vec<_>, Vec<_>) = parts.into_iter().flatten().unzip();
        let target = targets.into_iter().reduce(|sum, part| sum + part);
        Ok(Group { spec: spec.clone(), target, members: members.concat() })
    }

    /// The size and the machines of the cloud's group at `home`, if that is there and is ours.
    pub(crate) async fn members_at(
        &self,
        home: &Address,
    ) -> Result<Option<(usize, Vec<Member>)>, Problem> {
        let Some((_, muster)) = self.muster(home).await? else { return Ok(None) };
        let Muster { target, template, machines } = muster;
        let member = |machine| Member {
            home: home.clone(),
            changes: changes::of(&machine, template.as_deref()),
            machine,
            wanted: template.clone(),
            node: None,
        };
        Ok(Some((target, machines.into_iter().map(member).collect())))
    }

    async fn muster(&self, home: &Address) -> Result<Option<(Proof, Muster)>, Problem> {
        let Some((proof, live)) = self.prove(home).await? else { return Ok(None) };
        let call = RollCall { proof: &proof, live: &live, with_addresses: self.with_addresses };
        let muster = self.cloud.muster(&call).await.map_err(|error| {
            error.into_problem(format_args!("cannot list the machines of {home}"))
        })?;
        Ok(Some((proof, muster)))
    }

    async fn prove(&self, home: &Address) -> Result<Option<(Proof, Live)>, Problem> {
        let Some(record) = self.ledger.records.get(home) else { return Ok(None) };
        let values = record.values();
        let read = Read {
            kind: &record.kind,
            id: &record.id,
            token: record.token(),
            recorded: values.as_ref(),
            freshness: Freshness::Fresh,
        };
        let live = self.cloud.read(&read).await;
        let live = live.map_err(|error| error.into_problem(format_args!("cannot read {home}")))?;
        let Some(live) = live.filter(|live| live.phase != Phase::Deleting) else { return Ok(None) };
        Ok(match judge(&self.ledger, Some(record), Marking::Marked, &live) {
            Verdict::Owned(proof) => Some((proof, live)),
            _ => None,
        })
    }
}

#[async_trait]
impl Site for Cluster {
    async fn observe(&self, groups: &[String]) -> Result<View, Problem> {
        let specs = self.specs.iter();
        let specs = specs.filter(|it| it.role == Role::ControlPlane || groups.contains(&it.name));
        let groups = try_join_all(specs.map(|spec| self.group(spec)));
        let inside =
            async { if self.api.is_some() { self.inside().await.map(Some) } else { Ok(None) } };
        let (groups, inside) = try_join(groups, inside).await?;
        let mut view = View { groups, ..View::default() };
        inside.inspect(|inside| inside.add_to(&mut view));
        Ok(view)
    }

    /// Like every write, it starts from a fresh read and a fresh verdict.
    async fn order_machine(&self, member: &Member, order: MachineOrder) -> Result<(), Problem> {
        let Some((proof, muster)) = self.muster(&member.home).await? else {
            return Err(Problem::new(format!("{} is gone, or is no longer ours", member.home)));
        };
        let Some(machine) = muster.machines.iter().find(|it| it.id == member.machine.id) else {
            return Ok(());
        };
        let doing = match order {
            MachineOrder::Cover if machine.is_covered => return Ok(()),
            MachineOrder::Cover => "add a machine in the place of",
            MachineOrder::End => "end machine",
        };
        let outcome = self.cloud.order(&proof, machine, order).await;
        outcome.map_err(|error| error.into_problem(format_args!("cannot {doing} {}", machine.name)))
    }

    async fn order_node(&self, node: &str, order: NodeOrder) -> Result<(), Problem> {
        let outcome = self.api()?.order_node(node, order).await;
        outcome.map_err(|error| Problem::new(format!("cannot change node {node}: {error}")))
    }

    async fn evict(&self, node: &str) -> Result<Vec<String>, Problem> {
        let outcome = self.api()?.evict_from(node).await;
        outcome.map_err(|error| Problem::new(format!("cannot evict from node {node}: {error}")))
    }

    async fn save(&self, record: &Record) -> Result<(), Problem> {
        record.write(&self.store).await
    }
}

//! The simulated cluster as the driver meets it: calls take time, fail, and lose their replies.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use async_trait::async_trait;
use moorage_core::{Address, Problem};
use moorage_engine::{Machine, MachineOrder, MachineState};
use moorage_kube::NodeOrder;
use moorage_manifest::{Role, Share};
use moorage_rollout::{Component, Group, Member, Node, Record, Settings, Site, View};
use rand::RngExt;
use tokio::time::{Instant, sleep};

use crate::{
    rules::{self, Verdict},
    world::{Host, World, seconds},
};

/// Each misleads the driver as a bug in it would, to show that the rules catch that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Defect {
    KnowsNoEtcd,
    AllowsMoreUnavailable,
    SkipsEvictions,
    KeepsNoRecord,
}

pub struct Simulated {
    pub world: Mutex<World>,
    pub settings: Settings,
    pub began: Instant,
    pub defect: Option<Defect>,
    /// The share of writes that fail.
    pub flakiness: f64,
}

const LATENCY: Duration = Duration::from_millis(150);

impl Simulated {
    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    /// A kill can come before the write lands, or between that and its reply.
    async fn write(&self, change: impl FnOnce(&mut World) -> Verdict) -> Result<(), Problem> {
        sleep(LATENCY).await;
        let fails = {
            let world = &mut *self.world();
            let fails = world.random.random_bool(self.flakiness);
            if (!fails || world.random.random_bool(0.5))
                && let Err(breach) = change(world)
            {
                world.breach.get_or_insert(breach);
            }
            fails
        };
        sleep(LATENCY).await;
        if fails { Err(Problem::new("the server failed")) } else { Ok(()) }
    }

    fn group(&self, world: &World, index: usize) -> Group {
        let pool = &world.pools[index];
        let mut spec = pool.spec.clone();
        match self.defect {
            Some(Defect::KnowsNoEtcd) => Arc::make_mut(&mut spec).etcd.clear(),
            Some(Defect::AllowsMoreUnavailable) => {
                Arc::make_mut(&mut spec).policy.max_unavailable = Some(Share::Machines(3));
            }
            _ => {}
        }
        let hosts = world.hosts.iter().filter(|host| host.pool == index);
        let members = hosts.map(|host| member(world, host)).collect();
        Group { spec, target: Some(pool.target), members }
    }
}

fn member(world: &World, host: &Host) -> Member {
    let is_running = host.runs_at <= world.now;
    let machine = Machine {
        id: host.id.clone(),
        name: host.name.clone(),
        state: if is_running { MachineState::Running } else { MachineState::Starting },
        is_covered: host.is_covered,
        is_cover: host.covers.is_some()
            && world.living().any(|it| host.covers.as_ref() == Some(&it.name)),
        passes_on_name: world.keeps_names,
        ..Machine::default()
    };
    let node = world.has_node(host).then(|| Node {
        name: host.name.clone(),
        is_ready: world.is_ready(host),
        is_scheduled: host.is_scheduled,
        is_cordoned: host.is_cordoned,
        components: Component::ALL.into(),
        ..Node::default()
    });
    let changes = Vec::from_iter(world.is_outdated(host).then(|| "image".to_owned()));
    Member { home: Address::new("group"), machine, wanted: None, changes, node }
}

fn find(world: &World, is_it: impl Fn(&Host) -> bool) -> Option<usize> {
    world.hosts.iter().position(|host| host.lingers_until.is_none() && is_it(host))
}

#[async_trait]
impl Site for Simulated {
    async fn observe(&self, groups: &[String]) -> Result<View, Problem> {
        let world = &mut *self.world();
        world.advance(self.began.elapsed());
        if !world.has_quorum() {
            return Err(Problem::new("the API does not answer"));
        }
        let is_shown = |index: &usize| {
            let spec = &world.pools[*index].spec;
            spec.role == Role::ControlPlane || groups.contains(&spec.name)
        };
        let groups = (0..world.pools.len()).filter(is_shown).map(|it| self.group(world, it));
        Ok(View { groups: groups.collect(), has_nodes: true, ailing_pods: Vec::new() })
    }

    async fn order_machine(&self, member: &Member, order: MachineOrder) -> Result<(), Problem> {
        self.write(|world| {
            let Some(index) = find(world, |it| it.id == member.machine.id) else { return Ok(()) };
            let host = &world.hosts[index];
            match order {
                MachineOrder::Cover if host.is_covered => Ok(()),
                MachineOrder::Cover => {
                    let verdict = rules::may_cover(world, host, &self.settings);
                    let (pool, name) = (host.pool, world.keeps_names.then(|| host.name.clone()));
                    world.hosts[index].is_covered = true;
                    world.launch(pool).covers = name;
                    verdict
                }
                MachineOrder::End => {
                    let verdict = rules::may_end(world, host, &self.settings);
                    let lag = seconds(world.random.random_range(0..3));
                    world.hosts[index].lingers_until = Some(self.began.elapsed() + lag);
                    verdict
                }
            }
        })
        .await
    }

    async fn order_node(&self, node: &str, order: NodeOrder) -> Result<(), Problem> {
        self.write(|world| {
            let is_it = |it: &Host| it.name == node && world.has_node(it);
            let Some(index) = world.hosts.iter().position(is_it) else { return Ok(()) };
            let host = &world.hosts[index];
            let verdict = match order {
                _ if host.lingers_until.is_some() => Ok(()),
                NodeOrder::Cordon => rules::may_take_out(world, host, &self.settings),
                NodeOrder::Delete => rules::may_end(world, host, &self.settings),
                NodeOrder::Schedule | NodeOrder::Restore => Ok(()),
            };
            let host = &mut world.hosts[index];
            match order {
                NodeOrder::Schedule => host.is_scheduled = true,
                NodeOrder::Cordon => host.is_cordoned = true,
                NodeOrder::Restore => (host.is_scheduled, host.is_cordoned) = (false, false),
                NodeOrder::Delete => host.has_lost_node = true,
            }
            verdict
        })
        .await
    }

    async fn evict(&self, node: &str) -> Result<Vec<String>, Problem> {
        let world = &mut *self.world();
        let index = find(world, |it| it.name == node);
        let Some(host) = index.map(|index| &mut world.hosts[index]) else { return Ok(Vec::new()) };
        if host.pods == 0 || self.defect == Some(Defect::SkipsEvictions) {
            return Ok(Vec::new());
        }
        if self.began.elapsed() < host.budget_blocks_until {
            return Ok(vec!["a disruption budget allows no eviction".to_owned()]);
        }
        host.pods -= 1;
        Ok(vec!["a pod is terminating".to_owned()])
    }

    async fn save(&self, record: &Record) -> Result<(), Problem> {
        sleep(LATENCY).await;
        if self.defect != Some(Defect::KeepsNoRecord) {
            self.world().record = record.clone();
        }
        sleep(LATENCY).await;
        Ok(())
    }
}

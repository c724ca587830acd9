//! How things truly are in a simulated cluster.

use std::{sync::Arc, time::Duration};

use moorage_manifest::Role;
use moorage_rollout::{GroupSpec, Record};
use rand::{RngExt, rngs::StdRng};

pub struct World {
    pub random: StdRng,
    /// It moves only when the cluster is observed, so a write is judged by what could be known.
    pub now: Duration,
    /// As on GCE: a replacement has the old name, and a surge is a pair of machines.
    pub keeps_names: bool,
    /// Whether any run had `--force`.
    pub is_forced: bool,
    pub pools: Vec<Pool>,
    pub hosts: Vec<Host>,
    /// The latest first.
    pub mishaps: Vec<(Duration, Mishap)>,
    pub record: Record,
    pub launched: usize,
    /// The first rule that was broken.
    pub breach: Option<String>,
}

pub struct Pool {
    pub spec: Arc<GroupSpec>,
    pub target: usize,
    pub version: u32,
    /// Machines of this version never join.
    pub bad_version: Option<u32>,
}

#[derive(Default)]
pub struct Host {
    pub id: String,
    pub name: String,
    pub pool: usize,
    pub version: u32,
    pub runs_at: Duration,
    pub joins_at: Duration,
    pub down_until: Duration,
    /// While it is down, its etcd runs on.
    pub only_looks_down: bool,
    pub is_covered: bool,
    /// The name of the machine that it was made in the place of.
    pub covers: Option<String>,
    /// It has ended. Until this time, reads still show it as it was.
    pub lingers_until: Option<Duration>,
    pub pods: u32,
    pub budget_blocks_until: Duration,
    pub is_scheduled: bool,
    pub is_cordoned: bool,
    pub has_lost_node: bool,
}

#[derive(Clone, Copy)]
pub enum Mishap {
    Crash { lasts: Duration, in_control_plane: bool },
    ScaleUp,
    ScaleDown,
}

pub const FOR_EVER: Duration = Duration::from_secs(1 << 40);

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

impl World {
    pub fn role(&self, host: &Host) -> Role {
        self.pools[host.pool].spec.role
    }

    pub fn living(&self) -> impl Iterator<Item = &Host> {
        self.hosts.iter().filter(|host| host.lingers_until.is_none())
    }

    pub fn is_outdated(&self, host: &Host) -> bool {
        host.version != self.pools[host.pool].version
    }

    pub fn has_node(&self, host: &Host) -> bool {
        self.role(host) != Role::Bastion && host.joins_at <= self.now && !host.has_lost_node
    }

    pub fn is_ready(&self, host: &Host) -> bool {
        host.joins_at <= self.now && host.down_until <= self.now && !host.has_lost_node
    }

    pub fn runs_etcd(&self, host: &Host) -> bool {
        self.role(host) == Role::ControlPlane
            && host.joins_at <= self.now
            && (host.down_until <= self.now || host.only_looks_down)
    }

    pub fn etcd_size(&self) -> usize {
        self.pools.iter().filter(|pool| pool.spec.role == Role::ControlPlane).count()
    }

    pub fn has_quorum(&self) -> bool {
        self.living().filter(|host| self.runs_etcd(host)).count() > self.etcd_size() / 2
    }

    pub fn advance(&mut self, now: Duration) {
        self.now = now;
        while let Some((_, mishap)) = self.mishaps.pop_if(|(time, _)| *time <= now) {
            self.suffer(mishap);
        }
        let gone = |host: &mut Host| host.lingers_until.is_some_and(|time| time <= now);
        for host in self.hosts.extract_if(.., gone).collect::<Vec<_>>() {
            if self.keeps_names && !host.is_covered {
                let next = self.launch(host.pool);
                (next.name, next.covers) = (host.name, host.covers);
            }
        }
        for pool in 0..self.pools.len() {
            let present = self.hosts.iter().filter(|it| it.pool == pool && !it.is_covered).count();
            (present..self.pools[pool].target).for_each(|_| _ = self.launch(pool));
        }
    }

    pub fn launch(&mut self, pool: usize) -> &mut Host {
        self.launched += 1;
        let Pool { spec, version, bad_version, .. } = &self.pools[pool];
        let runs_at = self.now + seconds(self.random.random_range(0..3));
        let joins_at = match spec.role {
            Role::Bastion => runs_at,
            _ if *bad_version == Some(*version) => FOR_EVER,
            _ => runs_at + seconds(self.random.random_range(0..4)),
        };
        let id = format!("m{}", self.launched);
        let (name, version) = (id.clone(), *version);
        self.hosts.push(Host { id, name, pool, version, runs_at, joins_at, ..Host::default() });
        self.hosts.last_mut().unwrap()
    }

    fn suffer(&mut self, mishap: Mishap) {
        let role = match mishap {
            Mishap::Crash { in_control_plane: true, .. } => Role::ControlPlane,
            _ => Role::Node,
        };
        let mut candidates: Vec<_> = (0..self.hosts.len()).collect();
        candidates.retain(|&index| {
            let host = &self.hosts[index];
            self.role(host) == role && host.lingers_until.is_none() && !host.is_covered
        });
        if candidates.is_empty() {
            return;
        }
        let index = candidates[self.random.random_range(0..candidates.len())];
        let pool = self.hosts[index].pool;
        match mishap {
            Mishap::Crash { lasts, .. } => {
                let only_looks_down = self.random.random_bool(0.5);
                let host = &mut self.hosts[index];
                (host.down_until, host.only_looks_down) = (self.now + lasts, only_looks_down);
            }
            Mishap::ScaleUp => self.pools[pool].target += 1,
            Mishap::ScaleDown => {
                let covers = self.hosts.remove(index).covers;
                let is_its_pair = |it: &&mut Host| {
                    it.lingers_until.is_none() && Some(&it.name) == covers.as_ref()
                };
                match self.hosts.iter_mut().find(is_its_pair) {
                    Some(pair) => pair.is_covered = false,
                    None => self.pools[pool].target -= 1,
                }
            }
        }
    }

    /// Whether anything is wrong that will not pass by itself.
    pub fn has_lasting_trouble(&self) -> bool {
        let lasts =
            |it: &Host| it.joins_at.max(it.down_until).max(it.budget_blocks_until) >= FOR_EVER;
        self.living().any(lasts)
    }

    /// As an operator would: machines come back, budgets are lifted, and a bad template is edited.
    /// A control plane that a bad template took down is beyond a rolling update that needs its API.
    pub fn mend(&mut self) {
        self.mishaps.clear();
        let has_quorum = self.has_quorum();
        for host in &mut self.hosts {
            (host.down_until, host.budget_blocks_until) = (Duration::ZERO, Duration::ZERO);
            if !has_quorum && self.pools[host.pool].spec.role == Role::ControlPlane {
                host.joins_at = host.joins_at.min(self.now);
            }
        }
        for pool in self.pools.iter_mut().filter(|it| it.bad_version == Some(it.version)) {
            pool.version += 1;
        }
    }
}

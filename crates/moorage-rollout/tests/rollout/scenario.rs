//! The clusters and the troubles that a seed stands for.

use std::{cmp::Reverse, sync::Arc, time::Duration};

use moorage_manifest::{Role, Share};
use moorage_rollout::{GroupSpec, Policy, Record, Settings};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use tokio::time::Instant;

use crate::{
    site::Simulated,
    world::{FOR_EVER, Mishap, Pool, World, seconds},
};

pub const USUAL: Policy =
    Policy { max_surge: None, max_unavailable: None, drain_and_terminate: true };

/// A healthy cluster with no groups, whose calls never fail.
pub fn empty(seed: u64) -> Simulated {
    let world = World {
        random: StdRng::seed_from_u64(seed),
        now: Duration::ZERO,
        keeps_names: false,
        is_forced: false,
        pools: Vec::new(),
        hosts: Vec::new(),
        mishaps: Vec::new(),
        record: Record::default(),
        launched: 0,
        breach: None,
    };
    let settings = Settings {
        force: false,
        only: None,
        interactive: false,
        bastion_interval: seconds(5),
        control_plane_interval: seconds(5),
        node_interval: seconds(5),
        drain_timeout: seconds(60),
        post_drain_delay: seconds(1),
        validation_timeout: seconds(120),
        validate_count: 1,
        fail_on_drain_error: true,
        fail_on_validate_error: true,
    };
    Simulated { world: world.into(), settings, began: Instant::now(), defect: None, flakiness: 0.0 }
}

impl World {
    /// Its machines are up, and are all outdated.
    pub fn add_group(&mut self, role: Role, size: usize, policy: Policy) -> &mut Pool {
        let index = self.pools.len();
        let etcd = Vec::from_iter((role == Role::ControlPlane).then(|| "main".to_owned()));
        let spec = Arc::new(GroupSpec { name: format!("g{index}"), role, policy, etcd });
        self.pools.push(Pool { spec, target: size, version: 0, bad_version: None });
        for _ in 0..size {
            let host = self.launch(index);
            (host.runs_at, host.joins_at) = (Duration::ZERO, Duration::ZERO);
            host.pods = u32::from(role != Role::Bastion);
        }
        self.pools[index].version = 1;
        &mut self.pools[index]
    }
}

fn one_of<T: Copy>(random: &mut StdRng, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

fn policy(random: &mut StdRng) -> Policy {
    let (count, percent) = (|n| Some(Share::Machines(n)), |n| Some(Share::Percent(n)));
    let max_surge = one_of(random, &[None, None, count(0), count(2), percent(50)]);
    let none = if max_surge == count(2) { count(0) } else { None };
    let max_unavailable = one_of(random, &[None, none, count(1), count(2), percent(40)]);
    Policy { max_surge, max_unavailable, ..USUAL }
}

/// A while that is within the timeouts, or else for ever.
fn spell(random: &mut StdRng) -> Duration {
    if random.random_bool(0.3) { FOR_EVER } else { seconds(random.random_range(1..20)) }
}

pub fn of_seed(seed: u64) -> Simulated {
    let (mut site, random) = (empty(seed), &mut StdRng::seed_from_u64(!seed));
    site.flakiness = one_of(random, &[0.0, 0.03]);
    site.settings.force = random.random_bool(0.15);
    site.settings.interactive = random.random_bool(0.1);
    site.settings.validate_count = one_of(random, &[1, 1, 1, 2]);
    site.settings.fail_on_validate_error = random.random_bool(0.8);
    site.settings.fail_on_drain_error = random.random_bool(0.9);

    let world = site.world.get_mut().unwrap();
    world.is_forced = site.settings.force;
    world.keeps_names = random.random_bool(0.5);
    for (role, groups, sizes) in [
        (Role::Node, one_of(random, &[1, 1, 2]), 0..6),
        (Role::ApiServer, one_of(random, &[0, 0, 0, 1]), 1..3),
        (Role::ControlPlane, one_of(random, &[1, 3, 3, 3, 5]), 1..2),
        (Role::Bastion, one_of(random, &[0, 0, 1]), 1..2),
    ] {
        for _ in 0..groups {
            let pool = world.add_group(role, random.random_range(sizes.clone()), policy(random));
            pool.version = u32::from(random.random_bool(0.7));
            pool.bad_version = random.random_bool(0.03).then_some(1);
        }
    }
    for host in world.hosts.iter_mut() {
        if random.random_bool(0.05) {
            host.budget_blocks_until = spell(random) * 3;
        }
    }
    for _ in 0..random.random_range(0..4) {
        let crash =
            Mishap::Crash { lasts: spell(random), in_control_plane: random.random_bool(0.5) };
        let mishap = one_of(random, &[crash, crash, crash, Mishap::ScaleUp, Mishap::ScaleDown]);
        // Some are there from the start.
        world.mishaps.push((seconds(random.random_range(0..70u64).saturating_sub(10)), mishap));
    }
    world.mishaps.sort_by_key(|(time, _)| Reverse(*time));
    site
}

//! What a rolling update must never do, judged by how things truly are.

use moorage_manifest::{Role, Share};
use moorage_rollout::{Record, Settings};

use crate::world::{Host, Pool, World};

pub type Verdict = Result<(), String>;

fn require(holds: bool, breach: &str, host: &Host) -> Verdict {
    if holds { Ok(()) } else { Err(format!("{breach}, at machine {}", host.id)) }
}

fn most_surge(pool: &Pool) -> usize {
    match pool.spec.policy.max_surge {
        _ if pool.spec.role == Role::ControlPlane => 0,
        None => 1,
        Some(Share::Machines(count)) => count as usize,
        Some(Share::Percent(part)) => {
            (pool.target as f64 * f64::from(part) / 100.0).ceil() as usize
        }
    }
}

fn most_unavailable(pool: &Pool) -> usize {
    match pool.spec.policy.max_unavailable {
        _ if pool.spec.role == Role::ControlPlane => 1,
        None if most_surge(pool) == 0 => 1,
        None => 0,
        Some(Share::Machines(count)) => count as usize,
        Some(Share::Percent(part)) => 1.max(pool.target * part as usize / 100),
    }
}

fn turn(role: Role) -> usize {
    let order = [Role::Bastion, Role::ControlPlane, Role::ApiServer, Role::Node];
    order.iter().position(|other| *other == role).unwrap()
}

fn may_touch(world: &World, host: &Host, settings: &Settings) -> Verdict {
    require(world.is_forced || world.is_outdated(host), "an unchanged machine was replaced", host)?;
    let mut earlier = world.living().filter(|it| turn(world.role(it)) < turn(world.role(host)));
    // With validation waived, a machine that is still starting does not hold its stage open.
    let is_waiting = |it: &Host| world.is_outdated(it) && settings.fail_on_validate_error;
    require(!earlier.any(is_waiting), "a role went before its turn", host)
}

pub fn may_cover(world: &World, host: &Host, settings: &Settings) -> Verdict {
    may_touch(world, host, settings)?;
    let covered = world.living().filter(|it| it.pool == host.pool && it.is_covered).count();
    require(covered < most_surge(&world.pools[host.pool]), "maxSurge was exceeded", host)
}

pub fn may_take_out(world: &World, host: &Host, settings: &Settings) -> Verdict {
    may_touch(world, host, settings)?;
    let pool = &world.pools[host.pool];
    let serves = |it: &Host| it.pool == host.pool && world.is_ready(it) && !it.is_cordoned;
    let serving = world.living().filter(|it| serves(it)).count();
    let is_spare = serving + most_unavailable(pool) > pool.target;
    require(!serves(host) || is_spare, "maxUnavailable was exceeded", host)
}

pub fn may_end(world: &World, host: &Host, settings: &Settings) -> Verdict {
    may_take_out(world, host, settings)?;
    let is_empty = host.pods == 0 || !settings.fail_on_drain_error || !world.has_node(host);
    require(is_empty, "a node was ended undrained", host)?;
    if !world.runs_etcd(host) {
        return Ok(());
    }
    let size = world.etcd_size();
    let others = world.living().filter(|it| it.id != host.id && world.runs_etcd(it)).count();
    require(size == 1 || others > size / 2, "quorum was lost", host)?;
    let is_alone = others == size - 1 || !world.is_ready(host) || !settings.fail_on_validate_error;
    require(is_alone, "two control-plane machines were down at once", host)
}

/// After a run that succeeded.
pub fn is_finished(world: &World) -> Verdict {
    for host in world.living() {
        require(!world.is_outdated(host), "an outdated machine was left", host)?;
        require(!host.is_covered, "a surge was left", host)?;
        require(!host.is_cordoned && !host.is_scheduled, "a mark was left", host)?;
        require(!host.has_lost_node, "a machine was left without its node", host)?;
    }
    if world.record == Record::default() { Ok(()) } else { Err("the record was left".to_owned()) }
}

//! Single situations, and what a rolling update does in each.

use std::time::Duration;

use moorage_manifest::{Role, Share};
use moorage_rollout::Policy;
use tokio::time::timeout;

use crate::{
    rules,
    scenario::{self, USUAL},
    simulation::{Witness, roll},
    site::Simulated,
    world::{FOR_EVER, seconds},
};

/// Its machines are `m1`, `m2` and so on, the control plane's first.
fn cluster(members: usize, workers: usize, policy: Policy) -> Simulated {
    let site = scenario::empty(0);
    (0..members).for_each(|_| _ = site.world().add_group(Role::ControlPlane, 1, USUAL));
    site.world().add_group(Role::Node, workers, policy);
    site
}

fn with_workers_alone(workers: usize, policy: Policy) -> Simulated {
    let site = cluster(1, workers, policy);
    site.world().pools[0].version = 0;
    site
}

/// The machines that it ended, and its error.
async fn run(site: &Simulated) -> (Vec<String>, Option<String>) {
    let witness = Witness::default();
    let error = roll(site, &witness).await.err().map(|problem| problem.message);
    assert_eq!(site.world().breach, None);
    (witness.ended.take(), error)
}

#[tokio::test(start_paused = true)]
async fn a_single_member_is_replaced_though_the_api_goes_with_it() {
    let site = cluster(1, 1, USUAL);
    assert_eq!(run(&site).await, (vec!["m1".into(), "m2".into()], None));
}

#[tokio::test(start_paused = true)]
async fn a_member_that_is_down_goes_first() {
    let site = cluster(3, 0, USUAL);
    site.world().hosts[2].down_until = FOR_EVER;
    assert_eq!(run(&site).await, (vec!["m3".into(), "m1".into(), "m2".into()], None));
}

#[tokio::test(start_paused = true)]
async fn waiving_validation_does_not_waive_the_quorum() {
    let mut site = cluster(3, 0, USUAL);
    site.settings.fail_on_validate_error = false;
    site.world().pools[2].version = 0;
    site.world().hosts[2].down_until = FOR_EVER;
    let (ended, error) = run(&site).await;
    assert_eq!(ended, [""; 0]);
    assert!(error.unwrap().ends_with("no quorum: of its 3 members, these are down: g2"));
}

#[tokio::test(start_paused = true)]
async fn a_bad_template_costs_one_new_machine_and_no_old_one_and_undoing_it_clears_up() {
    let site = with_workers_alone(4, Policy { max_surge: Some(Share::Machines(3)), ..USUAL });
    site.world().pools[1].bad_version = Some(1);
    let (ended, error) = run(&site).await;
    assert!(ended.is_empty() && error.unwrap().ends_with("m6 of g1 has not joined the cluster"));
    assert_eq!(site.world().hosts.len(), 6);

    site.world().pools[1].version = 0;
    site.world().is_forced = true;
    assert_eq!(run(&site).await, (vec!["m6".into(), "m2".into()], None));
    assert_eq!(rules::is_finished(&site.world()), Ok(()));
}

#[tokio::test(start_paused = true)]
async fn a_forced_run_that_is_killed_goes_on_and_does_not_start_afresh() {
    let (mut site, witness) = (cluster(1, 4, USUAL), Witness::default());
    site.world().pools.iter_mut().for_each(|pool| pool.version = 0);
    site.settings.force = true;
    while timeout(seconds(25), roll(&site, &witness)).await.is_err() {
        assert!(site.began.elapsed() < Duration::from_secs(3600));
    }
    assert!(site.began.elapsed() > seconds(25));
    assert_eq!(site.world().launched, 10);
}

#[tokio::test(start_paused = true)]
async fn without_drain_and_terminate_nodes_are_tainted_and_only_a_written_surge_is_made() {
    for (max_surge, launched) in [(None, 4), (Some(Share::Machines(2)), 6)] {
        let site = with_workers_alone(3, Policy { max_surge, drain_and_terminate: false, ..USUAL });
        assert_eq!(run(&site).await, (Vec::new(), None));
        let world = site.world();
        assert_eq!(world.launched, launched);
        assert!(world.hosts[1..4].iter().all(|host| host.is_scheduled && !host.is_cordoned));
    }
}

#[tokio::test(start_paused = true)]
async fn an_operator_who_declines_stops_it_after_one_machine() {
    let mut site = with_workers_alone(3, Policy { max_surge: Some(Share::Machines(3)), ..USUAL });
    site.settings.interactive = true;
    let witness = Witness { declines: true, ..Witness::default() };
    assert_eq!(roll(&site, &witness).await.unwrap_err().message, "stopped, as you asked");
    assert_eq!((witness.ended.take().len(), site.world().launched), (1, 5));
}

#[tokio::test(start_paused = true)]
async fn limits_that_allow_nothing_are_refused_before_any_step() {
    let none = Some(Share::Machines(0));
    let site = cluster(1, 1, Policy { max_surge: none, max_unavailable: none, ..USUAL });
    let (ended, error) = run(&site).await;
    assert!(ended.is_empty() && error.unwrap().contains("are both 0"));
}

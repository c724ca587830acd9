//! How often a run evaluates the files.

use std::sync::atomic::{AtomicUsize, Ordering};

use moorage_core::{Address, ConnectionName, Fields, Mode};
use moorage_engine::{Evaluation, Goal, Source, World};

use crate::{
    deployment::{Deployment, Go},
    files::{Block, Files},
    kinds::Kind,
};

struct Counted {
    files: Files,
    evaluations: AtomicUsize,
}

impl Source for Counted {
    fn evaluate(&self, world: &World, goal: Goal) -> Evaluation {
        self.evaluations.fetch_add(1, Ordering::Relaxed);
        self.files.evaluate(world, goal)
    }

    fn evaluate_block(&self, world: &World, _: &Address) -> Option<Evaluation> {
        Some(self.evaluate(world, Goal::Everything))
    }
}

/// Says that nothing that is read can change it.
struct Heedless(Files);

impl Source for Heedless {
    fn evaluate(&self, world: &World, goal: Goal) -> Evaluation {
        self.0.evaluate(world, goal)
    }

    fn heeds(&self, _: &World, _: &ConnectionName) -> bool {
        false
    }
}

fn network_with(clusters: usize) -> Files {
    let inside = Fields::new().with("parent", "Network/network");
    let mut blocks = vec![Block::named(Kind::Network, "network", Fields::new())];
    blocks.extend(
        (0..clusters).map(|n| Block::named(Kind::Cluster, &format!("c[{n}]"), inside.clone())),
    );
    Files(blocks)
}

/// For clusters that cannot be evaluated until their network has an id.
fn evaluations(clusters: usize) -> usize {
    let source =
        Counted { files: network_with(clusters).server_named(), evaluations: AtomicUsize::new(0) };

    let deployment = Deployment::empty();
    deployment.run(&source, Mode::Apply, Go::Asked).unwrap();
    assert_eq!(deployment.cloud.contents().things.len(), clusters + 1);
    source.evaluations.into_inner()
}

#[test]
fn twenty_instances_of_a_block_take_no_more_evaluations_than_one() {
    assert_eq!(evaluations(20), evaluations(1));
}

#[test]
fn what_the_files_do_not_heed_is_still_read_and_compared() {
    let deployment = Deployment::of(&network_with(2));
    deployment.cloud.contents().things.retain(|id, _| id.as_str() != "Cluster/c[1]");
    let plan = deployment.run(&Heedless(network_with(2)), Mode::Apply, Go::PlanOnly).unwrap();
    assert_eq!(Vec::from_iter(plan.changes.iter().map(|it| it.address.as_str())), ["c[1]"]);
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "heeds it after all")]
fn files_that_wrongly_claim_to_heed_nothing_are_found_out_in_tests() {
    let files = network_with(1).server_named();
    _ = Deployment::of(&files).run(&Heedless(files), Mode::Apply, Go::PlanOnly);
}

//! How often an apply evaluates the files.

use std::sync::atomic::{AtomicUsize, Ordering};

use moorage_core::{Address, Fields, Mode};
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

/// For a network, and so many clusters that cannot be evaluated until it has an id.
fn evaluations(clusters: usize) -> usize {
    let block = |kind, address: String, fields: Fields| Block {
        fields: fields.with("name", address.as_str()),
        address: Address::new(address),
        kind,
    };
    let inside = Fields::new().with("parent", "Network/network");
    let mut blocks = vec![block(Kind::Network, "network".into(), Fields::new())];
    blocks.extend((0..clusters).map(|n| block(Kind::Cluster, format!("c[{n}]"), inside.clone())));
    let source = Counted { files: Files(blocks).server_named(), evaluations: AtomicUsize::new(0) };

    let deployment = Deployment::empty();
    deployment.run(&source, Mode::Apply, Go::Asked).unwrap();
    assert_eq!(deployment.cloud.contents().things.len(), clusters + 1);
    source.evaluations.into_inner()
}

#[test]
fn twenty_instances_of_a_block_take_no_more_evaluations_than_one() {
    assert_eq!(evaluations(20), evaluations(1));
}

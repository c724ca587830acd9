//! When a cloud is told early of a read inside a cluster.

use moorage_core::{Fields, Mode, Options};

use crate::{
    deployment::{Deployment, Go},
    files::{Block, Files},
    kinds::Kind,
};

/// The ids that a plan with `options` anticipates, of a cluster with one object in it.
fn anticipated(options: Options) -> Vec<String> {
    let files = Files(vec![
        Block::named(Kind::Cluster, "c", Fields::new()),
        Block::named(Kind::Object, "o", Fields::new().with("parent", "Cluster/c")),
    ]);
    let deployment = Deployment::of(&files);
    deployment.cloud.contents().anticipated.clear();
    deployment.run_with(&files, &options, Go::PlanOnly).unwrap();
    deployment.cloud.contents().anticipated.iter().map(ToString::to_string).collect()
}

#[test]
fn only_a_run_that_may_go_into_the_cluster_starts_on_what_is_in_it() {
    assert_eq!(anticipated(Options::default()), ["Object/o"]);
    assert_eq!(anticipated(Options { cloud_only: true, ..Options::default() }), [""; 0]);
    assert_eq!(anticipated(Options { mode: Mode::Destroy, ..Options::default() }), [""; 0]);
}

//! One cluster's manifests, as the engine's [`Source`].

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Catalogue, DataSource};
use moorage_engine::{Command, Evaluation, Goal, Shell, Source, World};
use moorage_manifest::{Cloud, Manifests};

use crate::graph::Graph;

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let google = moorage_gcp::kops::resources().iter().copied();
    let aws = moorage_aws::resources().iter().copied();
    google.chain(aws).chain([moorage_local::signing_key()]).collect()
});

static DATA_SOURCES: LazyLock<Vec<&dyn DataSource>> = LazyLock::new(|| {
    let google = moorage_gcp::kops::data_sources().iter().copied();
    google.chain(moorage_aws::data_sources().iter().copied()).collect()
});

/// Every kind that manifests can declare.
pub fn catalogue() -> Catalogue {
    CATALOGUE.clone()
}

pub struct Kops {
    manifests: Manifests,
}

impl Kops {
    pub fn new(manifests: Manifests) -> Self {
        Self { manifests }
    }

    pub fn manifests(&self) -> &Manifests {
        &self.manifests
    }
}

impl Source for Kops {
    fn evaluate(&self, world: &World, _goal: Goal) -> Evaluation {
        let mut graph = Graph::new(world, &CATALOGUE, &DATA_SOURCES);
        self.manifests.warnings.iter().for_each(|warning| graph.warn(warning.clone()));
        match *self.manifests.cluster.cloud {
            Cloud::Aws => crate::aws::declare(&mut graph, &self.manifests),
            Cloud::Gce => crate::gce::declare(&mut graph, &self.manifests),
        }
        graph.finish()
    }

    fn has_conditions(&self) -> bool {
        false
    }
}

#[async_trait]
impl Shell for Kops {
    async fn run(&self, _: &Command, _: &(dyn for<'l> Fn(&'l str) + Sync)) -> Result<(), String> {
        Err("a manifest has no commands to run on this machine".to_owned())
    }
}

//! One cluster's manifests, as the engine's [`Source`].

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Address, Catalogue, DataSource};
use moorage_engine::{Command, Evaluation, Goal, Shell, Source, World};
use moorage_manifest::{Cloud, Manifests};

use crate::{Inside, addons::Addons, graph::Graph};

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let google = moorage_gcp::kops::resources().iter().copied();
    let aws = moorage_aws::resources().iter().copied();
    let inside = moorage_kube::applied_kinds().into_iter().chain([moorage_addons::record()]);
    google.chain(aws).chain(inside).chain([moorage_local::signing_key()]).collect()
});

static DATA_SOURCES: LazyLock<Vec<&dyn DataSource>> = LazyLock::new(|| {
    let google = moorage_gcp::kops::data_sources().iter().copied();
    let aws = moorage_aws::data_sources().iter().copied();
    google.chain(aws).chain([moorage_kube::listing(), moorage_addons::look_up()]).collect()
});

/// Every kind that manifests can declare.
pub fn catalogue() -> Catalogue {
    CATALOGUE.clone()
}

pub struct Kops {
    manifests: Manifests,
    addons: Option<Addons>,
}

impl Kops {
    /// It declares nothing inside the cluster, so an apply of it must be cloud-only.
    pub fn new(manifests: Manifests) -> Self {
        Self { manifests, addons: None }
    }

    /// From now on it declares the cluster's addons too.
    pub fn reach(&mut self, inside: Inside) {
        self.addons = Some(Addons::new(inside));
    }

    pub fn manifests(&self) -> &Manifests {
        &self.manifests
    }

    fn declare_cloud<'a>(&self, world: &'a World, focus: Option<&'a Address>) -> Graph<'a> {
        let mut graph = Graph::new(world, &CATALOGUE, &DATA_SOURCES, focus);
        self.manifests.warnings.iter().for_each(|warning| graph.warn(warning.clone()));
        match *self.manifests.cluster.cloud {
            Cloud::Aws => crate::aws::declare(&mut graph, &self.manifests),
            Cloud::Gce => crate::gce::declare(&mut graph, &self.manifests),
        }
        graph
    }
}

impl Source for Kops {
    fn evaluate(&self, world: &World, goal: Goal) -> Evaluation {
        // An apply asks once for each step, so declaring every group each time is quadratic.
        if let Goal::One(address) = goal {
            let graph = self.declare_cloud(world, Some(address));
            if graph.handle(address.as_str()).is_some() {
                return graph.finish();
            }
        }
        let mut graph = self.declare_cloud(world, None);
        if let Some(addons) = &self.addons {
            addons.declare(&mut graph, &self.manifests);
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

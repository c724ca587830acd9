//! One cluster's manifests, as the engine's [`Source`].

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_blueprint::Version;
use moorage_core::{Address, Catalogue, ConnectionName, DataSource, Ledger};
use moorage_engine::{Command, Evaluation, Goal, Shell, Source, State, World};
use moorage_manifest::{Cloud, File, KubernetesVersion, Manifests};

use crate::{
    Hosting, Inside,
    addons::{Addons, CHARTS, KUBERNETES, check_pod_network_stays},
    adopted::Terms,
    boot::keys::LastKeys,
    depot::kinds,
    graph::{CLUSTER, Graph},
};

/// The output that says where clients reach the API.
pub(crate) const API_URL: &str = "api_url";

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let google = moorage_gcp::kops::resources().iter().copied();
    let aws = moorage_aws::resources().iter().copied();
    let inside = moorage_kube::applied_kinds().into_iter().chain([moorage_addons::record()]);
    google
        .chain(aws)
        .chain(kinds::resources())
        .chain(inside)
        .chain([
            moorage_local::authorities(),
            moorage_local::adoption(),
            moorage_local::signing_key(),
        ])
        .collect()
});

static DATA_SOURCES: LazyLock<Vec<&dyn DataSource>> = LazyLock::new(|| {
    let google = moorage_gcp::kops::data_sources().iter().copied();
    let aws = moorage_aws::data_sources().iter().copied();
    google
        .chain(aws)
        .chain(kinds::data_sources())
        .chain([moorage_kube::listing(), moorage_addons::look_up()])
        .collect()
});

/// Every kind that manifests can declare.
pub fn catalogue() -> Catalogue {
    CATALOGUE.clone()
}

/// The UID of the cluster on record, under which its machines find things in the store.
pub fn uid(ledger: &Ledger) -> Option<String> {
    ledger.records.get(&Address::new(CLUSTER))?.applied.text("uid").map(str::to_owned)
}

/// Where clients reach the cluster's API, as of the last apply that succeeded.
pub fn api_url(state: &State) -> Option<&str> {
    state.outputs.get(API_URL)?.value.as_str()
}

pub struct Kops {
    manifests: Manifests,
    files: Vec<File>,
    hosting: Option<Hosting>,
    addons: Option<Addons>,
    last_keys: LastKeys,
}

impl Kops {
    /// It declares nothing inside the cluster, so an apply of it must be cloud-only.
    pub fn new(manifests: Manifests) -> Self {
        Self {
            manifests,
            files: Vec::new(),
            hosting: None,
            addons: None,
            last_keys: LastKeys::default(),
        }
    }

    /// From now on its machines boot from the store, which a [`Depot`](crate::Depot) must serve.
    pub fn host(&mut self, hosting: Hosting) {
        self.hosting = Some(hosting);
    }

    /// With the files that its manifests were read from, which an adopted cluster's plan needs.
    #[must_use]
    pub fn with_files(self, files: Vec<File>) -> Self {
        Self { files, ..self }
    }

    /// From now on it declares the cluster's addons too.
    pub fn reach(&mut self, inside: Inside) {
        self.addons = Some(Addons::new(inside));
    }

    pub fn manifests(&self) -> &Manifests {
        &self.manifests
    }

    fn declare_cloud<'a>(&'a self, world: &'a World, focus: Option<&'a Address>) -> Graph<'a> {
        let mut graph = Graph::new(world, &CATALOGUE, &DATA_SOURCES, focus);
        graph.hosting = self.hosting.as_ref();
        graph.last_keys = Some(&self.last_keys);
        self.manifests.warnings.iter().for_each(|warning| graph.warn(warning.clone()));
        match *self.manifests.cluster.cloud {
            Cloud::Aws => crate::aws::declare(&mut graph, &self.manifests),
            Cloud::Gce => crate::gce::declare(&mut graph, &self.manifests),
        }
        graph
    }
}

fn at_version(manifests: &Manifests, Version { minor, patch, pre_release }: Version) -> Manifests {
    let mut manifests = manifests.clone();
    if let Some(written) = &mut manifests.cluster.kubernetes_version {
        written.value = KubernetesVersion { major: 1, minor, patch: Some(patch), pre_release };
    }
    manifests
}

impl Source for Kops {
    fn evaluate(&self, world: &World, goal: Goal) -> Evaluation {
        if let Some(terms) = Terms::of(world.records()) {
            let (mut graph, addons) =
                (Graph::new(world, &CATALOGUE, &DATA_SOURCES, None), &self.addons);
            crate::adopted::declare(
                &mut graph,
                &terms,
                &self.manifests,
                &self.files,
                addons.as_ref(),
            );
            return graph.finish();
        }
        // An apply asks once for each step, so declaring every group each time is quadratic.
        if let Goal::One(address) = goal {
            let graph = self.declare_cloud(world, Some(address));
            if graph.handle(address.as_str()).is_some() {
                return graph.finish();
            }
        }
        let mut graph = self.declare_cloud(world, None);
        if let Some(addons) = &self.addons {
            let held = graph.held_version.clone().map(|held| at_version(&self.manifests, held));
            addons.declare(&mut graph, held.as_ref().unwrap_or(&self.manifests));
        } else {
            check_pod_network_stays(&mut graph, &self.manifests);
        }
        graph.finish()
    }

    /// Addons follow from their charts, and nothing takes a value from one's objects. An adopted
    /// cluster declares only what it has not lost.
    fn heeds(&self, world: &World, connection: &ConnectionName) -> bool {
        ![KUBERNETES, CHARTS].contains(&connection.as_str()) || Terms::of(world.records()).is_some()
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

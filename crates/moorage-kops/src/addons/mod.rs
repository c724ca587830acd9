//! The half of each addon that is inside the cluster.
//!
//! An addon that is not declared here is removed, so whatever keeps one from being declared must
//! also stop the apply, unless nothing is installed yet.

mod access;
pub(crate) mod adopted;
mod install;
mod inventory;
mod phase;
mod platform;
mod removal;
mod rendering;

use std::{collections::BTreeMap, time::Duration};

use moorage_addons::{Renderer, Wanted};
use moorage_core::{Address, Fields};
use moorage_manifest::Manifests;

pub(crate) use self::removal::check_pod_network_stays;
use self::rendering::{ClusterWide, Renderings};
use crate::graph::{Graph, Handle, keyed};

pub(crate) const KUBERNETES: &str = "kubernetes";
pub(crate) const CHARTS: &str = "charts";

/// What a run needs in order to change what is inside the cluster.
pub struct Inside {
    /// The settings of a connection to its API.
    pub connection: Fields,
    pub renderer: Renderer,
    /// Addons to remove though something depends on them.
    pub force_remove: Vec<String>,
    /// How long an addon's workloads may take to be ready.
    pub patience: Duration,
}

pub(crate) struct Addons {
    inside: Inside,
    renderings: Renderings,
}

impl Addons {
    pub fn new(inside: Inside) -> Self {
        Self { inside, renderings: Renderings::default() }
    }

    pub fn declare(&self, graph: &mut Graph, manifests: &Manifests) {
        graph.add_connection(KUBERNETES, self.inside.connection.clone());
        graph.add_connection(CHARTS, Fields::new());
        self.renderings.anticipate(graph.world);
        // Absent while the cloud's model waits for an answer, or has refused to go on.
        let Some(cluster) = graph.handle(crate::graph::CLUSTER) else {
            return access::ask_ahead(graph, manifests);
        };
        if !access::is_proved(graph, manifests) {
            return;
        }
        let Some(context) = platform::context(graph, manifests) else { return };
        let Wanted { addons, warnings } = moorage_addons::wanted(manifests, &context);
        warnings.into_iter().for_each(|warning| graph.warn(warning));
        removal::check(graph, manifests, &addons, &self.inside.force_remove);

        let mut working: BTreeMap<&str, Vec<Handle>> = BTreeMap::new();
        let mut cluster_wide = ClusterWide::new();
        for addon in &addons {
            let rendering =
                self.renderings.of(graph, &self.inside.renderer, manifests, addon, &cluster_wide);
            let Some(rendering) = rendering else { continue };
            cluster_wide.extend(rendering.cluster_wide.iter().cloned());
            let needed = addon.needs.iter().filter_map(|name| working.get(name.as_str()));
            let needed: Vec<_> = needed.flatten().cloned().collect();
            let installer =
                install::Installer { addon, cluster: &cluster, patience: self.inside.patience };
            working.insert(&addon.recipe.name, installer.declare(graph, &rendering, &needed));
        }
    }
}

/// What all of one addon is addressed within, its cloud resources too.
pub fn address_of_addon(name: &str) -> Address {
    Address::new(keyed("addon", name))
}

fn rendering_address(name: &str) -> Address {
    Address::new(format!("{}.rendering", address_of_addon(name)))
}

/// The name and version of each addon that is installed, or partly so.
pub fn installed_addons<'a>(
    recorded: impl Iterator<Item = (&'a Address, &'a Fields)>,
) -> BTreeMap<&'a str, &'a str> {
    let installed = recorded.filter_map(|(address, fields)| {
        let name = fields.text("name").filter(|name| *address == rendering_address(name))?;
        Some((name, fields.text("version")?))
    });
    installed.collect()
}

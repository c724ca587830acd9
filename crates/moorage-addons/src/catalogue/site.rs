//! The cluster that addons are for.

use std::{cell::RefCell, collections::BTreeMap};

use moorage_core::{Json, Place, Problem};
use moorage_manifest::{Cloud, Cluster, Manifests, Settings};

use super::{aws_ebs_csi_driver, cert_manager, values::Values};
use crate::{Addon, Origin, Pinned, Recipe};

pub(super) const NAMESPACE: &str = "kube-system";

/// What only the cloud's model knows.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub cluster_uid: String,
    /// The tags or labels for whatever a controller makes. The cluster's uid is among them.
    pub tags: BTreeMap<String, String>,
    /// The VPC's id, or the name of the network on GCE.
    pub network: String,
    /// On GCE, that of the control plane.
    pub subnetwork: Option<String>,
    /// On GCE, the network tag of the nodes.
    pub node_tag: Option<String>,
    /// The ARN of each addon's own role, by the addon's name.
    pub roles: BTreeMap<String, String>,
    /// The ARNs of the roles of users' service accounts, by `NAMESPACE/NAME`.
    pub service_account_roles: BTreeMap<String, String>,
    /// Of the termination handler's queue.
    pub queue_url: Option<String>,
    /// The id or name of the zone that holds the cluster's records.
    pub zone: Option<String>,
    pub scaling_groups: Vec<ScalingGroup>,
}

impl Context {
    /// Enough to tell which addons are wanted, without asking the cloud.
    pub fn outline() -> Self {
        Self { zone: Some(String::new()), ..Self::default() }
    }
}

/// An Auto Scaling group, or one zone's share of a group on GCE.
#[derive(Clone, Debug)]
pub struct ScalingGroup {
    /// The name of its instance group.
    pub group: String,
    /// As the cluster autoscaler takes it: a name on AWS, a URL on GCE.
    pub id: String,
    pub min_size: u32,
    pub max_size: u32,
}

pub(super) struct Site<'a> {
    pub manifests: &'a Manifests,
    pub cluster: &'a Cluster,
    pub settings: &'a Settings,
    pub context: &'a Context,
    warnings: RefCell<Vec<Problem>>,
}

impl<'a> Site<'a> {
    pub fn new(manifests: &'a Manifests, context: &'a Context) -> Self {
        let (cluster, warnings) = (&manifests.cluster, RefCell::default());
        Self { manifests, cluster, settings: &cluster.addons.settings, context, warnings }
    }

    pub fn is_on(&self, cloud: Cloud) -> bool {
        *self.cluster.cloud == cloud
    }

    /// `managed: false`.
    pub fn is_left_to_the_user(&self, addon: &str) -> bool {
        let addons = &self.cluster.addons;
        match addon {
            cert_manager::NAME => addons.cert_manager.as_ref().is_some_and(|it| !*it.managed),
            aws_ebs_csi_driver::NAME => self.is_on(Cloud::Aws) && !*addons.ebs_csi_driver,
            _ => false,
        }
    }

    /// The first version that is for this minor release of Kubernetes or a later one, or the last.
    pub fn pinned(&self, versions: &[(u32, &'static str)]) -> &'static str {
        let minor = self.cluster.kubernetes_version.as_ref().map_or(u32::MAX, |it| it.minor);
        let fitting = versions.iter().find(|(up_to, _)| minor <= *up_to);
        fitting.or(versions.last()).map_or("", |(_, version)| version)
    }

    /// For what must reach the API before any Service is routed.
    pub fn internal_api_name(&self) -> String {
        format!("api.internal.{}", self.cluster.name)
    }

    pub fn manages_storage_classes(&self) -> bool {
        self.settings.flag("cloudConfig.manageStorageClasses").unwrap_or(true)
    }

    pub fn dns_domain(&self) -> &'a str {
        self.settings.text("clusterDNSDomain").unwrap_or("cluster.local")
    }

    /// Values that take their settings from the manifest's `block`.
    pub fn values(&self, block: &'static str, fixed: Json) -> Values<'a> {
        Values::new(self.settings, block, fixed)
    }

    pub fn addon(&self, name: &str, place: &Place, version: &str, origin: Origin) -> Addon {
        // A chart's constraints seldom admit a pre-release.
        let kubernetes = self.cluster.kubernetes_version.as_ref();
        let kubernetes = kubernetes.map(|it| format!("{}.{}.0", it.major, it.minor));
        let recipe = Recipe {
            name: name.to_owned(),
            version: version.to_owned(),
            release: name.to_owned(),
            namespace: NAMESPACE.to_owned(),
            kubernetes_version: kubernetes,
            origin,
            values: serde_json::json!({}),
            ..Recipe::default()
        };
        Addon { recipe, needs: Vec::new(), place: place.clone() }
    }

    pub fn warn(&self, problem: Problem) {
        self.warnings.borrow_mut().push(problem);
    }

    pub fn into_warnings(self) -> Vec<Problem> {
        self.warnings.into_inner()
    }
}

pub(super) fn chart(repository: &str, chart: &str) -> Origin {
    Origin::Chart { repository: repository.to_owned(), chart: chart.to_owned() }
}

/// Files of a repository on GitHub at a tag, each with its SHA-256.
pub(super) fn released(repository: &str, tag: &str, files: &[(&str, &str)]) -> Origin {
    let pinned = |(path, sha256): &(&str, &str)| Pinned {
        url: format!("https://raw.githubusercontent.com/{repository}/{tag}/{path}"),
        sha256: (*sha256).to_owned(),
    };
    Origin::Manifests(files.iter().map(pinned).collect())
}

impl Addon {
    pub(super) fn values(mut self, values: impl Into<Json>) -> Self {
        self.recipe.values = values.into();
        self
    }

    pub(super) fn patches(mut self, patches: impl IntoIterator<Item = Json>) -> Self {
        self.recipe.patches.extend(patches);
        self
    }

    pub(super) fn objects(mut self, objects: impl IntoIterator<Item = Json>) -> Self {
        self.recipe.objects.extend(objects);
        self
    }

    pub(super) fn needs(mut self, addons: impl IntoIterator<Item = &'static str>) -> Self {
        self.needs.extend(addons.into_iter().map(str::to_owned));
        self
    }

    pub(super) fn in_namespace(mut self, namespace: &str) -> Self {
        namespace.clone_into(&mut self.recipe.namespace);
        self
    }
}

//! A cluster that kOps made, and that moorage has adopted.
//!
//! Its machines boot with nodeup and keep their data with etcd-manager, from files in kOps's store.
//! Moorage can make none of that, so this model desires what the ledger has, as it is. It carries
//! out the few edits that need no new machine, and refuses every other by its line.

mod aws_access;
mod catalogue;
mod edits;
mod gce_access;
mod groups;
mod holding;
mod terms;

pub use catalogue::{ADDONS, KopsAddon};
pub use edits::differences;
pub(crate) use holding::Holding;
use moorage_core::{Address, Fields, Ledger, Place, Problem, ResourceId};
use moorage_manifest::{Access, Cloud, File, Manifests, Written};
pub use terms::Terms;

use crate::{
    addons::Addons,
    graph::{CLUSTER, Graph},
};
pub use crate::{
    addons::adopted::{balanced_services, has_machine_of, in_phases},
    names::{fit, with_hash},
};

/// What to do about anything that only kOps can change.
pub(crate) const THROUGH_KOPS: &str =
    "undo the edit; or `moorage release` the cluster, change it with kOps, and adopt it again";

/// For a command that would give an adopted cluster machines of moorage's making.
pub fn refuse(ledger: &Ledger, command: &str) -> Result<(), Problem> {
    if Terms::of(&ledger.records).is_none() {
        return Ok(());
    }
    Err(Problem::new(format!(
        "`{command}` is refused for a cluster that kOps made: its machines boot with nodeup and \
         etcd-manager, and moving them to moorage's boot could lose etcd's quorum or its data"
    ))
    .hint("`moorage release` the cluster, do this with kOps, and adopt it again"))
}

/// The manifests as they are now, and as they were adopted.
pub(crate) struct Versions<'a> {
    pub now: &'a Manifests,
    pub files: &'a [File],
    pub adopted: &'a Manifests,
    pub terms: &'a Terms,
}

/// `files` are those that `manifests` were read from.
pub(crate) fn declare(
    graph: &mut Graph,
    terms: &Terms,
    manifests: &Manifests,
    files: &[File],
    addons: Option<&Addons>,
) {
    let mut holding = Holding::of(graph, &manifests.cluster.place);
    // A destroy needs no more than the connection, should a later moorage be stricter.
    let adopted = Manifests::read(&terms.manifests).map_err(|faults| {
        let unreadable =
            |fault| Problem::new(format!("the adopted manifests are invalid: {fault}"));
        faults.into_iter().for_each(|fault| graph.cannot_apply(unreadable(fault)));
    });
    connect(graph, adopted.as_ref().unwrap_or(manifests));
    if let Ok(adopted) = &adopted {
        let versions = Versions { now: manifests, files, adopted, terms };
        edits::check(graph, &versions);
        groups::declare(graph, &versions, &mut holding);
        match *adopted.cluster.cloud {
            Cloud::Aws => aws_access::declare(graph, &versions, &mut holding),
            Cloud::Gce => gce_access::declare(graph, &versions, &mut holding),
        }
        crate::addons::adopted::declare(graph, &versions, &mut holding, addons);
    }
    holding.declare(graph);
    terms.api_url.iter().for_each(|url| graph.output("api_url", url));
}

/// The name and the settings of the connection to a cluster's cloud.
pub fn connection(Manifests { cluster, .. }: &Manifests) -> (&'static str, Fields) {
    match (*cluster.cloud, &cluster.project) {
        (Cloud::Gce, Some(project)) => {
            let environment = |name: &str| std::env::var(name).ok();
            let mut settings = moorage_gcp::settings_from_environment(&environment);
            settings.extend(moorage_gcp::kops::settings(project, &cluster.region));
            ("google", settings)
        }
        _ => ("aws", Fields::new().with("region", cluster.region.as_str())),
    }
}

fn connect(graph: &mut Graph, manifests: &Manifests) {
    let (name, mut settings) = connection(manifests);
    if *manifests.cluster.cloud == Cloud::Gce {
        let records = graph.world.records().iter();
        let managers = records.filter(|(address, record)| {
            record.kind.as_str() == groups::MANAGER && !graph.world.is_lost(address)
        });
        let managers: Vec<&ResourceId> = managers.map(|(_, record)| &record.id).collect();
        settings.extend(moorage_gcp::kops::adopted_settings(&graph.cluster_uid(), &managers));
    }
    graph.connect(name, settings);
    let record = graph.world.last_applied(&Address::new(CLUSTER));
    for path in ["partition", "account"] {
        if let Some(value) = record.and_then(|record| record.get(path)) {
            graph.assume(path, value.clone());
        }
    }
}

/// One of a cluster's three access lists.
#[derive(Clone, Copy)]
enum List {
    Api,
    NodePorts,
    Ssh,
}

impl List {
    const ALL: [Self; 3] = [Self::Api, Self::NodePorts, Self::Ssh];

    fn field(self) -> &'static str {
        match self {
            Self::Api => "kubernetesApiAccess",
            Self::NodePorts => "nodePortAccess",
            Self::Ssh => "sshAccess",
        }
    }

    fn of(self, Manifests { cluster, .. }: &Manifests) -> &[Written<Access>] {
        match self {
            Self::Api => &cluster.api.access,
            Self::NodePorts => &cluster.node_port_access,
            Self::Ssh => &cluster.ssh_access,
        }
    }

    fn place(self, versions: &Versions) -> Place {
        versions.place_in_spec(self.field())
    }

    /// For an edit that has no adopted rule or group to go into.
    fn refusal(self, versions: &Versions, lacking: &str) -> Problem {
        Problem::new(format!("spec.{} cannot change: {lacking} was not adopted", self.field()))
            .hint(THROUGH_KOPS)
            .at(&self.place(versions))
    }
}

impl Versions<'_> {
    /// Where the Cluster has this dotted path under `spec`, or would have.
    pub fn place_in_spec(&self, path: &str) -> Place {
        let path: Vec<_> = ["spec"].into_iter().chain(path.split('.')).map(String::from).collect();
        let cluster = &self.now.cluster;
        moorage_manifest::locate(self.files, moorage_manifest::Kind::Cluster, &cluster.name, &path)
            .unwrap_or_else(|| cluster.place.clone())
    }
}

/// A range or a prefix list, as the clouds spell it.
fn spelling(entry: &Access) -> String {
    match entry {
        Access::Range(range) => range.trunc().to_string(),
        Access::PrefixList(id) => id.clone(),
    }
}

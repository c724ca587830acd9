//! What machines need in order to become nodes, whichever cloud they are in.
//!
//! A template names a blueprint by its digest, and the blueprint names a build. So whatever
//! changes for a group's machines changes that group's template, and nothing else does.

mod blueprints;
mod builds;
mod changes;
mod checksums;
mod editions;
pub(crate) mod keys;
mod pins;
mod recovery;
mod running;
mod script;
mod versions;

use moorage_blueprint::{Admitted, Architecture, Roster, Version, layout};
use moorage_core::Problem;
use moorage_engine::Realm;
use moorage_manifest::{Cloud, EtcdMember, InstanceGroup, Manifests, Role};
use moorage_store::Location;

pub(crate) use self::{
    blueprints::{Endpoints, Member},
    running::{Fleet, Running},
    script::Origin,
};
use self::{builds::Builds, keys::Keys};
pub use self::{
    changes::what_changed,
    pins::pinned_builds,
    recovery::{recover_store, templates_of},
    script::Boot,
};
use crate::{
    depot::{self, kinds, sha256},
    graph::{Block, Graph, Handle, keyed},
    term::Term,
};

/// The address of the roster, which changes whenever a group comes or goes.
pub const ROSTER: &str = "store.roster";
/// What every pinned build is addressed within.
pub const BUILDS: &str = "build";

/// Where a cluster's state is, which is where its machines boot from.
#[derive(Clone)]
pub struct Hosting {
    /// `STORE/_moorage/NAME`.
    pub root: Location,
    pub realm: Realm,
    /// Whether the builds at hand take the place of those that are pinned.
    pub repins: bool,
}

/// Why machines get no script.
#[derive(Clone)]
pub(crate) enum Lack {
    /// The run makes no machines.
    Unasked,
    /// A look-up has yet to be answered.
    Pending,
    Because(Problem),
}

/// The cluster's root, in a bucket of the cluster's own cloud.
#[derive(Clone)]
pub(crate) struct Shelf {
    pub bucket: String,
    pub prefix: String,
    pub uid: String,
    hosting: Hosting,
    version: Version,
}

impl Shelf {
    /// It also asks after the builds that are pinned there, which saves a turn.
    pub fn find(graph: &mut Graph, manifests: &Manifests) -> Result<Self, Lack> {
        let (hosting, cloud) = (graph.hosting.ok_or(Lack::Unasked)?, &manifests.cluster.cloud);
        let path = match (&hosting.root, **cloud) {
            (Location::S3(path), Cloud::Aws) | (Location::Gcs(path), Cloud::Gce) => {
                path.to_string()
            }
            (elsewhere, cloud) => {
                let place = match elsewhere {
                    Location::Folder(_) => "a folder",
                    Location::S3(_) => "S3",
                    Location::Gcs(_) => "Cloud Storage",
                };
                let scheme = if cloud == Cloud::Aws { "s3" } else { "gs" };
                let problem =
                    not_nodes(format_args!("they cannot read a state that is in {place}"));
                let hint = format!("give --state or KOPS_STATE_STORE a bucket: {scheme}://BUCKET");
                return Err(Lack::Because(problem.hint(hint)));
            }
        };
        let (bucket, prefix) = path.split_once('/').unwrap_or((&path, ""));
        let shelf = Self {
            bucket: bucket.to_owned(),
            prefix: prefix.to_owned(),
            uid: graph.cluster_uid(),
            hosting: hosting.clone(),
            version: Version::of(manifests).map_err(Lack::Because)?,
        };
        builds::ask_ahead(graph, &shelf, &manifests.cluster.place);
        Ok(shelf)
    }

    pub fn url(&self, key: &str) -> String {
        format!("{}/{key}", self.hosting.root)
    }

    /// The folders that machines in `role` read and do not write, each ending with a slash.
    pub fn readable(&self, role: Role) -> Vec<String> {
        let uid = &self.uid;
        match role {
            Role::Bastion => Vec::new(),
            Role::Node => {
                [layout::builds(uid), layout::workers(uid)].map(|it| self.folder(&it)).into()
            }
            Role::ControlPlane | Role::ApiServer => vec![self.folder(&layout::machines(uid))],
        }
    }

    /// Those that they read and write.
    pub fn writable(&self, role: Role) -> Vec<String> {
        let folders = [&layout::etcd(&self.uid), layout::BACKUPS];
        folders.iter().filter(|_| role == Role::ControlPlane).map(|it| self.folder(it)).collect()
    }

    /// The same in words, for an identity that is the user's to grant it to.
    pub fn needs_of(&self, role: Role) -> Option<String> {
        let [read, written] = [self.readable(role), self.writable(role)].map(|it| it.join(" and "));
        let more = if written.is_empty() {
            written
        } else {
            format!(", list it, and read and write {written}")
        };
        (!read.is_empty()).then(|| format!("read {read} in the bucket {}{more}", self.bucket))
    }

    fn folder(&self, key: &str) -> String {
        format!("{}/{key}/", self.prefix)
    }
}

pub(crate) fn not_nodes(why: impl std::fmt::Display) -> Problem {
    Problem::new(format!("machines are not set up as Kubernetes nodes: {why}"))
}

/// What a cloud's model knows of the whole cluster.
pub(crate) struct Order<'a> {
    pub cluster: &'a Handle,
    pub keys: &'a Keys,
    pub roster: Vec<Admitted>,
    /// Those of the groups that are being declared.
    pub architectures: Vec<Architecture>,
    pub endpoints: Endpoints,
    pub fleet: Fleet,
}

/// What all groups share, once it is declared.
pub(crate) struct Supplies<'a> {
    manifests: &'a Manifests,
    shelf: Shelf,
    origin: Origin,
    folder: Handle,
    keys: Handle,
    roster: Handle,
    authority: Term,
    builds: Builds,
    endpoints: Endpoints,
    fleet: Fleet,
}

impl<'a> Supplies<'a> {
    pub fn declare(
        graph: &mut Graph,
        manifests: &'a Manifests,
        (shelf, origin): (Shelf, Origin),
        order: Order,
    ) -> Self {
        let (uid, place) = (&shelf.uid, &manifests.cluster.place);
        let folder = Block::new(kinds::FOLDER, "store", place)
            .through(depot::CONNECTION)
            .after([order.cluster])
            .set("url", shelf.url(&layout::machines(uid)))
            .set("etcd", shelf.url(&layout::etcd(uid)))
            .set("backups", shelf.url(layout::BACKUPS));
        let folder = graph.resource(folder);
        let document = order.keys.document(graph);
        let mut object = |address, key: String, content: Term| {
            let object = Block::new(kinds::OBJECT, address, place)
                .through(depot::CONNECTION)
                .after([&folder])
                .set("url", shelf.url(&key))
                .set("sha256", content.map(|text| sha256(text.as_bytes())))
                .set("content", content);
            graph.resource(object)
        };
        let keys = object("store.keys", layout::keys(uid), document);
        let roster = Roster::new(manifests, uid, order.roster).to_json();
        let roster =
            object(ROSTER, layout::roster(uid), (&*String::from_utf8_lossy(&roster)).into());
        let builds = builds::declare(graph, &shelf, &folder, &order.architectures, place);
        graph.held_version = versions::check(graph, manifests, &order.fleet, &shelf.version);
        warn_of_lost_quorums(graph, manifests);
        let (authority, endpoints, fleet) = (order.keys.authority(), order.endpoints, order.fleet);
        Self { manifests, shelf, origin, folder, keys, roster, authority, builds, endpoints, fleet }
    }
}

/// Members that go in one apply all go at once, and those that stay cannot then vote them out.
fn warn_of_lost_quorums(graph: &mut Graph, manifests: &Manifests) {
    for etcd in &manifests.cluster.etcd_clusters {
        let members = format!("{}.member", keyed("etcd", &etcd.name));
        let recorded = graph.world.recorded().map(|(address, _)| address.as_str());
        let before: Vec<_> = recorded.filter(|address| address.starts_with(&members)).collect();
        let stays = |member: &&EtcdMember| before.contains(&keyed(&members, &member.name).as_str());
        let (staying, all) = (etcd.members.iter().filter(stays).count(), before.len());
        if all > 0 && staying * 2 <= all {
            let message = format!(
                "etcd cluster {} loses its quorum: {staying} of its {all} members stay",
                etcd.name
            );
            let hint = "keep more than half, or restore a backup afterwards";
            graph.warn(Problem::new(message).hint(hint).at(&etcd.name.place));
        }
    }
}

/// Whether any machine has been given a blueprint.
fn has_nodes(graph: &Graph) -> bool {
    graph.world.recorded().any(|(_, applied)| applied.contains_key("_build"))
}

/// Declares the group's blueprint, and returns the script that starts its machines on it.
pub(crate) fn script(
    graph: &mut Graph,
    supplies: &Result<Supplies, Lack>,
    group: &InstanceGroup,
    architecture: Architecture,
) -> Option<Term> {
    let role = moorage_blueprint::Role::of(group)?;
    let supplies = supplies.as_ref().map_err(Lack::clone);
    match supplies.and_then(|it| blueprints::declare(graph, it, group, role, architecture)) {
        Ok(script) => Some(script),
        Err(Lack::Unasked) => None,
        Err(Lack::Pending) => Some(Term::unknown()),
        // The cloud's resources can be made without, but nodes must not turn into idle machines.
        Err(Lack::Because(problem))
            if blueprints::on_record(graph.world, &group.name).is_empty() =>
        {
            graph.warn(problem);
            None
        }
        Err(Lack::Because(problem)) => {
            graph.cannot_apply(problem);
            Some(Term::unknown())
        }
    }
}

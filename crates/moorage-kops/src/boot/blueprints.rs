//! Each group's blueprint, and the earlier ones that its machines may still read.

use std::collections::BTreeMap;

use moorage_blueprint::{
    Architecture, Blueprint, Disk, Facts, MemberFacts, Role, downloads, layout,
};
use moorage_core::{Fields, Problem, Value};
use moorage_engine::World;
use moorage_manifest::{Cloud, InstanceGroup};

use super::{Boot, Lack, Supplies, changes, checksums, editions::Editions, running, versions};
use crate::{
    depot::{self, kinds, sha256},
    graph::{Block, Graph, keyed},
    term::Term,
};

/// Where the control plane is. See [`Facts`] for each.
#[derive(Default)]
pub(crate) struct Endpoints {
    pub api_addresses: Vec<Term>,
    pub join_hosts: Vec<Term>,
    pub api_names: Vec<Term>,
    pub issuer: Option<String>,
    /// By group.
    pub members: BTreeMap<String, Member>,
}

pub(crate) struct Member {
    pub address: Term,
    pub interface: Option<Term>,
    /// By etcd cluster: a volume's id, or a device's name.
    pub disks: BTreeMap<String, Term>,
}

pub(super) fn on_record<'w>(world: &'w World, group: &str) -> Editions<'w> {
    Editions::of(world, format!("{}.blueprint", keyed("group", group)))
}

/// Returns the script that names it.
pub(super) fn declare(
    graph: &mut Graph,
    supplies: &Supplies,
    group: &InstanceGroup,
    role: Role,
    architecture: Architecture,
) -> Result<Term, Lack> {
    let Supplies { manifests, shelf, fleet, .. } = supplies;
    let build = supplies.builds.get(&architecture).cloned().unwrap_or(Ok(None))?;
    let build = build.ok_or_else(|| Lack::Because(no_build(group, architecture)))?;
    let build_digest = build.get("sha256").text().unwrap_or_default().to_owned();
    let version = match (role, &graph.held_version) {
        (Role::Worker, Some(held)) => versions::while_held(graph.world, group, held),
        _ => shelf.version.clone(),
    };
    let downloads = downloads(manifests, group, &version, architecture);
    let checksums = checksums::find(graph, shelf.hosting.realm, &downloads, &group.place)?;
    let recorded_checksums: Fields = checksums
        .iter()
        .map(|(url, it)| (checksums::without_password(url), it.as_str().into()))
        .collect();
    let mut facts = Facts {
        uid: shelf.uid.clone(),
        version: version.clone(),
        architecture,
        build: build_digest.clone(),
        authority: String::new(),
        checksums,
        api_addresses: Vec::new(),
        join_hosts: Vec::new(),
        api_names: Vec::new(),
        issuer: None,
        members: BTreeMap::new(),
    };
    let mut content = Term::unknown();
    if fill_in(&mut facts, &mut content, supplies, group, role) {
        let blueprint = Blueprint::of(manifests, group, &facts).map_err(Lack::Because)?;
        content.value = (&*String::from_utf8_lossy(&blueprint.to_json())).into();
    }

    let editions = on_record(graph.world, &group.name);
    let digest = content.map(|text| sha256(text.as_bytes()));
    let key = |digest: &str| layout::blueprint(&shelf.uid, role, &group.name, digest);
    let url = digest.map(|digest| shelf.url(&key(digest)));
    let (address, is_news) = editions.address_for(url.text());
    let block = Block::new(kinds::BLUEPRINT, address, &group.place)
        .through(depot::CONNECTION)
        .after([&supplies.folder, &supplies.roster, &build])
        .after((role != Role::Worker).then_some(&supplies.keys))
        .set("url", url)
        .set("sha256", &digest)
        .set_some("changes", changes(graph.world, &editions, &content).filter(|_| is_news))
        .set("content", content)
        .set("_version", version.to_string())
        .set("_build", &build_digest)
        .set("_checksums", recorded_checksums);
    let current = graph.resource(block);

    let running = fleet.get(group.name.as_str());
    running.into_iter().for_each(|running| running::tell_of_changes(graph, group, running));
    // Earlier ones go only when a new one comes, so that no plan is made of that alone. While
    // the new one is unknown, it may prove to be any of them.
    let running = running.filter(|_| is_news && digest.text().is_some());
    let is_wanted = |applied: &Fields| running.is_none_or(|running| running.needs(applied));
    let kept = editions.keep(graph, (kinds::BLUEPRINT, &group.place), Some(&current), is_wanted);
    let mut script = current.get("sha256").map(|digest| {
        let boot = Boot { build: build_digest, blueprint: key(digest) };
        boot.script(shelf, &supplies.origin)
    });
    script.needs.extend(kept.into_iter().map(|blueprint| blueprint.address));
    Ok(Term::at(&group.place, script))
}

/// Adds what the cloud and the keys tell, and makes `content` wait for that and no more. False
/// while any of it is unknown.
fn fill_in(
    facts: &mut Facts,
    content: &mut Term,
    supplies: &Supplies,
    group: &InstanceGroup,
    role: Role,
) -> bool {
    let (endpoints, mut is_known) = (&supplies.endpoints, true);
    let mut take = |term: &Term| {
        content.needs.extend(term.needs.iter().cloned());
        is_known &= term.text().is_some();
        term.text().unwrap_or_default().to_owned()
    };
    facts.authority = take(&supplies.authority);
    if role == Role::Worker {
        let addresses = endpoints.api_addresses.iter().map(&mut take);
        facts.api_addresses = addresses.filter_map(|address| address.parse().ok()).collect();
        facts.join_hosts = endpoints.join_hosts.iter().map(take).collect();
        return is_known;
    }
    facts.api_names = endpoints.api_names.iter().map(&mut take).collect();
    facts.issuer.clone_from(&endpoints.issuer);
    let disk = match *supplies.manifests.cluster.cloud {
        Cloud::Aws => Disk::AwsVolume,
        Cloud::Gce => Disk::GceDevice,
    };
    for (name, member) in &endpoints.members {
        let is_own = *name == *group.name;
        let interface = member.interface.as_ref().filter(|_| is_own).map(&mut take);
        let disks = member.disks.iter().filter(|_| is_own);
        let disks = disks.map(|(etcd, id)| (etcd.clone(), disk(take(id)))).collect();
        if let Ok(address) = take(&member.address).parse() {
            facts.members.insert(name.clone(), MemberFacts { address, interface, disks });
        }
    }
    is_known
}

/// The settings that differ from those of the last blueprint.
fn changes(world: &World, editions: &Editions, content: &Term) -> Option<Value> {
    let (last, _) = editions.all().next_back()?;
    let earlier = world.live_at(last)?.fields.text("content")?;
    let paths = changes::between(earlier.as_bytes(), content.text()?.as_bytes());
    Some(Value::List(paths.into_iter().map(Value::from).collect()))
}

fn no_build(group: &InstanceGroup, architecture: Architecture) -> Problem {
    let message = format!(
        "the machines of {} are not set up as Kubernetes nodes: \
         no build of moorage for Linux on {architecture} is at hand",
        group.name
    );
    let hint = "give one with --node-build or MOORAGE_NODE_BUILD";
    Problem::new(message).hint(hint).at(&group.machine_type.place)
}

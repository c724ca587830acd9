//! For a state that is lost: the records of what is named by its content, which no manifest leads
//! to. The cluster's part of the store has the keys, builds and blueprints, and its groups say
//! which templates are in use.

use std::collections::BTreeMap;

use moorage_blueprint::{Blueprint, layout};
use moorage_core::{
    Address, Birth, Claim, ConnectionName, Desired, Fields, KindName, Ledger, Lifecycle, Live,
    Place, Problem, Record, ResourceId, ServerId, Value,
};
use moorage_store::{Location, Store};

use super::{BUILDS, ROSTER, checksums::without_password, keys::seed_keys};
use crate::{
    catalogue,
    depot::{self, kinds, sha256},
    graph::keyed,
};

/// Records what machines read in `store`, which is at `root`. Returns the UID that it is kept
/// under, or `None` if the store has no copy of the cluster's keys.
pub async fn recover_store(
    ledger: &mut Ledger,
    store: &Store,
    root: &Location,
) -> Result<Option<String>, Problem> {
    let mut copies = BTreeMap::new();
    for uid in store.child(layout::MACHINES).children().await.map_err(failure)? {
        copies.extend(read(store, &layout::keys(&uid)).await?.map(|bytes| (uid, bytes)));
    }
    // A cluster has the deployment's UID, unless it had a predecessor.
    if copies.len() > 1 {
        copies.retain(|uid, _| uid == ledger.owner.as_str());
    }
    let Some((uid, bytes)) = copies.pop_first() else { return Ok(None) };
    let keys = moorage_pki::Keys::from_json(&bytes).map_err(|error| {
        Problem::new(format!("{root}/{} is damaged: {error}", layout::keys(&uid)))
    })?;
    seed_keys(ledger, &keys)?;

    let mut objects = vec![
        ("store.keys".to_owned(), kinds::OBJECT, layout::keys(&uid), Fields::new()),
        (ROSTER.to_owned(), kinds::OBJECT, layout::roster(&uid), Fields::new()),
    ];
    let (mut architectures, mut editions) = (BTreeMap::new(), BTreeMap::new());
    let mut next = |series: String| {
        let number = editions.entry(series.clone()).and_modify(|n| *n += 1).or_insert(1);
        format!("{series}[{number}]")
    };
    for (key, digest, blueprint) in blueprints(store, &uid).await? {
        let downloads = blueprint.downloads.iter();
        let checksums = downloads
            .filter_map(|it| Some((without_password(&it.url), it.sha256.as_deref()?.into())));
        let fields = Fields::new()
            .with("sha256", digest)
            .with("_version", blueprint.kubernetes_version.to_string())
            .with("_build", blueprint.build.as_str())
            .with("_checksums", checksums.collect::<Fields>());
        objects.push((
            next(format!("{}.blueprint", keyed("group", &blueprint.group))),
            kinds::BLUEPRINT,
            key,
            fields,
        ));
        architectures.insert(blueprint.build, blueprint.architecture);
    }
    for (key, build) in oldest_first(store, &layout::builds(&uid)).await? {
        // One that no blueprint names was pinned for an upgrade, or is left from a group that is gone.
        let architecture = match architectures.get(&build.name) {
            Some(architecture) => Some(*architecture),
            None => read(store, &key).await?.and_then(|bytes| depot::architecture_in(&bytes)),
        };
        let Some(architecture) = architecture else { continue };
        let fields = Fields::new()
            .with("architecture", architecture.to_string())
            .with("sha256", build.name.as_str())
            .with("size", i64::try_from(build.size).unwrap_or(i64::MAX));
        objects.push((next(keyed(BUILDS, architecture)), kinds::BUILD, key, fields));
    }

    let folder = ResourceId::new(format!("{root}/{}", layout::machines(&uid)));
    if ledger.records.values().any(|record| record.id == folder) {
        return Ok(Some(uid));
    }
    for (address, kind, key, fields) in objects {
        let (address, url) = (Address::new(address), format!("{root}/{key}"));
        let (id, connection) =
            (ResourceId::new(url.as_str()), ConnectionName::new(depot::CONNECTION));
        let Some(mut record) = record(&address, kind, connection, id, fields.with("url", url))
        else {
            continue;
        };
        record.needs.insert(folder.clone());
        ledger.records.insert(address, record);
    }
    Ok(Some(uid))
}

/// Where to look for each instance template that a managed group or its machines are made from.
/// The records have no values yet.
pub fn templates_of(manager: &Desired, live: &Live) -> Vec<(Address, Record)> {
    let Some((group, _)) = manager.address.as_str().split_once(".zone[") else { return Vec::new() };
    let machines = live.fields.list("machines").iter().filter_map(Value::as_map);
    let links = machines.map(|machine| machine.text("template"));
    let template = |link: &str| {
        let id = ResourceId::new(link.find("projects/").map_or(link, |start| &link[start..]));
        let address = Address::new(keyed(&format!("{group}.template"), link.rsplit('-').next()?));
        let kind = "gcp.compute.instance_template";
        let record = record(&address, kind, manager.connection.clone(), id, Fields::new())?;
        Some((address, record))
    };
    links.chain([live.fields.text("instance_template")]).flatten().filter_map(template).collect()
}

/// Each with its key and digest. One that this moorage cannot read is passed over.
async fn blueprints(store: &Store, uid: &str) -> Result<Vec<(String, String, Blueprint)>, Problem> {
    let mut found = Vec::new();
    for folder in [layout::workers(uid), layout::control_plane(uid)] {
        for group in child(store, &folder).children().await.map_err(failure)? {
            for (key, _) in oldest_first(store, &format!("{folder}/{group}")).await? {
                let bytes = read(store, &key).await?.unwrap_or_default();
                found.extend(Blueprint::from_json(&bytes).ok().map(|it| (key, sha256(&bytes), it)));
            }
        }
    }
    Ok(found)
}

async fn oldest_first(
    store: &Store,
    folder: &str,
) -> Result<Vec<(String, moorage_store::Stored)>, Problem> {
    let mut objects = child(store, folder).objects().await.map_err(failure)?;
    objects.sort_by_key(|object| object.modified);
    Ok(objects.into_iter().map(|object| (format!("{folder}/{}", object.name), object)).collect())
}

fn child(store: &Store, key: &str) -> Store {
    let (above, name) = store.holder_of(key);
    above.child(name)
}

async fn read(store: &Store, key: &str) -> Result<Option<Vec<u8>>, Problem> {
    let (folder, name) = store.holder_of(key);
    folder.object(name).await.map_err(failure)
}

fn record(
    address: &Address,
    kind: &str,
    connection: ConnectionName,
    id: ResourceId,
    fields: Fields,
) -> Option<Record> {
    let desired = Desired {
        address: address.clone(),
        kind: KindName::new(kind),
        connection,
        id: None,
        declared: fields.into(),
        depends_on: [].into(),
        birth: Birth::Alone,
        lifecycle: Lifecycle::default(),
        place: Place { file: "".into(), line: 0, bytes: 0..0 },
    };
    // In the store, an object's URL is its server's id too.
    let claim = Claim::Owned(ServerId::new(id.as_str()));
    Some(Record::new(catalogue().get(&desired.kind)?, &desired, id, claim))
}

fn failure(error: moorage_store::Error) -> Problem {
    Problem::new(error.to_string())
}

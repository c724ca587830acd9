//! The managed instance groups behind a pool, one in each zone. A pool's size is kept only there.

use serde_json::{Value, json};

use crate::document::Document;
use crate::google::call::Call;
use crate::google::cloud::{Change, Cloud};
use crate::google::compute::{link, managed};
use crate::google::{geography, id, projects, token};

pub fn ids(pool: &Value) -> impl Iterator<Item = &str> {
    let ids = pool.texts("instanceGroupUrls").into_iter().map(id::from_link);
    ids.filter(|id| id::collection(id) == "instanceGroupManagers")
}

pub fn sizes(cloud: &Cloud, pool: &Value) -> impl Iterator<Item = i64> {
    ids(pool).filter_map(|id| cloud.get(id)).map(|group| group.integer("targetSize"))
}

/// Makes and removes groups until the pool has one in each of its locations.
pub fn spread(cloud: &Cloud, call: &Call, pool_id: &str, pool: &mut Value) -> Vec<Change> {
    let size = sizes(cloud, pool).next().unwrap_or(pool.integer("initialNodeCount"));
    let zones = pool.texts("locations");
    let mut changes: Vec<_> =
        ids(pool).filter(|id| !zones.contains(&id::place(id))).map(Change::remove).collect();
    let mut links = Vec::new();
    for zone in zones {
        let id =
            ids(pool).find(|id| id::place(id) == zone).map(str::to_owned).unwrap_or_else(|| {
                let (id, group) = new_group(cloud, call, pool_id, zone, size);
                changes.push(Change::put(&id, group));
                id
            });
        links.push(link(&id).into());
    }
    pool.set_items("instanceGroupUrls", links);
    changes
}

pub fn resize(cloud: &Cloud, pool: &Value, size: i64) -> Vec<Change> {
    let resized = ids(pool).filter_map(|id| {
        let mut group = cloud.get(id)?.into_owned();
        set_size(&mut group, size);
        Some(Change::put(id, group))
    });
    resized.collect()
}

fn set_size(group: &mut Value, size: i64) {
    group.set("targetSize", size);
    group.set("currentActions.none", size);
    for version in group.items_mut("versions") {
        version.set("targetSize.calculated", size);
    }
}

fn new_group(cloud: &Cloud, call: &Call, pool_id: &str, zone: &str, size: i64) -> (String, Value) {
    let (project, unique) = (format!("projects/{}", id::project(pool_id)), token::random_hex());
    let base = format!(
        "gke-{}-{}",
        shortened(id::name(id::scope(pool_id)), id::name(pool_id)),
        &unique[..8]
    );
    let id = format!("{project}/zones/{zone}/instanceGroupManagers/{base}-grp");
    let template =
        link(&format!("{project}/regions/{}/instanceTemplates/{base}", geography::region_of(zone)));
    let number = projects::number(cloud, id::project(pool_id));
    let mut group = json!({
        "kind": "compute#instanceGroupManager",
        "id": token::numeric_id(&unique),
        "name": id::name(&id),
        "selfLink": link(&id),
        "zone": link(id::scope(&id)),
        "creationTimestamp": token::time(call.now),
        "fingerprint": token::fingerprint(&unique.into()),
        "baseInstanceName": base,
        "instanceLifecyclePolicy": { "forceUpdateOnRepair": "YES" },
        "listManagedInstancesResults": "PAGINATED",
        "instanceGroup": link(&format!("{project}/zones/{zone}/instanceGroups/{base}-grp")),
        "instanceTemplate": template,
        "versions": [{ "instanceTemplate": template }],
        "serviceAccount": format!("service-{number}@container-engine-robot.iam.gserviceaccount.com"),
    });
    group.fill_all(&managed::at_rest());
    set_size(&mut group, size);
    (id, group)
}

/// The two names share 32 characters, and the longer gives way.
fn shortened(cluster: &str, pool: &str) -> String {
    let cut =
        |name: &str, other: &str| name.chars().take(32 - other.len().min(16)).collect::<String>();
    format!("{}-{}", cut(cluster, pool), cut(pool, cluster))
}

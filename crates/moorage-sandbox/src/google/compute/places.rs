//! Projects, regions and zones, as Compute shows them.

use serde_json::{Value, json};

use super::{errors, link, read};
use crate::google::call::{Call, Outcome};
use crate::google::cloud::Cloud;
use crate::google::error::Result;
use crate::google::{geography, id, projects};

/// Refuses a call whose path names a region or zone that does not exist.
pub fn check(call: &Call) -> Result<()> {
    let place = id::place(&call.path);
    let (field, known) = match id::segment(&call.path, 2) {
        "regions" => ("region", geography::is_region(place)),
        "zones" => ("zone", geography::is_zone(place)),
        _ => return Ok(()),
    };
    if known || place.is_empty() {
        Ok(())
    } else if id::name(&call.path) == place && call.verb() == "get" {
        Err(errors::not_found(&call.path))
    } else {
        Err(errors::invalid_parameter(field, place, &format!("Unknown {field}.")))
    }
}

pub fn handle(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let used = cloud.stored().filter(|(id, _)| id::project(id) == call.project());
    let used = used.map(|(id, _)| geography::region_of(id::place(id)));
    let regions = used
        .filter(|place| geography::is_region(place))
        .chain(geography::regions().map(|region| region as &str));
    let names: Vec<_> = match call.method.id {
        "projects.get" => return Ok(Outcome::read(project(cloud, &call.path))),
        "regions.get" | "zones.get" => return Ok(Outcome::read(place(&call.path))),
        "regions.list" => regions.map(str::to_owned).collect(),
        "zones.list" => regions.flat_map(geography::zones).collect(),
        _ => return Err(call.unhandled()),
    };
    let members = names.iter().map(|name| (format!("{}/{name}", call.path), ()));
    read::listing(call, members.collect(), |id, ()| place(id))
}

fn project(cloud: &Cloud, id: &str) -> Value {
    let number = projects::number(cloud, id::name(id));
    let body = json!({
        "defaultServiceAccount": format!("{number}-compute@developer.gserviceaccount.com"),
        "defaultNetworkTier": "PREMIUM",
        "commonInstanceMetadata": { "kind": "compute#metadata" },
        "xpnProjectStatus": "UNSPECIFIED_XPN_PROJECT_STATUS",
    });
    read::identified(id, body)
}

fn place(id: &str) -> Value {
    let (project, name) = (id::scope(id), id::name(id));
    let mut body = json!({ "description": name, "status": "UP" });
    if geography::is_region(name) {
        body["zones"] = geography::zones(name)
            .iter()
            .map(|zone| link(&format!("{project}/zones/{zone}")))
            .collect();
    } else {
        body["region"] = link(&format!("{project}/regions/{}", geography::region_of(name))).into();
    }
    read::identified(id, body)
}

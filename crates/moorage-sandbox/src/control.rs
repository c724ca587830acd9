//! The routes under `/_sandbox/`, by which a test looks behind the APIs.

use std::time::Duration;

use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::exchange::{Reply, Request, percent_decode};
use crate::kubernetes::self_managed;
use crate::metadata;
use crate::simulation::{Simulation, World};
use crate::storage::Buckets;

pub const PREFIX: &str = "/_sandbox/";

#[derive(Deserialize)]
struct Planted {
    body: Map<String, Value>,
}

#[derive(Deserialize)]
struct Named {
    id: String,
    body: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Latency {
    milliseconds: u64,
}

pub fn handle(simulation: &mut Simulation, request: &Request) -> Reply {
    let route = percent_decode(&request.uri().path()[PREFIX.len()..]);
    match (request.method(), route.as_str(), route.strip_prefix("resources/")) {
        (&Method::GET, "resources", _) => {
            Reply::json(StatusCode::OK, &inventory(&simulation.world).into())
        }
        (&Method::PUT, _, Some(id)) => match serde_json::from_slice::<Planted>(request.body()) {
            Ok(planted) => simulation.durably(|world| outcome(plant(world, id, planted.body))),
            Err(error) => outcome(Err(format!(r#"expected {{"body": {{...}}}}: {error}"#))),
        },
        (&Method::PUT, "resources", _) => match serde_json::from_slice(request.body()) {
            Ok(all) => simulation.durably(|world| outcome(plant_all(world, all))),
            Err(error) => {
                outcome(Err(format!(r#"expected [{{"id": ..., "body": {{...}}}}]: {error}"#)))
            }
        },
        (&Method::DELETE, _, Some(id)) => simulation.durably(|world| outcome(uproot(world, id))),
        (&Method::GET, "requests", _) => requests(simulation, request.uri().query()),
        (&Method::PUT, "latency", _) => outcome(set_latency(simulation, request.body())),
        (&Method::POST, "metadata", _) => metadata::open(simulation, request),
        (&Method::POST, "faults", _) => outcome(simulation.faults.add(request.body())),
        (&Method::DELETE, "faults", _) => {
            simulation.faults.clear();
            outcome(Ok(()))
        }
        (&Method::PUT | &Method::DELETE, ..) if let Some(id) = route.strip_prefix("outages/") => {
            outcome(set_outage(simulation, id, request.method() == Method::PUT))
        }
        (&Method::GET, ..) if let Some(name) = route.strip_prefix("kubeconfig/") => {
            self_managed::kubeconfig(simulation, name)
        }
        (method, ..) => refusal(
            StatusCode::NOT_FOUND,
            &format!("there is no control route {method} {PREFIX}{route}"),
        ),
    }
}

fn requests(simulation: &Simulation, query: Option<&str>) -> Reply {
    match query.map_or(Some(0), |query| query.strip_prefix("after=")?.parse().ok()) {
        Some(seq) => {
            // Straight to text, since the log is long and is asked for often.
            let text = serde_json::to_vec(simulation.log.after(seq)).unwrap_or_default();
            Reply::new(StatusCode::OK, "application/json; charset=UTF-8", text)
        }
        None => outcome(Err("the only parameter is after=SEQ".to_owned())),
    }
}

fn set_latency(simulation: &mut Simulation, body: &[u8]) -> Result<(), String> {
    let Latency { milliseconds } = serde_json::from_slice(body)
        .map_err(|error| format!(r#"expected {{"milliseconds": N}}: {error}"#))?;
    simulation.latency = Duration::from_millis(milliseconds);
    Ok(())
}

fn set_outage(simulation: &Simulation, cluster: &str, down: bool) -> Result<(), String> {
    let plane = simulation.world.google.control_planes.get(cluster).filter(|it| it.port.is_some());
    let self_managed = simulation.world.self_managed.get(cluster).map(|plane| &plane.unique);
    let unique = plane.map(|plane| &plane.unique).or(self_managed);
    let unique =
        unique.ok_or_else(|| format!("`{cluster}` is not a cluster that runs Kubernetes"))?;
    simulation.outages.set(unique, down);
    Ok(())
}

fn inventory(world: &World) -> Vec<Value> {
    [world.google.inventory(), world.aws.inventory(), world.storage.inventory()].concat()
}

fn plant(world: &mut World, id: &str, body: Map<String, Value>) -> Result<(), String> {
    match id {
        _ if Buckets::owns(id) => world.storage.plant(id, body.into()),
        _ if id.starts_with("arn:") => world.aws.plant(id, body.into()),
        _ => world.google.plant(id, body.into()),
    }
}

fn uproot(world: &mut World, id: &str) -> Result<(), String> {
    match id {
        _ if Buckets::owns(id) => world.storage.uproot(id),
        _ if id.starts_with("arn:") => world.aws.uproot(id),
        _ => world.google.uproot(id),
    }
}

/// Plants all of them, or none.
fn plant_all(world: &mut World, all: Vec<Named>) -> Result<(), String> {
    let mut planted = world.clone();
    all.into_iter().try_for_each(|Named { id, body }| plant(&mut planted, &id, body))?;
    *world = planted;
    Ok(())
}

fn outcome(result: Result<(), String>) -> Reply {
    match result {
        Ok(()) => Reply::json(StatusCode::OK, &json!({})),
        Err(message) => refusal(StatusCode::BAD_REQUEST, &message),
    }
}

/// An error of the sandbox's own, as opposed to one that a cloud would give.
pub fn refusal(status: StatusCode, message: &str) -> Reply {
    Reply::json(status, &json!({ "error": { "code": status.as_u16(), "message": message } }))
}

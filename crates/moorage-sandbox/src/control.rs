//! The routes under `/_sandbox/`, by which a test looks behind the APIs.

use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::exchange::{Reply, Request, percent_decode};
use crate::google::Cloud;
use crate::simulation::Simulation;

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

pub fn handle(simulation: &mut Simulation, request: &Request) -> Reply {
    let route = percent_decode(&request.uri().path()[PREFIX.len()..]);
    match (request.method(), route.as_str(), route.strip_prefix("resources/")) {
        (&Method::GET, "resources", _) => {
            Reply::json(StatusCode::OK, &simulation.world.google.inventory().into())
        }
        (&Method::PUT, _, Some(id)) => match serde_json::from_slice::<Planted>(request.body()) {
            Ok(planted) => {
                simulation.durably(|world| outcome(world.google.plant(id, planted.body.into())))
            }
            Err(error) => outcome(Err(format!(r#"expected {{"body": {{...}}}}: {error}"#))),
        },
        (&Method::PUT, "resources", _) => match serde_json::from_slice(request.body()) {
            Ok(all) => simulation.durably(|world| outcome(plant_all(&mut world.google, all))),
            Err(error) => {
                outcome(Err(format!(r#"expected [{{"id": ..., "body": {{...}}}}]: {error}"#)))
            }
        },
        (&Method::DELETE, _, Some(id)) => {
            simulation.durably(|world| outcome(world.google.uproot(id)))
        }
        (&Method::GET, "requests", _) => Reply::json(StatusCode::OK, &json!(simulation.log)),
        (&Method::POST, "faults", _) => outcome(simulation.faults.add(request.body())),
        (&Method::DELETE, "faults", _) => {
            simulation.faults.clear();
            outcome(Ok(()))
        }
        (&Method::PUT | &Method::DELETE, ..) if let Some(id) = route.strip_prefix("outages/") => {
            outcome(set_outage(simulation, id, request.method() == Method::PUT))
        }
        (method, ..) => refusal(
            StatusCode::NOT_FOUND,
            &format!("there is no control route {method} {PREFIX}{route}"),
        ),
    }
}

fn set_outage(simulation: &Simulation, cluster: &str, down: bool) -> Result<(), String> {
    let plane = simulation.world.google.control_planes.get(cluster).filter(|it| it.port.is_some());
    let plane =
        plane.ok_or_else(|| format!("`{cluster}` is not a cluster that runs Kubernetes"))?;
    simulation.outages.set(&plane.unique, down);
    Ok(())
}

/// Plants all of them, or none.
fn plant_all(cloud: &mut Cloud, all: Vec<Named>) -> Result<(), String> {
    let mut planted = cloud.clone();
    all.into_iter().try_for_each(|Named { id, body }| planted.plant(&id, body.into()))?;
    *cloud = planted;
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

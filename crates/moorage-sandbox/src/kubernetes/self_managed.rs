//! Kubernetes for a cluster that is only machines, known by the tags that kOps puts on them.
//!
//! No machine boots here, so the sandbox stands in for them: it runs the control plane once the
//! cluster's kubeconfig is asked for, and registers a node for each machine.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::api::{Api, Kind, NODES, PODS, SERVICE_ACCOUNTS};
use super::door::Door;
use super::host::Host;
use super::machines::{self, Machine};
use super::programs::{Identity, Programs};
use super::sync::{self, kubelet, scheduler, webhooks};
use crate::authority::Authority;
use crate::control::refusal;
use crate::document::Document;
use crate::exchange::Reply;
use crate::google::container;
use crate::simulation::{Shared, Simulation, World};

const POLL: Duration = Duration::from_millis(100);
/// How often the machines are counted.
const RESYNC: Duration = Duration::from_secs(1);

/// kOps's usual range, and then every other that a manifest may have chosen.
const SERVICE_RANGES: [&str; 4] =
    ["100.64.0.0/10", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];
const SERVICE_CIDRS: Kind = Kind("apis/networking.k8s.io/v1", "servicecidrs");

#[derive(Clone, Serialize, Deserialize)]
pub struct Plane {
    /// A later cluster of its name does not share it.
    pub unique: String,
    authority: Authority,
    /// Where it serves, or why it cannot. `None` while it starts.
    #[serde(skip)]
    outcome: Option<Result<SocketAddr, String>>,
}

/// `GET /_sandbox/kubeconfig/NAME`.
pub fn kubeconfig(simulation: &mut Simulation, name: &str) -> Reply {
    if simulation.world.google.api_port.is_none() {
        return refusal(StatusCode::BAD_REQUEST, "this sandbox was started without --kubernetes");
    }
    if !machines::of(&simulation.world, name).iter().any(|machine| machine.is_control_plane) {
        return refusal(StatusCode::NOT_FOUND, &format!("`{name}` has no control-plane machine"));
    }
    let Some(Plane { authority, outcome, .. }) = simulation.world.self_managed.get(name) else {
        let unique = hex::encode([uuid::Uuid::new_v4().into_bytes(); 2].concat());
        let stored = stored_authority(&simulation.world, name);
        return simulation.durably(|world| {
            match stored.map_or_else(|| Authority::new(&unique), Ok) {
                Ok(authority) => {
                    world
                        .self_managed
                        .insert(name.to_owned(), Plane { unique, authority, outcome: None });
                    starting()
                }
                Err(error) => refusal(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
            }
        });
    };
    let address = match outcome {
        None => return starting(),
        Some(Err(cause)) => return refusal(StatusCode::INTERNAL_SERVER_ERROR, cause),
        Some(Ok(address)) => address,
    };
    let cluster = json!({
        "server": format!("https://{address}"),
        "certificate-authority-data": STANDARD.encode(&authority.certificate),
    });
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{ "name": name, "cluster": cluster }],
        "users": [{ "name": name, "user": { "token": "sandbox" } }],
        "contexts": [{ "name": name, "context": { "cluster": name, "user": name } }],
        "current-context": name,
    });
    Reply::json(StatusCode::OK, &config)
}

/// The cluster's own authority, from where its control-plane machines would read it. A state store
/// that is a folder is out of their reach, and of the sandbox's.
fn stored_authority(world: &World, name: &str) -> Option<Authority> {
    let is_its_keys = |key: &str| {
        matches!(
            key.rsplit('/').collect::<Vec<_>>()[..],
            ["keys.json", "keys", _, "machines", cluster, "_moorage", ..] if cluster == name
        )
    };
    let keys: Value = serde_json::from_slice(&world.storage.newest(is_its_keys)?).ok()?;
    Authority::given(name, keys.text("cluster.certificate"), keys.text("cluster.key"))
}

fn starting() -> Reply {
    refusal(StatusCode::SERVICE_UNAVAILABLE, "its Kubernetes is starting; ask again")
}

pub struct SelfManaged {
    pub name: String,
    pub plane: Plane,
    pub host: Arc<Host>,
    pub simulation: Arc<Shared>,
}

impl SelfManaged {
    /// Runs until the cluster's last machine has gone, or a program fails.
    pub async fn run(self) {
        let failure = self.serve().await.err();
        let mut simulation = self.simulation.lock();
        match failure {
            Some(cause) => self.report(&mut simulation, Err(cause)),
            None => {
                simulation.durably(|world| {
                    world.self_managed.remove(&self.name);
                    Reply::json(StatusCode::OK, &json!({}))
                });
            }
        }
    }

    async fn serve(&self) -> Result<(), String> {
        let Plane { unique, authority, .. } = &self.plane;
        let dns_name = Some(format!("api.internal.{}", self.name));
        let identity = Identity { unique, authority, service_range: SERVICE_RANGES[0], dns_name };
        let mut programs =
            Programs::start(&self.host, &identity).map_err(|error| error.to_string())?;
        programs.become_ready().await?;
        let deadline = Programs::deadline();
        while !self.furnish(&programs.api).await.unwrap_or(false) {
            programs.pause(deadline).await?;
        }
        let address = SocketAddr::from((container::addresses(unique)[0], self.host.api_port));
        let outage = self.simulation.lock().outages.of(unique);
        let door = Door::open(address, programs.address, outage).await;
        let _door = door.map_err(|error| format!("cannot listen on {address}: {error}"))?;
        self.report(&mut self.simulation.lock(), Ok(address));

        let (mut seen, mut counted, mut machines) = (None, Instant::now(), self.machines());
        while !machines.is_empty() {
            sleep(POLL).await;
            programs.check()?;
            let (revision, is_due) =
                (programs.api.revision().await.ok(), counted.elapsed() > RESYNC);
            let known = machines.clone();
            if is_due {
                (counted, machines) = (Instant::now(), self.machines());
            }
            if revision != seen || machines != known {
                // Whatever fails is tried again in the next pass.
                seen = pass(&programs.api, &machines).await.ok().and(revision);
            }
        }
        Ok(())
    }

    /// Tells whether all that a new cluster has is there.
    async fn furnish(&self, api: &Api) -> reqwest::Result<bool> {
        for (index, range) in SERVICE_RANGES.iter().enumerate().skip(1) {
            let name = format!("sandbox-{index}");
            if api.get(SERVICE_CIDRS, "", &name).await?.is_none() {
                api.create(
                    SERVICE_CIDRS,
                    &json!({ "metadata": { "name": name }, "spec": { "cidrs": [range] } }),
                )
                .await?;
            }
        }
        pass(api, &self.machines()).await?;
        Ok(api.get(SERVICE_ACCOUNTS, "default", "default").await?.is_some())
    }

    fn machines(&self) -> Vec<Machine> {
        machines::of(&self.simulation.lock().world, &self.name)
    }

    fn report(&self, simulation: &mut Simulation, outcome: Result<SocketAddr, String>) {
        if let Some(plane) = simulation.world.self_managed.get_mut(&self.name) {
            plane.outcome = Some(outcome);
        }
    }
}

async fn pass(api: &Api, machines: &[Machine]) -> reqwest::Result<()> {
    let mut nodes = api.list(NODES).await?;
    let has_machine = |node: &Value| machines.iter().any(|machine| machine.is(node));
    for node in nodes.extract_if(.., |node| !has_machine(node)).collect::<Vec<_>>() {
        api.delete(NODES, &node).await?;
    }
    for machine in machines {
        if sync::find(&nodes, "", &machine.name).is_none() {
            nodes.extend(api.create(NODES, &machine.node()).await?);
        }
    }
    let mut pods = api.list(PODS).await?;
    for machine in machines {
        let Some(node) = sync::find(&nodes, "", &machine.name) else { continue };
        for pod in machine.mirror_pods(node) {
            if sync::find(&pods, "kube-system", pod.text("metadata.name")).is_none() {
                pods.extend(api.create(PODS, &pod).await?);
            }
        }
    }
    scheduler::bind(api, &mut pods, &nodes, &mut [], &[]).await?;
    kubelet::run(api, &mut pods, &nodes).await?;
    webhooks::answer(api, &pods).await
}

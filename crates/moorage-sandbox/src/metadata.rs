//! Each machine's metadata service: a listener of its own, on loopback.

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use http::StatusCode;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc;

use crate::control::refusal;
use crate::exchange::{Delivery, Reply, Request};
use crate::simulation::{Simulation, World};
use crate::{aws, google};

/// An instance, by its id in the inventory. A request that came in at its metadata service has
/// it as an extension.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Machine {
    Ec2(String),
    Gce(String),
}

/// The services that were asked for. They last as long as the server that runs them.
#[derive(Default)]
pub struct Listeners {
    addresses: BTreeMap<Machine, SocketAddr>,
    server: Option<mpsc::UnboundedSender<(TcpListener, Machine)>>,
}

impl Listeners {
    /// The listeners that are opened from now on, for the caller to serve.
    pub fn subscribe(&mut self) -> mpsc::UnboundedReceiver<(TcpListener, Machine)> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.server = Some(sender);
        receiver
    }

    fn address_of(&mut self, machine: Machine) -> io::Result<SocketAddr> {
        if let Some(address) = self.addresses.get(&machine) {
            return Ok(*address);
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let served = self.server.as_ref().and_then(|to| to.send((listener, machine.clone())).ok());
        served.ok_or_else(|| io::Error::other("the sandbox has stopped"))?;
        self.addresses.insert(machine, address);
        Ok(address)
    }
}

/// `POST /_sandbox/metadata`.
pub fn open(simulation: &mut Simulation, request: &Request) -> Reply {
    #[derive(Deserialize)]
    struct Wanted {
        id: String,
    }

    let Ok(Wanted { id }) = serde_json::from_slice(request.body()) else {
        return refusal(StatusCode::BAD_REQUEST, r#"expected {"id": INSTANCE}"#);
    };
    let World { aws, google, .. } = &simulation.world;
    let on_gce = || google::metadata::is_machine(google, &id).then(|| Machine::Gce(id.clone()));
    let Some(machine) = aws::metadata::find(aws, &id).map(Machine::Ec2).or_else(on_gce) else {
        return refusal(StatusCode::NOT_FOUND, &format!("`{id}` is not an instance that exists"));
    };
    match simulation.metadata.address_of(machine) {
        Ok(address) => Reply::json(StatusCode::OK, &json!({ "url": format!("http://{address}") })),
        Err(error) => {
            refusal(StatusCode::INTERNAL_SERVER_ERROR, &format!("cannot listen: {error}"))
        }
    }
}

/// A machine that has gone or is stopped answers nothing.
pub fn answer(world: &World, machine: &Machine, request: &Request) -> Delivery {
    let reply = match machine {
        Machine::Ec2(arn) => aws::metadata::serve(&world.aws, arn, request),
        Machine::Gce(id) => google::metadata::serve(&world.google, id, request),
    };
    reply.map_or(Delivery::Lose, Delivery::Send)
}

/// The reply by which either cloud refuses, which says no more than its status.
pub fn plain(status: StatusCode) -> Reply {
    Reply::new(status, "text/plain", status.canonical_reason().unwrap_or_default())
}

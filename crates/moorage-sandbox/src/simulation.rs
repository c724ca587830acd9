//! The way of every request: faults, the API that it is meant for, the disk, the log.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use http::{Method, StatusCode};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::document::remove_everywhere;
use crate::exchange::{Delivery, Reply, Request, Unreachable, Writes};
use crate::faults::{Effect, Faults};
use crate::folder::Folder;
use crate::outages::Outages;
use crate::{Error, Options, control, google, kubernetes, storage};

/// Everything that outlives a restart.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct World {
    pub google: google::Cloud,
    #[serde(default)]
    pub storage: storage::Buckets,
}

#[derive(Serialize)]
pub struct LoggedRequest {
    seq: usize,
    method: String,
    path: String,
    query: String,
    body: Value,
    status: u16,
    mutating: bool,
}

pub struct Simulation {
    pub world: World,
    pub faults: Faults,
    pub outages: Outages,
    pub log: Vec<LoggedRequest>,
    folder: Option<Folder>,
    closed: bool,
    latency: Duration,
    operation_time: Duration,
}

impl Simulation {
    pub fn open(options: &Options) -> Result<Self, Error> {
        let folder = options.dir.as_deref().map(Folder::lock).transpose()?;
        Ok(Self {
            world: folder.as_ref().map(Folder::load).transpose()?.unwrap_or_default(),
            faults: Faults::default(),
            outages: Outages::default(),
            log: Vec::new(),
            folder,
            closed: false,
            latency: options.latency,
            operation_time: options.operation_time,
        })
    }

    /// Frees the folder. A request still in flight gets no answer, as it could not be saved.
    pub fn close(&mut self) {
        self.closed = true;
        self.folder = None;
    }

    pub fn handle(&mut self, mut request: Request) -> Delivery {
        if self.closed {
            return Delivery::Lose;
        }
        if let Some(reply) = kubernetes::callbacks::answer(&request) {
            return Delivery::Send(reply);
        }
        self.world.google.advance(Timestamp::now());
        if request.uri().path().starts_with(control::PREFIX) {
            return Delivery::Send(control::handle(self, &request));
        }

        let mutating = is_mutating(&request);
        let received = logged_body(&request);
        let effect = self.faults.strike(&request, mutating);
        if let Some(Effect::DropField(path)) = &effect
            && received.is_object()
        {
            let mut body = received.clone();
            remove_everywhere(&mut body, path);
            *request.body_mut() = body.to_string().into();
        }
        if let Some(Effect::Unreachable(place)) = &effect {
            request.extensions_mut().insert(Unreachable(place.clone()));
        }

        let operation_time = self.operation_time;
        let writes = if effect == Some(Effect::Ignore) { Writes::Discard } else { Writes::Keep };
        let serve = |world: &mut World| dispatch(world, &request, writes, operation_time);
        let mut reply = match effect {
            Some(Effect::Status(status)) if storage::Service::of(&request).is_some() => {
                storage::failure(status.into())
            }
            Some(Effect::Status(status)) => google::failure(&request, status.into()),
            _ if mutating => self.durably(serve),
            _ => serve(&mut self.world),
        };
        reply.delay = reply.delay.saturating_add(self.latency);

        self.log.push(LoggedRequest {
            seq: self.log.len() + 1,
            method: request.method().to_string(),
            path: request.uri().path().to_owned(),
            query: request.uri().query().unwrap_or_default().to_owned(),
            body: received,
            status: reply.response.status().as_u16(),
            mutating,
        });
        match effect {
            Some(Effect::LoseReply) => Delivery::Lose,
            Some(Effect::Hang) => Delivery::Withhold,
            _ => Delivery::Send(reply),
        }
    }

    /// Lets a controller work on the cloud, and saves what it changes.
    pub fn behind_the_apis<T>(
        &mut self,
        work: impl FnOnce(&mut google::Cloud) -> T,
    ) -> Result<T, String> {
        if self.closed {
            return Err("the sandbox has stopped".to_owned());
        }
        let before = self.world.google.revision();
        let outcome = work(&mut self.world.google);
        if let Some(folder) =
            self.folder.as_ref().filter(|_| self.world.google.revision() != before)
        {
            folder
                .save(&self.world)
                .map_err(|error| format!("the sandbox cannot save its data: {error}"))?;
        }
        Ok(outcome)
    }

    /// Makes a change and saves it before it is acknowledged. What cannot be saved is undone.
    pub fn durably(&mut self, change: impl FnOnce(&mut World) -> Reply) -> Reply {
        let Some(folder) = &self.folder else {
            return change(&mut self.world);
        };
        let before = self.world.clone();
        let reply = change(&mut self.world);
        match folder.save(&self.world) {
            Ok(()) => reply,
            Err(error) => {
                self.world = before;
                let message = format!("the sandbox cannot save its data: {error}");
                control::refusal(StatusCode::INTERNAL_SERVER_ERROR, &message)
            }
        }
    }
}

fn dispatch(
    world: &mut World,
    request: &Request,
    writes: Writes,
    operation_time: Duration,
) -> Reply {
    if let Some(service) = storage::Service::of(request) {
        return storage::serve(&mut world.storage, service, request, writes);
    }
    google::serve(&mut world.google, request, writes, operation_time)
        .unwrap_or_else(|| google::no_such_method(request))
}

fn is_mutating(request: &Request) -> bool {
    !matches!(*request.method(), Method::GET | Method::HEAD | Method::OPTIONS)
        && !google::only_reads(request)
}

fn logged_body(request: &Request) -> Value {
    let body = request.body();
    // An object may be a secret.
    if body.is_empty() || storage::Service::of(request).is_some() {
        return Value::Null;
    }
    serde_json::from_slice(body).unwrap_or_else(|_| String::from_utf8_lossy(body).into())
}

/// The one simulation behind all connections. Requests take effect one at a time.
pub struct Shared(Mutex<Simulation>);

impl Shared {
    pub fn new(simulation: Simulation) -> Self {
        Self(Mutex::new(simulation))
    }

    pub fn lock(&self) -> MutexGuard<'_, Simulation> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

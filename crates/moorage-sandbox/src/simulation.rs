//! The way of every request: faults, the API that it is meant for, the disk, the log.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use http::StatusCode;
use serde::{Deserialize, Serialize};

use crate::api::Api;
use crate::exchange::{Delivery, Reply, Request};
use crate::faults::{Effect, Faults};
use crate::folder::Folder;
use crate::log::Log;
use crate::outages::Outages;
use crate::{Error, Options, aws, clock, control, google, kubernetes, metadata, storage};

/// Everything that outlives a restart.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct World {
    pub google: google::Cloud,
    #[serde(default)]
    pub storage: storage::Buckets,
    #[serde(default)]
    pub aws: aws::Cloud,
    /// By the cluster's name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub self_managed: BTreeMap<String, kubernetes::self_managed::Plane>,
}

pub struct Simulation {
    pub world: World,
    pub faults: Faults,
    pub outages: Outages,
    pub log: Log,
    pub metadata: metadata::Listeners,
    folder: Option<Folder>,
    closed: bool,
    pub latency: Duration,
    operation_time: Duration,
}

impl Simulation {
    pub fn open(options: &Options) -> Result<Self, Error> {
        let folder = options.dir.as_deref().map(Folder::lock).transpose()?;
        let mut world = folder.as_ref().map(Folder::load).transpose()?.unwrap_or_default();
        world.aws.consistency_lag = options.consistency_lag;
        world.google.consistency_lag = options.consistency_lag;
        Ok(Self {
            world,
            faults: Faults::default(),
            outages: Outages::default(),
            log: Log::default(),
            metadata: metadata::Listeners::default(),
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

    pub fn handle(&mut self, request: Request) -> Delivery {
        if self.closed {
            return Delivery::Lose;
        }
        if let Some(reply) = kubernetes::callbacks::answer(&request) {
            return Delivery::Send(reply);
        }
        let now = clock::now();
        self.world.google.advance(now);
        self.world.aws.advance(now);
        if let Some(machine) = request.extensions().get() {
            return metadata::answer(&self.world, machine, &request);
        }
        if request.uri().path().starts_with(control::PREFIX) {
            return Delivery::Send(control::handle(self, &request));
        }

        let api = Api::of(&request);
        let mutating = api.is_mutating();
        let effect = self.faults.strike(&request, api.action().as_deref(), mutating);
        let operation_time = self.operation_time;
        let serve = |world: &mut World| api.serve(world, effect.as_ref(), operation_time);
        let mut reply = match effect {
            Some(Effect::Status(status)) => api.failure(status.into()),
            _ if mutating => self.durably(serve),
            _ => serve(&mut self.world),
        };
        reply.delay = reply.delay.saturating_add(self.latency);

        self.log.add(&request, &api, &mut reply);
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

//! A sandbox with no port.

use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response};

use crate::clock::RuntimeClock;
use crate::exchange::Delivery;
use crate::simulation::{Shared, Simulation};
use crate::{Error, Options};

/// A sandbox that is called and not connected to, for a caller that carries the requests itself.
///
/// Its time is tokio's, so on a paused runtime a long operation takes no real time. It has no
/// port, no metadata services and no Kubernetes.
pub struct Direct {
    simulation: Shared,
    clock: RuntimeClock,
}

impl Direct {
    /// The options `port` and `kubernetes` are for [`Sandbox::start`](crate::Sandbox::start) alone.
    pub fn open(options: &Options) -> Result<Self, Error> {
        let simulation = Shared::new(Simulation::open(options)?);
        Ok(Self { simulation, clock: RuntimeClock::start() })
    }

    /// The reply, and how long it is to be held back. A fault may leave none.
    pub fn answer(&self, request: Request<Bytes>) -> Option<(Response<Bytes>, Duration)> {
        match self.clock.holding(|| self.simulation.lock().handle(request)) {
            Delivery::Send(reply) => Some((reply.response, reply.delay)),
            Delivery::Lose | Delivery::Withhold => None,
        }
    }
}

impl std::fmt::Debug for Direct {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Direct").finish_non_exhaustive()
    }
}

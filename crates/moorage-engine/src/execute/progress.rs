//! What the executor tells its observer.

use moorage_core::{Address, Problem};

use super::Run;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    Creating,
    Updating,
    Deleting,
    /// For an operation that an earlier run began.
    Waiting,
    /// The commands that the files attach to it.
    Provisioning,
    /// Having a cluster remove its load balancers.
    WindingDown,
}

#[derive(Clone, Debug)]
pub enum Event {
    Started(Address, Activity),
    Succeeded(Address, Activity),
    /// It failed, or the run stopped watching it.
    Ended(Address, Activity),
    /// A line from one of its commands.
    Output(Address, String),
    Warning(Problem),
}

/// Reports its end when dropped, however that comes about.
pub(super) struct Task<'a> {
    observer: &'a (dyn Fn(Event) + Sync),
    address: Address,
    activity: Activity,
    succeeded: bool,
}

impl Task<'_> {
    pub fn succeed(mut self) {
        self.succeeded = true;
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        let event = if self.succeeded { Event::Succeeded } else { Event::Ended };
        (self.observer)(event(self.address.clone(), self.activity));
    }
}

impl Run<'_> {
    pub(super) fn begin(&self, address: &Address, activity: Activity) -> Task<'_> {
        (self.observer)(Event::Started(address.clone(), activity));
        Task { observer: self.observer, address: address.clone(), activity, succeeded: false }
    }
}

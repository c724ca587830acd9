//! Kubernetes APIs that have been taken down on purpose.

use std::collections::BTreeSet;

use tokio::sync::watch;

/// By the `id` in a cluster's body, so that a later cluster of its name starts out well.
#[derive(Default)]
pub struct Outages(watch::Sender<BTreeSet<String>>);

impl Outages {
    pub fn set(&self, unique: &str, down: bool) {
        self.0.send_if_modified(
            |all| if down { all.insert(unique.into()) } else { all.remove(unique) },
        );
    }

    pub fn of(&self, unique: &str) -> Outage {
        Outage { unique: unique.to_owned(), all: self.0.subscribe() }
    }
}

/// A view of one cluster's outages.
#[derive(Clone)]
pub struct Outage {
    unique: String,
    all: watch::Receiver<BTreeSet<String>>,
}

impl Outage {
    pub fn is_on(&self) -> bool {
        self.all.borrow().contains(&self.unique)
    }

    /// Returns once there is one, or the sandbox is gone.
    pub async fn wait(&mut self) {
        let _ = self.all.wait_for(|all| all.contains(&self.unique)).await;
    }
}

//! What this process has just made, and the rest of Google may not know of yet.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::time::Instant;

use super::{Api, ApiError, Request};

const API_LAG: Duration = Duration::from_secs(5 * 60);
const ACCOUNT_LAG: Duration = Duration::from_secs(2 * 60);

/// Until when each is new, by a service's name or an account's address.
#[derive(Default)]
pub(crate) struct Newcomers(Mutex<HashMap<String, Instant>>);

impl Newcomers {
    /// An API goes on refusing for a while after it is enabled.
    pub fn note_service(&self, service: &str) {
        // Enabling GKE enables Compute too.
        let implied = (service == Api::Container.host()).then(|| Api::Compute.host());
        let services = implied.into_iter().chain([service.to_owned()]);
        self.entries().extend(services.map(|service| (service, Instant::now() + API_LAG)));
    }

    /// One of IAM's replicas may show a new account while the next does not.
    pub fn note_account(&self, email: &str) {
        self.entries().insert(email.to_owned(), Instant::now() + ACCOUNT_LAG);
    }

    pub fn forget(&self, name: &str) {
        self.entries().remove(name);
    }

    /// Whether `error` means only that `request` came too early.
    pub(super) fn explain(&self, request: &Request, error: &ApiError) -> bool {
        if error.is_api_disabled() {
            return self.is_new(&request.api.host());
        }
        request.api == Api::Iam
            && (error.is_not_found() || error.is_denied_or_missing())
            && request.segments.last().is_some_and(|account| self.is_new(account))
    }

    fn is_new(&self, name: &str) -> bool {
        self.entries().get(name).is_some_and(|until| Instant::now() < *until)
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<String, Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

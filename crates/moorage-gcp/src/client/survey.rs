//! Replies that the reads before a plan share: fifty grants in one policy take one request.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use moorage_core::{ConnectionName, Json};
use tokio::sync::OnceCell;
use url::Url;

use super::ApiError;

type Reply = Arc<OnceCell<Result<Json, ApiError>>>;

/// Keyed by connection too, since other credentials may get another answer.
#[derive(Default)]
pub(super) struct Survey(Mutex<HashMap<(ConnectionName, Url), Reply>>);

impl Survey {
    pub async fn share(
        &self,
        connection: &ConnectionName,
        url: Url,
        fetch: impl Future<Output = Result<Json, ApiError>>,
    ) -> Result<Json, ApiError> {
        let key = (connection.clone(), url);
        let reply = self.replies().entry(key.clone()).or_default().clone();
        let result = reply.get_or_init(|| fetch).await.clone();
        if result.as_ref().is_err_and(|error| !error.is_not_found()) {
            // Those who were waiting share the failure. Whoever comes later tries again.
            self.replies().remove(&key);
        }
        result
    }

    /// Forgets every reply when the guard is dropped, however the write that holds it ends.
    pub fn writing(&self) -> Writing<'_> {
        Writing(self)
    }

    fn replies(&self) -> MutexGuard<'_, HashMap<(ConnectionName, Url), Reply>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Writing<'a>(&'a Survey);

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        self.0.replies().clear();
    }
}

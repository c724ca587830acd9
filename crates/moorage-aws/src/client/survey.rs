//! Replies that the reads before a plan share: a hundred subnets take one listing.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tokio::sync::OnceCell;

use super::ApiError;

type Slot<T> = Arc<OnceCell<Result<T, ApiError>>>;

pub(super) struct Survey<K, T>(Mutex<HashMap<K, Slot<T>>>);

impl<K: Clone + Eq + Hash, T: Clone> Survey<K, T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub async fn share(
        &self,
        key: K,
        fetch: impl Future<Output = Result<T, ApiError>>,
    ) -> Result<T, ApiError> {
        let slot = self.slots().entry(key.clone()).or_default().clone();
        let result = slot.get_or_init(|| fetch).await.clone();
        if result.as_ref().is_err_and(|error| error.is_transient() || error.is_throttling()) {
            // Those who were waiting share the failure. Whoever comes later tries again.
            self.slots().remove(&key);
        }
        result
    }

    pub fn forget(&self) {
        self.slots().clear();
    }

    fn slots(&self) -> MutexGuard<'_, HashMap<K, Slot<T>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

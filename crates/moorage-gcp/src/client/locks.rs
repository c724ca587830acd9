//! Locks by name, for writes that Google does not let overlap.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use tokio::sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock};

#[derive(Default)]
pub(crate) struct Locks(Mutex<HashMap<String, Arc<RwLock<()>>>>);

impl Locks {
    /// Waits until nobody else holds `key`.
    pub async fn exclusive(&self, key: &str) -> OwnedRwLockWriteGuard<()> {
        self.named(key).write_owned().await
    }

    /// Waits until nobody holds `key` exclusively.
    pub async fn shared(&self, key: &str) -> OwnedRwLockReadGuard<()> {
        self.named(key).read_owned().await
    }

    fn named(&self, key: &str) -> Arc<RwLock<()>> {
        let mut locks = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        locks.entry(key.to_owned()).or_default().clone()
    }
}

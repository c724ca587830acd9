//! The locked state of a run that writes.

use std::sync::{Mutex, MutexGuard, PoisonError};

use moorage_core::Problem;
use moorage_store::{Lease, Store};

use crate::{
    Realm, State,
    state::{Stored, problem, to_bytes},
};

/// Edits are made in memory, and are durable once a [`commit`](Self::commit) that began after
/// them has returned. Steps that commit at the same time share one write.
pub struct Journal {
    store: Store,
    lease: Lease,
    state: Mutex<State>,
    written: tokio::sync::Mutex<Written>,
}

struct Written {
    state: State,
    secrets: Option<Stored>,
    /// Whether this run stored those secrets, so that no kept revision needs them.
    secrets_are_new: bool,
}

impl Journal {
    /// Takes the lock. `realm` is `None` for a run that calls no cloud.
    pub async fn open(
        store: &Store,
        realm: Option<Realm>,
        operation: &str,
    ) -> Result<Self, Problem> {
        let lease = store.lock(operation).await.map_err(problem)?;
        let opened = async {
            let (state, secrets) = match lease.document() {
                Some(bytes) => State::parse(store, bytes).await?,
                None => (State::new(realm.unwrap_or(Realm::Cloud)), None),
            };
            let realm = realm.unwrap_or(state.realm);
            Ok((state.for_realm(realm, store)?, secrets))
        };
        match opened.await {
            Ok((state, secrets)) => {
                let written = Written { state: state.clone(), secrets, secrets_are_new: false };
                Ok(Self {
                    store: store.clone(),
                    lease,
                    state: state.into(),
                    written: written.into(),
                })
            }
            Err(problem) => {
                // The first problem is the one to tell. An unreleased lease lapses.
                let _ = lease.release().await;
                Err(problem)
            }
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes nothing if nothing has changed.
    pub async fn commit(&self) -> Result<(), Problem> {
        let mut written = self.written.lock().await;
        let mut state = State { serial: written.state.serial, ..self.state().clone() };
        if state == written.state {
            return Ok(());
        }
        state.serial += 1;
        let mut public = state.clone();
        // Secrets go first and under a new name, so the document never names what is not there.
        let secrets = match (public.take_secrets(), &written.secrets) {
            (None, _) => None,
            (Some(secrets), Some(stored)) if secrets == stored.secrets => Some(stored.clone()),
            (Some(secrets), _) => {
                let name = format!("values-{}", uuid::Uuid::new_v4().simple());
                self.store.put_secret(&name, to_bytes(&secrets)).await.map_err(problem)?;
                Some(Stored { name, secrets })
            }
        };
        let name = secrets.as_ref().map(|stored| stored.name.clone());
        self.lease.write(public.into_bytes(name.clone())).await.map_err(problem)?;
        self.state().serial = state.serial;
        written.state = state;

        let earlier = std::mem::replace(&mut written.secrets, secrets).map(|stored| stored.name);
        if earlier != name
            && std::mem::replace(&mut written.secrets_are_new, true)
            && let Some(superseded) = earlier
        {
            self.store.delete_secret(&superseded).await.map_err(problem)?;
        }
        Ok(())
    }

    /// Completes if another run takes the lock away.
    pub(crate) async fn lost(&self) {
        self.lease.lost().await;
    }

    /// Releases the lock. What was not committed is dropped.
    pub async fn close(self) -> Result<(), Problem> {
        self.lease.release().await.map_err(problem)
    }
}

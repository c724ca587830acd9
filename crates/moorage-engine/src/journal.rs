//! The locked state of a run that writes.

use std::sync::{
    Mutex, MutexGuard, PoisonError,
    atomic::{AtomicU64, Ordering},
};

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
    /// How many copies of the state have been taken to be written.
    copies: AtomicU64,
    written: tokio::sync::Mutex<Written>,
}

struct Written {
    state: State,
    /// The number of the last copy that is durable.
    copy: u64,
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
                let written =
                    Written { state: state.clone(), copy: 0, secrets, secrets_are_new: false };
                Ok(Self {
                    store: store.clone(),
                    lease,
                    state: state.into(),
                    copies: AtomicU64::new(0),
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
        let copies_before = self.copies.load(Ordering::SeqCst);
        let mut written = self.written.lock().await;
        // A copy that was taken while this call waited has the caller's edits in it.
        if written.copy > copies_before {
            return Ok(());
        }
        // Steps that are ready to run may be about to commit too.
        tokio::task::yield_now().await;
        let copy = self.copies.fetch_add(1, Ordering::SeqCst) + 1;
        let mut state = {
            let mut current = self.state();
            current.serial = written.state.serial;
            if *current == written.state {
                written.copy = copy;
                return Ok(());
            }
            current.clone()
        };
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
        (written.state, written.copy) = (state, copy);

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
    pub async fn lost(&self) {
        self.lease.lost().await;
    }

    /// Releases the lock. What was not committed is dropped.
    pub async fn close(self) -> Result<(), Problem> {
        self.lease.release().await.map_err(problem)
    }
}

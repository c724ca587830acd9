//! The lock of a bucket, when its holder is on another machine.

use std::time::Duration;

use moorage_store::Error;
use serde_json::{Value, json};

use crate::backend::{Backend, on_backends, soon};

/// Its clock is centuries ahead, and its term is short.
const SAMPLE: &str = include_str!("../samples/lock-v1.json");

on_backends!([gcs, s3]:
    the_sample_lock_names_its_holder,
    a_lock_is_written_in_the_samples_form,
    an_unrenewed_lease_is_watched_and_then_taken_over,
    a_lease_that_is_being_renewed_is_not_taken_over,
    a_dead_pid_proves_nothing_about_another_boot_or_namespace,
    a_holder_keeps_renewing,
    a_holder_that_was_taken_over_cannot_write,
    a_damaged_lock_is_refused_until_it_is_unlocked,
    a_newer_lock_is_refused_and_left_alone,
);

fn sample() -> Value {
    serde_json::from_str(SAMPLE).unwrap()
}

async fn stored_lock(backend: &Backend) -> Value {
    serde_json::from_str(&backend.fetch("lock.json").await).unwrap()
}

async fn the_sample_lock_names_its_holder(backend: Backend) {
    backend.plant("lock.json", SAMPLE).await;

    let holder = backend.open().await.force_unlock().await.unwrap().unwrap();

    assert_eq!(
        holder.to_string(),
        "ada on build-7 (pid 4242), running `destroy` since 2999-03-01T09:30:00Z"
    );
}

async fn a_lock_is_written_in_the_samples_form(backend: Backend) {
    let keys = |value: &Value| value.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    let _lease = backend.open().await.lock("apply").await.unwrap();

    let written = stored_lock(&backend).await;

    assert_eq!(written["format_version"], sample()["format_version"]);
    assert_eq!(keys(&written), keys(&sample()));
    assert_eq!(keys(&written["holder"]), keys(&sample()["holder"]));
}

async fn an_unrenewed_lease_is_watched_and_then_taken_over(backend: Backend) {
    backend.plant("lock.json", SAMPLE).await;

    let lease = soon(backend.open().await.lock("apply")).await.unwrap();

    assert!(backend.count("GET", "lock").await > 1);
    lease.write("ours").await.unwrap();
}

async fn a_lease_that_is_being_renewed_is_not_taken_over(backend: Backend) {
    let mut lock = sample();
    lock["term_ms"] = json!(15_000);
    // By its own clock the lease ran out long ago.
    lock["holder"]["since"] = json!("1999-01-01T00:00:00Z");

    let error = contend_with_renewals(&backend, lock).await;

    assert!(error.to_string().contains("locked by ada on build-7"), "{error}");
}

async fn a_dead_pid_proves_nothing_about_another_boot_or_namespace(backend: Backend) {
    let lease = backend.open().await.lock("apply").await.unwrap();
    let mut ours = stored_lock(&backend).await;
    lease.release().await.unwrap();
    ours["holder"]["pid"] = json!(i32::MAX);

    for field in ["/holder/host", "/holder/process/boot_id", "/holder/process/pid_namespace"] {
        let mut lock = ours.clone();
        if let Some(value) = lock.pointer_mut(field) {
            *value = json!("elsewhere");
        }
        let error = contend_with_renewals(&backend, lock).await;
        assert!(matches!(error, Error::Locked { .. }), "{field}: {error}");
    }
}

/// Plays a holder on another machine for as long as we try to lock.
async fn contend_with_renewals(backend: &Backend, mut lock: Value) -> Error {
    backend.plant("lock.json", &lock.to_string()).await;
    let store = backend.open().await;
    let renew = async {
        for renewals in 100.. {
            tokio::time::sleep(Duration::from_millis(200)).await;
            lock["renewals"] = json!(renewals);
            backend.plant("lock.json", &lock.to_string()).await;
        }
    };
    tokio::select! {
        outcome = soon(store.lock("apply")) => outcome.unwrap_err(),
        () = renew => unreachable!(),
    }
}

async fn a_holder_keeps_renewing(backend: Backend) {
    let store = backend.open().await.with_lease_term(Duration::from_millis(700));
    let lease = store.lock("apply").await.unwrap();

    soon(async {
        while stored_lock(&backend).await["renewals"].as_u64().unwrap() < 3 {
            lease.write("busy").await.unwrap();
        }
    })
    .await;

    assert!(!lease.is_lost());
}

async fn a_holder_that_was_taken_over_cannot_write(backend: Backend) {
    let store = backend.open().await;
    let lease = store.lock("apply").await.unwrap();
    backend.plant("lock.json", SAMPLE).await;

    assert!(matches!(lease.write("too late").await, Err(Error::LeaseLost { .. })));
    lease.release().await.unwrap();

    assert_eq!(store.read().await.unwrap(), None);
    assert_eq!(backend.fetch("lock.json").await, SAMPLE);
}

async fn a_damaged_lock_is_refused_until_it_is_unlocked(backend: Backend) {
    let store = backend.open().await;
    backend.plant("lock.json", &SAMPLE[..40]).await;

    assert!(matches!(store.lock("apply").await, Err(Error::DamagedLock { .. })));
    assert_eq!(store.force_unlock().await.unwrap(), None);
    store.lock("apply").await.unwrap();
}

async fn a_newer_lock_is_refused_and_left_alone(backend: Backend) {
    let store = backend.open().await;
    let newer = r#"{"format_version": 2}"#;
    backend.plant("lock.json", newer).await;

    assert!(matches!(store.lock("apply").await, Err(Error::NewerLock { version: 2, .. })));
    assert!(matches!(store.force_unlock().await, Err(Error::NewerLock { .. })));
    assert_eq!(backend.fetch("lock.json").await, newer);
}

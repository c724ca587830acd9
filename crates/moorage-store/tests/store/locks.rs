//! What holds for the lock of every kind of store.

use std::time::Duration;

use moorage_store::Error;
use tokio::task::JoinSet;

use crate::backend::{Backend, on_backends, soon, text};
use crate::other_process::OtherProcess;

on_backends!([folder, gcs, s3]:
    a_second_run_is_refused_and_told_who_holds_the_lock,
    of_many_runs_at_once_one_gets_the_lock,
    a_dropped_lease_is_released,
    a_forced_unlock_names_the_holder_and_ends_its_writes,
    a_holder_hears_of_a_forced_unlock_without_writing,
    a_forced_unlock_of_a_free_store_finds_nobody,
);

#[cfg(target_os = "linux")]
on_backends!([folder, gcs, s3]: the_lock_of_a_killed_run_is_taken_without_waiting_out_its_term);

async fn a_second_run_is_refused_and_told_who_holds_the_lock(backend: Backend) {
    let _first = backend.open().await.lock("apply").await.unwrap();

    let error = backend.open().await.lock("destroy").await.unwrap_err();

    let Error::Locked { holder: Some(holder), .. } = &error else { panic!("{error}") };
    assert_eq!((holder.pid, holder.operation.as_str()), (std::process::id(), "apply"));
    let (message, place) = (error.to_string(), backend.location().to_string());
    for part in [&holder.user, &holder.host, &place, "`apply` since 20", "moorage state unlock"] {
        assert!(message.contains(part), "{part} is not in: {message}");
    }
}

async fn of_many_runs_at_once_one_gets_the_lock(backend: Backend) {
    let store = backend.open().await;
    // First with no lock object, then with a released one.
    for _ in 0..2 {
        let mut runs = JoinSet::new();
        for store in vec![store.clone(); 8] {
            runs.spawn(async move { store.lock("apply").await });
        }
        let (mut won, lost): (Vec<_>, Vec<_>) =
            runs.join_all().await.into_iter().partition(Result::is_ok);

        assert_eq!(won.len(), 1);
        assert!(lost.iter().all(|run| matches!(run, Err(Error::Locked { .. }))), "{lost:?}");
        won.remove(0).unwrap().release().await.unwrap();
    }
}

async fn the_lock_of_a_killed_run_is_taken_without_waiting_out_its_term(backend: Backend) {
    let store = backend.open().await;
    // A process is as dead before its parent collects it as after.
    for collected in [true, false] {
        let mut other = OtherProcess::start(OtherProcess::command(&backend));
        assert_eq!(other.outcome().await, "locked");
        let error = store.lock("apply").await.unwrap_err();
        assert!(error.to_string().contains(&format!("(pid {})", other.id())), "{error}");

        other.kill(collected);

        let lease = soon(store.lock("apply")).await.unwrap();
        assert_eq!(lease.document().unwrap(), b"from the other process");
        lease.release().await.unwrap();
    }
}

async fn a_dropped_lease_is_released(backend: Backend) {
    let store = backend.open().await;
    drop(store.lock("apply").await.unwrap());

    soon(async {
        while let Err(error) = store.lock("apply").await {
            assert!(matches!(error, Error::Locked { .. }), "{error}");
        }
    })
    .await;
}

async fn a_forced_unlock_names_the_holder_and_ends_its_writes(backend: Backend) {
    let store = backend.open().await;
    let first = store.lock("apply").await.unwrap();
    first.write("first").await.unwrap();

    assert_eq!(store.force_unlock().await.unwrap().unwrap().operation, "apply");
    let second = store.lock("destroy").await.unwrap();

    assert!(matches!(first.write("too late").await, Err(Error::LeaseLost { .. })));
    assert!(first.is_lost());
    assert_eq!(text(store.read().await), "first");

    first.release().await.unwrap();
    assert!(matches!(store.lock("third").await, Err(Error::Locked { .. })));
    second.write("second").await.unwrap();
}

async fn a_holder_hears_of_a_forced_unlock_without_writing(backend: Backend) {
    let store = backend.open().await.with_lease_term(Duration::from_millis(1400));
    let lease = store.lock("apply").await.unwrap();
    assert!(!lease.is_lost());

    store.force_unlock().await.unwrap();

    soon(lease.lost()).await;
    assert!(lease.is_lost());
}

async fn a_forced_unlock_of_a_free_store_finds_nobody(backend: Backend) {
    let store = backend.open().await;
    assert_eq!(store.force_unlock().await.unwrap(), None);
    store.lock("apply").await.unwrap().release().await.unwrap();
    assert_eq!(store.force_unlock().await.unwrap(), None);
}

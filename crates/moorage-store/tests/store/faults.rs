//! Buckets that throttle, fail and lose replies.

use std::time::Duration;

use moorage_store::{Access, Error, Location, SecretWrite, Store};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use crate::backend::{Backend, on_backends, soon, text};

on_backends!([gcs, s3]:
    a_run_survives_the_loss_of_any_one_reply,
    throttling_and_server_errors_are_retried,
    an_abandoned_write_is_not_taken_for_someone_elses,
    a_renewal_that_hangs_does_not_stop_the_next,
    a_check_of_the_lock_that_hangs_gives_way_to_a_renewal,
    a_download_that_hangs_is_tried_again,
    a_denied_read_is_not_an_empty_store,
    a_denied_write_is_an_error_and_may_be_repeated,
    a_lock_is_given_back_if_the_document_cannot_be_read,
);

async fn a_run_survives_the_loss_of_any_one_reply(backend: Backend) {
    // The lock, the revision, the document twice, the secret and the release.
    for nth in 1..=6 {
        let location = backend.location().join(&nth.to_string());
        let store = Store::open(location, backend.access()).await.unwrap();
        let store = store.with_lease_term(Duration::from_secs(3600));
        backend.plant(&format!("{nth}/state.json"), "zero").await;
        backend.inject(json!({"method": "PUT", "nth": nth, "effect": "lose-reply"})).await;

        let lease = store.lock("apply").await.unwrap();
        lease.write("one").await.unwrap();
        lease.write("two").await.unwrap();
        assert_eq!(store.put_secret("key", "value").await.unwrap(), SecretWrite::Created);
        lease.release().await.unwrap();

        assert_eq!(text(store.read().await), "two");
        assert_eq!(store.revisions().await.unwrap().len(), 1);
        assert_eq!(store.force_unlock().await.unwrap(), None);
    }
}

async fn throttling_and_server_errors_are_retried(backend: Backend) {
    let store = backend.open().await;
    let lease = store.lock("apply").await.unwrap();
    for status in [429, 503] {
        let before = backend.count("PUT", "state").await;
        let effect = json!({"status": status});
        backend
            .inject(json!({"method": "PUT", "path": "state", "times": 2, "effect": effect}))
            .await;

        lease.write(status.to_string()).await.unwrap();

        assert_eq!(backend.count("PUT", "state").await - before, 3);
        assert_eq!(text(store.read().await), status.to_string());
    }
}

async fn an_abandoned_write_is_not_taken_for_someone_elses(backend: Backend) {
    let store = backend.open().await;
    let lease = store.lock("apply").await.unwrap();
    backend.inject(json!({"method": "PUT", "path": "state", "times": 1, "effect": "hang"})).await;
    tokio::select! {
        outcome = lease.write("abandoned") => panic!("{outcome:?}"),
        () = soon(async { while store.read().await.unwrap().is_none() {} }) => {}
    }

    lease.write("next").await.unwrap();

    assert_eq!(text(store.read().await), "next");
}

async fn a_renewal_that_hangs_does_not_stop_the_next(backend: Backend) {
    let store = backend.open().await.with_lease_term(Duration::from_millis(1400));
    let lease = store.lock("apply").await.unwrap();
    backend.inject(json!({"method": "PUT", "path": "lock", "times": 1, "effect": "hang"})).await;
    let before = backend.count("PUT", "lock").await;

    soon(async {
        while backend.count("PUT", "lock").await < before + 3 {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    })
    .await;

    lease.write("still ours").await.unwrap();
}

async fn a_check_of_the_lock_that_hangs_gives_way_to_a_renewal(backend: Backend) {
    let store = backend.open().await.with_lease_term(Duration::from_millis(1400));
    let lease = store.lock("apply").await.unwrap();
    backend.inject(json!({"method": "GET", "path": "lock", "effect": "hang"})).await;

    soon(lease.write("still ours")).await.unwrap();

    assert!(backend.count("PUT", "lock").await > 1);
}

async fn a_download_that_hangs_is_tried_again(backend: Backend) {
    let store = backend.open().await;
    store.put_object("build", "bytes").await.unwrap();
    backend.inject(json!({"method": "GET", "path": "build", "times": 1, "effect": "hang"})).await;
    let download = tokio::spawn(async move { store.object("build").await });
    soon(async { while backend.count("GET", "build").await == 0 {} }).await;

    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(31)).await;
    tokio::time::resume();

    assert_eq!(text(soon(download).await.unwrap()), "bytes");
}

async fn a_denied_read_is_not_an_empty_store(backend: Backend) {
    let store = backend.open().await;
    backend.inject(json!({"method": "GET", "times": 3, "effect": {"status": 403}})).await;

    assert!(matches!(store.read().await, Err(Error::Denied { .. })));
    assert!(matches!(store.secret("key").await, Err(Error::Denied { .. })));
    assert!(matches!(store.revisions().await, Err(Error::Denied { .. })));
}

async fn a_denied_write_is_an_error_and_may_be_repeated(backend: Backend) {
    let store = backend.open().await;
    let lease = store.lock("apply").await.unwrap();
    let denial = json!({"method": "PUT", "path": "state", "times": 1, "effect": {"status": 403}});
    backend.inject(denial).await;

    assert!(matches!(lease.write("one").await, Err(Error::Denied { .. })));
    assert_eq!(store.read().await.unwrap(), None);
    lease.write("two").await.unwrap();
    assert_eq!(text(store.read().await), "two");
}

async fn a_lock_is_given_back_if_the_document_cannot_be_read(backend: Backend) {
    let store = backend.open().await;
    backend.inject(json!({"path": "state", "times": 1, "effect": {"status": 403}})).await;

    assert!(matches!(store.lock("apply").await, Err(Error::Denied { .. })));
    store.lock("apply").await.unwrap();
}

#[tokio::test]
async fn a_404_is_an_empty_store_only_if_it_says_no_such_key() {
    for location in ["gs://acme", "s3://acme"] {
        let no_key = read_answered_with_404(location, "<Error><Code>NoSuchKey</Code></Error>");
        assert!(matches!(no_key.await, Ok(None)));
        let no_bucket =
            read_answered_with_404(location, "<Error><Code>NoSuchBucket</Code></Error>");
        assert!(matches!(no_bucket.await, Err(Error::MissingBucket { .. })));
        let no_store = read_answered_with_404(location, "<h1>Not Found</h1>");
        assert!(matches!(no_store.await, Err(Error::Failed { .. })));
    }
}

/// Every bucket exists in the sandbox, so these answers come from a server of one reply.
async fn read_answered_with_404(location: &str, body: &str) -> Result<Option<Vec<u8>>, Error> {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let access = Access::Sandbox { url: format!("http://{}", listener.local_addr().unwrap()) };
    let store = Store::open(Location::parse(location)?, access).await?;
    let answer = async {
        let mut client = BufReader::new(listener.accept().await.unwrap().0);
        while client.read_line(&mut String::new()).await.unwrap() > "\r\n".len() {}
        let reply =
            format!("HTTP/1.1 404 Not Found\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        client.write_all(reply.as_bytes()).await.unwrap();
    };
    tokio::join!(store.read(), answer).0
}

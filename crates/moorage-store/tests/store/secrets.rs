use moorage_store::{Error, SecretWrite};

use crate::backend::{Backend, on_backends, text};

on_backends!([folder, gcs, s3]:
    a_secret_is_written_once_and_lasts_until_deleted,
    of_two_writers_at_once_one_creates_the_secret,
    any_name_stays_among_the_secrets,
);

on_backends!([gcs, s3]: contents_stay_out_of_debug_output_and_the_request_log);

async fn a_secret_is_written_once_and_lasts_until_deleted(backend: Backend) {
    let store = backend.open().await;
    assert_eq!(store.put_secret("ca", "first").await.unwrap(), SecretWrite::Created);
    for value in ["first", "second"] {
        assert_eq!(store.put_secret("ca", value).await.unwrap(), SecretWrite::AlreadyExisted);
    }
    assert_eq!(text(store.secret("ca").await), "first");
    assert_eq!(backend.fetch("secrets/ca").await, "first");

    for _ in 0..2 {
        store.delete_secret("ca").await.unwrap();
        assert_eq!(store.secret("ca").await.unwrap(), None);
    }
}

async fn of_two_writers_at_once_one_creates_the_secret(backend: Backend) {
    let store = backend.open().await;

    let outcomes = tokio::try_join!(store.put_secret("ca", "a"), store.put_secret("ca", "b"));

    let winner = match outcomes.unwrap() {
        (SecretWrite::Created, SecretWrite::AlreadyExisted) => "a",
        (SecretWrite::AlreadyExisted, SecretWrite::Created) => "b",
        outcomes => panic!("{outcomes:?}"),
    };
    assert_eq!(text(store.secret("ca").await), winner);
}

async fn any_name_stays_among_the_secrets(backend: Backend) {
    let store = backend.open().await;
    for name in ["../state.json", "..", "a/b", "a%2Fb", r#"module.x["é ?#"].key"#, "a\nb"] {
        assert_eq!(store.put_secret(name, name).await.unwrap(), SecretWrite::Created, "{name}");
        assert_eq!(text(store.secret(name).await), name);
    }
    assert_eq!(store.read().await.unwrap(), None);

    for name in [String::new(), "x".repeat(256)] {
        assert!(matches!(store.put_secret(&name, "").await, Err(Error::BadSecretName { .. })));
    }
}

async fn contents_stay_out_of_debug_output_and_the_request_log(backend: Backend) {
    let content = r#"{"password": "hunter2"}"#;
    backend.plant("state.json", content).await;
    let store = backend.open().await;
    let lease = store.lock("apply").await.unwrap();
    lease.write(content).await.unwrap();
    store.put_secret("login", content).await.unwrap();

    let shown = format!("{store:?} {lease:?} {:?}", backend.requests().await);

    assert!(shown.contains("login") && !shown.contains("hunter2"), "{shown}");
}

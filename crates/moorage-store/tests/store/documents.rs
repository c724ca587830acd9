use moorage_store::{Error, Store};

use crate::backend::{Backend, on_backends, text};

on_backends!([folder, gcs, s3]:
    what_one_lease_wrote_the_next_one_finds,
    a_document_changed_behind_the_lease_is_not_overwritten,
    a_document_created_behind_the_lease_is_not_overwritten,
    a_document_deleted_behind_the_lease_is_not_recreated,
    concurrent_writes_of_one_lease_take_turns,
    stores_side_by_side_share_nothing,
);

async fn what_one_lease_wrote_the_next_one_finds(backend: Backend) {
    let store = backend.open().await;
    assert_eq!(store.read().await.unwrap(), None);

    let lease = store.lock("apply").await.unwrap();
    for document in [&b"one"[..], b"one", b"", b"\xff\x00two"] {
        lease.write(document).await.unwrap();
        assert_eq!(store.read().await.unwrap().unwrap(), document);
    }
    assert_eq!(lease.document(), None);
    lease.release().await.unwrap();

    let next = backend.open().await.lock("destroy").await.unwrap();
    assert_eq!(next.document().unwrap(), b"\xff\x00two");
}

async fn a_document_changed_behind_the_lease_is_not_overwritten(backend: Backend) {
    let store = backend.open().await;
    let lease = store.lock("apply").await.unwrap();
    lease.write("ours").await.unwrap();
    backend.plant("state.json", "theirs").await;

    for _ in 0..2 {
        assert!(matches!(lease.write("more").await, Err(Error::Changed { .. })));
    }
    assert_eq!(text(store.read().await), "theirs");
}

async fn a_document_created_behind_the_lease_is_not_overwritten(backend: Backend) {
    let store = backend.open().await;
    let lease = store.lock("apply").await.unwrap();
    backend.plant("state.json", "theirs").await;

    assert!(matches!(lease.write("ours").await, Err(Error::Changed { .. })));
    assert_eq!(text(store.read().await), "theirs");
}

async fn a_document_deleted_behind_the_lease_is_not_recreated(backend: Backend) {
    let store = backend.open().await;
    let lease = store.lock("apply").await.unwrap();
    lease.write("ours").await.unwrap();
    backend.remove("state.json").await;

    assert!(matches!(lease.write("more").await, Err(Error::Changed { .. })));
    assert_eq!(store.read().await.unwrap(), None);
}

async fn concurrent_writes_of_one_lease_take_turns(backend: Backend) {
    let store = backend.open().await;
    let lease = store.lock("apply").await.unwrap();

    tokio::try_join!(lease.write("a"), lease.write("b"), lease.write("c")).unwrap();

    assert!(["a", "b", "c"].contains(&text(store.read().await).as_str()));
}

async fn stores_side_by_side_share_nothing(backend: Backend) {
    let mut leases = Vec::new();
    for name in ["a b", "a+b", "a%20b", "a?b#c", "a/b", "<é&>"] {
        let store = Store::open(backend.location().join(name), backend.access()).await.unwrap();
        let lease = store.lock("apply").await.unwrap();
        assert_eq!(lease.document(), None, "{name}");
        lease.write(name).await.unwrap();
        lease.release().await.unwrap();

        let lease = store.lock("apply").await.unwrap();
        lease.write("later").await.unwrap();
        assert_eq!(store.revisions().await.unwrap().len(), 1, "{name}");
        assert_eq!(text(store.read_revision(1).await), name);
        leases.push(lease);
    }
}

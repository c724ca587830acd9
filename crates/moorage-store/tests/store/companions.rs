use std::time::Duration;

use moorage_store::Error;

use crate::backend::{Backend, on_backends, text};

on_backends!([folder, gcs, s3]:
    a_companion_is_written_while_another_holds_the_lock,
    a_companion_that_changed_since_it_was_read_is_not_overwritten,
    children_are_listed_by_the_names_they_were_given,
    plain_objects_are_written_listed_and_deleted,
);
on_backends!([gcs, s3]: objects_written_within_a_second_are_told_apart_by_their_times);

async fn a_companion_is_written_while_another_holds_the_lock(backend: Backend) {
    let store = backend.open().await;
    let lease = store.lock("apply").await.unwrap();
    let mut notes = store.companion("notes.json").await.unwrap();
    assert_eq!(notes.bytes(), None);
    for contents in ["first", "second"] {
        notes.write(contents).await.unwrap();
        notes.confirm().await.unwrap();
        assert_eq!(backend.fetch("notes.json").await, contents);
    }
    lease.release().await.unwrap();
}

async fn a_companion_that_changed_since_it_was_read_is_not_overwritten(backend: Backend) {
    let store = backend.open().await;
    let mut slow = store.companion("notes.json").await.unwrap();
    store.companion("notes.json").await.unwrap().write("quick").await.unwrap();

    assert!(matches!(slow.confirm().await, Err(Error::Changed { .. })));
    assert!(matches!(slow.write("slow").await, Err(Error::Changed { .. })));
    assert_eq!(backend.fetch("notes.json").await, "quick");
}

async fn children_are_listed_by_the_names_they_were_given(backend: Backend) {
    let store = backend.open().await;
    assert_eq!(store.children().await.unwrap(), [""; 0]);
    backend.plant("state.json", "{}").await;
    let names = ["..", "a.example.com", "a/b"];
    for name in names {
        store.child(name).put_secret("key", name).await.unwrap();
        assert_eq!(store.child(name).to_string(), backend.location().join(name).to_string());
    }

    assert_eq!(store.children().await.unwrap(), names);
    assert_eq!(text(store.child("a/b").secret("key").await), "a/b");
}

async fn plain_objects_are_written_listed_and_deleted(backend: Backend) {
    let store = backend.open().await.child("backups");
    assert_eq!(store.object("a/b").await.unwrap(), None);
    let large = vec![7; 200_000];
    store.put_object("a/b", "first").await.unwrap();
    store.put_object("a/b", large.clone()).await.unwrap();
    store.child("below").put_object("c", "").await.unwrap();

    let listed = store.objects().await.unwrap();
    assert_eq!(listed.iter().map(|o| (&*o.name, o.size)).collect::<Vec<_>>(), [("a/b", 200_000)]);
    assert_eq!(store.object("a/b").await.unwrap(), Some(large));
    store.delete_object("a/b").await.unwrap();
    assert!(!store.has_object("a/b").await.unwrap());
}

/// Builds and blueprints are recovered in the order of their times.
async fn objects_written_within_a_second_are_told_apart_by_their_times(backend: Backend) {
    let store = backend.open().await;
    // Of three, two share a second.
    for name in ["c", "b", "a"] {
        store.put_object(name, "").await.unwrap();
        tokio::time::sleep(Duration::from_millis(20)).await;
    }

    let mut listed = store.objects().await.unwrap();
    listed.sort_by_key(|object| object.modified);
    assert_eq!(listed.iter().map(|object| &object.name).collect::<Vec<_>>(), ["c", "b", "a"]);
}

use crate::backend::{Backend, on_backends, text};

on_backends!([folder, gcs, s3]:
    each_run_that_writes_keeps_the_document_that_it_found,
    the_oldest_revisions_go_and_other_files_stay,
);

async fn each_run_that_writes_keeps_the_document_that_it_found(backend: Backend) {
    let store = backend.open().await;
    for writes in [&["a", "first"][..], &[], &["b", "second"], &["third"]] {
        let lease = store.lock("apply").await.unwrap();
        for document in writes {
            lease.write(*document).await.unwrap();
        }
        lease.release().await.unwrap();
    }

    let revisions = store.revisions().await.unwrap();

    let listed: Vec<_> = revisions.iter().map(|kept| (kept.number, kept.size)).collect();
    assert_eq!(listed, [(1, 5), (2, 6)]);
    assert_eq!(text(store.read_revision(1).await), "first");
    assert_eq!(text(store.read_revision(2).await), "second");
    assert_eq!(store.read_revision(3).await.unwrap(), None);
}

async fn the_oldest_revisions_go_and_other_files_stay(backend: Backend) {
    for number in 1..=102 {
        backend.plant(&format!("revisions/{number:08}.json"), "old").await;
    }
    backend.plant("revisions/1.json", "not ours").await;
    backend.plant("state.json", "current").await;
    let store = backend.open().await;

    store.lock("apply").await.unwrap().write("new").await.unwrap();

    let revisions = store.revisions().await.unwrap();
    assert!(revisions.iter().map(|kept| kept.number).eq(4..=103), "{revisions:?}");
    assert_eq!(text(store.read_revision(103).await), "current");
    assert_eq!(backend.fetch("revisions/1.json").await, "not ours");
}

//! What a store does to the disk.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use moorage_store::{Access, Error, Location, Store};

async fn open(path: &Path) -> Store {
    Store::open(Location::Folder(path.into()), Access::Cloud { google: None }).await.unwrap()
}

#[tokio::test]
async fn looking_creates_nothing() {
    let parent = tempfile::tempdir().unwrap();
    let store = open(&parent.path().join("state")).await;

    assert_eq!(store.read().await.unwrap(), None);
    assert_eq!(store.revisions().await.unwrap(), []);
    assert_eq!(store.secret("ca").await.unwrap(), None);
    assert_eq!(store.force_unlock().await.unwrap(), None);
    store.delete_secret("ca").await.unwrap();

    assert_eq!(fs::read_dir(&parent).unwrap().count(), 0);
}

#[tokio::test]
async fn only_the_owner_can_read_what_is_written() {
    let parent = tempfile::tempdir().unwrap();
    let root = parent.path().join("state/default");
    let store = open(&root).await;
    for document in ["one", "two"] {
        let lease = store.lock("apply").await.unwrap();
        lease.write(document).await.unwrap();
        lease.release().await.unwrap();
    }
    store.put_secret("ca", "key").await.unwrap();

    let mode = |name: &str| fs::metadata(root.join(name)).unwrap().permissions().mode() & 0o777;
    for folder in ["..", ".", "revisions", "secrets"] {
        assert_eq!(mode(folder), 0o700, "{folder}");
    }
    for file in ["state.json", "lock.json", "revisions/00000001.json", "secrets/ca"] {
        assert_eq!(mode(file), 0o600, "{file}");
    }
}

#[tokio::test]
async fn what_a_killed_run_left_half_written_does_no_harm() {
    let root = tempfile::tempdir().unwrap();
    for name in [".write.tmp", "lock.json"] {
        fs::write(root.path().join(name), "{\"half").unwrap();
    }
    let store = open(root.path()).await;

    store.lock("apply").await.unwrap().write("{}").await.unwrap();

    assert_eq!(store.read().await.unwrap().unwrap(), b"{}");
    assert!(!root.path().join(".write.tmp").exists());
}

#[tokio::test]
async fn a_file_in_place_of_the_folder_is_not_an_empty_store() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let store = open(file.path()).await;

    let error = store.read().await.unwrap_err();

    assert!(error.to_string().contains(file.path().to_str().unwrap()), "{error}");
    assert!(matches!(store.lock("apply").await, Err(Error::Failed { .. })));
}

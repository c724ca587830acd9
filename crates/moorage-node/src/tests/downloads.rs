use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use axum::{Router, http::StatusCode};
use flate2::{Compression, write::GzEncoder};
use moorage_blueprint::{Download, Packaging, Program};
use tar::{EntryType, Header};

use super::{Fake, serve};
use crate::{phases::downloads::install, system::sha256};

/// A download of `content`, whose server gives `first` answers before that, and its request count.
async fn published(
    content: Vec<u8>,
    packaging: Packaging,
    first: &'static [(StatusCode, &'static str)],
) -> (Download, Arc<AtomicUsize>) {
    let (checksum, requests) = (sha256(&content), Arc::new(AtomicUsize::new(0)));
    let counted = requests.clone();
    let answer = move || {
        let early = first.get(counted.fetch_add(1, Ordering::SeqCst));
        std::future::ready(early.map_or((StatusCode::OK, content), |it| (it.0, it.1.into())))
    };
    let download = Download {
        program: Program::Runc,
        url: serve(Router::new().fallback(answer)).await + "/file?token=hunter2",
        sha256: Some(checksum),
        checksum_urls: Vec::new(),
        packaging,
        folder: "/opt/bin".into(),
    };
    (download, requests)
}

fn runc() -> Packaging {
    Packaging::Executable("runc".into())
}

#[tokio::test]
async fn a_program_is_fetched_once_and_again_if_it_is_lost() {
    let (fake, (download, requests)) = (Fake::new(), published("elf".into(), runc(), &[]).await);
    for _ in 0..2 {
        install(&fake, &download, true).await.unwrap();
    }
    assert_eq!((fake.get("/opt/bin/runc").as_str(), fake.mode("/opt/bin/runc")), ("elf", 0o755));
    assert_eq!(requests.load(Ordering::SeqCst), 1);

    fake.remove("/opt/bin/runc").unwrap();
    install(&fake, &download, true).await.unwrap();
    assert_eq!(fake.get("/opt/bin/runc"), "elf");
}

#[tokio::test]
async fn an_outage_and_a_wrong_body_are_tried_again() {
    let first = &[(StatusCode::SERVICE_UNAVAILABLE, ""), (StatusCode::OK, "el")];
    let (fake, (download, _)) = (Fake::new(), published("elf".into(), runc(), first).await);
    install(&fake, &download, true).await.unwrap();
    assert_eq!(fake.get("/opt/bin/runc"), "elf");
}

#[tokio::test]
async fn what_never_matches_its_checksum_is_not_installed() {
    let (fake, (mut download, _)) = (Fake::new(), published("evil".into(), runc(), &[]).await);
    download.sha256 = Some(sha256("elf"));
    fake.put("/opt/bin/runc", "old");
    let message = install(&fake, &download, true).await.unwrap_err().message;
    assert!(message.contains("/file has the SHA-256") && !message.contains("hunter2"), "{message}");
    assert_eq!(fake.get("/opt/bin/runc"), "old");
}

#[tokio::test]
async fn nothing_is_asked_for_without_a_checksum() {
    let (mut download, requests) = published("elf".into(), runc(), &[]).await;
    download.sha256 = None;
    let message = install(&Fake::new(), &download, true).await.unwrap_err().message;
    assert!(message.ends_with("/file has no checksum, so it is not installed"), "{message}");
    assert_eq!(requests.load(Ordering::SeqCst), 0);
}

#[tokio::test]
async fn an_archive_yields_only_its_programs_and_only_into_its_folder() {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, kind, mode) in [
        ("bin/", EntryType::Directory, 0o755),
        ("bin/plain", EntryType::Regular, 0o4755),
        ("README", EntryType::Regular, 0o644),
        ("../../up", EntryType::Regular, 0o755),
        ("/etc/absolute", EntryType::Regular, 0o755),
        ("link", EntryType::Symlink, 0o777),
    ] {
        let mut header = Header::new_old();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(0);
        header.set_cksum();
        archive.append(&header, std::io::empty()).unwrap();
    }
    let archive = archive.into_inner().unwrap().finish().unwrap();
    let (fake, (download, _)) = (Fake::new(), published(archive, Packaging::Archive, &[]).await);
    install(&fake, &download, true).await.unwrap();

    let entries = fake.path("/opt/bin").read_dir().unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["absolute", "plain", "up"]);
    assert!(!fake.has("/up") && !fake.has("/etc"));
}

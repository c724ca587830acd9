use std::{
    fs,
    io::{Cursor, Write},
    os::unix::fs::PermissionsExt,
    thread,
};

use flate2::{Compression, write::GzEncoder};
use sha2::{Digest, Sha256};
use tar::{Builder, EntryType, Header};
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{
    server::Server,
    site::{Site, main_tf},
};

/// Names and contents. A content that starts with `->` is the target of a link.
type Entries<'a> = &'a [(&'a str, &'a str)];

pub fn tar_gz(entries: Entries) -> Vec<u8> {
    let mut tar = Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, content) in entries {
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_mode(if name.ends_with(".sh") { 0o4777 } else { 0o600 });
        let mut data = content.as_bytes();
        if let Some(target) = content.strip_prefix("->") {
            header.set_entry_type(EntryType::Symlink);
            header.set_link_name_literal(target).unwrap();
            data = &[];
        }
        header.set_size(data.len() as u64);
        header.set_cksum();
        tar.append(&header, data).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

fn zip(entries: Entries) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        let mode = if name.ends_with(".sh") { 0o755 } else { 0o644 };
        let options = SimpleFileOptions::default().unix_permissions(mode);
        if let Some(target) = content.strip_prefix("->") {
            zip.add_symlink(name, target, options).unwrap();
        } else {
            zip.start_file(name, options).unwrap();
            zip.write_all(content.as_bytes()).unwrap();
        }
    }
    zip.finish().unwrap().into_inner()
}

/// Serves `archive`, and returns its source.
fn serve(server: &Server, archive: Vec<u8>) -> String {
    server.file("/net.zip", archive);
    format!("http://{}/net.zip", server.host)
}

#[test]
fn both_formats_give_the_same_package_with_its_links_and_scripts() {
    let (server, site) = (Server::start(), Site::new());
    let entries = [("top/a/main.tf", "->../real.tf"), ("top/real.tf", "real"), ("top/run.sh", "")];
    let [one, other] = [tar_gz, zip]
        .map(|pack| site.upgrade(&format!("{}//*/a", serve(&server, pack(&entries))), None));
    assert_eq!(one, other);
    assert_eq!((main_tf(&one).as_str(), one.subfolder.to_str()), ("real", Some("top/a")));
    assert_eq!(
        one.root.join("top/run.sh").metadata().unwrap().permissions().mode() & 0o7122,
        0o100
    );
}

#[test]
fn an_archive_that_reaches_outside_is_refused_and_leaves_nothing() {
    let (server, site) = (Server::start(), Site::new());
    let outside = site.folder.path().to_str().unwrap();
    let (absolute, link) = (format!("{outside}/file"), format!("->{outside}"));
    let cases: [Entries; 6] = [
        &[("../../file", "x")],
        &[(&absolute, "x")],
        &[("link", &link), ("link/file", "x")],
        &[("link", &link), ("link/inner", "->x")],
        &[("a/link", "->../..")],
        &[("here", "->."), ("link", "->here/..")],
    ];
    for (entries, pack) in cases.into_iter().flat_map(|case| [tar_gz, zip].map(|pack| (case, pack)))
    {
        assert!(site.run(&serve(&server, pack(entries)), None).is_err(), "{entries:?}");
        assert_eq!(fs::read_dir(outside).unwrap().count(), 0);
        let cached = glob::glob(&format!("{}/*/*/*", site.cache.path().display())).unwrap();
        assert_eq!(cached.count(), 0);
    }
}

#[test]
fn a_damaged_archive_is_refused() {
    let (server, whole) = (Server::start(), tar_gz(&[("main.tf", "x")]));
    for archive in [&b""[..], b"<html>", b"PK", &whole[..whole.len() - 4]] {
        let error = Site::new().run(&serve(&server, archive.to_vec()), None).unwrap_err();
        assert!(error.message.contains("cannot unpack"), "{error}");
    }
}

#[test]
fn a_checksum_is_checked() {
    let (server, site, archive) = (Server::start(), Site::new(), zip(&[("main.tf", "x")]));
    let (sum, source) = (hex::encode(Sha256::digest(&archive)), serve(&server, archive));
    assert!(site.run(&format!("{source}?checksum=sha256:{sum}"), None).is_ok());
    let error = site.run(&format!("{source}?checksum=sha256:{:064}", 0), None).unwrap_err();
    assert!(error.message.contains("does not match its checksum"));
}

#[test]
fn credentials_in_a_url_are_sent_and_never_shown() {
    let (server, site) = (Server::start(), Site::new());
    let source = format!("http://me:hunter2@{}/net?sign=hunter2%7e&archive=tgz", server.host);
    let error = site.run(&source, None).unwrap_err();
    assert_eq!(server.requests(), ["/net?sign=hunter2%7e Basic bWU6aHVudGVyMg=="]);
    server.file("/net", tar_gz(&[("main.tf", "x")]));
    let package = site.run(&source, None).unwrap();
    assert!(!format!("{error:?} {package:?} {}", site.lock()).contains("hunter2"));
}

#[test]
fn a_plain_url_is_asked_where_the_module_is() {
    let (server, site) = (Server::start(), Site::new());
    serve(&server, zip(&[("a/b/main.tf", "x")]));
    server.header("/net", 200, "x-terraform-get", "./net.zip//a");
    server.header("/loop", 200, "x-terraform-get", "./loop");
    assert_eq!(main_tf(&site.run(&format!("http://{}/net//b", server.host), None).unwrap()), "x");
    let error = site.run(&format!("http://{}/loop", server.host), None).unwrap_err();
    assert!(error.message.contains("too often"));
}

#[test]
fn runs_at_once_share_one_whole_package() {
    let (server, site) = (Server::start(), Site::new());
    let source = serve(&server, tar_gz(&[("main.tf", "x")]));
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(main_tf(&site.upgrade(&source, None)), "x"));
        }
    });
    assert_eq!(site.lock().matches("digest").count(), 1);
}

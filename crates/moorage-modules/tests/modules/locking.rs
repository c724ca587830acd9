use std::{fs, os::unix::fs::MetadataExt, path::PathBuf};

use moorage_modules::{Modules, default_cache};

use crate::{
    archives::tar_gz,
    registry::publish,
    server::Server,
    site::{Site, main_tf},
};

const SAMPLE: &str = include_str!("../samples/lock-1.json");

#[test]
fn with_the_lock_and_the_cache_nothing_is_requested_or_written() {
    let (server, site) = (Server::start(), Site::new());
    let source = publish(&server, &["1.0.0"]);
    let first = site.run(&source, None).unwrap();
    let inode = || site.lock_path().metadata().unwrap().ino();
    let written = inode();
    server.requests();
    assert_eq!(site.run(&source, None), Ok(first));
    assert_eq!((server.requests(), inode()), (Vec::new(), written));
}

#[test]
fn a_version_stays_until_it_is_not_allowed_or_is_upgraded() {
    let (server, mut site) = (Server::start(), Site::new());
    let source = publish(&server, &["1.0.0"]);
    site.run(&source, Some("~> 1.0")).unwrap();
    publish(&server, &["1.0.0", "1.1.0", "2.0.0"]);
    site.lose_cache();
    let chosen = |constraint| main_tf(&site.run(&source, Some(constraint)).unwrap());
    assert_eq!(
        ["~> 1.0", ">= 1", "~> 1.1", ">= 1"].map(chosen),
        ["1.0.0", "1.0.0", "1.1.0", "1.1.0"]
    );
    assert_eq!(main_tf(&site.upgrade(&source, Some(">= 1"))), "2.0.0");
    assert_eq!(site.lock().matches("digest").count(), 1);
}

#[test]
fn two_calls_of_one_module_keep_their_own_versions() {
    let (server, site) = (Server::start(), Site::new());
    let source = publish(&server, &["1.0.0", "2.0.0"]);
    for _ in 0..2 {
        let modules = Modules::new(site.options()).unwrap();
        let chosen = |constraint| main_tf(&modules.resolve(&source, constraint).unwrap());
        assert_eq!([Some("< 2"), None].map(chosen), ["1.0.0", "2.0.0"]);
        modules.save().unwrap();
    }
}

#[test]
fn content_that_changed_under_its_version_is_refused_until_an_upgrade() {
    let (server, mut site) = (Server::start(), Site::new());
    let source = publish(&server, &["1.0.0"]);
    site.run(&source, None).unwrap();
    server.file("/v1/acme/net/google/1.0.0/net.tgz", tar_gz(&[("main.tf", "changed")]));
    site.lose_cache();
    for _ in 0..2 {
        assert!(
            site.run(&source, None).unwrap_err().message.contains("not what moorage.lock.json")
        );
    }
    assert_eq!(main_tf(&site.upgrade(&source, None)), "changed");
}

#[test]
fn a_lock_of_format_1_opens_and_its_digests_still_hold() {
    let (server, mut site) = (Server::start(), Site::new());
    publish(&server, &["1.0.0", "1.1.0"]);
    site.variables.push(("MOORAGE_REGISTRY".into(), format!("http://{}/", server.host)));
    fs::write(site.lock_path(), format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))).unwrap();
    assert_eq!(main_tf(&site.run("acme/net/google", Some(">= 1")).unwrap()), "1.0.0");
    assert_eq!(site.lock(), SAMPLE.replace("~> 1.0", ">= 1"));
}

#[test]
fn a_newer_or_damaged_lock_is_refused_and_an_empty_one_is_not() {
    let site = Site::new();
    let fault = |text: &str| {
        fs::write(site.lock_path(), text).unwrap();
        Modules::new(site.options()).err().map(|error| error.message).unwrap_or_default()
    };
    assert_eq!(fault("\n"), "");
    assert!(fault(r#"{"format_version": 2}"#).contains("it has format 2"));
    assert!(fault(&SAMPLE[..60]).contains("damaged"));
    assert!(fault(&SAMPLE.replace("sha256:", "sha256:../")).contains("not a digest"));
    assert!(fault(&SAMPLE.replace("\"commit\": \"", "\"commit\": \"-")).contains("not the id"));
    let merged = SAMPLE.replace(
        r#""source": "https://files.example/dns""#,
        r#""source": "acme/net/google", "constraint": "~> 1.0""#,
    );
    assert!(fault(&merged).contains("it has two pins for acme/net/google"));
}

#[test]
fn the_cache_is_where_the_environment_says() {
    let variables = [("MOORAGE_CACHE_DIR", "/own"), ("XDG_CACHE_HOME", "/xdg"), ("HOME", "/me")];
    let found = [0, 1, 2, 3].map(|unset| {
        default_cache(&|name| variables[unset..].iter().find(|v| v.0 == name).map(|v| v.1.into()))
    });
    let expected = [Some("/own"), Some("/xdg/moorage"), Some("/me/.cache/moorage"), None];
    assert_eq!(found, expected.map(|path| path.map(PathBuf::from)));
}

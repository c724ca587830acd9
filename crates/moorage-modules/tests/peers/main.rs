//! Sources that need the `git` program, against repositories on this machine.

#[allow(dead_code)]
#[path = "../modules/server.rs"]
mod server;
#[path = "../modules/site.rs"]
mod site;

use std::{fs, process::Command};

use server::Server;
use site::{Site, main_tf};
use tempfile::TempDir;

struct Repository(TempDir);

impl Repository {
    fn new() -> Self {
        let repository = Self(TempDir::new().unwrap());
        repository.git("init --initial-branch=main");
        repository
    }

    fn git(&self, words: &str) -> String {
        let output = Command::new("git")
            .args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
            .args(words.split(' '))
            .current_dir(&self.0)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_ALLOW_PROTOCOL", "file")])
            .output()
            .expect("git is installed");
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn commit(&self, content: &str) -> String {
        fs::write(self.0.path().join("main.tf"), content).unwrap();
        self.git("add .");
        self.git("commit -m change");
        self.git("rev-parse HEAD")
    }

    fn source(&self, rest: &str) -> String {
        format!("git::file://{}{rest}", self.0.path().display())
    }
}

#[test]
fn a_ref_is_a_tag_a_branch_or_a_commit() {
    let repository = Repository::new();
    let first = repository.commit("first");
    repository.git("tag -a v1 -m v1");
    repository.commit("second");
    repository.git("branch team/work");
    repository.commit("third");
    for (query, expected) in [
        ("", "third"),
        ("?ref=v1&depth=1", "first"),
        ("?ref=team/work", "second"),
        (&format!("?ref={first}"), "first"),
        (&format!("?ref={}", &first[..8]), "first"),
    ] {
        let site = Site::new();
        let package = site.run(&repository.source(query), None).unwrap();
        assert_eq!(main_tf(&package), expected, "{query}");
        assert!(!package.root.join(".git").exists());
    }
    for missing in ["v9", "abcdef12"] {
        let error = Site::new().run(&repository.source(&format!("?ref={missing}")), None);
        assert!(error.unwrap_err().message.contains(missing));
    }
}

#[test]
fn a_branch_stays_at_its_locked_commit_until_an_upgrade() {
    let (repository, mut site) = (Repository::new(), Site::new());
    let (commit, source) = (repository.commit("first"), repository.source("?ref=main"));
    site.run(&source, None).unwrap();
    assert!(site.lock().contains(&commit));
    repository.commit("second");
    site.lose_cache();
    assert_eq!(main_tf(&site.run(&source, None).unwrap()), "first");
    assert_eq!(main_tf(&site.upgrade(&source, None)), "second");
    drop(repository);
    assert_eq!(main_tf(&site.run(&source, None).unwrap()), "second");
}

#[test]
fn a_registry_may_point_at_a_repository_with_submodules() {
    let (outer, inner, server) = (Repository::new(), Repository::new(), Server::start());
    inner.commit("inner");
    outer.git(&format!("submodule add ../{} inner", inner.0.path().file_name().unwrap().display()));
    outer.commit("outer");
    outer.git("tag v1.0.0");
    let source = server.list(&["1.0.0"], &outer.source("?ref=vVERSION"));
    let site = Site::new();
    let package = site.run(&format!("{source}//inner"), None).unwrap();
    assert_eq!(main_tf(&package), "inner");
    assert!(!package.root.join("inner/.git").exists());
}

#[test]
fn a_link_out_of_the_repository_is_refused() {
    let repository = Repository::new();
    std::os::unix::fs::symlink("../outside", repository.0.path().join("extra.tf")).unwrap();
    repository.commit("x");
    let error = Site::new().run(&repository.source(""), None).unwrap_err();
    assert!(error.message.contains("the link extra.tf may lead out"), "{error}");
}

#[test]
fn a_server_that_wants_a_password_gets_no_prompt_and_the_token_is_not_shown() {
    let server = Server::start();
    server.header("/net.git/info/refs", 401, "www-authenticate", "Basic realm=\"git\"");
    for user in ["hunter2", "me:hunter2"] {
        let source = format!("git::http://{user}@{}/net.git", server.host);
        let error = format!("{:?}", Site::new().run(&source, None).unwrap_err());
        assert!(error.contains("git fetch failed") && !error.contains("hunter2"), "{error}");
        assert!(!server.requests().is_empty());
    }
}

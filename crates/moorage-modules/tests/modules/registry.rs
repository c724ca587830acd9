use crate::{
    archives::tar_gz,
    server::Server,
    site::{Site, main_tf},
};

/// Each version's `main.tf` holds its number. Returns the module's source.
pub fn publish(server: &Server, versions: &[&str]) -> String {
    for version in versions {
        let archive = tar_gz(&[("main.tf", version), ("modules/pool/main.tf", "pool")]);
        server.file(&format!("/v1/acme/net/google/{version}/net.tgz"), archive);
    }
    server.list(versions, "./net.tgz")
}

#[test]
fn the_newest_allowed_version_is_fetched_even_inside_a_runtime() {
    let (server, mut site) = (Server::start(), Site::new());
    publish(&server, &["1.9.0", "2.0.0", "1.10.0", "nightly", "1.11.0-rc.1", "1.2.0"]);
    site.variables.push(("MOORAGE_REGISTRY".into(), format!("http://{}", server.host)));
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let found =
        runtime.block_on(async { site.run("acme/net/google//modules/pool", Some("~> 1.2")) });
    let package = found.unwrap();
    assert_eq!((&*package.name, &*main_tf(&package)), ("acme/net/google@1.10.0", "pool"));
}

#[test]
fn a_location_may_come_as_json_and_name_a_folder() {
    let (server, mut site) = (Server::start(), Site::new());
    let source = publish(&server, &["1.0.0"]) + "//pool";
    server.file("/v1/acme/net/google/1.0.0/download", r#"{"location": "./net.tgz//modules"}"#);
    let fetched = site.run(&source, None).unwrap();
    assert_eq!(site.run(&source, None).as_ref(), Ok(&fetched));
    site.lose_cache();
    assert_eq!(main_tf(&site.run(&source, None).unwrap()), "pool");
}

#[test]
fn a_token_goes_to_its_own_host_alone() {
    let (server, store, mut site) = (Server::start(), Server::start(), Site::new());
    let source = server.list(&["1.0.0"], "/net.tgz");
    server.header("/net.tgz", 302, "location", &format!("http://{}/moved", store.host));
    store.header("/moved", 307, "location", "/blob");
    store.file("/blob", tar_gz(&[("main.tf", "x")]));
    site.variables.push((format!("TF_TOKEN_{}", server.host.replace('.', "_")), "t".into()));
    site.run(&source, None).unwrap();
    assert_eq!(server.requests().iter().filter(|r| r.ends_with(" Bearer t")).count(), 4);
    assert_eq!(store.requests(), ["/moved anonymous", "/blob anonymous"]);
}

#[test]
fn each_failure_says_what_to_do() {
    let server = Server::start();
    let source = publish(&server, &["1.0.0", "2.0.0-rc.1"]);
    let fails = |source: &str, version, message: &str, hint: &str| {
        let error = Site::new().run(source, version).unwrap_err();
        assert!(error.message.contains(message), "{error:?}");
        assert!(error.hint.as_deref().unwrap_or("").contains(hint), "{error:?}");
    };
    fails(&source, Some("> 1"), "no version meets", "2.0.0-rc.1, 1.0.0");
    fails(&source, Some("newest"), "not a version constraint", "~> 1.2");
    fails(&format!("{source}//none"), None, "@1.0.0: it has no folder none", "");
    fails(&format!("{source}2"), None, "no such module", "TF_TOKEN_127_0_0_1");
    fails(&format!("http://{}/a.zip", server.host), Some("1"), "only a module from a", "?ref=");

    let (versions, by_folder) =
        ("/v1/acme/net/google/versions", format!("--module-dir {source}=DIR"));
    server.header(versions, 401, "www-authenticate", "Bearer");
    fails(&source, None, "401", "TF_TOKEN_127_0_0_1");
    server.file(versions, "<html>");
    fails(&source, None, "did not answer as a module registry", &by_folder);
    server.header(versions, 302, "location", versions);
    fails(&source, None, "redirects too often", &by_folder);
    server.header(versions, 503, "retry-after", "0");
    server.requests();
    fails(&source, None, "503", &by_folder);
    assert_eq!(server.requests().iter().filter(|r| r.starts_with(versions)).count(), 3);
}

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use moorage_sandbox::{Error, Options, Sandbox};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::Client;
use crate::{NETWORKS, network, path_of};

fn options(dir: &Path) -> Options {
    Options::default().with_dir(dir)
}

fn folder_with(data: impl AsRef<[u8]>) -> TempDir {
    let dir = TempDir::new().unwrap();
    fs::write(dir.path().join("sandbox.json"), data).unwrap();
    dir
}

#[test]
fn a_write_is_on_disk_before_it_is_acknowledged() {
    let dir = TempDir::new().unwrap();
    let client = Client::with(options(dir.path()));
    let operation = client.post(NETWORKS, network("n")).ok();
    let mode = fs::metadata(dir.path().join("sandbox.json")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);

    // What a kill at this moment would leave.
    let copy = folder_with(fs::read(dir.path().join("sandbox.json")).unwrap());
    let restarted = Client::with(options(copy.path()));
    assert_eq!(restarted.resources(), client.resources());
    assert_eq!(restarted.get(&path_of(&operation["selfLink"])).ok()["status"], "DONE");
}

#[test]
fn a_write_that_cannot_be_saved_fails_and_is_undone() {
    let dir = TempDir::new().unwrap();
    let client = Client::with(options(dir.path()));
    fs::create_dir(dir.path().join("sandbox.json.new")).unwrap();
    assert_eq!(client.post(NETWORKS, network("n")).status, 500);
    assert!(client.resources().is_empty());
}

#[test]
fn the_first_format_opens_and_its_pending_operations_finish() {
    let dir = folder_with(include_str!("../samples/sandbox-v1.json"));
    let client = Client::with(options(dir.path()));
    let location = "container/v1/projects/p/locations/europe-west4-a";
    assert_eq!(client.get(&format!("{location}/clusters/c")).ok()["status"], "RUNNING");
    assert_eq!(
        client.get(&format!("{location}/operations")).ok(),
        json!({ "operations": [{ "name": "create", "status": "DONE" }] })
    );
    assert_eq!(client.get("compute/v1/projects/bare/global/networks/default").status, 404);

    client.delete(&format!("{location}/clusters/c")).ok();
    let left: Vec<Value> = client.resources().iter().map(|it| it["body"].clone()).collect();
    assert_eq!(left, [json!({ "ipCidrRange": "10.0.0.0/24" })]);
}

#[test]
fn corrupt_or_newer_data_is_refused_and_left_untouched() {
    for data in [
        "",
        "{\"format_version\": 1, \"wor",
        "{\"format_version\": 1, \"world\": []}",
        "{\"format_version\": 3}",
    ] {
        let dir = folder_with(data);
        match Client::try_with(options(dir.path())).err().unwrap() {
            Error::Newer { found, .. } => assert_eq!(found, 3),
            error => assert!(
                matches!(error, Error::Corrupt { .. }) && !data.contains('3'),
                "{data}: {error}"
            ),
        }
        assert_eq!(fs::read_to_string(dir.path().join("sandbox.json")).unwrap(), data);
    }
}

#[tokio::test]
async fn a_folder_and_a_port_serve_one_sandbox_until_it_is_shut_down() {
    let dir = TempDir::new().unwrap();
    let first = Sandbox::start(options(dir.path())).await.unwrap();
    let port = first.url().rsplit(':').next().unwrap().parse().unwrap();
    assert!(matches!(Sandbox::start(options(dir.path())).await, Err(Error::Locked { .. })));
    assert!(matches!(
        Sandbox::start(Options::default().with_port(port)).await,
        Err(Error::Listen { .. })
    ));
    first.shutdown().await;
    Sandbox::start(options(dir.path())).await.unwrap();
}

#[test]
fn a_large_object_has_a_file_of_its_own_for_as_long_as_it_exists() {
    let (dir, content) = (TempDir::new().unwrap(), vec![7; 2 << 20]);
    let http = reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let call = |method, body: &[u8]| {
        let restarted = Client::with(options(dir.path()));
        let request = http.request(method, format!("{}/storage/xml/acme/build", restarted.url()));
        let reply = request.bearer_auth("any").body(body.to_vec()).send().unwrap();
        reply.error_for_status().unwrap().bytes().unwrap()
    };
    call(reqwest::Method::PUT, &content);
    assert!(fs::metadata(dir.path().join("sandbox.json")).unwrap().len() < 10_000);
    assert!(call(reqwest::Method::GET, &[]) == content);
    call(reqwest::Method::DELETE, &[]);
    assert_eq!(fs::read_dir(dir.path().join("objects")).unwrap().count(), 0);
}

//! Each `fields` mask names only what its method's reply has. Google refuses any other.

use moorage_core::{Fields, Json};
use moorage_gcp::{Google, Target};
use moorage_sandbox::{Options, Sandbox};
use moorage_testbed::discovery_document;

#[tokio::test]
async fn every_mask_of_a_listing_is_in_the_discovery_documents() {
    let sandbox = Sandbox::start(Options::default()).await.unwrap();
    let google = Google::new(Target::Sandbox { url: sandbox.url().into() });
    // An audit reads all that a sweep does, and more.
    google.inventory(&Fields::new().with("project", "acme-prod")).await.unwrap();
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let log = http.get(format!("{}/_sandbox/requests", sandbox.url())).send().await.unwrap();
    let requests: Vec<Json> = log.json().await.unwrap();
    assert!(requests.len() > 20);

    let [compute, gke] = ["compute.v1", "container.v1"].map(|it| discovery_document(it).unwrap());
    let mut faults = Vec::new();
    for request in &requests {
        let path = request["path"].as_str().unwrap();
        let reply_of =
            |resource, method| &compute["resources"][resource]["methods"][method]["response"];
        let (document, reply) = match path.rsplit('/').collect::<Vec<_>>()[..] {
            ["clusters", ..] => (&gke, &gke["schemas"]["ListClustersResponse"]),
            [collection, "aggregated", ..] => (&compute, reply_of(collection, "aggregatedList")),
            [collection, "global", ..] => (&compute, reply_of(collection, "list")),
            _ => (&compute, reply_of("projects", "get")),
        };
        let mut query = url::form_urlencoded::parse(request["query"].as_str().unwrap().as_bytes());
        let (_, mask) = query.find(|(name, _)| name == "fields").unwrap();
        let unknown = paths_in(&mask).into_iter().filter(|it| !has(document, reply, it));
        faults.extend(unknown.map(|field| format!("{path} has no {field}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// `a(b,c),d` selects `a/b`, `a/c` and `d`.
fn paths_in(mask: &str) -> Vec<String> {
    let (mut within, mut paths) = (Vec::new(), Vec::new());
    for piece in mask.split_inclusive([',', '(', ')']) {
        let name = piece.trim_end_matches([',', '(', ')']);
        if piece.ends_with('(') {
            within.push(name);
        } else if !name.is_empty() {
            paths.push([&within[..], &[name]].concat().join("/"));
        }
        if piece.ends_with(')') {
            within.pop();
        }
    }
    paths
}

fn has(document: &Json, message: &Json, path: &str) -> bool {
    let found = path.split('/').fold(message, |at, step| {
        let at = at.get("items").unwrap_or(at);
        let at = at["$ref"].as_str().map_or(at, |name| &document["schemas"][name]);
        if step == "*" { &at["additionalProperties"] } else { &at["properties"][step] }
    });
    !found.is_null()
}

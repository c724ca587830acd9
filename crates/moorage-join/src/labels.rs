//! Gives each new node its group's labels, which Kubernetes does not let a kubelet claim.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use moorage_pki::{Leaf, Usage};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Certificate, Client, Identity};
use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::Error;
use crate::endpoints::{build, direct};
use crate::error::Refusal;
use crate::registrar::Registrar;

const GROUP_LABEL: &str = "kops.k8s.io/instancegroup";
const INTERVAL: Duration = Duration::from_secs(3);
/// How long until the cloud is asked again about a node that it did not vouch for.
const RESPITE: Duration = Duration::from_mins(1);

#[derive(Deserialize)]
struct Nodes {
    items: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    metadata: Metadata,
    spec: Spec,
}

#[derive(Deserialize)]
struct Metadata {
    name: String,
    uid: String,
}

#[derive(Deserialize)]
struct Spec {
    /// It ends in `ZONE/NAME` on both clouds.
    #[serde(default, rename = "providerID")]
    provider_id: String,
}

/// Every member does this, and all write the same.
pub async fn keep_up(registrar: Arc<Registrar>, api: String) {
    let (mut passed_over, mut last_failure) = (HashMap::new(), None);
    loop {
        passed_over.retain(|_, since: &mut Instant| since.elapsed() < RESPITE);
        let failure = label_all(&registrar, &api, &mut passed_over).await.err();
        let failure = failure.map(|error| error.to_string());
        if let Some(news) = failure.as_ref().filter(|_| failure != last_failure) {
            eprintln!("{news}");
        }
        last_failure = failure;
        sleep(INTERVAL).await;
    }
}

async fn label_all(
    registrar: &Registrar,
    api: &str,
    passed_over: &mut HashMap<String, Instant>,
) -> Result<(), Error> {
    let (http, nodes) = (client(registrar)?, format!("{}/api/v1/nodes", api.trim_end_matches('/')));
    let request = http.get(&nodes).query(&[("labelSelector", format!("!{GROUP_LABEL}"))]);
    let list = async { request.send().await?.error_for_status()?.json().await };
    let Nodes { items } = list.await.map_err(|error| Error::failed("list nodes", error))?;
    for Node { metadata: Metadata { name, uid }, spec } in items {
        if passed_over.contains_key(&uid) {
            continue;
        }
        let zone = spec.provider_id.rsplit('/').nth(1).unwrap_or_default();
        let label = async {
            let mut group = registrar.member(&name, zone).await?.group;
            group.labels.insert(GROUP_LABEL.to_owned(), group.name);
            // With the uid, a later node of the same name is not touched.
            let patch = json!({ "metadata": { "uid": uid, "labels": group.labels } });
            let request = http.patch(format!("{nodes}/{name}")).body(patch.to_string());
            let reply = request.header(CONTENT_TYPE, "application/merge-patch+json").send().await;
            reply.and_then(reqwest::Response::error_for_status).map_err(Refusal::unable)
        };
        let cause = match label.await {
            Ok(_) => continue,
            Err(Refusal::Unable(cause)) => cause,
            Err(refusal) => refusal.to_string(),
        };
        eprintln!("cannot label the node {name}: {cause}");
        passed_over.insert(uid, Instant::now());
    }
    Ok(())
}

fn client(registrar: &Registrar) -> Result<Client, Error> {
    let authority = &registrar.service.authority;
    let leaf = Leaf::new(Usage::Client, "moorage-join", Duration::from_hours(1));
    let own = authority.issue(leaf.in_group("system:masters"))?;
    let unfit = |error| Error::failed("set up TLS", error);
    let identity =
        Identity::from_pem((own.certificate + own.key.pem()).as_bytes()).map_err(unfit)?;
    let roots = Certificate::from_pem_bundle(authority.certificate_pem().as_bytes());
    build(direct().identity(identity).tls_certs_only(roots.map_err(unfit)?))
}

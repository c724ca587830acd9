//! What needs no Kubernetes. The rest is shown against a real one, in `moorage-kube`'s peer tests.

use std::{sync::Mutex, time::Duration};

use moorage_core::{
    Claim, ConnectionName, Fields, Json, KindName, Ledger, Live, Marking, Proof, ResourceId,
    ServerId, Traits, Uid, judge,
};
use moorage_engine::{CloudError, ClusterAccess, Visit};
use moorage_kube::{Entry, User};
use moorage_sandbox::{Options, Sandbox};
use serde_json::json;

use super::{ControlPlaneEndpoint::*, identities::provisioned_disk, oidc::review_within, *};
use crate::{Google, Target, client::Client};

const ID: &str = "projects/acme/locations/europe-west4-a/clusters/lab";
const SERVER_ID: &str = "1a2b3c4d5e6f";
const OUR_TAG: &str = "gke-lab-1a2b3c4d-node";

fn live(body: Json) -> Live {
    Live::new(ServerId::new(SERVER_ID), Fields::new(), body)
}

fn entry(endpoints: Json, which: ControlPlaneEndpoint) -> Result<Entry, CloudError> {
    let is_private = endpoints["ipEndpointsConfig"]["enablePublicEndpoint"] == false;
    let cluster = live(json!({
        "endpoint": if is_private { "10.0.0.2" } else { "192.0.2.1" },
        "masterAuth": {"clusterCaCertificate": "Q0E="},
        "controlPlaneEndpointsConfig": endpoints,
    }));
    kubeconfig_entry(&cluster, &ResourceId::new(ID), which, &Target::Cloud)
}

#[test]
fn the_endpoint_is_the_one_asked_for_or_the_one_that_is_open() {
    let endpoints = |by_ip, public, open_dns| {
        json!({
            "ipEndpointsConfig":
                {"enabled": by_ip, "enablePublicEndpoint": public, "privateEndpoint": "10.0.0.2"},
            "dnsEndpointConfig": {"endpoint": "lab.example", "allowExternalTraffic": open_dns},
        })
    };
    for (endpoints, which, host) in [
        (endpoints(true, true, true), Usual, "192.0.2.1"),
        (endpoints(true, true, true), Internal, "10.0.0.2"),
        (endpoints(true, true, false), Dns, "lab.example"),
        (endpoints(true, false, false), Usual, "10.0.0.2"),
        (endpoints(true, false, true), Usual, "lab.example"),
        (endpoints(false, false, false), Usual, "lab.example"),
    ] {
        let entry = entry(endpoints, which).unwrap();
        assert_eq!(entry.server, format!("https://{host}"));
        assert_eq!(entry.certificate_authority.is_none(), host == "lab.example");
    }
    assert_eq!(entry(json!({}), Dns).unwrap_err().message, format!("{ID} has no DNS endpoint"));
}

#[test]
fn an_entry_has_the_name_and_the_plugin_that_gcloud_gives_it() {
    let Entry { name, user, .. } = entry(json!({}), Usual).unwrap();
    assert_eq!(name, "gke_acme_europe-west4-a_lab");
    assert!(matches!(user, User::Plugin { command, .. } if command == "gke-gcloud-auth-plugin"));
}

#[test]
fn only_a_disk_made_for_a_claim_of_this_cluster_is_the_clusters() {
    let driver = Some("pd.csi.storage.gke.io");
    for (maker, disk, expected) in
        [(driver, "pvc-1", true), (None, "pvc-1", false), (driver, "pvc-2", false)]
    {
        let volume = json!({
            "metadata": {"annotations": {"pv.kubernetes.io/provisioned-by": maker}},
            "spec": {"claimRef": {"uid": "1"}, "csi": {"volumeHandle": format!("z/disks/{disk}")}},
        });
        assert_eq!(provisioned_disk(&volume).is_some(), expected, "{volume}");
    }
}

#[test]
fn the_drain_timeout_is_a_number_of_seconds() {
    assert_eq!(drain::patience(Some("7")).unwrap(), Duration::from_secs(7));
    for bad in ["0", "-1", "5m"] {
        assert!(drain::patience(Some(bad)).unwrap_err().message.contains("MOORAGE_DRAIN_TIMEOUT"));
    }
}

/// A sandbox, and a cluster whose API refuses connections.
struct Scene {
    sandbox: Sandbox,
    client: Client,
    _port: tokio::net::TcpSocket,
    kind: KindName,
    live: Live,
    proof: Proof,
}

impl Scene {
    async fn new(has_identity_service: bool) -> Self {
        let sandbox = Sandbox::start(Options::default()).await.unwrap();
        let google = Google::new(Target::Sandbox { url: sandbox.url().into() });
        let client = google.client(&ConnectionName::new("google"), &Fields::new()).await.unwrap();
        let port = tokio::net::TcpSocket::new_v4().unwrap();
        port.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let live = live(json!({
            "endpoint": port.local_addr().unwrap().to_string(),
            "identityServiceConfig": {"enabled": has_identity_service},
        }));
        let (kind, claim) = (KindName::new("cluster"), Claim::Owned(live.server_id.clone()));
        let record =
            json!({"kind": kind, "id": ID, "connection": "", "claim": claim, "applied": {}});
        let record = serde_json::from_value(record).unwrap();
        let verdict = judge(&Ledger::new(Uid::new("u")), Some(&record), Marking::Marked, &live);
        Self { sandbox, client, _port: port, kind, proof: verdict.proof().unwrap().clone(), live }
    }

    fn visit<'a>(&'a self, access: ClusterAccess<'a>) -> Visit<'a> {
        Visit { kind: &self.kind, proof: &self.proof, live: &self.live, access }
    }

    fn control(&self, method: http::Method, path: &str) -> reqwest::RequestBuilder {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        http.request(method, format!("{}/_sandbox/{path}", self.sandbox.url()))
    }

    /// The identity service's load balancer, of the cluster whose nodes have `tag`.
    async fn add(&self, tag: &str, firewall: &str, rule: &str, scheme: &str) {
        let service = "anthos-identity-service/gke-oidc-envoy";
        let description = json!({"kubernetes.io/service-name": service}).to_string();
        let backend = format!("projects/acme/regions/europe-west4/backendServices/{firewall}");
        for (collection, name, mut body) in [
            ("global/firewalls", firewall, json!({"targetTags": [tag]})),
            (
                "regions/europe-west4/forwardingRules",
                rule,
                json!({"loadBalancingScheme": scheme, "backendService": backend}),
            ),
        ] {
            (body["name"], body["description"]) = (name.into(), description.as_str().into());
            let path = format!("resources/projects/acme/{collection}/{name}");
            let request = self.control(http::Method::PUT, &path).json(&json!({"body": body}));
            request.send().await.unwrap().error_for_status().unwrap();
        }
    }

    async fn review(&self, declared: Option<&str>) -> Result<Vec<String>, CloudError> {
        let fields = declared.map(|value| {
            let annotations = Fields::new().with("networking.gke.io/load-balancer-type", value);
            (Fields::new().with("api_version", "v1").with("kind", "Service"))
                .with("metadata.namespace", "anthos-identity-service")
                .with("metadata.name", "gke-oidc-envoy")
                .with("annotations", annotations)
        });
        let kind = KindName::new("kube.annotations");
        let inside: Vec<_> = fields.iter().map(|fields| (&kind, fields)).collect();
        let visit = self.visit(ClusterAccess { allowed: true, warn: &|_| {} });
        review_within(&self.client, &visit, &inside, Duration::ZERO).await
    }
}

#[tokio::test]
async fn an_api_that_is_down_is_a_warning_and_one_that_is_off_limits_is_not_tried() {
    let scene = Scene::new(false).await;
    for (allowed, expected) in [(true, 2), (false, 0)] {
        let warnings = Mutex::new(Vec::new());
        let warn = |warning| warnings.lock().unwrap().push(warning);
        let visit = scene.visit(ClusterAccess { allowed, warn: &warn });
        assert_eq!(identify(&scene.client, &visit).await.unwrap(), Traits::default());
        assert_eq!(wind_down(&scene.client, &visit).await.unwrap(), Traits::default());
        let warnings = warnings.lock().unwrap();
        assert_eq!(warnings.len(), expected);
        assert!(warnings.iter().all(|warning| warning.contains("cannot reach")), "{warnings:?}");
    }
}

#[tokio::test]
async fn a_cluster_without_the_identity_service_is_reviewed_with_no_request() {
    let scene = Scene::new(false).await;
    assert_eq!(scene.review(None).await.unwrap(), [""; 0]);
    let requests = scene.control(http::Method::GET, "requests").send().await.unwrap();
    assert_eq!(requests.json::<Json>().await.unwrap(), json!([]));
}

#[tokio::test]
async fn compute_alone_tells_our_load_balancer_from_a_neighbours() {
    for (firewall, rule) in [("k8s-fw-a2", "a2"), ("k8s2-ks-envoy", "k8s2-tcp-ks-envoy")] {
        let scene = Scene::new(true).await;
        scene.add("gke-lab-99999999-node", "k8s-fw-a1", "a1", "EXTERNAL").await;
        assert!(scene.review(None).await.unwrap()[0].ends_with("is not there yet"));
        scene.add(OUR_TAG, firewall, rule, "INTERNAL").await;
        assert!(scene.review(None).await.unwrap()[0].ends_with("is internal"));
    }
}

#[tokio::test]
async fn a_scheme_that_is_not_the_declared_one_fails_naming_both() {
    let scene = Scene::new(true).await;
    scene.add(OUR_TAG, "k8s-fw-a1", "a1", "INTERNAL").await;
    assert_eq!(scene.review(Some("Internal")).await.unwrap(), [""; 0]);
    let message = scene.review(Some("External")).await.unwrap_err().message;
    assert!(message.ends_with("an EXTERNAL load balancer, but its forwarding rule a1 is INTERNAL"));
}

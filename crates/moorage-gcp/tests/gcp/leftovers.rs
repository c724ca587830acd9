//! Listing a project and deleting what it shows, against the sandbox.

use std::collections::BTreeSet;

use moorage_core::{
    Address, ConnectionName, Estate, Json, Nature, Proof, Scope, Sighting, judge_sighting,
};
use moorage_engine::{CloudError, Fate, Freshness, Read};
use serde_json::json;

use crate::{
    bench::{Bench, Resource, settings},
    script::{Script, refusal},
};

async fn list(bench: &Bench) -> Result<Vec<Sighting>, CloudError> {
    bench.cloud.list(&Scope::new("projects/acme-prod")).await
}

async fn plant(bench: &Bench, name: &str, body: Json) {
    let path = format!("_sandbox/resources/projects/acme-prod/{name}");
    bench.call("PUT", &path, Some(json!({"body": body}))).await;
}

/// A cluster with the identity service, which brings a load balancer.
async fn cluster(bench: &Bench, name: &str) -> (Resource, Estate) {
    let written = json!({
        "name": name,
        "location": "europe-west4-a",
        "network": "net",
        "subnetwork": "nodes",
        "initial_node_count": 1,
        "identity_service_config.enabled": true,
    });
    let cluster = Resource::new("google_container_cluster", written);
    bench.try_create(&cluster).await.unwrap();
    let server_id = bench.live(&cluster).await.server_id;
    let estate = Estate {
        address: Address::new(name),
        kind: cluster.model.kind(),
        id: cluster.id.clone(),
        connection: ConnectionName::new("google"),
        traits: cluster.model.traits(&cluster.fields, &server_id).unwrap(),
    };
    (cluster, estate)
}

async fn derived(bench: &Bench, estate: &mut Estate) -> Vec<(Sighting, Proof)> {
    let sightings = list(bench).await.unwrap();
    estate.learn_from(&sightings);
    let proof = |s: &Sighting| judge_sighting(estate, s, &BTreeSet::new()).proof().cloned();
    sightings.into_iter().filter_map(|s| proof(&s).map(|proof| (s, proof))).collect()
}

async fn ids(bench: &Bench) -> BTreeSet<String> {
    let all = bench.call("GET", "_sandbox/resources", None).await;
    all.as_array().unwrap().iter().map(|each| each["id"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn the_id_of_a_cluster_deleted_by_hand_proves_all_it_left_and_nothing_of_a_neighbour() {
    let bench = Bench::start().await;
    bench.network().await;
    bench.subnetwork().await;
    cluster(&bench, "lab-2").await;
    let before = ids(&bench).await;
    let (lab, mut estate) = cluster(&bench, "lab").await;
    bench.delete(&lab).await;

    let mut left = derived(&bench, &mut estate).await;
    assert!(left.iter().any(|(s, _)| s.kind.as_str() == "gcp.compute.forwarding_rule"));
    while let Some(free) =
        left.iter().position(|(s, _)| left.iter().all(|(other, _)| !other.holds.contains(&s.id)))
    {
        let (sighting, proof) = left.remove(free);
        bench.cloud.delete_sighted(&sighting.kind, &proof).await.unwrap();
        bench.cloud.delete_sighted(&sighting.kind, &proof).await.unwrap();
    }
    assert_eq!(ids(&bench).await, before);
}

#[tokio::test]
async fn all_that_holds_a_living_clusters_network_is_derived_and_its_fixtures_go_with_it() {
    let bench = Bench::start().await;
    let (network, subnetwork) = (bench.network().await, bench.subnetwork().await);
    let (lab, mut estate) = cluster(&bench, "lab").await;
    let ours = derived(&bench, &mut estate).await;
    for sighting in list(&bench).await.unwrap() {
        if sighting.holds.contains(&network.id) && sighting.id != subnetwork.id {
            assert!(ours.iter().any(|(s, _)| s.id == sighting.id), "{sighting:?}");
        }
    }
    bench.delete(&lab).await;
    let left = ids(&bench).await;
    for (sighting, _) in ours {
        let is_fixture = sighting.nature == Nature::Fixture;
        assert_eq!(left.contains(sighting.id.as_str()), !is_fixture, "{sighting:?}");
    }
}

#[tokio::test]
async fn what_is_in_use_is_stale_and_a_namesake_is_left_alone() {
    let bench = Bench::start().await;
    bench.network().await;
    bench.subnetwork().await;
    let (_, mut estate) = cluster(&bench, "lab").await;
    let ours = derived(&bench, &mut estate).await;
    let of_kind = |kind: &str| ours.iter().find(|(s, _)| s.kind.as_str() == kind).unwrap();
    let (rule, rules_proof) = of_kind("gcp.compute.forwarding_rule");
    let (held, proof) = ours.iter().find(|(s, _)| rule.holds.contains(&s.id)).unwrap();
    let error = bench.cloud.delete_sighted(&held.kind, proof).await.unwrap_err();
    assert_eq!(error.fate, Fate::Stale, "{error}");

    let name = rule.id.as_str().trim_start_matches("projects/acme-prod/");
    plant(&bench, name, json!({"id": "42"})).await;
    bench.cloud.delete_sighted(&rule.kind, rules_proof).await.unwrap();
    assert!(ids(&bench).await.contains(rule.id.as_str()));
}

#[tokio::test]
async fn requests_grow_with_pages_and_a_page_that_fails_fails_the_listing() {
    let bench = Bench::start().await;
    let at_first = list(&bench).await.unwrap().len();
    let for_none = bench.requests().await.len();
    for n in 0..1200 {
        plant(&bench, &format!("regions/europe-west4/forwardingRules/f-{n}"), json!({})).await;
    }
    assert_eq!(list(&bench).await.unwrap().len(), at_first + 1200);
    assert_eq!(bench.requests().await.len(), 2 * for_none + 2);

    bench.fault(json!({"path": "forwardingRules", "nth": 2, "effect": {"status": 404}})).await;
    assert!(list(&bench).await.unwrap_err().message.contains("rest of a list"));
}

#[tokio::test]
async fn a_refusal_of_any_one_list_fails_the_listing() {
    let bench = Bench::start().await;
    list(&bench).await.unwrap();
    for request in bench.requests().await {
        let path = request["path"].as_str().unwrap();
        bench.fault(json!({"path": path, "effect": {"status": 403}})).await;
        let message = list(&bench).await.unwrap_err().message;
        assert!(message.starts_with(path.rsplit('/').next().unwrap()), "{message}");
        bench.call("DELETE", "_sandbox/faults", None).await;
    }
}

/// Answers `reply` at the path that ends with `end`, and `{}` elsewhere.
async fn answering(end: &'static str, reply: (u16, String)) -> Bench {
    let answer = move |uri: http::Uri| {
        let (status, body) = if uri.path().ends_with(end) { reply } else { (200, "{}".into()) };
        async move { (http::StatusCode::from_u16(status).unwrap(), body) }
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
    Bench::at(&url, &settings()).await
}

#[tokio::test]
async fn a_place_that_did_not_answer_fails_the_listing() {
    let warning = json!({"code": "UNREACHABLE", "message": "zone-a is down"});
    for (end, page) in [
        ("/disks", json!({"items": {"zones/zone-a": {"warning": warning}}})),
        ("/disks", json!({"unreachables": ["zone-a"]})),
        ("/clusters", json!({"missingZones": ["zone-a"]})),
    ] {
        let bench = answering(end, (200, page.to_string())).await;
        assert!(list(&bench).await.unwrap_err().message.contains("zone-a"), "{page}");
    }
}

#[tokio::test]
async fn a_disabled_api_has_no_clusters_but_excuses_no_other_list() {
    let disabled = refusal(403, "SERVICE_DISABLED", "off");
    assert_eq!(list(&answering("/clusters", disabled.clone()).await).await.unwrap(), []);
    assert!(list(&answering("/routes", disabled).await).await.is_err());
}

#[tokio::test]
async fn a_disabled_api_means_not_there_only_in_a_survey_of_what_has_no_record() {
    let network = Resource::new("google_compute_network", json!({"name": "net"}));
    let (token, recorded) = (Some(&network.token), Some(&network.fields));
    for (reason, token, recorded, freshness, is_absent) in [
        ("SERVICE_DISABLED", None, None, Freshness::Survey, true),
        ("SERVICE_DISABLED", None, None, Freshness::Fresh, false),
        ("SERVICE_DISABLED", token, None, Freshness::Survey, false),
        ("SERVICE_DISABLED", None, recorded, Freshness::Survey, false),
        ("forbidden", None, None, Freshness::Survey, false),
    ] {
        let script = Script::start([refusal(403, reason, "no")]).await;
        let cloud = Bench::at(&script.url, &settings()).await.cloud;
        let (kind, id) = (&network.model.kind(), &network.id);
        let reading = cloud.read(&Read { kind, id, token, recorded, freshness }).await;
        assert_eq!(reading.map(|live| live.is_none()).ok(), is_absent.then_some(true));
    }
}

#[test]
fn a_cluster_in_a_shared_network_is_looked_for_in_the_host_project_too() {
    let written = json!({
        "name": "lab",
        "network": "projects/host/global/networks/net",
        "subnetwork": "projects/host/regions/europe-west4/subnetworks/nodes",
    });
    let lab = Resource::new("google_container_cluster", written);
    let traits = lab.model.traits(&lab.fields, &moorage_core::ServerId::new("0a1b2c3d4e"));
    let scopes = ["projects/acme-prod", "projects/host"].map(Scope::new);
    assert_eq!(traits.unwrap().scopes, scopes.into());
}

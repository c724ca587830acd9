//! The plain Compute kinds, against the sandbox.

use std::time::Duration;

use moorage_core::Json;
use moorage_engine::{Fate, Freshness};
use moorage_sandbox::Options;
use serde_json::json;

use crate::bench::{Bench, OWNER, Resource, and, text};

#[tokio::test]
async fn a_network_is_sent_with_the_providers_defaults_and_no_stamp() {
    let bench = Bench::start().await;
    let network = bench.create("google_compute_network", json!({"name": "net"})).await;
    let sent = json!({
        "name": "net", "autoCreateSubnetworks": true,
        "networkFirewallPolicyEnforcementOrder": "AFTER_CLASSIC_FIREWALL",
    });
    assert_eq!(bench.writes().await, [sent]);
    assert_eq!(bench.live(&network).await.holders, []);
    bench.delete(&network).await;
}

#[tokio::test]
async fn a_network_changes_one_thing_at_a_time() {
    let bench = Bench::start().await;
    let mut network = bench.network().await;
    let written = json!({
        "name": "net", "auto_create_subnetworks": false, "routing_mode": "GLOBAL", "mtu": 1500,
    });
    assert_eq!(
        bench.update(&mut network, written).await,
        [json!({"routingConfig": {"routingMode": "GLOBAL"}}), json!({"mtu": 1500})]
    );
}

#[tokio::test]
async fn a_network_is_held_by_its_subnetworks() {
    let bench = Bench::start().await;
    let (network, subnetwork) = (bench.network().await, bench.subnetwork().await);
    let live = bench.live(&network).await;
    assert_eq!(live.holders, std::slice::from_ref(&subnetwork.id));
    let error = bench.try_delete(&network, &live).await.unwrap_err();
    assert!(error.message.contains(subnetwork.id.as_str()), "{error}");
    assert!(error.hint.unwrap().contains("what uses it"));
    bench.delete(&subnetwork).await;
    bench.delete(&network).await;
}

#[tokio::test]
async fn a_token_proves_only_the_resource_that_its_create_made() {
    let bench = Bench::start().await;
    let first = bench.network().await;
    let vouched = async |resource: &Resource| {
        let live = bench.try_read(resource, Some(&resource.token), Freshness::Survey).await;
        live.unwrap().unwrap().token == Some(resource.token.clone())
    };
    assert!(vouched(&first).await);

    let loser = Resource::new("google_compute_network", json!({"name": "net"}));
    assert_eq!(bench.try_create(&loser).await.unwrap_err().fate, Fate::Refused);
    assert!(!vouched(&loser).await);

    bench.delete(&first).await;
    bench.network().await;
    assert!(!vouched(&first).await);
}

#[tokio::test]
async fn a_read_waits_for_the_create_that_a_killed_run_began() {
    let options = Options::default().with_operation_time(Duration::from_millis(200));
    let bench = Bench::with(options).await;
    let network = Resource::new("google_compute_network", json!({"name": "net"}));
    let insert =
        format!("compute/v1/projects/acme-prod/global/networks?requestId={}", network.token);
    let body = json!({"name": "net", "autoCreateSubnetworks": false});
    let operation = bench.call("POST", &insert, Some(body)).await;

    let live = bench.try_read(&network, Some(&network.token), Freshness::Survey).await;
    assert_eq!(live.unwrap().unwrap().token, Some(network.token));
    let name = operation["name"].as_str().unwrap();
    let poll = format!("compute/v1/projects/acme-prod/global/operations/{name}");
    assert_eq!(bench.call("GET", &poll, None).await["status"], "DONE");
}

#[tokio::test]
async fn a_lost_reply_to_an_insert_makes_one_resource() {
    let bench = Bench::start().await;
    bench.fault(json!({"method": "POST", "times": 1, "effect": "lose-reply"})).await;
    bench.network().await;
    assert_eq!(bench.writes().await.len(), 2);
}

fn subnetwork(more: Json) -> Json {
    and(&json!({"name": "nodes", "network": "net", "ip_cidr_range": "10.0.0.0/20"}), more)
}

fn ranges(ranges: &[(&str, u8)]) -> Json {
    let range =
        |(name, n): &_| json!({"range_name": name, "ip_cidr_range": format!("10.{n}.0.0/16")});
    subnetwork(json!({"secondary_ip_range": ranges.iter().map(range).collect::<Json>()}))
}

fn range_names(body: &Json) -> Vec<&str> {
    let ranges = body["secondaryIpRanges"].as_array().unwrap();
    ranges.iter().map(|range| range["rangeName"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn a_subnetwork_grows_in_place_and_shrinks_by_replacement() {
    let bench = Bench::start().await;
    bench.network().await;
    let mut nodes = bench.subnetwork().await;
    let grown = subnetwork(json!({"ip_cidr_range": "10.0.0.0/16"}));
    assert_eq!(bench.update(&mut nodes, grown).await, [json!({"ipCidrRange": "10.0.0.0/16"})]);

    let live = bench.live(&nodes).await;
    assert_eq!(live.fields["gateway_address"], text("10.0.0.1"));
    for range in ["10.0.0.0/24", "10.2.0.0/15"] {
        let (_, comparison) = nodes.compare(subnetwork(json!({"ip_cidr_range": range})), &live);
        assert_eq!((comparison.causes.len(), comparison.updates.len()), (1, 0));
    }
}

#[tokio::test]
async fn a_secondary_range_of_someone_elses_survives_changes_to_ours() {
    let bench = Bench::start().await;
    bench.network().await;
    let mut nodes = bench.create("google_compute_subnetwork", ranges(&[("pods", 1)])).await;
    bench.update(&mut nodes.clone(), ranges(&[("pods", 1), ("gke", 9)])).await;
    assert_eq!(bench.update(&mut nodes, ranges(&[("pods", 1)])).await, [Json::Null; 0]);

    let sent = bench.update(&mut nodes, ranges(&[("services", 2)])).await;
    let sent: Vec<_> = sent.iter().map(range_names).collect();
    assert_eq!(sent, [vec!["gke"], vec!["gke", "services"]]);

    assert_eq!(bench.update(&mut nodes.clone(), ranges(&[])).await, [Json::Null; 0]);
    let emptied = subnetwork(json!({"send_secondary_ip_range_if_empty": true}));
    assert_eq!(range_names(&bench.update(&mut nodes, emptied).await[0]), ["gke"]);
}

#[tokio::test]
async fn growing_a_disk_that_has_just_grown_is_stale_and_not_refused() {
    let bench = Bench::start().await;
    let mut kinds = moorage_gcp::kops::resources().iter();
    let model = *kinds.find(|model| model.kind().as_str() == "gcp.compute.disk").unwrap();
    let sized =
        |size| json!({"name": "etcd", "zone": "europe-west4-a", "type": "pd-ssd", "size": size});
    let disk = Resource::of(model, sized(20));
    bench.try_create(&disk).await.unwrap();
    let outdated = bench.live(&disk).await;
    bench.update(&mut disk.clone(), sized(30)).await;

    let (next, comparison) = disk.compare(sized(30), &outdated);
    let error = bench.try_update(&next, &outdated, &comparison).await.unwrap_err();
    assert_eq!(error.fate, Fate::Stale, "{error}");
}

#[tokio::test]
async fn an_update_from_an_outdated_reading_is_stale() {
    let bench = Bench::start().await;
    bench.network().await;
    let nodes = bench.subnetwork().await;
    let outdated = bench.live(&nodes).await;
    bench.update(&mut nodes.clone(), ranges(&[("gke", 9)])).await;

    let (next, comparison) = nodes.compare(ranges(&[("pods", 1)]), &outdated);
    let error = bench.try_update(&next, &outdated, &comparison).await.unwrap_err();
    assert_eq!(error.fate, Fate::Stale, "{error}");
    assert_eq!(range_names(&bench.live(&nodes).await.body), ["gke"]);
}

#[tokio::test]
async fn flow_logs_follow_their_block_and_false_is_sent() {
    let bench = Bench::start().await;
    bench.network().await;
    let mut nodes = bench.subnetwork().await;
    let on = json!({
        "log_config": true, "log_config.flow_sampling": 0.0, "private_ip_google_access": true,
    });
    let sent = bench.update(&mut nodes, subnetwork(on)).await;
    assert_eq!(sent[0]["logConfig"]["flowSampling"], 0.0);
    assert_eq!(sent[0]["logConfig"]["metadata"], "INCLUDE_ALL_METADATA");
    assert_eq!(
        bench.update(&mut nodes, subnetwork(json!({"private_ip_google_access": false}))).await,
        [json!({"logConfig": {"enable": false}}), json!({"privateIpGoogleAccess": false})]
    );
}

fn firewall(more: Json) -> Json {
    let allow = json!([{"protocol": "TCP", "ports": ["443"]}, {"protocol": "icmp"}]);
    and(&json!({"name": "web", "network": "default", "allow": allow, "source_tags": ["lb"]}), more)
}

#[tokio::test]
async fn a_firewall_rule_keeps_its_stamp_and_resets_what_is_removed() {
    let bench = Bench::start().await;
    let full = json!({
        "description": "web", "disabled": true, "target_tags": ["web"], "priority": 0,
        "log_config": true, "log_config.metadata": "EXCLUDE_ALL_METADATA",
    });
    let mut rule = bench.create("google_compute_firewall", firewall(full)).await;
    assert_eq!(bench.live(&rule).await.body["description"], format!("web moorage-owner={OWNER}"));

    let reset = json!({
        "description": format!("moorage-owner={OWNER}"), "disabled": false, "targetTags": [],
        "priority": 1000, "logConfig": {"enable": false},
    });
    assert_eq!(bench.update(&mut rule, firewall(json!({}))).await, [reset]);
    let live = bench.live(&rule).await;
    assert_eq!((live.stamp.unwrap().as_str(), &live.fields["description"]), (OWNER, &text("")));
    bench.delete(&rule).await;
}

#[tokio::test]
async fn a_firewall_rule_changes_its_ports_in_place_but_not_its_action() {
    let bench = Bench::start().await;
    let mut rule = bench.create("google_compute_firewall", firewall(json!({}))).await;
    let reordered = json!({"allow": [{"protocol": "1"}, {"protocol": "tcp", "ports": ["443"]}]});
    assert_eq!(bench.update(&mut rule, firewall(reordered)).await, [Json::Null; 0]);
    let every_port = json!({"allow": [{"protocol": "icmp"}, {"protocol": "tcp"}]});
    assert_eq!(bench.update(&mut rule, firewall(every_port)).await.len(), 1);

    let denying = firewall(json!({"allow": [], "deny": [{"protocol": "tcp"}]}));
    assert!(!rule.compare(denying, &bench.live(&rule).await).1.causes.is_empty());
}

#[tokio::test]
async fn a_router_gains_and_loses_bgp() {
    let bench = Bench::start().await;
    let plain = json!({"name": "edge", "network": "default"});
    let mut router = bench.create("google_compute_router", plain.clone()).await;
    assert_eq!(bench.live(&router).await.stamp.unwrap().as_str(), OWNER);
    let bgp = json!({
        "bgp": true, "bgp.asn": 4_200_000_001_u32, "bgp.advertise_mode": "CUSTOM",
        "bgp.advertised_groups": ["ALL_SUBNETS"], "bgp.advertised_ip_ranges": [{"range": "1.2.3.0/24"}],
    });
    bench.update(&mut router, and(&plain, bgp)).await;
    assert_eq!(bench.update(&mut router, plain).await, [json!({"bgp": null})]);
    bench.delete(&router).await;
}

#[tokio::test]
async fn an_address_is_labelled_after_it_is_made_and_keeps_the_labels_of_others() {
    let bench = Bench::start().await;
    for type_name in ["google_compute_address", "google_compute_global_address"] {
        let labelled = |labels| json!({"name": "ip", "labels": labels});
        let mut address = bench.create(type_name, labelled(json!({"a": "1"}))).await;
        assert!(bench.live(&address).await.fields.text("address").is_some());
        bench.update(&mut address.clone(), labelled(json!({"a": "1", "theirs": "x"}))).await;
        let sent = bench.update(&mut address, labelled(json!({"b": ""}))).await;
        assert_eq!(sent, [json!({"labels": {"b": "", "theirs": "x"}})]);
        bench.delete(&address).await;
    }
}

#[tokio::test]
async fn a_refusal_of_an_addresss_labels_does_not_disown_the_address() {
    let bench = Bench::start().await;
    bench.fault(json!({"path": "setLabels", "effect": {"status": 403}})).await;
    let address =
        Resource::new("google_compute_address", json!({"name": "ip", "labels": {"a": "1"}}));
    assert_eq!(bench.try_create(&address).await.unwrap_err().fate, Fate::Failed);
}

#[tokio::test]
async fn an_internal_address_is_reserved_in_its_subnetwork() {
    let bench = Bench::start().await;
    bench.network().await;
    let nodes = bench.subnetwork().await;
    let written = json!({
        "name": "ip", "address_type": "INTERNAL", "subnetwork": "nodes", "address": "10.0.0.9",
    });
    let address = bench.create("google_compute_address", written).await;
    assert_eq!(address.model.references(&address.fields)[0].id, nodes.id);
}

#[tokio::test]
async fn a_route_to_the_internet_is_made_and_deleted() {
    let bench = Bench::start().await;
    bench.network().await;
    let written = json!({
        "name": "egress",
        "network": "net",
        "dest_range": "0.0.0.0/0",
        "next_hop_gateway": "default-internet-gateway",
        "priority": 0,
        "tags": ["nodes"],
    });
    bench.delete(&bench.create("google_compute_route", written).await).await;
}

//! NATs, which are entries of a router.

use std::time::Duration;

use moorage_core::Json;
use moorage_engine::Fate;
use moorage_sandbox::Options;
use serde_json::json;

use crate::bench::{Bench, Resource, and};

const NAT: &str = "google_compute_router_nat";

async fn router(bench: &Bench) -> Resource {
    bench.create("google_compute_router", json!({"name": "edge", "network": "net"})).await
}

/// A subnetwork of this name, and the fields of a NAT for it.
async fn nat(bench: &Bench, name: &str, range: u8) -> Json {
    let range = format!("10.{range}.0.0/20");
    let subnetwork = json!({"name": name, "network": "net", "ip_cidr_range": range});
    bench.create("google_compute_subnetwork", subnetwork).await;
    json!({
        "name": name, "router": "edge", "nat_ip_allocate_option": "AUTO_ONLY",
        "source_subnetwork_ip_ranges_to_nat": "LIST_OF_SUBNETWORKS",
        "subnetwork": [{"name": name, "source_ip_ranges_to_nat": ["ALL_IP_RANGES"]}],
    })
}

#[tokio::test]
async fn nats_that_are_made_at_once_all_survive() {
    let options = Options::default().with_operation_time(Duration::from_millis(20));
    let bench = Bench::with(options).await;
    bench.network().await;
    let router = router(&bench).await;
    let (one, two) = (nat(&bench, "one", 1).await, nat(&bench, "two", 2).await);
    let (one, two) = tokio::join!(bench.create(NAT, one), bench.create(NAT, two));

    let mut live = bench.live(&router).await;
    assert_eq!(bench.live(&one).await.server_id, live.server_id);
    live.holders.sort();
    assert_eq!(live.holders, [one.id, two.id]);
}

#[tokio::test]
async fn the_life_of_a_nat_changes_nothing_else_in_its_router() {
    let bench = Bench::start().await;
    bench.network().await;
    let router = router(&bench).await;
    let theirs = bench.create(NAT, nat(&bench, "theirs", 1).await).await;
    let before = bench.live(&router).await.body;

    bench.create("google_compute_address", json!({"name": "ip"})).await;
    let plain = nat(&bench, "ours", 2).await;
    let mut ours = bench.create(NAT, plain.clone()).await;
    let tuned = json!({
        "nat_ip_allocate_option": "MANUAL_ONLY", "nat_ips": ["ip"], "udp_idle_timeout_sec": 60,
        "enable_dynamic_port_allocation": true, "max_ports_per_vm": 4096,
        "log_config.enable": true, "log_config.filter": "ERRORS_ONLY",
    });
    assert_eq!(bench.update(&mut ours, and(&plain, tuned)).await.len(), 1);
    assert_eq!(bench.update(&mut ours, plain).await.len(), 1);
    assert_eq!(bench.live(&ours).await.fields.list("nat_ips"), []);
    bench.delete(&ours).await;
    assert_eq!(bench.live(&router).await.body, before);

    bench.delete(&theirs).await;
    assert_eq!(bench.live(&router).await.holders, []);
}

#[tokio::test]
async fn a_nat_of_the_same_name_is_never_overwritten() {
    let bench = Bench::start().await;
    bench.network().await;
    let written = nat(&bench, "out", 1).await;
    let refused =
        async || bench.try_create(&Resource::new(NAT, written.clone())).await.unwrap_err();
    assert!(refused().await.message.contains("does not exist"));
    router(&bench).await;
    bench.create(NAT, written.clone()).await;
    assert_eq!(refused().await.fate, Fate::Refused);
}

#[tokio::test]
async fn a_nat_in_a_router_that_was_made_again_is_not_ours_to_delete() {
    let bench = Bench::start().await;
    bench.network().await;
    let (first, written) = (router(&bench).await, nat(&bench, "out", 1).await);
    let ours = bench.create(NAT, written.clone()).await;
    let outdated = bench.live(&ours).await;
    bench.delete(&first).await;
    router(&bench).await;
    let theirs = bench.create(NAT, written).await;

    bench.try_delete(&ours, &outdated).await.unwrap();
    assert!(bench.read(&theirs).await.is_some());
}

use moorage_core::Sighting;
use serde_json::json;

use super::{Sort::*, item, sighting, sighting_of_last};

fn url(name: &str) -> String {
    format!("https://www.googleapis.com/compute/v1/projects/p/{name}")
}

fn held(sighting: &Sighting) -> Vec<&str> {
    sighting.holds.iter().map(|id| id.as_str().trim_start_matches("projects/p/")).collect()
}

#[test]
fn a_forwarding_rule_holds_the_address_with_its_ip_in_its_own_subnetwork() {
    let reserved = |name, subnetwork| {
        item(Address, name, json!({"address": "10.0.0.5", "subnetwork": url(subnetwork)}))
    };
    let rule = json!({
        "IPAddress": "10.0.0.5",
        "backendService": url("regions/r/backendServices/b"),
        "network": "global/networks/n",
        "subnetwork": url("regions/r/subnetworks/s"),
    });
    let items = [
        reserved("here", "regions/r/subnetworks/s"),
        reserved("elsewhere", "regions/r/subnetworks/other"),
        item(ForwardingRule, "rule", rule),
    ];
    assert_eq!(
        held(&sighting_of_last(&items)),
        [
            "global/networks/n",
            "regions/r/addresses/here",
            "regions/r/backendServices/b",
            "regions/r/subnetworks/s"
        ]
    );
}

#[test]
fn a_url_map_holds_the_backend_of_every_path() {
    let rules = [json!({"paths": ["/api/*"], "service": url("global/backendServices/api")})];
    let map = json!({
        "defaultService": url("global/backendServices/web"),
        "pathMatchers": [{"name": "m", "pathRules": rules}],
    });
    let map = sighting_of_last(&[item(UrlMap, "map", map)]);
    assert_eq!(held(&map), ["global/backendServices/api", "global/backendServices/web"]);
}

#[test]
fn an_address_is_held_by_a_nat_and_not_by_its_router() {
    let nats = [json!({"name": "out", "natIps": [url("regions/r/addresses/a")]})];
    let sightings = sighting::of_all(&[
        item(Address, "a", json!({"users": [url("regions/r/routers/edge")]})),
        item(Router, "edge", json!({"network": url("global/networks/n"), "nats": nats})),
    ]);
    assert_eq!(held(&sightings[1]), ["global/networks/n"]);
    assert_eq!(sightings[2].id.as_str(), "projects/p/regions/r/routers/edge/nats/out");
    assert_eq!(held(&sightings[2]), ["regions/r/addresses/a", "regions/r/routers/edge"]);
}

#[test]
fn what_goes_with_its_network_is_not_sighted() {
    let (auto, custom) = (url("global/networks/auto"), url("global/networks/custom"));
    let gateway = url("global/gateways/default-internet-gateway");
    let sightings = sighting::of_all(&[
        item(Network, "auto", json!({"autoCreateSubnetworks": true})),
        item(Network, "custom", json!({"autoCreateSubnetworks": false})),
        item(Subnetwork, "auto", json!({"network": auto})),
        item(Subnetwork, "custom", json!({"network": custom})),
        item(Route, "default-route-1", json!({"network": auto, "nextHopGateway": gateway})),
        item(Route, "default-route-r-2", json!({"network": auto, "nextHopNetwork": auto})),
        item(Route, "peering-route-3", json!({"network": auto, "nextHopPeering": "peer"})),
        item(Route, "egress", json!({"network": auto, "nextHopGateway": gateway})),
    ]);
    let ids: Vec<_> = sightings.iter().map(|sighting| sighting.id.as_str()).collect();
    assert_eq!(ids, ["projects/p/regions/r/subnetworks/custom", "projects/p/global/routes/egress"]);
}

//! What the kinds make of their fields, with no server.

use moorage_core::{Disposal, Fields, Json, Mutability, Succession, Tie, Value};
use moorage_engine::Connector;
use moorage_gcp::{Google, Target};
use serde_json::json;

use crate::bench::{Resource, and, fields, model, settings, text, with_defaults};

fn complete(type_name: &str, written: Json, settings: &Fields) -> (Fields, Vec<String>) {
    let mut fields = with_defaults(model(type_name).schema(), written);
    let problems = model(type_name).complete(&mut fields, settings);
    (fields, problems.iter().map(|p| format!("{} {}", p.path, p.message)).collect())
}

fn references(resource: &Resource) -> Vec<(String, Tie)> {
    let references = resource.model.references(&resource.fields);
    references.into_iter().map(|reference| (reference.id.to_string(), reference.tie)).collect()
}

#[test]
fn every_spelling_of_a_reference_becomes_its_relative_name() {
    for (written, project) in [
        ("net", "acme-prod"),
        ("global/networks/net", "acme-prod"),
        ("projects/host/global/networks/net", "host"),
        ("https://www.googleapis.com/compute/beta/projects/host/global/networks/net", "host"),
    ] {
        let router =
            Resource::new("google_compute_router", json!({"name": "r", "network": written}));
        let id = format!("projects/{project}/global/networks/net");
        assert_eq!(references(&router), [(id, Tie::Holds)]);
    }
}

#[test]
fn a_reference_to_something_else_is_refused() {
    for written in ["", "..", "a b", "projects/p/global/firewalls/net", "net/../other/x"] {
        let router = json!({"name": "r", "network": written});
        let (_, problems) = complete("google_compute_router", router, &settings());
        assert!(problems[0].contains("names none of the networks"), "{problems:?}");
    }
}

#[test]
fn a_project_cannot_smuggle_in_a_path() {
    let written = json!({"name": "net", "project": "p/global/firewalls/x"});
    let (fields, problems) = complete("google_compute_network", written, &settings());
    assert!(problems[0].contains("not the name of a project"), "{problems:?}");
    assert_eq!(model("google_compute_network").identify(&fields), None);
}

#[test]
fn a_missing_setting_is_an_error_and_an_unknown_one_is_not() {
    let router = json!({"name": "r", "network": "net", "project": ""});
    let (_, problems) = complete("google_compute_router", router.clone(), &Fields::new());
    assert_eq!(problems, ["project is required", "region is required"]);

    let settings = fields(json!({"project": null, "zone": "us-east1-b"}));
    let (fields, problems) = complete("google_compute_router", router, &settings);
    assert_eq!(problems, [""; 0]);
    assert_eq!((&fields["network"], &fields["region"]), (&Value::Unknown, &text("us-east1")));
}

#[test]
fn no_kind_names_a_resource_or_complains_while_its_fields_are_unknown() {
    let google = Google::new(Target::Cloud);
    let served = moorage_gcp::resources().iter().filter(|(_, model)| google.serves(&model.kind()));
    for (name, model) in served.filter(|(name, _)| !name.contains("container")) {
        let inputs = model.schema().rows().iter().filter(|r| r.mutability != Mutability::Computed);
        let mut fields: Fields = inputs.map(|row| (&row.path, Value::Unknown)).collect();
        assert_eq!(model.complete(&mut fields, &settings()), [], "{name}");
        assert_eq!(model.identify(&fields), None, "{name}");
        assert_eq!(model.references(&fields), [], "{name}");
    }
}

#[test]
fn a_route_needs_one_next_hop_that_says_where_it_is() {
    let route = json!({"name": "r", "network": "net", "dest_range": "10.0.0.0/8"});
    for (hops, path) in [
        (json!({}), "next_hop_gateway"),
        (json!({"next_hop_ip": "10.0.0.2", "next_hop_gateway": "g"}), "next_hop_ip"),
        (json!({"next_hop_instance": "nat"}), "next_hop_instance_zone"),
        (json!({"next_hop_vpn_tunnel": "t"}), "next_hop_vpn_tunnel"),
    ] {
        let written = and(&route, hops);
        let (_, problems) = complete("google_compute_route", written, &settings());
        assert!(matches!(&problems[..], [one] if one.starts_with(path)), "{problems:?}");
    }
    let hop = json!({"next_hop_instance": "nat", "next_hop_instance_zone": "z-a"});
    let (fields, _) = complete("google_compute_route", and(&route, hop), &settings());
    assert_eq!(fields["next_hop_instance"], text("projects/acme-prod/zones/z-a/instances/nat"));
}

#[test]
fn every_deletion_policy_is_acted_on() {
    let all = moorage_gcp::resources().iter();
    for (name, model) in all.filter(|(_, model)| model.schema().row("deletion_policy").is_some()) {
        let disposal =
            |policy: &str| model.disposal(&Fields::new().with("deletion_policy", policy));
        assert!(matches!(disposal("ABANDON"), Disposal::Abandon(_)), "{name}");
        assert!(matches!(disposal("PREVENT"), Disposal::Protected { .. }), "{name}");
    }
}

#[test]
fn a_row_refuses_a_bad_value_and_takes_a_good_one() {
    for (type_name, path, good, bad) in [
        ("google_compute_network", "name", json!("a-1"), json!("Net")),
        ("google_compute_network", "name", json!("a".repeat(63)), json!("a".repeat(64))),
        ("google_compute_network", "mtu", json!(0), json!(9000)),
        ("google_compute_subnetwork", "ip_cidr_range", json!("10.0.0.0/8"), json!("10.0.0.0")),
        ("google_compute_subnetwork", "log_config.flow_sampling", json!(1.0), json!(1.5)),
        ("google_compute_firewall", "source_ranges", json!("10.0.0.1"), json!("10.0.0.0/33")),
        ("google_compute_router", "bgp.asn", json!(64514), json!(100)),
        ("google_service_account", "account_id", json!("builder"), json!("ci")),
        ("google_project_service", "service", json!("iam.googleapis.com"), json!("iam")),
        ("google_project_iam_member", "role", json!("projects/p/roles/r"), json!("viewer")),
        ("google_project_iam_member", "member", json!("allUsers"), json!("ada@example.com")),
    ] {
        let check = model(type_name).schema().row(path).unwrap().check.unwrap();
        assert_eq!(check(&Value::from_json(&good).unwrap()), None, "{good}");
        assert!(check(&Value::from_json(&bad).unwrap()).is_some(), "{bad}");
    }
}

#[test]
fn a_firewall_rule_needs_one_action_and_a_source() {
    let tcp = json!([{"protocol": "tcp"}]);
    let problems = |more| {
        let written = and(&json!({"name": "f", "network": "net", "allow": tcp}), more);
        complete("google_compute_firewall", written, &settings()).1
    };
    assert_eq!(problems(json!({"direction": "EGRESS"})), [""; 0]);
    assert!(problems(json!({"source_ranges": []}))[0].contains("must name a source"));
    assert_eq!(
        problems(json!({"deny": tcp, "source_tags": ["a"], "target_service_accounts": ["b"]})),
        [
            "deny cannot be in one rule with `allow`",
            "target_service_accounts cannot be in one rule with `source_tags`"
        ]
    );
}

#[test]
fn a_nat_is_within_its_router_and_holds_what_it_names() {
    let nat = Resource::new(
        "google_compute_router_nat",
        json!({
            "name": "out", "router": "projects/host/regions/us-east1/routers/r",
            "nat_ip_allocate_option": "MANUAL_ONLY", "nat_ips": ["ip"],
            "source_subnetwork_ip_ranges_to_nat": "LIST_OF_SUBNETWORKS",
            "subnetwork": [{"name": "nodes", "source_ip_ranges_to_nat": ["ALL_IP_RANGES"]}],
        }),
    );
    let at = |rest| format!("projects/host/regions/us-east1/{rest}");
    assert_eq!(nat.id.as_str(), at("routers/r/nats/out"));
    assert_eq!(
        references(&nat),
        [
            (at("routers/r"), Tie::Within),
            (at("addresses/ip"), Tie::Holds),
            (at("subnetworks/nodes"), Tie::Holds)
        ]
    );
}

#[test]
fn a_link_that_contradicts_the_region_is_refused() {
    let written = json!({
        "subnetwork": "regions/us-east1/subnetworks/s", "region": "us-west1",
        "role": "roles/viewer", "member": "allUsers",
    });
    let (_, problems) = complete("google_compute_subnetwork_iam_member", written, &settings());
    assert_eq!(problems, [r#"subnetwork is in "us-east1", but `region` is "us-west1""#]);
}

#[test]
fn a_member_uses_the_service_account_that_it_names() {
    for project in ["acme-prod", "example.com:acme"] {
        let written = json!({"account_id": "builder", "project": project});
        let account = Resource::new("google_service_account", written);
        let member = account.model.predict(&account.fields)["member"].to_json();
        let written = json!({"project": "other", "role": "roles/viewer", "member": member});
        let grant = Resource::new("google_project_iam_member", written);
        assert_eq!(references(&grant), [(account.id.to_string(), Tie::Uses)]);
    }
}

#[test]
fn an_api_is_disabled_only_when_the_file_says_so() {
    let disposal = |written| model("google_project_service").disposal(&fields(written));
    assert!(matches!(disposal(json!({})), Disposal::Abandon(_)));
    assert!(matches!(disposal(json!({"disable_on_destroy": false})), Disposal::Abandon(_)));
    assert_eq!(disposal(json!({"disable_on_destroy": true})), Disposal::Delete);
}

#[test]
fn a_fixed_address_is_released_before_it_is_reserved_again() {
    let succession = |more| {
        let address = Resource::new("google_compute_address", and(&json!({"name": "a"}), more));
        address.model.succession(&address.fields)
    };
    assert_eq!(succession(json!({"address": ""})), Succession::CreateFirst);
    assert_eq!(succession(json!({"address": "10.0.0.5"})), Succession::DeleteFirst);
}

#[test]
fn labels_that_google_would_refuse_are_refused_before_any_request() {
    let many = |count| (0..count).map(|n| (format!("k{n}"), Json::from(""))).collect::<Json>();
    for (type_name, path, room) in [
        ("google_compute_address", "labels", 64),
        ("google_container_cluster", "resource_labels", 63),
        ("google_container_node_pool", "node_config.resource_labels", 64),
        ("google_kms_crypto_key", "labels", 63),
        ("google_pubsub_topic", "labels", 63),
    ] {
        let check = model(type_name).schema().row(path).unwrap().check.unwrap();
        let fault = |labels| check(&fields(labels).into());
        for good in [many(room), json!({"équipe": "a_b-1", "long": "é".repeat(63)})] {
            assert_eq!(fault(good), None, "{type_name}");
        }
        assert!(fault(many(room + 1)).unwrap().contains(&format!("at most {room} labels")));
        for (key, value) in [("Team", "a"), ("1st", "a"), ("v", "1.2"), ("v", &"a".repeat(64))] {
            assert!(fault(json!({key: value})).unwrap().contains(&format!("{key:?}")));
        }
    }
}

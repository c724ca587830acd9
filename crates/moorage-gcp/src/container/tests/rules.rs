//! Declared fields, and the create requests made from them.

use moorage_core::{Disposal, Live, ServerId, Tie};
use moorage_engine::Part;

use super::*;

fn create(further: Json) -> Json {
    cluster::wire::create_request(&declare(&Cluster, further), &[], &owner())["cluster"].take()
}

#[test]
fn a_bare_cluster_sends_only_the_providers_own_defaults_and_the_stamp() {
    let expected = json!({
        "name": "main",
        "network": "projects/acme/global/networks/default",
        "legacyAbac": {"enabled": false},
        "shieldedNodes": {"enabled": true},
        "resourceLabels": {"moorage-owner": owner()},
    });
    assert_eq!(create(json!({})), expected);
}

#[test]
fn a_closed_read_only_port_is_sent_and_an_unwritten_one_is_not() {
    let gcfs = "node_pool_defaults.node_config_defaults.gcfs_config.enabled";
    let defaults = |further| create(further)["nodePoolDefaults"]["nodeConfigDefaults"].take();
    assert_eq!(defaults(json!({gcfs: true})), json!({"gcfsConfig": {"enabled": true}}));
    assert_eq!(
        defaults(json!({gcfs: true, PORT: false}))["nodeKubeletConfig"],
        json!({"insecureKubeletReadonlyPortEnabled": false})
    );
}

#[test]
fn an_implied_pool_is_a_size_and_a_config_unless_it_has_a_version() {
    let request = |implied, further| {
        let parts = [Part { fields: &declare(&NodePool, further), implied }];
        cluster::wire::create_request(&declare(&Cluster, json!({})), &parts, &owner())["cluster"]
            .take()
    };
    let small = json!({"initial_node_count": 2, "node_config.machine_type": "e2-small"});
    let implied = request(true, small.clone());
    assert_eq!((&implied["initialNodeCount"], &implied["nodePools"]), (&json!(2), &Json::Null));
    assert_eq!(implied["nodeConfig"], json!({"machineType": "e2-small"}));

    let inline =
        json!([{"name": "work", "initialNodeCount": 2, "config": {"machineType": "e2-small"}}]);
    assert_eq!(request(false, small)["nodePools"], inline);
    assert_eq!(request(true, json!({"version": "1.34"}))["nodePools"][0]["version"], "1.34");
}

#[test]
fn routes_are_asked_for_in_so_many_words() {
    let policy = |further| create(further)["ipAllocationPolicy"].take();
    let routes = json!({"useIpAliases": false, "useRoutes": true});
    assert_eq!(policy(json!({"networking_mode": "routes"})), routes);
    assert_eq!(policy(json!({"cluster_ipv4_cidr": "10.4.0.0/14"})), routes);
    assert_eq!(policy(json!({"ip_allocation_policy.stack_type": "IPV4"}))["useIpAliases"], true);
}

#[test]
fn a_private_cluster_says_so_in_the_old_message_and_the_new() {
    let cluster = create(json!({
        "private_cluster_config.enable_private_nodes": true,
        "private_cluster_config.enable_private_endpoint": true,
        "private_cluster_config.master_ipv4_cidr_block": "172.16.0.0/28",
        "master_authorized_networks_config": true,
    }));
    assert_eq!(cluster["networkConfig"]["defaultEnablePrivateNodes"], true);
    assert_eq!(cluster["privateClusterConfig"]["enablePrivateNodes"], true);
    let authorized = json!({"enabled": true, "cidrBlocks": []});
    assert_eq!(
        cluster["controlPlaneEndpointsConfig"]["ipEndpointsConfig"],
        json!({
            "enabled": true,
            "enablePublicEndpoint": false,
            "authorizedNetworksConfig": authorized,
        })
    );
}

#[test]
fn what_a_create_does_not_take_is_left_out_of_it() {
    let cluster =
        create(json!({"addons_config.gce_persistent_disk_csi_driver_config.enabled": false}));
    assert_eq!(cluster.get("addonsConfig"), None);
}

#[test]
fn one_kubelet_field_sends_no_other() {
    let pool =
        declare(&NodePool, json!({"node_config.kubelet_config.cpu_manager_policy": "static"}));
    let expected =
        json!({"name": "work", "config": {"kubeletConfig": {"cpuManagerPolicy": "static"}}});
    assert_eq!(pool::create_body(&pool), expected);
}

#[test]
fn what_modules_write_for_nothing_is_not_sent() {
    let pool = declare(
        &NodePool,
        json!({
            "version": "",
            "node_locations": [],
            "node_config.min_cpu_platform": "",
            "node_config.guest_accelerator": [{"type": "", "count": 0}],
        }),
    );
    assert_eq!(pool::create_body(&pool), json!({"name": "work", "config": {"accelerators": []}}));
}

#[test]
fn fields_that_cannot_be_honoured_are_named() {
    let exclusion = json!({"exclusion_name": "x", "start_time": "2026-01-01T00:00:00Z"});
    let cases: [(&dyn Model, _, _); 11] = [
        (&Cluster, json!({"resource_labels": {"moorage-owner": "me"}}), "resource_labels"),
        (&Cluster, json!({"node_locations": [ID.location]}), "node_locations"),
        (&Cluster, json!({"network": "a/b/c/d"}), "network"),
        (&Cluster, json!({"database_encryption.state": "ENCRYPTED"}), "database_encryption.state"),
        (
            &Cluster,
            json!({"enable_autopilot": true, "network_policy.enabled": true}),
            "network_policy.enabled",
        ),
        (
            &Cluster,
            json!({"maintenance_policy.maintenance_exclusion": [exclusion]}),
            "maintenance_policy.maintenance_exclusion",
        ),
        (&NodePool, json!({"node_count": 1, "initial_node_count": 2}), "node_count"),
        (&NodePool, json!({"name_prefix": "p-"}), "name_prefix"),
        (&NodePool, json!({"cluster": "../other"}), "cluster"),
        (
            &NodePool,
            json!({"autoscaling.min_node_count": 3, "autoscaling.max_node_count": 2}),
            "autoscaling.min_node_count",
        ),
        (
            &NodePool,
            json!({"upgrade_settings.strategy": "BLUE_GREEN", "upgrade_settings.max_surge": 1}),
            "upgrade_settings.max_surge",
        ),
    ];
    for (model, further, path) in cases {
        let (_, problems) = attempt(model, further);
        let errors: Vec<_> = problems.iter().filter(|p| !p.is_warning).map(|p| &p.path).collect();
        assert_eq!(errors, [path]);
    }
}

#[test]
fn unknown_values_are_no_error_and_give_no_id() {
    for model in MODELS {
        let rows = model.schema().rows().iter().filter(|row| row.path != "name_prefix");
        let mut unknown: Fields = rows.map(|row| (&row.path, Value::Unknown)).collect();
        assert_eq!(model.complete(&mut unknown, &Fields::new().with("beta", true)), []);
        assert_eq!(model.identify(&unknown), None);
    }
    let mut cluster = fields(json!({"name": "main", "network": "net", "location": "europe-west4"}));
    assert_eq!(Cluster.complete(&mut cluster, &Fields::new().with("project", Value::Unknown)), []);
    assert_eq!((&cluster["project"], &cluster["network"]), (&Value::Unknown, &Value::Unknown));
}

#[test]
fn a_cluster_holds_its_networks_in_whichever_project_they_are() {
    let network = "https://www.googleapis.com/compute/v1/projects/host/global/networks/shared";
    let cluster = declare(&Cluster, json!({"network": network, "subnetwork": "nodes"}));
    let held: Vec<_> =
        Cluster.references(&cluster).into_iter().map(|r| (r.id.to_string(), r.tie)).collect();
    let expected = [
        "projects/host/global/networks/shared",
        "projects/acme/regions/europe-west4/subnetworks/nodes",
    ];
    assert_eq!(held, expected.map(|id| (id.to_owned(), Tie::Holds)));
}

#[test]
fn a_cluster_is_protected_until_it_says_otherwise() {
    let disposal = |further| Cluster.disposal(&declare(&Cluster, further));
    assert_eq!(
        disposal(json!({})),
        Disposal::Protected { path: "deletion_protection", off: "false" }
    );
    assert_eq!(disposal(json!({"deletion_protection": false})), Disposal::Delete);
    let prevented = json!({"deletion_protection": false, "deletion_policy": "PREVENT"});
    assert_eq!(
        disposal(prevented),
        Disposal::Protected { path: "deletion_policy", off: "\"DELETE\"" }
    );
}

#[test]
fn the_id_of_a_cluster_places_its_pool() {
    let link = "https://container.googleapis.com/v1/projects/other/zones/us-east1-b/clusters/c";
    let pool = declare(&NodePool, json!({"cluster": link}));
    let id = NodePool.identify(&pool).unwrap();
    assert_eq!(id.as_str(), "projects/other/locations/us-east1-b/clusters/c/nodePools/work");
}

#[test]
fn a_prefix_gives_the_same_name_whatever_else_changes() {
    let name = |size| {
        let further =
            json!({"name": "", "name_prefix": "work-", "node_config.local_ssd_count": size});
        declare(&NodePool, further)["name"].clone()
    };
    assert_eq!(name(1), name(2));
    assert!(name(1).as_text().unwrap().starts_with("work-"));
}

#[test]
fn a_stand_in_has_a_valid_name_of_its_own_and_claims_no_range() {
    let stand_in = |name: &str, owner: &Uid| {
        let further = json!({
            "name": name,
            "network_config.create_pod_range": true,
            "network_config.pod_range": "extra",
        });
        NodePool.stand_in(&declare(&NodePool, further), owner).unwrap()
    };
    let (long, twin) = ("a".repeat(40), "a".repeat(39));
    let ours = stand_in(&long, &owner());
    assert_eq!(crate::container::ids::check_name(&ours["name"]), None);
    assert_eq!(ours, stand_in(&long, &owner()));
    assert_ne!(ours["name"], stand_in(&twin, &owner())["name"]);
    assert_ne!(ours["name"], stand_in(&long, &Uid::new("another"))["name"]);
    assert!(!ours.has_block("network_config"));
}

#[test]
fn a_replacement_has_room_for_every_node_of_an_uneven_pool() {
    let zones = fields(json!({"node_locations": ["a", "b", "c"]}));
    let live = Live::new(ServerId::new("1"), zones, json!({"totalSize": 7}));
    let size =
        |further| NodePool.inherit(&declare(&NodePool, further), &live).int("initial_node_count");
    assert_eq!(size(json!({"initial_node_count": 1})), Some(3));
    assert_eq!(size(json!({"node_locations": ["a", "b"]})), Some(4));
}

#[test]
fn a_beta_field_is_refused_without_the_beta_provider() {
    let written = fields(json!({"name": "main", "cluster_telemetry.type": "ENABLED"}));
    let settings = json!({"project": ID.project, "zone": ID.location});
    let (_, problems) = complete(&Cluster, written, settings);
    let paths: Vec<_> = problems.iter().map(|problem| problem.path.as_str()).collect();
    assert_eq!(paths, ["cluster_telemetry.type"]);
}

#[test]
fn pools_with_one_prefix_get_a_name_each() {
    let name = |address: &str| {
        let written = fields(json!({"name_prefix": "work-", "cluster": ID.name}));
        let settings = json!({"project": ID.project, "zone": ID.location, "_address": address});
        complete(&NodePool, written, settings).0["name"].clone()
    };
    assert_eq!(name("pool.one"), name("pool.one"));
    assert_ne!(name("pool.one"), name("pool.two"));
}

#[test]
fn a_rollback_is_sent_and_an_automatic_upgrade_is_not_undone() {
    let reply = json!({"version": "1.34.3-gke.100"});
    let sent = |before: &str, after: &str| {
        bodies(&NodePool, reply.clone(), json!({"version": before}), json!({"version": after}))
    };
    assert_eq!(sent("1.34", "1.33"), json!([{"nodeVersion": "1.33"}]));
    assert_eq!(sent("1.33", "1.33"), json!([]));
    assert_eq!(sent("1.33", "1.34"), json!([]));
}

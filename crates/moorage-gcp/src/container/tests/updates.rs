//! The requests that an update is made of.

use super::*;

#[test]
fn a_port_that_the_reply_leaves_out_is_closed_by_one_update() {
    let update = json!({"desiredNodeKubeletConfig": {"insecureKubeletReadonlyPortEnabled": false}});
    assert_eq!(
        bodies(&Cluster, json!({}), json!({}), json!({PORT: false})),
        json!([{"update": update}])
    );
}

#[test]
fn an_addon_that_the_reply_leaves_out_is_off() {
    let on = json!({"addons_config.cloudrun_config.disabled": false});
    assert_eq!(steps(&Cluster, json!({}), json!({}), on.clone()).len(), 1);
    assert_eq!(steps(&Cluster, json!({"addonsConfig": {"cloudRunConfig": {}}}), json!({}), on), []);
}

fn restricted() -> (Json, Json) {
    let authorized = json!({"enabled": true, "cidrBlocks": [{"cidrBlock": "10.0.0.0/8"}]});
    let ip = json!({
        "enabled": true,
        "publicEndpoint": "192.0.2.1",
        "authorizedNetworksConfig": authorized,
    });
    let declared = json!({
        "master_authorized_networks_config": true,
        "master_authorized_networks_config.cidr_blocks": [{"cidr_block": "10.0.0.0/8"}],
    });
    (json!({"controlPlaneEndpointsConfig": {"ipEndpointsConfig": ip}}), declared)
}

#[test]
fn an_update_carries_its_neighbours_but_no_outputs() {
    let (reply, _) = restricted();
    let global = json!({"private_cluster_config.master_global_access_config.enabled": true});
    let sent = bodies(&Cluster, reply, json!({}), global);
    let authorized = json!({"enabled": true, "cidrBlocks": [{"cidrBlock": "10.0.0.0/8"}]});
    assert_eq!(
        sent[0]["update"]["desiredControlPlaneEndpointsConfig"]["ipEndpointsConfig"],
        json!({"enabled": true, "globalAccess": true, "authorizedNetworksConfig": authorized})
    );
}

#[test]
fn deleting_a_block_neither_opens_the_api_nor_decrypts_secrets() {
    let (mut reply, mut before) = restricted();
    reply["databaseEncryption"] = json!({"state": "ENCRYPTED", "keyName": "key"});
    before["database_encryption.state"] = "ENCRYPTED".into();
    before["database_encryption.key_name"] = "key".into();
    assert_eq!(steps(&Cluster, reply, before, json!({})), []);
}

#[test]
fn deleting_the_last_authorized_range_withdraws_it() {
    let (reply, before) = restricted();
    let sent = bodies(&Cluster, reply, before, json!({"master_authorized_networks_config": true}));
    let ip = &sent[0]["update"]["desiredControlPlaneEndpointsConfig"]["ipEndpointsConfig"];
    assert_eq!(ip["authorizedNetworksConfig"], json!({"enabled": true, "cidrBlocks": []}));
}

#[test]
fn a_cluster_past_its_minimum_version_is_never_downgraded() {
    let reply =
        json!({"initialClusterVersion": "1.33.1-gke.1", "currentMasterVersion": "1.34.3-gke.100"});
    let sent = |version| {
        bodies(&Cluster, reply.clone(), json!({}), json!({"min_master_version": version}))
    };
    assert_eq!(sent("1.33.1-gke.1"), json!([]));
    assert_eq!(sent("1.34"), json!([]));
    assert_eq!(sent("1.35"), json!([{"update": {"desiredMasterVersion": "1.35"}}]));
}

#[test]
fn network_policy_is_enforced_after_its_addon_starts_and_lifted_before_it_stops() {
    let order = |on: bool| {
        let addons = json!({"networkPolicyConfig": {"disabled": on}});
        let reply = json!({"addonsConfig": addons, "networkPolicy": {"enabled": !on}});
        let after = json!({
            "network_policy.enabled": on,
            "addons_config.network_policy_config.disabled": !on,
        });
        steps(&Cluster, reply, json!({}), after)
            .into_iter()
            .map(|step| step.verb)
            .collect::<Vec<_>>()
    };
    assert_eq!(order(true), [None, Some("setNetworkPolicy")]);
    assert_eq!(order(false), [Some("setNetworkPolicy"), None]);
}

#[test]
fn zones_are_added_before_any_is_removed() {
    let reply = json!({"locations": [ID.location, "europe-west4-b"]});
    let sent = bodies(&Cluster, reply, json!({}), json!({"node_locations": ["europe-west4-c"]}));
    let zones = |step: usize| &sent[step]["update"]["desiredLocations"];
    assert_eq!(*zones(0), json!([ID.location, "europe-west4-b", "europe-west4-c"]));
    assert_eq!(*zones(1), json!(["europe-west4-c", ID.location]));
}

#[test]
fn labels_keep_the_stamp_and_the_keys_of_others() {
    let reply = json!({"resourceLabels": {"old": "1", "theirs": "2"}, "labelFingerprint": "f"});
    let labels = |key: &str| json!({"resource_labels": {key: "1"}});
    let expected = json!({"new": "1", "theirs": "2", "moorage-owner": owner()});
    assert_eq!(
        bodies(&Cluster, reply, labels("old"), labels("new")),
        json!([{"resourceLabels": expected, "labelFingerprint": "f"}])
    );
}

#[test]
fn a_new_window_replaces_the_old_one_and_keeps_the_exclusions_of_others() {
    let freeze =
        json!({"freeze": {"startTime": "2026-12-01T00:00:00Z", "endTime": "2026-12-20T00:00:00Z"}});
    let daily = json!({"startTime": "02:00", "duration": "PT4H0M0S"});
    let window = json!({"dailyMaintenanceWindow": daily, "maintenanceExclusions": freeze});
    let reply = json!({"maintenancePolicy": {"window": window, "resourceVersion": "v"}});
    let before = json!({"maintenance_policy.daily_maintenance_window.start_time": "02:00"});
    let weekly = json!({
        "maintenance_policy.recurring_window.start_time": "2026-01-03T00:00:00Z",
        "maintenance_policy.recurring_window.end_time": "2026-01-04T00:00:00Z",
        "maintenance_policy.recurring_window.recurrence": "FREQ=WEEKLY;BYDAY=SA",
    });
    for before in [before.clone(), json!({})] {
        let policy =
            bodies(&Cluster, reply.clone(), before, weekly.clone())[0]["maintenancePolicy"].take();
        let parts: Vec<_> = policy["window"].as_object().unwrap().keys().collect();
        assert_eq!(parts, ["maintenanceExclusions", "recurringWindow"]);
        assert_eq!(policy["resourceVersion"], "v");
    }
    let cleared = bodies(&Cluster, reply, before, json!({}));
    assert_eq!(cleared[0]["maintenancePolicy"]["window"], json!({"maintenanceExclusions": freeze}));
}

#[test]
fn what_gke_cannot_turn_off_takes_a_new_cluster() {
    let path = "enable_l4_ilb_subsetting";
    let [off, on] = [false, true].map(|value| Fields::new().with(path, value));
    assert_eq!(compare(Cluster.schema(), &on.clone().into(), &off, &off).updates.len(), 1);
    assert_eq!(compare(Cluster.schema(), &off.into(), &on, &on).causes.len(), 1);
}

#[test]
fn a_machine_and_its_disk_change_in_one_request() {
    let reply = json!({
        "config": {"machineType": "e2-medium", "diskSizeGb": 100, "diskType": "pd-balanced"},
    });
    let after =
        json!({"node_config.machine_type": "n2-standard-4", "node_config.disk_size_gb": 200});
    let expected = json!([{"machineType": "n2-standard-4", "diskSizeGb": "200"}]);
    assert_eq!(bodies(&NodePool, reply, json!({}), after), expected);
}

#[test]
fn a_kubelet_update_carries_what_people_chose_and_not_what_gke_filled_in() {
    let sent = |kubelet| {
        let reply = json!({"config": {"kubeletConfig": kubelet}});
        let after = json!({"node_config.kubelet_config.pod_pids_limit": 2048});
        bodies(&NodePool, reply, json!({}), after)[0]["kubeletConfig"].take()
    };
    let filled_in =
        json!({"maxParallelImagePulls": 2, "insecureKubeletReadonlyPortEnabled": false});
    assert_eq!(sent(filled_in), json!({"podPidsLimit": "2048"}));
    let mut chosen =
        json!({"cpuManagerPolicy": "static", "insecureKubeletReadonlyPortEnabled": true});
    let carried = sent(chosen.clone());
    chosen["podPidsLimit"] = "2048".into();
    assert_eq!(carried, chosen);
}

#[test]
fn taints_of_gke_are_no_difference_and_those_it_derives_are_not_sent_back() {
    let taint = |key| json!({"key": key, "value": "yes", "effect": "NO_SCHEDULE"});
    let (ours, gpu) = (taint("ours"), taint("nvidia.com/gpu"));
    let reply = json!({"config": {"taints": [gpu, taint("sandbox.gke.io/runtime"), ours]}});
    let before = json!({"node_config.taint": [ours]});
    assert_eq!(steps(&NodePool, reply.clone(), before.clone(), before.clone()), []);
    assert_eq!(bodies(&NodePool, reply, before, json!({})), json!([{"taints": {"taints": [gpu]}}]));
}

#[test]
fn autoscaling_goes_with_its_block_and_takes_one_kind_of_limit() {
    let reply =
        json!({"autoscaling": {"enabled": true, "maxNodeCount": 4, "locationPolicy": "ANY"}});
    let before = json!({"autoscaling": true, "autoscaling.max_node_count": 4});
    let sent =
        |after| bodies(&NodePool, reply.clone(), before.clone(), after)[0]["autoscaling"].take();
    assert_eq!(sent(json!({})), json!({"enabled": false, "maxNodeCount": 0}));
    assert_eq!(
        sent(json!({"autoscaling": true, "autoscaling.total_max_node_count": 9})),
        json!({"enabled": true, "totalMaxNodeCount": 9, "locationPolicy": "ANY"})
    );
}

#[test]
fn a_declared_zero_travels_with_its_neighbour_and_not_with_another_strategy() {
    let reply = json!({"upgradeSettings": {"strategy": "SURGE", "maxSurge": 1}});
    let sent =
        |after| bodies(&NodePool, reply.clone(), json!({}), after)[0]["upgradeSettings"].take();
    assert_eq!(
        sent(json!({"upgrade_settings.max_surge": 2, "upgrade_settings.max_unavailable": 0})),
        json!({"strategy": "SURGE", "maxSurge": 2, "maxUnavailable": 0})
    );
    assert_eq!(
        sent(json!({"upgrade_settings.strategy": "BLUE_GREEN"})),
        json!({"strategy": "BLUE_GREEN"})
    );
}

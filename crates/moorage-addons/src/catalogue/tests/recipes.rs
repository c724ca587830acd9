use std::path::Path;

use moorage_manifest::CATALOGUE;
use serde_json::json;

use super::{aws, gce};
use crate::{Origin, Recipe, catalogue::ENTRIES};

const BALANCER: &str = "aws-load-balancer-controller";

#[test]
fn the_manifest_reader_reserves_every_name() {
    let names = ENTRIES.iter().map(|entry| entry.name).chain(["additional-objects"]);
    assert_eq!(names.collect::<Vec<_>>(), CATALOGUE);
    assert!(ENTRIES.is_sorted_by_key(|entry| entry.layer));
}

#[test]
fn what_kops_turns_on_is_on() {
    assert_eq!(
        aws().names(),
        "aws-cloud-controller-manager coredns aws-ebs-csi-driver node-termination-handler"
    );
    assert_eq!(gce().names(), "gcp-cloud-controller-manager coredns gcp-pd-csi-driver");
}

#[test]
fn each_needs_the_layer_below_it_and_nothing_that_the_user_installs() {
    let sample = aws()
        .with("networking.cilium", json!({}))
        .enabling("certManager awsLoadBalancerController");
    assert_eq!(sample.addon("cilium").needs, ["aws-cloud-controller-manager"]);
    assert_eq!(sample.addon("coredns").needs, ["cilium"]);
    assert_eq!(sample.addon(BALANCER).needs, ["cert-manager", "coredns"]);
    let sample = sample.with("certManager.managed", false);
    assert!(!sample.names().contains("cert-manager"));
    assert_eq!(sample.addon(BALANCER).needs, ["coredns"]);
}

#[test]
fn an_addon_has_its_own_role_or_else_runs_on_the_control_plane() {
    let mut sample = aws().enabling("certManager awsLoadBalancerController");
    let values = sample.addon(BALANCER).recipe.values;
    assert_eq!(values["nodeSelector"], json!({"node-role.kubernetes.io/control-plane": ""}));
    assert_eq!((&values["hostNetwork"], &values["env"]), (&json!(true), &json!({})));

    sample.context.roles.insert(BALANCER.to_owned(), "arn:role".to_owned());
    let values = sample.addon(BALANCER).recipe.values;
    assert_eq!(
        (&values["nodeSelector"], &values["env"]["AWS_ROLE_ARN"]),
        (&json!({}), &json!("arn:role"))
    );
    let token = values["env"]["AWS_WEB_IDENTITY_TOKEN_FILE"].as_str().unwrap();
    assert_eq!(values["extraVolumeMounts"][0]["mountPath"], token.strip_suffix("/token").unwrap());
}

#[test]
fn cilium_keeps_pods_off_a_member_s_fixed_interface() {
    let recipe = aws().with("networking.cilium.ipam", "eni").addon("cilium").recipe.to_text();
    assert!(recipe.contains(r#""excludeInterfaceTags":["node.k8s.amazonaws.com/no_manage=true"]"#));
}

#[test]
fn whatever_takes_tags_is_given_the_cluster_s_uid() {
    let tags_of_its_own = json!([{"name": "ADDITIONAL_ENI_TAGS", "value": r#"{"team": "a"}"#}]);
    let table = [
        (
            aws().enabling("certManager awsLoadBalancerController"),
            BALANCER,
            r#""defaultTags":{"moorage-cluster":"u1"}"#,
        ),
        (aws(), "aws-ebs-csi-driver", r#""extraVolumeTags":{"moorage-cluster":"u1"}"#),
        (
            aws().with("networking.cilium.ipam", "eni"),
            "cilium",
            r#""eniTags":{"moorage-cluster":"u1"}"#,
        ),
        (
            aws().with("networking.amazonvpc.env", tags_of_its_own),
            "amazon-vpc-cni",
            r#"\"moorage-cluster\":\"u1\""#,
        ),
        (gce(), "gcp-pd-csi-driver", "--extra-labels=moorage-cluster=u1"),
    ];
    for (sample, name, tags) in table {
        assert!(sample.addon(name).recipe.to_text().contains(tags), "{name}");
    }
}

#[test]
fn versions_follow_kubernetes() {
    for (kubernetes, image) in
        [("1.25", "v1.30.10"), ("v1.34.0-rc.1", "v1.34.3"), ("1.99", "v1.36.1")]
    {
        let addon =
            aws().with("kubernetesVersion", kubernetes).addon("aws-cloud-controller-manager");
        assert_eq!(addon.recipe.values["image"]["tag"], image);
    }
}

#[test]
fn an_image_is_split_where_its_chart_joins_it() {
    let table = [
        ("host:5000/server", "host:5000/server", "latest"),
        ("host:5000/server:v1", "host:5000/server", "v1"),
        ("server@sha256:ab", "server@sha256", "ab"),
    ];
    for (image, repository, tag) in table {
        let addon = aws()
            .enabling("metricsServer")
            .with("metricsServer.image", image)
            .addon("metrics-server");
        assert_eq!(addon.recipe.values["image"], json!({"repository": repository, "tag": tag}));
    }
}

#[test]
fn dns_is_at_the_tenth_address_of_the_services() {
    let addon = aws().with("serviceClusterIPRange", "100.64.0.0/13").addon("coredns");
    assert_eq!(addon.recipe.values["service"]["clusterIP"], "100.64.0.10");
}

#[test]
fn the_autoscaler_is_told_of_the_groups_of_nodes_alone() {
    let values = aws().enabling("clusterAutoscaler").addon("cluster-autoscaler").recipe.values;
    let nodes = json!({"name": "nodes.shop.example.com", "minSize": 1, "maxSize": 5});
    assert_eq!(values["autoscalingGroups"], json!([nodes]));
    assert_eq!(values["expanderPriorities"], json!({"0": [r"(^|/)nodes\.shop\.example\.com$"]}));
}

#[test]
fn a_path_is_from_the_manifest_s_folder_and_additional_objects_come_last() {
    let mut sample = gce().with("addons", json!([{"chart": "charts/shop"}]));
    sample
        .additional
        .push(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}));
    let shop = sample.addon("shop");
    assert!(
        matches!(shop.recipe.origin, Origin::Local(path) if path == Path::new("site/charts/shop"))
    );
    assert_eq!(sample.addon("additional-objects").needs.last().unwrap(), "shop");
    // They may be the pod network, without which CoreDNS is never ready.
    assert!(sample.with("networking.cni", json!({})).addon("additional-objects").needs.is_empty());
}

/// A digest that changed would have every chart generate its keys anew.
#[test]
fn a_digest_is_the_same_from_any_folder_and_an_earlier_release_s_still_holds() {
    let manifests = gce().with("addons", json!([{"chart": "shop"}])).read().unwrap();
    let found_at = |path: &str| Recipe {
        name: "shop".into(),
        origin: Origin::Local(path.into()),
        ..Recipe::default()
    };
    assert_eq!(found_at("shop").portable_digest(&manifests), "a1caf75cf7e7d5dd");
    assert_eq!(found_at("infra/shop").portable_digest(&manifests), "a1caf75cf7e7d5dd");
    assert!(found_at("infra/shop").has_digest("a1caf75cf7e7d5dd", &manifests));
    assert!(found_at("infra/shop").has_digest("b09bfdd3ee149829", &manifests));
    assert!(!found_at("shop").has_digest("b09bfdd3ee149829", &manifests));
}

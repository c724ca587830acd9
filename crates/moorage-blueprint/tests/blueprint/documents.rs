//! What kubeadm and the kubelet are told.

use moorage_blueprint::{Blueprint, Kubeadm};
use serde_json::{Value, json};

use crate::{edited, file, site};

fn kubeadm(blueprint: &Blueprint) -> &Kubeadm {
    &blueprint.control_plane.as_ref().unwrap().kubeadm
}

fn api_flag<'a>(blueprint: &'a Blueprint, name: &str) -> Option<&'a str> {
    let flags = kubeadm(blueprint).cluster["apiServer"]["extraArgs"].as_array().unwrap();
    flags.iter().find(|flag| flag["name"] == name)?["value"].as_str()
}

#[test]
fn the_documents_are_v1beta3_up_to_1_30_and_v1beta4_after() {
    let [old, new] = ["1.30.9", "1.31.0"].map(|it| edited("control", &[("1.34.3", it)]));
    assert_eq!(kubeadm(&old).init["apiVersion"], "kubeadm.k8s.io/v1beta3");
    assert_eq!(kubeadm(&old).cluster["apiServer"]["extraArgs"]["event-ttl"], "3h");
    assert_eq!(kubeadm(&new).init["apiVersion"], "kubeadm.k8s.io/v1beta4");
    assert_eq!(api_flag(&new, "event-ttl"), Some("3h"));
}

#[test]
fn a_flag_is_left_out_for_a_version_that_lacks_it() {
    let edit = ("eventTTL: 3h", "authenticationConfigFile: /etc/users.yaml");
    let old = edited("control", &[edit, ("1.34.3", "1.29.4")]);
    assert!(!String::from_utf8(old.to_json()).unwrap().contains("users.yaml"));
    let new = edited("control", &[edit]);
    assert_eq!(api_flag(&new, "authentication-config"), Some("/etc/users.yaml"));
}

#[test]
fn anonymous_requests_are_confined_unless_that_would_stop_the_api_server() {
    let is_confined =
        |edit| api_flag(&edited("control", &[edit]), "authentication-config").is_some();
    assert!(is_confined(("eventTTL: 3h", "anonymousAuth: false")));
    assert!(!is_confined(("eventTTL: 3h", "anonymousAuth: true")));
    assert!(!is_confined(("eventTTL: 3h", "oidcClientID: kubectl")));
    assert!(!is_confined(("1.34.3", "1.31.9")));
}

#[test]
fn no_admission_plugin_is_both_on_and_off() {
    let blueprint =
        edited("control", &[("eventTTL: 3h", "disableAdmissionPlugins: [NodeRestriction]")]);
    assert_eq!(api_flag(&blueprint, "enable-admission-plugins"), Some("AlwaysPullImages"));
}

#[test]
fn an_api_server_group_reaches_every_member_and_runs_nothing_else() {
    let front = edited("front", &[]);
    let Kubeadm { cluster, proxy, .. } = kubeadm(&front);
    assert_eq!(cluster["etcd"]["external"]["endpoints"], json!(["https://10.60.64.10:4001"]));
    assert_eq!(
        api_flag(&front, "etcd-servers-overrides"),
        Some("/events#https://10.60.64.10:4002")
    );
    assert_eq!((&cluster["scheduler"], proxy), (&Value::Null, &None));
    assert_eq!(front.control_plane.unwrap().etcd, []);
}

#[test]
fn without_kube_proxy_its_phase_is_skipped() {
    let blueprint =
        edited("control", &[("proxyMode: ipvs, conntrackMaxPerCore: 0", "enabled: false")]);
    assert_eq!(kubeadm(&blueprint).proxy, None);
    assert!(kubeadm(&blueprint).init["skipPhases"].to_string().contains("addon/kube-proxy"));
}

#[test]
fn a_file_outside_the_assets_folder_is_mounted_alone() {
    let blueprint = edited("control", &[("eventTTL: 3h", "tokenAuthFile: /etc/tokens.csv")]);
    let volumes = kubeadm(&blueprint).cluster["apiServer"]["extraVolumes"].as_array().unwrap();
    let volume = volumes.iter().find(|it| it["hostPath"] == "/etc/tokens.csv").unwrap();
    assert_eq!((&volume["pathType"], &volume["readOnly"]), (&json!("File"), &json!(true)));
}

#[test]
fn a_limit_alone_is_the_request_too() {
    let blueprint = edited("control", &[]);
    let patch = file(&blueprint, "/etc/kubernetes/patches/kube-apiserver+strategic.json");
    let patch: Value = serde_json::from_str(patch).unwrap();
    assert_eq!(patch["spec"]["containers"][0]["resources"]["requests"]["cpu"], "200m");
}

#[test]
fn a_kubelet_is_given_only_the_labels_that_it_may_set() {
    let labels = "team: shop, a.node.kubernetes.io/b: c, a.k8s.io/b: c, notk8s.io/b: c";
    let arguments =
        edited("workers", &[("team: shop", labels)]).kubelet.arguments(&site::machine());
    let expected = "--node-labels=a.node.kubernetes.io/b=c,notk8s.io/b=c,team=shop";
    assert!(arguments.iter().any(|it| it == expected), "{arguments:?}");
}

#[test]
fn the_machine_is_named_in_what_it_is_given() {
    let (blueprint, machine) = (edited("control", &[]), site::machine());
    let documents = blueprint.kubeadm_documents(&machine).unwrap();
    assert!(documents.contains(r#""name": "i-0a1b2c3d4e5f60718""#));
    assert!(documents.contains(r#""advertiseAddress": "10.60.64.10""#));
    assert!(blueprint.kubelet.configuration_file(&machine).contains(&machine.provider_id));
    assert_eq!(edited("workers", &[]).kubeadm_documents(&machine), None);
}

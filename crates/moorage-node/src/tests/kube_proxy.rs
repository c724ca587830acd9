//! What a new member does about kube-proxy.

use moorage_blueprint::Kubeadm;
use serde_json::{Value, json};

use super::Fake;
use crate::phases::kube_proxy;

/// The calls that follow the look at the DaemonSet.
fn settle(found: Option<&Value>, mode: Option<&str>) -> Vec<String> {
    let fake = Fake::new();
    fake.put("/found", found.map(Value::to_string).unwrap_or_default());
    fake.acts("kubectl", r#"[ $1 != get ] || cat "$root/found""#);
    let proxy = mode.map(|mode| json!({"mode": mode}));
    let documents = Kubeadm { init: json!({}), cluster: json!({}), proxy };
    kube_proxy::settle(&fake, &documents, |arguments| fake.run("kubectl", arguments)).unwrap();
    fake.calls().split_off(1)
}

fn patch_of(calls: &[String]) -> Value {
    assert!(calls[0].starts_with("kubeadm init phase addon kube-proxy"), "{calls:?}");
    serde_json::from_str(calls[1].split(' ').find(|word| word.starts_with('{')).unwrap()).unwrap()
}

#[test]
fn pods_start_anew_only_when_a_setting_has_changed() {
    let first = patch_of(&settle(None, Some("iptables")));
    assert_eq!(first.get("spec"), None);
    assert_eq!(settle(Some(&first), Some("iptables")), [""; 0]);

    let second = patch_of(&settle(Some(&first), Some("ipvs")));
    assert_ne!(second["metadata"], first["metadata"]);
    assert_eq!(second["spec"]["template"]["metadata"], second["metadata"]);
    assert_eq!(settle(Some(&second), Some("ipvs")), [""; 0]);
}

#[test]
fn turning_it_off_removes_ours_and_leaves_anothers() {
    let calls = settle(Some(&patch_of(&settle(None, Some("iptables")))), None);
    assert!(calls[0].starts_with("kubectl delete --ignore-not-found configmap/kube-proxy "));
    assert!(calls[1].starts_with("kubectl delete --ignore-not-found daemonset/kube-proxy "));

    assert_eq!(settle(Some(&json!({"metadata": {"name": "kube-proxy"}})), None), [""; 0]);
    assert_eq!(settle(None, None), [""; 0]);
}

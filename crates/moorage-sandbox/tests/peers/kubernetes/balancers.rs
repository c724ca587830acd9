use serde_json::{Value, json};

use super::{Cluster, eventually, options, text};

const KINDS: [&str; 13] = [
    "address",
    "backend_service",
    "firewall",
    "forwarding_rule",
    "health_check",
    "http_health_check",
    "instance_group",
    "network_endpoint_group",
    "ssl_certificate",
    "target_http_proxy",
    "target_https_proxy",
    "target_pool",
    "url_map",
];

#[test]
fn services_and_ingresses_get_load_balancers_that_go_with_them() {
    let cluster = Cluster::create(options(), json!({}));
    for step in [
        external_services_share_a_check,
        internal_services_keep_their_design,
        an_ingress_has_a_front_and_a_back,
    ] {
        step(&cluster);
        cluster.run("delete ingress,service --selector=test");
        eventually(
            || KINDS.iter().flat_map(|kind| cluster.names(kind)).collect::<Vec<_>>(),
            [""; 0],
        );
    }
}

fn service(name: &str, annotations: Value, mut spec: Value) -> Value {
    spec["ports"] = json!([{ "port": 80 }]);
    let metadata = json!({ "name": name, "annotations": annotations, "labels": { "test": "" } });
    json!({ "apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec })
}

/// Makes a LoadBalancer Service, and returns it with the name that its uid gives.
fn expose(cluster: &Cluster, name: &str, annotations: Value, mut spec: Value) -> (Value, String) {
    spec["type"] = "LoadBalancer".into();
    cluster.apply(service(name, annotations, spec));
    let service = cluster.balanced(&format!("service/{name}"));
    let legacy = format!("a{:.31}", text(&service["metadata"]["uid"]).replace('-', ""));
    (service, legacy)
}

fn external_services_share_a_check(cluster: &Cluster) {
    let addresses = "compute/v1/projects/p/regions/europe-west4/addresses";
    cluster.client.post(addresses, json!({ "name": "mine", "address": "198.18.7.7" })).ok();
    let (plain, name) = expose(cluster, "plain", json!({}), json!({}));
    let pool = &cluster.made("target_pool")[0];
    assert_eq!(
        (text(&pool["name"]), pool["instances"].as_array().unwrap().len()),
        (name.clone(), 2)
    );
    assert_eq!(pool["description"], r#"{"kubernetes.io/service-name":"default/plain"}"#);
    assert_eq!(plain["metadata"]["finalizers"][0], "service.kubernetes.io/load-balancer-cleanup");
    assert!(cluster.names("firewall").contains(&format!("k8s-fw-{name}")));

    let (fixed, _) = expose(cluster, "fixed", json!({}), json!({ "loadBalancerIP": "198.18.7.7" }));
    assert_eq!(fixed["status"]["loadBalancer"]["ingress"][0]["ip"], "198.18.7.7");
    assert_eq!(cluster.client.get(&format!("{addresses}/mine")).ok()["status"], "IN_USE");
    let (_, local) =
        expose(cluster, "local", json!({}), json!({ "externalTrafficPolicy": "Local" }));
    assert!(cluster.names("firewall").contains(&format!("k8s-{local}-http-hc")));

    cluster.run("delete service/fixed");
    assert_eq!(cluster.made("http_health_check").len(), 2);
    cluster.client.delete(&format!("{addresses}/mine")).ok();
}

fn internal_services_keep_their_design(cluster: &Cluster) {
    let internal = json!({ "networking.gke.io/load-balancer-type": "Internal" });
    let (_, old) = expose(cluster, "old", internal.clone(), json!({}));
    let subsetting = json!({ "desiredL4ilbSubsettingConfig": { "enabled": true } });
    cluster.gke("PUT", "", json!({ "update": subsetting }));
    let (new, _) = expose(cluster, "new", internal, json!({}));
    let (_, rbs) =
        expose(cluster, "rbs", json!({ "cloud.google.com/l4-rbs": "enabled" }), json!({}));

    let named =
        |part: &str| text(&new["metadata"]["annotations"][format!("service.kubernetes.io/{part}")]);
    let mut rules = vec![old, rbs, named("tcp-forwarding-rule")];
    rules.sort();
    assert_eq!(cluster.names("forwarding_rule"), rules);
    assert!(rules[2].starts_with("k8s2-tcp-") && rules[2].contains("-default-new-"), "{rules:?}");
    assert_eq!(cluster.names("network_endpoint_group"), [named("backend-service")]);
    assert_eq!((cluster.made("backend_service").len(), cluster.made("target_pool").len()), (3, 0));
}

fn an_ingress_has_a_front_and_a_back(cluster: &Cluster) {
    let exposed = r#"{"ingress": true, "exposed_ports": {"80": {"name": "chosen"}}}"#;
    cluster.apply(service("pods", json!({ "cloud.google.com/neg": exposed }), json!({})));
    cluster.apply(service(
        "nodes",
        json!({ "cloud.google.com/neg": "{}" }),
        json!({ "type": "NodePort" }),
    ));
    cluster.run(
        "create secret generic site --from-literal=tls.crt=public --from-literal=tls.key=private",
    );
    cluster.run(
        "create ingress site --rule=example.com/a*=pods:80,tls=site --rule=example.com/b=nodes:80",
    );
    cluster.run("label ingress/site test=");
    let ingress = cluster.balanced("ingress/site");

    let address = &ingress["status"]["loadBalancer"]["ingress"][0]["ip"];
    let rules = cluster.made("forwarding_rule");
    assert_eq!(rules.iter().map(|it| &it["IPAddress"]).collect::<Vec<_>>(), [address; 2]);
    assert_eq!(rules[0]["description"], r#"{"kubernetes.io/ingress-name": "default/site"}"#);
    assert_eq!(cluster.names("address"), [text(&rules[0]["name"])]);
    assert_eq!(
        ingress["metadata"]["annotations"]["ingress.kubernetes.io/ssl-cert"],
        cluster.names("ssl_certificate")[0]
    );
    let backends = cluster.names("backend_service");
    assert_eq!(
        backends.iter().map(|name| &name[..5]).collect::<Vec<_>>(),
        ["chose", "k8s-b", "k8s1-"]
    );
    let system = text(&cluster.get("namespace/kube-system")["metadata"]["uid"]);
    assert_eq!(
        cluster.made("network_endpoint_group")[0]["description"],
        format!(
            r#"{{"cluster-uid":"{system}","namespace":"default","service-name":"pods","port":"80"}}"#
        )
    );
}

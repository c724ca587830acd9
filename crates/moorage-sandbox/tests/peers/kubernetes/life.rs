use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Cluster, ID, eventually, options, text};
use crate::client::Client;

const ENVOY: &str = "service/gke-oidc-envoy --namespace=anthos-identity-service";

#[test]
fn a_cluster_with_the_identity_service_lives_through_an_outage_and_a_restart() {
    let dir = TempDir::new().unwrap();
    let options = options().with_dir(dir.path());
    let cluster =
        Cluster::create(options.clone(), json!({ "identityServiceConfig": { "enabled": true } }));
    has_gkes_objects_once_it_runs(&cluster);
    the_envoy_service_flips_and_comes_back(&cluster);
    an_outage_cuts_the_api_off(&cluster);

    let (envoy, resources) = (cluster.get(ENVOY), cluster.client.resources());
    drop(cluster.client);
    assert!(cluster.kubectl.run(&["get", "--raw=/readyz"]).is_err());
    let cluster = Cluster { client: Client::with(options), ..cluster };
    assert_eq!(cluster.get(ENVOY)["metadata"]["uid"], envoy["metadata"]["uid"]);
    assert_eq!(cluster.client.resources(), resources);

    cluster.gke("DELETE", "", Value::Null);
    eventually(|| std::fs::read_dir(dir.path().join("kubernetes")).unwrap().count(), 0);
    assert!(cluster.kubectl.run(&["get", "--raw=/readyz"]).is_err());
    assert_eq!(cluster.made("forwarding_rule").len(), 1);
}

fn has_gkes_objects_once_it_runs(cluster: &Cluster) {
    let uid = text(&cluster.get("configmap/ingress-uid --namespace=kube-system")["data"]["uid"]);
    assert_eq!(cluster.names("instance_group"), [format!("k8s-ig--{uid}")]);
    let address = text(&cluster.made("forwarding_rule")[0]["IPAddress"]);
    let config = cluster.get("clientconfig/default --namespace=kube-public");
    assert_eq!(config["spec"]["server"], format!("https://{address}:443"));
    cluster.run(r#"patch clientconfig/default --namespace=kube-public --type=merge --patch={"spec":{"authentication":[{"name":"oidc"}]}}"#);
    let requests = cluster.client.get("_sandbox/requests").ok();
    assert!(
        requests.as_array().unwrap().iter().all(|it| text(&it["path"]).starts_with("/container/"))
    );
}

fn the_envoy_service_flips_and_comes_back(cluster: &Cluster) {
    let schemes = || -> Vec<_> {
        cluster.made("forwarding_rule").iter().map(|it| text(&it["loadBalancingScheme"])).collect()
    };
    assert_eq!(schemes(), ["INTERNAL"]);
    cluster.run(&format!(
        "annotate {ENVOY} --overwrite networking.gke.io/load-balancer-type=External"
    ));
    eventually(schemes, ["EXTERNAL"]);
    assert_eq!((cluster.made("target_pool").len(), cluster.made("backend_service").len()), (1, 0));

    let before = cluster.names("forwarding_rule");
    cluster.run(&format!("delete {ENVOY} --wait=false"));
    eventually(schemes, ["INTERNAL"]);
    assert_ne!(cluster.names("forwarding_rule"), before);
    cluster.balanced(ENVOY);
}

fn an_outage_cuts_the_api_off(cluster: &Cluster) {
    let outage = format!("_sandbox/outages/{ID}");
    cluster.client.send("PUT", &outage, Value::Null).ok();
    let probe = cluster.kubectl.run(&["get", "--raw=/readyz", "--request-timeout=1s"]);
    assert!(probe.is_err());
    cluster.client.delete(&outage).ok();
    assert_eq!(cluster.run("get --raw=/readyz"), "ok");
}

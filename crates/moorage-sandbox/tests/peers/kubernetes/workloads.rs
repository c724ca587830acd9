use serde_json::{Value, json};

use super::{Cluster, eventually, options, text};

#[test]
fn pods_run_on_the_nodes_of_pools_and_their_disks_and_routes_outlive_the_cluster() {
    let body =
        json!({ "ipAllocationPolicy": { "useRoutes": true }, "resourceLabels": { "team": "a" } });
    let cluster = Cluster::create(options(), body);
    nodes_and_routes_follow_the_pools(&cluster);
    a_drain_respects_a_disruption_budget(&cluster);
    a_claim_gets_a_disk_that_its_policy_deletes(&cluster);

    cluster.gke("DELETE", "", Value::Null);
    assert_eq!(cluster.made("route").len(), 4);
    let disks = cluster.made("disk");
    assert_eq!((disks.len(), &disks[0]["users"]), (1, &Value::Null));
}

fn items(cluster: &Cluster, line: &str) -> Vec<Value> {
    cluster.get(line)["items"].as_array().unwrap().clone()
}

fn nodes_and_routes_follow_the_pools(cluster: &Cluster) {
    let config = json!({ "taints": [{ "key": "only", "value": "gpu", "effect": "NO_SCHEDULE" }], "labels": { "old": "1" } });
    cluster.gke(
        "POST",
        "/nodePools",
        json!({ "nodePool": { "name": "extra", "initialNodeCount": 3, "config": config } }),
    );
    let extra = || items(cluster, "nodes --selector=cloud.google.com/gke-nodepool=extra");
    eventually(|| cluster.made("route").len(), 5);
    cluster.gke("POST", "/nodePools/extra:setSize", json!({ "nodeCount": 2 }));
    cluster.gke("PUT", "/nodePools/extra", json!({ "labels": { "labels": { "new": "1" } } }));
    eventually(|| items(cluster, "nodes --selector=new,!old").len(), 2);

    let node = extra().remove(0);
    let (name, uid) = (text(&node["metadata"]["name"]), text(&node["metadata"]["uid"]));
    assert_eq!(node["spec"]["providerID"], format!("gce://p/europe-west4-a/{name}"));
    assert_eq!(
        node["spec"]["taints"],
        json!([{ "key": "only", "value": "gpu", "effect": "NoSchedule" }])
    );
    cluster
        .client
        .get(&format!("compute/v1/projects/p/zones/europe-west4-a/instances/{name}"))
        .ok();
    let route = format!("gke-c-{:.8}-{uid}", text(&cluster.body["id"]));
    let route = cluster.client.get(&format!("compute/v1/projects/p/global/routes/{route}")).ok();
    assert_eq!(route["destRange"], node["spec"]["podCIDR"]);
}

fn a_drain_respects_a_disruption_budget(cluster: &Cluster) {
    cluster.run("create deployment web --image=web --replicas=2");
    cluster.run("rollout status deployment/web --timeout=120s");
    cluster.run("create poddisruptionbudget web --selector=app=web --min-available=2");
    let hosts = || -> Vec<_> {
        items(cluster, "pods").iter().map(|pod| text(&pod["spec"]["nodeName"])).collect()
    };
    let [first, second] = <[String; 2]>::try_from(hosts()).unwrap();
    assert!(first != second && [&first, &second].iter().all(|it| it.contains("default-pool")));

    let refusal = cluster.kubectl.run(&["drain", &first, "--timeout=1s"]).unwrap_err().to_string();
    assert!(refusal.contains("disruption budget"), "{refusal}");
    cluster.run("scale deployment/web --replicas=3");
    cluster.run(
        "wait poddisruptionbudget/web --for=jsonpath={.status.disruptionsAllowed}=1 --timeout=120s",
    );
    cluster.run(&format!("drain {first} --timeout=120s"));
    eventually(hosts, [second.as_str(); 3]);
}

fn a_claim_gets_a_disk_that_its_policy_deletes(cluster: &Cluster) {
    let claim = |name: &str, class: Option<&str>| {
        let spec = json!({ "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "3Gi" } }, "storageClassName": class });
        cluster.apply(json!({ "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": { "name": name }, "spec": spec }));
    };
    claim("data", None);
    let volumes = json!([{ "name": "data", "persistentVolumeClaim": { "claimName": "data" } }]);
    let spec = json!({ "containers": [{ "name": "db", "image": "db" }], "volumes": volumes });
    cluster.apply(
        json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "name": "db" }, "spec": spec }),
    );
    cluster.run("wait pod/db --for=condition=Ready --timeout=120s");
    let (disk, node) =
        (cluster.made("disk").remove(0), text(&cluster.get("pod/db")["spec"]["nodeName"]));
    assert_eq!(disk["name"], cluster.get("pvc/data")["spec"]["volumeName"]);
    assert_eq!((&disk["sizeGb"], &disk["labels"]["team"]), (&json!("3"), &json!("a")));
    assert!(text(&disk["users"][0]).ends_with(&node), "{disk}");

    claim("scratch", Some("standard"));
    cluster.run("wait pvc/scratch --for=jsonpath={.status.phase}=Bound --timeout=120s");
    assert_eq!(cluster.made("disk").len(), 2);
    cluster.run("delete pvc/scratch");
    eventually(|| items(cluster, "pv").len(), 1);
    assert_eq!(cluster.names("disk"), [text(&disk["name"])]);
}

//! Real kubectl against real Kubernetes, and what the simulated controllers make of it.
//!
//! A cluster takes seconds to start, so each test walks through several behaviours in turn.

mod balancers;
mod life;
mod workloads;

use std::fmt::Debug;
use std::time::{Duration, Instant};

use moorage_sandbox::Options;
use moorage_testbed::{Kubectl, kubernetes_bin};
use serde_json::{Value, json};

use crate::client::Client;

const ID: &str = "projects/p/locations/europe-west4-a/clusters/c";
const PATIENCE: Duration = Duration::from_secs(120);

struct Cluster {
    client: Client,
    kubectl: Kubectl,
    body: Value,
}

fn options() -> Options {
    Options::default().with_kubernetes(kubernetes_bin().unwrap())
}

impl Cluster {
    /// A cluster of two nodes, once it is running.
    fn create(options: Options, mut body: Value) -> Self {
        let client = Client::with(options);
        (body["name"], body["initialNodeCount"]) = ("c".into(), 2.into());
        client
            .post(
                "container/v1/projects/p/locations/europe-west4-a/clusters",
                json!({ "cluster": body }),
            )
            .ok();
        let get = || client.get(&format!("container/v1/{ID}")).ok();
        eventually(|| get()["status"] == "PROVISIONING", false);
        let body = get();
        assert_eq!(body["status"], "RUNNING", "{}", body["statusMessage"]);
        Self { kubectl: Kubectl::for_cluster(&body).unwrap(), client, body }
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        self.kubectl.run(&line.split(' ').collect::<Vec<_>>()).unwrap()
    }

    #[track_caller]
    fn get(&self, line: &str) -> Value {
        self.kubectl.get(&line.split(' ').collect::<Vec<_>>()).unwrap()
    }

    fn apply(&self, object: Value) {
        self.kubectl.apply(&object.to_string()).unwrap();
    }

    fn gke(&self, method: &str, below: &str, body: Value) {
        self.client.send(method, &format!("container/v1/{ID}{below}"), body).ok();
    }

    /// The bodies of one Compute kind, such as `forwarding_rule`, but for GKE's own.
    fn made(&self, kind: &str) -> Vec<Value> {
        let of_kind = self
            .client
            .resources()
            .into_iter()
            .filter(|it| it["kind"] == format!("gcp.compute.{kind}"));
        of_kind
            .map(|it| it["body"].clone())
            .filter(|body| !text(&body["name"]).starts_with("gke-c-") || kind == "route")
            .collect()
    }

    fn names(&self, kind: &str) -> Vec<String> {
        self.made(kind).iter().map(|body| text(&body["name"])).collect()
    }

    /// Waits for a Service's or an Ingress's address, and returns the object.
    fn balanced(&self, object: &str) -> Value {
        self.run(&format!(
            "wait {object} --for=jsonpath={{.status.loadBalancer.ingress}} --timeout=120s"
        ));
        self.get(object)
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

#[track_caller]
fn eventually<T: PartialEq<U> + Debug, U: Debug>(mut look: impl FnMut() -> T, wanted: U) {
    let start = Instant::now();
    loop {
        let seen = look();
        if seen == wanted {
            return;
        }
        assert!(start.elapsed() < PATIENCE, "still {seen:?}, not {wanted:?}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

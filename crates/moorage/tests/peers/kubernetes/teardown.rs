//! Of all that a cluster's users made, a destroy leaves only the data.

use reqwest::Method;
use serde_json::json;

use super::{
    kubectl::Kubectl,
    lab::{self, CLUSTER},
};
use crate::harness::{Run, Site};

const ADDRESSES: &str = "projects/acme-lab/regions/europe-west4/addresses";

/// Nothing in the files ties it to the cluster, whose Service holds it.
const DECLARED_ADDRESS: &str = r#"
resource "google_compute_address" "blog" {
  name   = "blog"
  region = local.region
}
"#;

struct Busy {
    site: Site,
    reserved: String,
    /// One from before the last apply, and one from after it.
    disks: [String; 2],
}

impl Busy {
    fn start() -> Self {
        let site = lab::with_kubernetes(Site::case("leftovers"));
        let reserved = format!("{ADDRESSES}/shop");
        site.cloud.call(
            Method::POST,
            &format!("compute/v1/{ADDRESSES}"),
            Some(json!({"name": "shop"})),
        );
        site.write("address.tf", DECLARED_ADDRESS);
        site.write("inside.tf", include_str!("inside.tf"));
        site.apply().never_says("warning");

        let kubectl = Kubectl::configured(&site, "");
        for name in ["shop", "blog"] {
            let address = site.cloud.body(&format!("{ADDRESSES}/{name}"))["address"].take();
            assert_eq!(kubectl.expose(name, json!({}), address.as_str()), address);
        }
        let early = lab::claim_volume(&kubectl, "orders");
        site.apply().writes_nothing();

        lab::publish(&kubectl);
        let mut disks = [early, lab::claim_volume(&kubectl, "invoices")];
        disks.sort();
        assert_eq!(lab::all(&site, "forwarding_rule").len(), 6);
        Self { site, reserved, disks }
    }

    #[track_caller]
    fn destroy_all_but_the_data(&self) -> Run {
        let Self { site, reserved, disks } = self;
        let run = site.run("destroy --yes --json").succeeds();
        assert_eq!(site.cloud.ids(), [reserved, &disks[0], &disks[1]].map(String::as_str), "{run}");
        let kept = run.json()["kept"].take();
        let kept: Vec<_> = kept.as_array().unwrap().iter().collect();
        assert_eq!(
            Vec::from_iter(kept.iter().map(|kept| &kept["id"])),
            Vec::from_iter(disks.iter().map(String::as_str))
        );
        assert!(kept.iter().all(|kept| kept["verdict"] == "derived"), "{run}");

        site.destroy().writes_nothing().says(&disks[0]).says("--delete-data");
        site.run("destroy --yes --delete-data").succeeds();
        assert_eq!(site.cloud.ids(), [reserved.as_str()]);
        site.destroy().writes_nothing().never_says("keeping");
        run
    }
}

fn forwarding_rules_deleted_by(run: &Run) -> usize {
    run.writes().iter().filter(|write| write.starts_with("DELETE forwardingRules/")).count()
}

#[test]
fn with_the_api_up_the_controllers_clean_up() {
    let run = Busy::start().destroy_all_but_the_data().never_says("cannot reach");
    // The identity service's Service comes back, perhaps in time to get another load balancer.
    assert!(forwarding_rules_deleted_by(&run) <= 1, "{run}");
}

#[test]
fn with_the_api_down_moorage_cleans_up() {
    let busy = Busy::start();
    lab::take_api_down(&busy.site, CLUSTER);
    let run = busy.destroy_all_but_the_data().says("cannot reach the Kubernetes API");
    assert_eq!(forwarding_rules_deleted_by(&run), 6);
}

#[test]
fn with_the_cluster_deleted_by_hand_an_audit_finds_all_and_moorage_cleans_up() {
    let busy = Busy::start();
    let audit = || busy.site.audit("--project acme-lab");
    assert_eq!(audit().succeeds().json()["undecided"], json!([]));
    busy.site.cloud.call(Method::DELETE, &format!("container/v1/{CLUSTER}"), None);
    let is_made = |id: &String| {
        let name = id.rsplit('/').next().unwrap();
        ["k8s", "pvc-"].iter().any(|start| name.starts_with(start)) || name.len() == 32
    };
    assert_eq!(
        audit().found("leftover"),
        busy.site.cloud.ids().into_iter().filter(is_made).collect()
    );
    assert_eq!(forwarding_rules_deleted_by(&busy.destroy_all_but_the_data()), 6);
}

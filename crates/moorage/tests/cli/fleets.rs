//! Blocks with many instances, whose steps share their evaluations and their reads.

use serde_json::json;

use crate::harness::{Run, Site};

fn clusters(lifecycle: &str) -> Site {
    Site::with(&format!(
        r#"
resource "google_compute_address" "egress" {{
  count = 3
  name  = "egress-${{count.index}}"
}}

resource "google_container_cluster" "fleet" {{
  count               = 3
  name                = "fleet-${{count.index}}"
  location            = "europe-west4-a"
  description         = google_compute_address.egress[count.index].address
  deletion_protection = false
  node_pool {{
    name               = "system"
    initial_node_count = 1
    node_config {{
      metadata = {{ egress = google_compute_address.egress[count.index].address }}
    }}
  }}
  {lifecycle}
}}
"#
    ))
}

fn cluster(number: usize) -> String {
    format!("projects/acme/locations/europe-west4-a/clusters/fleet-{number}")
}

#[test]
fn instances_that_become_ready_together_each_get_their_own_values() {
    let site = clusters("");
    site.apply();

    for number in 0..3 {
        let egress = format!("projects/acme/regions/europe-west4/addresses/egress-{number}");
        let (address, body) =
            (&site.cloud.body(&egress)["address"], site.cloud.body(&cluster(number)));
        assert!(address.is_string());
        assert_eq!(body["description"], *address);
        assert_eq!(body["nodePools"][0]["config"]["metadata"]["egress"], *address);
    }

    // Before the plan, before the deletion, and after it. The sweeps take that last one's word.
    let Run { requests, .. } = site.destroy();
    let reads = requests.iter().filter(|it| it.method == "GET" && it.path.ends_with(&cluster(0)));
    assert_eq!(reads.count(), 3);
}

#[test]
fn clusters_whose_pools_share_a_block_are_deleted_side_by_side() {
    let site = clusters("");
    let pools = r#"
resource "google_container_node_pool" "fleet" {
  count              = 3
  name               = "general"
  cluster            = google_container_cluster.fleet[count.index].id
  initial_node_count = 1
}"#;
    site.write("pools.tf", pools);
    site.apply();

    // A failure holds back only what waits for it, so each deletion that is tried waited for none.
    site.cloud.inject(json!({"method": "DELETE", "effect": {"status": 403}}));
    let mut tried = site.run("destroy --yes").fails().writes();
    tried.sort();
    assert_eq!(tried, [0, 1, 2].map(|number| format!("DELETE clusters/fleet-{number}")));
}

#[test]
fn a_condition_that_fails_for_one_instance_holds_back_no_other() {
    let site = clusters(
        r#"lifecycle {
    precondition {
      condition     = google_compute_address.egress[count.index].address != (count.index == 1 ? google_compute_address.egress[1].address : "")
      error_message = "Not this one."
    }
  }"#,
    );
    site.run("apply --yes").fails().says("Not this one.");

    let ids = site.cloud.ids();
    assert_eq!([0, 1, 2].map(|number| ids.contains(&cluster(number))), [true, false, true]);
}

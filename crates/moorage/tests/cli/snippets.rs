//! Small files that many tests start from. Each goes with the provider of `Site::with`.

pub const NETWORK_ID: &str = "projects/acme/global/networks/main";
pub const SUBNETWORK_ID: &str = "projects/acme/regions/europe-west4/subnetworks/nodes";
pub const CLUSTER_ID: &str = "projects/acme/locations/europe-west4-a/clusters/main";
pub const POOL_ID: &str = "projects/acme/locations/europe-west4-a/clusters/main/nodePools/work";

pub const NETWORK: &str = r#"
resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}
"#;

pub const NETWORK_AND_SUBNETWORK: &str = r#"
resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "nodes" {
  name                     = "nodes"
  network                  = google_compute_network.main.id
  ip_cidr_range            = "10.0.0.0/20"
  private_ip_google_access = false
}
"#;

/// A cluster with `settings` from line 6 on.
pub fn cluster(settings: &str) -> String {
    format!(
        r#"resource "google_container_cluster" "main" {{
  name                = "main"
  location            = "europe-west4-a"
  initial_node_count  = 1
  deletion_protection = false
  {settings}
}}
"#
    )
}

/// A cluster, and a pool of it with `settings`.
pub fn cluster_and_pool(settings: &str) -> String {
    format!(
        r#"{}
resource "google_container_node_pool" "work" {{
  name    = "work"
  cluster = google_container_cluster.main.id
  {settings}
}}
"#,
        cluster("remove_default_node_pool = true")
    )
}

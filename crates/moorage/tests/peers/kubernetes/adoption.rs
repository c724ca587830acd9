//! Objects that OpenTofu made inside a cluster.

use moorage_testbed::Tofu;

use super::lab;
use crate::harness::Site;

const FILES: &str = r#"
resource "google_container_cluster" "main" {
  name                = "main"
  location            = "europe-west4-a"
  initial_node_count  = 1
  deletion_protection = false
}

data "google_client_config" "me" {}

provider "kubernetes" {
  host                   = "https://${google_container_cluster.main.endpoint}"
  token                  = data.google_client_config.me.access_token
  cluster_ca_certificate = base64decode(google_container_cluster.main.master_auth[0].cluster_ca_certificate)
}

resource "kubernetes_namespace_v1" "shop" {
  metadata {
    name = "shop"
  }
}

resource "kubernetes_config_map_v1" "theme" {
  data = { colour = "green" }

  metadata {
    name      = "theme"
    namespace = kubernetes_namespace_v1.shop.metadata[0].name
  }
}

resource "kubernetes_labels" "default" {
  api_version = "v1"
  kind        = "Namespace"
  labels      = { team = "platform" }

  metadata {
    name = "default"
  }
}
"#;

#[test]
fn they_are_adopted_with_their_clusters_identities_and_handed_back_unchanged() {
    let site = lab::with_kubernetes(Site::with(FILES));
    let tofu = Tofu::new(site.path("")).unwrap().with_sandbox(site.cloud.url());
    tofu.init().unwrap();
    tofu.run(&["apply", "-auto-approve"]).unwrap();

    site.run("adopt --yes --cloud-only").succeeds().says("2 to adopt, 3 unseen");
    site.run("adopt --yes").succeeds().says("3 to adopt, 2 ours already, 2 to stamp");
    assert!(site.read(".moorage/default/state.json").contains("kube-system"));
    site.assert_settled();

    site.run("release --yes").succeeds().says("5 released, 3 unstamped").never_says("import");
    tofu.run(&["plan", "-detailed-exitcode"]).unwrap();
}

# Every type and data source of Google's. A change is in guillemets: before, a bar, after.

provider "google" {
  project = "acme-prod"
  region  = "europe-west4"
}

locals {
  edition = "«first|second»"
  labels  = { edition = local.edition }
}

resource "google_project_service" "gke" {
  service            = "container.googleapis.com"
  disable_on_destroy = true
}

resource "google_project_service_identity" "gke" {
  service = google_project_service.gke.service
}

resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
  routing_mode            = "«REGIONAL|GLOBAL»"
}

resource "google_compute_subnetwork" "nodes" {
  name                     = "nodes"
  network                  = google_compute_network.main.id
  ip_cidr_range            = "10.0.0.0/«24|20»"
  private_ip_google_access = «false|true»

  log_config {
    flow_sampling = «0.5|1»
  }
}

resource "google_compute_firewall" "ssh" {
  name          = "ssh"
  network       = google_compute_network.main.name
  source_ranges = ["203.0.113.0/«24|28»"]

  allow {
    protocol = "tcp"
  }
}

resource "google_compute_route" "out" {
  name             = "out"
  network          = google_compute_network.main.name
  dest_range       = "198.51.100.0/«24|28»"
  next_hop_gateway = "default-internet-gateway"
}

resource "google_compute_address" "egress" {
  name   = "egress"
  labels = local.labels
}

resource "google_compute_global_address" "ingress" {
  name   = "ingress"
  labels = local.labels
}

resource "google_compute_router" "main" {
  name    = "main"
  network = google_compute_network.main.id
}

resource "google_compute_router_nat" "main" {
  name                               = "main"
  router                             = google_compute_router.main.name
  nat_ip_allocate_option             = "MANUAL_ONLY"
  nat_ips                            = [google_compute_address.egress.self_link]
  source_subnetwork_ip_ranges_to_nat = "ALL_SUBNETWORKS_ALL_IP_RANGES"
}

resource "google_service_account" "nodes" {
  account_id   = "main-nodes"
  display_name = local.edition
}

resource "google_service_account" "spare" {
  count      = 2
  account_id = "spare-${count.index}"
  disabled   = count.index == «0|1»
}

resource "google_kms_key_ring" "main" {
  name     = "main"
  location = "europe-west4"
}

resource "google_kms_crypto_key" "secrets" {
  name            = "secrets"
  key_ring        = google_kms_key_ring.main.id
  rotation_period = "7776000s"
  labels          = local.labels
}

resource "google_pubsub_topic" "events" {
  name   = "events"
  labels = local.labels
}

resource "google_project_iam_member" "nodes" {
  project = "acme-prod"
  role    = "roles/container.defaultNodeServiceAccount"
  member  = google_service_account.nodes.member
}

resource "google_service_account_iam_member" "ops" {
  service_account_id = google_service_account.nodes.name
  role               = "roles/iam.serviceAccountUser"
  member             = "group:ops@example.com"
}

resource "google_compute_subnetwork_iam_member" "ops" {
  subnetwork = google_compute_subnetwork.nodes.name
  role       = "roles/compute.networkUser"
  member     = "group:ops@example.com"
}

resource "google_kms_crypto_key_iam_member" "gke" {
  crypto_key_id = google_kms_crypto_key.secrets.id
  role          = "roles/cloudkms.cryptoKeyEncrypterDecrypter"
  member        = google_project_service_identity.gke.member
}

resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "europe-west4-a"
  network                  = google_compute_network.main.id
  subnetwork               = google_compute_subnetwork.nodes.id
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
  resource_labels          = local.labels
  enable_shielded_nodes    = «false|true»
  enable_legacy_abac       = «true|false»

  # Its load balancer outlives the cluster.
  identity_service_config {
    enabled = true
  }

  maintenance_policy {
    daily_maintenance_window {
      start_time = "«03|04»:00"
    }
  }
}

resource "google_container_node_pool" "fixed" {
  name       = "fixed"
  cluster    = google_container_cluster.main.id
  node_count = «1|2»

  management {
    auto_repair = «false|true»
  }

  node_config {
    machine_type    = "e2-standard-«2|4»"
    service_account = google_service_account.nodes.email
  }
}

resource "google_container_node_pool" "scaled" {
  name               = "scaled"
  cluster            = google_container_cluster.main.id
  initial_node_count = 1

  autoscaling {
    min_node_count = 1
    max_node_count = «2|3»
  }
}

resource "google_container_node_pool" "spare" {
  name       = "spare"
  cluster    = google_container_cluster.main.id
  node_count = 1
}

data "google_client_config" "this" {}
data "google_compute_default_service_account" "this" {}
data "google_compute_network" "this" { name = "default" }
data "google_compute_subnetwork" "this" { name = "default" }
data "google_compute_zones" "this" {}
data "google_container_engine_versions" "this" { location = "europe-west4" }
data "google_project" "this" {}
data "google_service_account" "this" { account_id = google_service_account.nodes.account_id }

data "google_container_cluster" "this" {
  name     = google_container_cluster.main.name
  location = google_container_cluster.main.location
}

data "google_kms_key_ring" "this" {
  name     = google_kms_key_ring.main.name
  location = google_kms_key_ring.main.location
}

data "google_kms_crypto_key" "this" {
  name     = google_kms_crypto_key.secrets.name
  key_ring = google_kms_key_ring.main.id
}

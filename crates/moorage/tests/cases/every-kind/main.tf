# One of each kind that Terraform's Google and random providers can make and moorage can adopt.
provider "google" {
  project = "acme-all"
  region  = "europe-west4"
}

resource "random_id" "suffix" {
  byte_length = 3
  prefix      = "net-"
}

resource "random_password" "admin" {
  length = 16
}

resource "random_shuffle" "zones" {
  input        = ["europe-west4-a", "europe-west4-b"]
  result_count = 1
}

resource "terraform_data" "setup" {
  input            = { network = google_compute_network.main.name }
  triggers_replace = [random_id.suffix.hex]

  provisioner "local-exec" {
    command = "echo ran >> provisioned.txt"
  }
}

resource "google_project_service" "keys" {
  service            = "cloudkms.googleapis.com"
  disable_on_destroy = true
}

resource "google_compute_network" "main" {
  name                    = random_id.suffix.hex
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "nodes" {
  name          = "nodes"
  network       = google_compute_network.main.id
  ip_cidr_range = "10.0.0.0/20"
}

resource "google_compute_firewall" "ssh" {
  name          = "ssh"
  description   = "From the office"
  network       = google_compute_network.main.name
  source_ranges = ["203.0.113.0/24"]

  allow {
    protocol = "tcp"
    ports    = ["22"]
  }
}

resource "google_compute_route" "out" {
  name             = "out"
  network          = google_compute_network.main.name
  dest_range       = "198.51.100.0/24"
  next_hop_gateway = "default-internet-gateway"
}

resource "google_compute_address" "nat" {
  count = 2
  name  = "nat-${count.index}"
}

resource "google_compute_global_address" "web" {
  name = "web"
}

resource "google_compute_router" "main" {
  name    = "main"
  network = google_compute_network.main.id
}

resource "google_compute_router_nat" "main" {
  name                               = "main"
  router                             = google_compute_router.main.name
  nat_ip_allocate_option             = "MANUAL_ONLY"
  nat_ips                            = google_compute_address.nat[*].self_link
  source_subnetwork_ip_ranges_to_nat = "ALL_SUBNETWORKS_ALL_IP_RANGES"
}

resource "google_service_account" "nodes" {
  account_id = "every-node"
}

resource "google_project_iam_member" "nodes" {
  for_each = toset(["roles/logging.logWriter", "roles/monitoring.metricWriter"])
  project  = "acme-all"
  role     = each.key
  member   = "serviceAccount:${google_service_account.nodes.email}"
}

resource "google_service_account_iam_member" "ops" {
  service_account_id = google_service_account.nodes.name
  role               = "roles/iam.serviceAccountUser"
  member             = "group:ops@example.com"

  condition {
    title      = "Until 2040"
    expression = "request.time < timestamp('2040-01-01T00:00:00Z')"
  }
}

resource "google_compute_subnetwork_iam_member" "ops" {
  subnetwork = google_compute_subnetwork.nodes.name
  role       = "roles/compute.networkUser"
  member     = "group:ops@example.com"
}

resource "google_pubsub_topic" "events" {
  name   = "events"
  labels = { team = "platform" }
}

resource "google_kms_key_ring" "main" {
  name       = "main"
  location   = "europe-west4"
  depends_on = [google_project_service.keys]
}

resource "google_kms_crypto_key" "secrets" {
  name     = "secrets"
  key_ring = google_kms_key_ring.main.id
}

resource "google_kms_crypto_key_iam_member" "nodes" {
  crypto_key_id = google_kms_crypto_key.secrets.id
  role          = "roles/cloudkms.cryptoKeyEncrypterDecrypter"
  member        = google_service_account.nodes.member
}

resource "google_container_cluster" "main" {
  name                = "main"
  location            = random_shuffle.zones.result[0]
  network             = google_compute_network.main.id
  subnetwork          = google_compute_subnetwork.nodes.id
  initial_node_count  = 1
  deletion_protection = false
}

resource "google_container_node_pool" "work" {
  name_prefix = "work-"
  cluster     = google_container_cluster.main.id
  node_count  = 1

  node_config {
    service_account = google_service_account.nodes.email
  }
}

output "network" {
  value = terraform_data.setup.output.network
}

output "password" {
  value     = random_password.admin.result
  sensitive = true
}

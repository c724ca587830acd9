# A private GKE cluster in a network of its own.
#
#   moorage apply examples/gke --sandbox      against the simulated cloud
#   moorage apply examples/gke -var project=… against your own project, with the GKE API on

provider "google" {
  project = var.project
  region  = var.region
}

module "network" {
  source = "./network"
  name   = var.name
}

resource "google_service_account" "nodes" {
  account_id   = "${var.name}-nodes"
  display_name = "Nodes of ${var.name}"
}

resource "google_project_iam_member" "nodes" {
  project = var.project
  role    = "roles/container.defaultNodeServiceAccount"
  member  = google_service_account.nodes.member
}

resource "google_container_cluster" "this" {
  name       = var.name
  location   = var.region
  network    = module.network.network
  subnetwork = module.network.subnetwork

  # So that the example can be destroyed. Leave it on in production.
  deletion_protection = false

  initial_node_count       = 1
  remove_default_node_pool = true
  datapath_provider        = "ADVANCED_DATAPATH"

  release_channel {
    channel = "REGULAR"
  }

  ip_allocation_policy {
    cluster_secondary_range_name  = "pods"
    services_secondary_range_name = "services"
  }

  private_cluster_config {
    enable_private_nodes = true
  }

  master_authorized_networks_config {
    dynamic "cidr_blocks" {
      for_each = var.admin_networks
      content {
        display_name = cidr_blocks.key
        cidr_block   = cidr_blocks.value
      }
    }
  }

  workload_identity_config {
    workload_pool = "${var.project}.svc.id.goog"
  }
}

resource "google_container_node_pool" "this" {
  for_each = var.pools
  name     = each.key
  cluster  = google_container_cluster.this.id

  initial_node_count = 1

  autoscaling {
    min_node_count = each.value.min
    max_node_count = each.value.max
  }

  node_config {
    machine_type    = each.value.machine_type
    spot            = each.value.spot
    service_account = google_service_account.nodes.email
    oauth_scopes    = ["cloud-platform"]

    kubelet_config {
      insecure_kubelet_readonly_port_enabled = "FALSE"
    }
  }

  depends_on = [google_project_iam_member.nodes]
}

output "endpoint" {
  value = google_container_cluster.this.endpoint
}

output "egress_address" {
  value = module.network.egress_address
}

# Everything that `grown` touches can be changed in place.
variable "grown" {
  default = false
}

provider "google" {
  project = "harbour"
  region  = "us-east1"
}

data "google_compute_zones" "here" {}

resource "google_compute_network" "net" {
  name                    = "net"
  auto_create_subnetworks = false
  routing_mode            = var.grown ? "GLOBAL" : "REGIONAL"
}

resource "google_compute_subnetwork" "nodes" {
  name                     = "nodes"
  network                  = google_compute_network.net.id
  ip_cidr_range            = var.grown ? "10.0.0.0/20" : "10.0.0.0/22"
  private_ip_google_access = var.grown

  dynamic "secondary_ip_range" {
    for_each = var.grown ? ["pods", "spare"] : ["pods"]
    content {
      range_name    = secondary_ip_range.value
      ip_cidr_range = "10.${secondary_ip_range.key + 1}.0.0/16"
    }
  }

  log_config {
    flow_sampling = var.grown ? 1 : 0.5
  }
}

resource "google_compute_firewall" "webhooks" {
  name          = "webhooks"
  network       = google_compute_network.net.name
  source_ranges = ["172.16.0.0/28"]

  allow {
    protocol = "tcp"
    ports    = var.grown ? ["443", "8443-9443"] : ["443"]
  }
}

resource "google_compute_address" "egress" {
  name   = "egress"
  labels = { size = var.grown ? "large" : "small" }
}

resource "google_compute_router" "egress" {
  name    = "egress"
  network = google_compute_network.net.id
}

resource "google_compute_router_nat" "egress" {
  name                               = "egress"
  router                             = google_compute_router.egress.name
  nat_ip_allocate_option             = "MANUAL_ONLY"
  nat_ips                            = [google_compute_address.egress.self_link]
  source_subnetwork_ip_ranges_to_nat = "LIST_OF_SUBNETWORKS"
  min_ports_per_vm                   = var.grown ? 128 : 64

  subnetwork {
    name                    = google_compute_subnetwork.nodes.id
    source_ip_ranges_to_nat = ["ALL_IP_RANGES"]
  }
}

resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "us-east1"
  node_locations           = slice(data.google_compute_zones.here.names, 0, var.grown ? 2 : 1)
  network                  = google_compute_network.net.id
  subnetwork               = google_compute_subnetwork.nodes.id
  min_master_version       = var.grown ? "1.34" : "1.33"
  resource_labels          = { size = var.grown ? "large" : "small" }
  enable_l4_ilb_subsetting = var.grown
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false

  ip_allocation_policy {
    cluster_secondary_range_name = "pods"
  }

  private_cluster_config {
    enable_private_nodes   = true
    master_ipv4_cidr_block = "172.16.0.0/28"

    master_global_access_config {
      enabled = var.grown
    }
  }

  master_authorized_networks_config {
    cidr_blocks {
      cidr_block = var.grown ? "192.0.2.0/24" : "192.0.2.0/28"
    }
  }

  release_channel {
    channel = var.grown ? "REGULAR" : "STABLE"
  }

  workload_identity_config {
    workload_pool = "harbour.svc.id.goog"
  }

  addons_config {
    http_load_balancing {
      disabled = var.grown
    }
  }

  logging_config {
    enable_components = var.grown ? ["SYSTEM_COMPONENTS", "APISERVER"] : ["SYSTEM_COMPONENTS"]
  }

  maintenance_policy {
    daily_maintenance_window {
      start_time = var.grown ? "04:00" : "02:00"
    }
  }
}

resource "google_container_node_pool" "work" {
  name       = "work"
  cluster    = google_container_cluster.main.id
  node_count = var.grown ? 3 : 1

  management {
    auto_repair = !var.grown
  }

  upgrade_settings {
    max_surge       = var.grown ? 0 : 1
    max_unavailable = var.grown ? 1 : 0
  }

  node_config {
    machine_type = var.grown ? "e2-standard-8" : "e2-standard-4"
    disk_size_gb = var.grown ? 200 : 50
    image_type   = var.grown ? "ubuntu_containerd" : "cos_containerd"
    labels       = { size = var.grown ? "large" : "small" }
    tags         = var.grown ? [] : ["small"]

    taint {
      key    = "dedicated"
      value  = var.grown ? "batch" : "web"
      effect = "NO_SCHEDULE"
    }
  }
}

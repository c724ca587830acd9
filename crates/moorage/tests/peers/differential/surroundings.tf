resource "google_service_account" "machines" {
  account_id = "machines"
}

resource "google_compute_subnetwork" "nodes" {
  name          = "nodes"
  region        = "europe-west4"
  network       = "default"
  ip_cidr_range = "10.0.0.0/20"

  dynamic "secondary_ip_range" {
    for_each = ["pods", "services", "more-pods", "other-pods", "multi"]
    content {
      range_name    = secondary_ip_range.value
      ip_cidr_range = "10.${secondary_ip_range.key + 1}.0.0/16"
    }
  }

  # GKE adds ranges of its own, which the provider would try to remove.
  lifecycle {
    ignore_changes = [secondary_ip_range]
  }
}

resource "google_compute_subnetwork" "further" {
  name          = "further"
  region        = "europe-west4"
  network       = "default"
  ip_cidr_range = "10.0.16.0/20"

  dynamic "secondary_ip_range" {
    for_each = ["one", "two"]
    content {
      range_name    = secondary_ip_range.value
      ip_cidr_range = "10.${secondary_ip_range.key + 6}.0.0/16"
    }
  }
}

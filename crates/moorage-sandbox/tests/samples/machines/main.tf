# A stateful group of one, with a disk of its own and a DNS record.

variable "machine_type" {
  default = "e2-medium"
}

provider "google" {
  project = "demo"
  region  = "us-east1"
  zone    = "us-east1-b"
}

resource "google_compute_instance_template" "member" {
  name_prefix  = "member-"
  machine_type = var.machine_type
  tags         = ["member"]
  metadata     = { role = "member" }
  disk {
    source_image = "debian-cloud/debian-13"
  }
  network_interface {
    network = "default"
    access_config {}
  }
  lifecycle {
    create_before_destroy = true
  }
}

resource "google_compute_instance_group_manager" "member" {
  name               = "member"
  base_instance_name = "member"
  version {
    instance_template = google_compute_instance_template.member.id
  }
  named_port {
    name = "https"
    port = 443
  }
}

resource "google_compute_disk" "data" {
  name = "data"
  type = "hyperdisk-balanced"
  size = 20
}

resource "google_compute_per_instance_config" "member" {
  name                   = "member-a"
  instance_group_manager = google_compute_instance_group_manager.member.name
  preserved_state {
    disk {
      device_name = "data"
      source      = google_compute_disk.data.id
    }
  }
  remove_instance_on_destroy = true
}

resource "google_dns_managed_zone" "main" {
  name     = "main"
  dns_name = "example.com."
}

resource "google_dns_record_set" "api" {
  managed_zone = google_dns_managed_zone.main.name
  name         = "api.example.com."
  type         = "A"
  ttl          = 60
  rrdatas      = ["10.0.0.1"]
}

terraform {
  required_version = ">= 1.5"
  required_providers {
    google = { source = "hashicorp/google", version = "~> 7.0" }
  }
}

provider "google" {
  alias   = "host"
  project = "acme-host"
  region  = "europe-west4"
}

variable "teams" {
  type    = map(object({ size = optional(number, 1), tags = optional(set(string), []) }))
  default = { shop = { tags = ["web"] }, till = {} }
}

locals {
  /* A comment, with "quotes" and é. */
  names  = [for name, team in var.teams : upper(name) if team.size > 0]
  notice = <<-TEXT
    Teams:
    %{for name in local.names~}
      ${name} costs $${5}
    %{endfor~}
  TEXT
}

resource "google_compute_network" "shared" {
  provider    = google.host
  name        = "shared-${terraform.workspace}"
  description = local.notice

  lifecycle {
    ignore_changes       = [mtu]
    replace_triggered_by = [terraform_data.epoch]

    precondition {
      condition     = length(local.names) > 0
      error_message = "There is no team."
    }
  }

  timeouts {
    create = "10m"
  }
}

resource "terraform_data" "epoch" {
  triggers_replace = templatefile("${path.module}/epoch.tftpl", { teams = var.teams })
}

data "google_compute_zones" "all" {
  provider = google.host
  status   = "UP"
}

moved {
  from = google_compute_network.old["a"]
  to   = google_compute_network.shared
}

removed {
  from = google_compute_route.out
  lifecycle {
    destroy = false
  }
}

import {
  provider = google.host
  to       = google_compute_network.shared
  id       = "projects/acme-host/global/networks/shared-default"
}

output "sizes" {
  value = values(var.teams)[*].size
}

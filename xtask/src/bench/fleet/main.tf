# GKE clusters that share nothing.

variable "clusters" {
  type = number
}

provider "google" {
  project = "fleet"
  region  = "europe-west4"
}

module "cluster" {
  source = "./cluster"
  count  = var.clusters
  name   = "fleet-${count.index}"
}

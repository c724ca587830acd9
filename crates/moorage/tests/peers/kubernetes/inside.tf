variable "exposure" { default = "External" }
variable "colour" { default = "green" }

data "google_client_config" "me" {}

provider "kubernetes" {
  host                   = "https://${google_container_cluster.this.endpoint}"
  token                  = data.google_client_config.me.access_token
  cluster_ca_certificate = base64decode(google_container_cluster.this.master_auth[0].cluster_ca_certificate)
}

resource "kubernetes_annotations" "oidc" {
  api_version = "v1"
  kind        = "Service"
  annotations = { "networking.gke.io/load-balancer-type" = var.exposure }

  metadata {
    name      = "gke-oidc-envoy"
    namespace = "anthos-identity-service"
  }
}

resource "kubernetes_namespace" "shop" {
  metadata {
    name = "shop"
  }
}

resource "kubernetes_service_account" "deployer" {
  metadata {
    name      = "deployer"
    namespace = kubernetes_namespace.shop.metadata[0].name
  }
}

resource "kubernetes_config_map" "theme" {
  count = var.colour == "" ? 0 : 1
  data  = { colour = var.colour }

  metadata {
    name      = "theme"
    namespace = kubernetes_namespace.shop.metadata[0].name
  }
}

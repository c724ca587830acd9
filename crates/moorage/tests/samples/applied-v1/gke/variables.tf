variable "project" {
  type    = string
  default = "example-project"
}

variable "region" {
  type    = string
  default = "europe-west4"
}

variable "name" {
  type    = string
  default = "demo"

  validation {
    condition     = length(var.name) <= 24
    error_message = "The name goes into a service account's, so it has at most 24 characters."
  }
}

variable "admin_networks" {
  description = "Who may reach the control plane, by name."
  type        = map(string)
  default     = { office = "203.0.113.0/24" }
}

variable "pools" {
  type = map(object({
    machine_type = optional(string, "e2-standard-4")
    spot         = optional(bool, false)
    min          = optional(number, 1)
    max          = optional(number, 3)
  }))
  default = {
    general = {}
    batch   = { spot = true, min = 0, max = 10 }
  }
}

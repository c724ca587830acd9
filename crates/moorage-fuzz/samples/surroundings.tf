variable "text" { default = "Harbour é" }
variable "number" { default = 2 }
variable "bool" { default = true }
variable "list" { default = [1, "a", [true]] }
variable "map" { default = { a = "b", c = { d = 1 } } }

variable "texts" {
  type    = list(string)
  default = ["b", "a", "b"]
}

resource "probe" "it" {
  plain      = local.it
  encoded    = jsonencode(local.it)
  after_json = try(jsonencode(jsondecode(jsonencode(local.it))), "unreadable")
  after_yaml = try(jsonencode(yamldecode(yamlencode(local.it))), "unreadable")
}

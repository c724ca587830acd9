use crate::harness::Project;

#[test]
fn what_is_not_acted_on_is_refused_by_name() {
    let main = r#"
action "a" "x" {}
terraform {
  cloud {}
}
variable "v" { ephemeral = true }
resource "a" "x" {
  provisioner "remote-exec" {}
  connection {}
  lifecycle { enabled = true }
  name = [bcrypt("a"), provider::google::region("a")]
}
module "m" { source = "git::https://user:hunter2@example.com/m" }
data "a" "x" {
  provisioner "local-exec" { command = "true" }
}
"#;
    assert_eq!(
        Project::main(main).errors(),
        [
            "main.tf:2:1: `action` is not supported",
            "main.tf:4:3: `cloud` is not supported",
            "main.tf:6:16: `ephemeral` is not supported",
            "main.tf:8:3: the provisioner `remote-exec` is not supported (only `local-exec` is)",
            "main.tf:9:3: `connection` is not supported",
            "main.tf:10:15: `enabled` is not supported",
            "main.tf:11:11: the function `bcrypt` is not supported",
            "main.tf:11:24: the function `provider::google::region` is not supported",
            "main.tf:13:14: modules from a registry, git or a URL cannot be fetched here",
            "main.tf:15:3: `provisioner` is not supported",
        ]
    );
}

#[test]
fn undeclared_names_are_errors_even_where_they_are_never_evaluated() {
    let main = r#"
variable "region" { defualt = 1 }
data "google_project" "p" {}
locals {
  zone = 1
  a    = true ? 1 : var.regoin
  b    = try(var.zone, 1)
  c    = [for x in [] : google_project.p.id]
  d    = can(uper("é"), each.key)
  e    = <<-EOT
    é ${locals.zone}
  EOT
}
"#;
    assert_eq!(
        Project::main(main).errors(),
        [
            "main.tf:2:21: `variable` has no field `defualt` (did you mean `default`?)",
            "main.tf:6:21: `var.regoin` is not declared (did you mean `var.region`?)",
            "main.tf:7:14: `var.zone` is not declared (did you mean `local.zone`?)",
            "main.tf:8:25: `google_project.p` is not declared (did you mean `data.google_project.p`?)",
            "main.tf:9:10: `can` takes 1 argument",
            "main.tf:9:14: there is no function `uper` (did you mean `upper`?)",
            "main.tf:9:25: `each` can be used only inside a block that has `for_each`",
            "main.tf:11:9: `locals.zone` is not declared (did you mean `local.zone`?)",
        ]
    );
}

#[test]
fn each_cycle_is_named_once() {
    let main = r#"
locals {
  a = local.b
  b = [a.x.id, local.a]
  c = local.a
}
resource "a" "x" { name = local.a }
resource "a" "self" { name = a.self.id }
"#;
    assert_eq!(
        Project::main(main).errors(),
        [
            "main.tf:3:3: these refer to each other in a cycle: local.a → local.b → a.x → local.a",
            "main.tf:8:1: these refer to each other in a cycle: a.self → a.self",
        ]
    );
}

#[test]
fn a_second_declaration_points_at_the_first() {
    let project = Project::new(&[("a.tf", "locals { x = 1 }"), ("b.tf", "locals { x = 2 }")]);
    assert_eq!(project.errors(), ["b.tf:1:10: `local.x` is already declared at a.tf:1"]);
}

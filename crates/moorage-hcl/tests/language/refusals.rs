use crate::harness::Project;

#[test]
fn what_is_not_acted_on_is_refused_by_name() {
    let main = r#"
moved {}
removed {}
import {}
check "c" {}
terraform {
  cloud {}
  provider_meta "google" {}
}
variable "v" { ephemeral = true }
resource "a" "x" {
  provisioner "local-exec" {}
  lifecycle { replace_triggered_by = [] }
  name = [bcrypt("a"), provider::google::region("a")]
}
module "m" { source = "git::https://user:hunter2@example.com/m" }
"#;
    let project = Project::new(&[("main.tf", main), ("more.tf.json", "{}"), ("override.tf", "")]);
    assert_eq!(
        project.errors(),
        [
            "main.tf:2:1: `moved` is not supported",
            "main.tf:3:1: `removed` is not supported",
            "main.tf:4:1: `import` is not supported",
            "main.tf:5:1: `check` is not supported",
            "main.tf:7:3: `cloud` is not supported",
            "main.tf:8:3: `provider_meta` is not supported",
            "main.tf:10:16: `ephemeral` is not supported",
            "main.tf:12:3: `provisioner` is not supported",
            "main.tf:13:15: `replace_triggered_by` is not supported",
            "main.tf:14:11: the function `bcrypt` is not supported",
            "main.tf:14:24: the function `provider::google::region` is not supported",
            "main.tf:16:14: modules from a registry, git or a URL are not supported (copy the module to a folder, and give a `source` that starts with ./ or ../)",
            "more.tf.json:1:1: files in JSON syntax are not supported",
            "override.tf:1:1: override files are not supported",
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

use serde_json::json;

use crate::harness::Project;

const MAIN: &str = r#"
terraform {
  backend "local" {}
  required_providers {
    a = "1"
    b = "1"
  }
}
variable "v" {
  type    = string
  default = "base"
}
locals {
  kept     = 1
  replaced = var.undeclared
}
resource "a" "x" {
  kept     = local.kept
  replaced = 1
  disk { size = 1 }
  dynamic "disk" {
    for_each = [2]
    content { size = disk.value }
  }
  nic {}
  lifecycle { prevent_destroy = true }
}
output "o" { value = [var.v, local.replaced] }"#;

const OVERRIDE: &str = r#"
terraform {
  backend "gcs" {}
  required_providers { b = "2" }
}
variable "v" { default = 2 }
locals { replaced = "first" }
resource "a" "x" {
  replaced = 2
  disk { size = 3 }
  lifecycle { create_before_destroy = true }
}
"#;

#[test]
fn override_files_replace_fields_in_the_order_of_their_names() {
    let last = r#"{ "locals": { "replaced": "last" } }"#;
    let project =
        Project::new(&[("main.tf", MAIN), ("a_override.tf", OVERRIDE), ("override.tf.json", last)]);
    let run = project.run();
    assert_eq!(run.output("o"), json!(["2", "last"]));

    let instance = run.instance("a.x");
    let attributes = instance
        .body
        .attributes
        .iter()
        .map(|field| format!("{} {} {}", field.name, field.value, field.span));
    assert_eq!(Vec::from_iter(attributes), ["kept 1 main.tf:18", "replaced 2 a_override.tf:9"]);
    let blocks = instance.body.blocks.iter().map(|block| format!("{} {}", block.name, block.span));
    assert_eq!(Vec::from_iter(blocks), ["nic main.tf:25", "disk a_override.tf:10"]);
    assert!(
        instance.lifecycle.prevent_destroy.is_some()
            && instance.lifecycle.create_before_destroy.is_some()
    );

    let configuration = project.load().unwrap();
    assert_eq!(configuration.backend().unwrap().kind, "gcs");
    let versions =
        configuration.required_providers().map(|required| required.version.as_deref().unwrap());
    assert_eq!(Vec::from_iter(versions), ["1", "2"]);
}

#[test]
fn what_cannot_be_overridden_is_refused() {
    for (text, expected) in [
        ("resource \"a\" \"y\" {}", "1:1: there is no `resource.a.y` to override"),
        ("locals { y = 1 }", "1:10: there is no `local.y` to override"),
        ("provider \"a\" { alias = \"b\" }", "1:1: there is no `provider.a.b` to override"),
        ("resource \"a\" \"x\" { depends_on = [] }", "1:20: `depends_on` cannot be overridden"),
        (
            "resource \"a\" \"x\" {\nlifecycle {\nprecondition {}\n}\n}",
            "3:1: `precondition` cannot be",
        ),
        ("moved {}", "1:1: an override file cannot hold `moved` blocks"),
        ("resource \"a\" \"x\" { b = var.no }", "1:24: `var.no` is not declared"),
    ] {
        let errors =
            Project::new(&[("main.tf", "resource \"a\" \"x\" {}"), ("override.tf", text)]).errors();
        let expected = format!("override.tf:{expected}");
        assert!(matches!(&errors[..], [only] if only.starts_with(&expected)), "{errors:?}");
    }
}

#[test]
fn a_tofu_file_hides_the_tf_file_of_its_name() {
    let project = Project::new(&[
        ("a.tf", "not read"),
        ("a.tofu", "locals { a = 1 }"),
        ("b.tf.json", "not read"),
        ("b.tofu.json", r#"{ "locals": { "b": 2 } }"#),
        ("b.tf", "output \"o\" { value = [local.a, local.b] }"),
    ]);
    assert_eq!(project.run().output("o"), json!([1, 2]));
}

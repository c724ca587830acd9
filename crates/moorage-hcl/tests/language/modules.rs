use moorage_hcl::{Inputs, Value};
use serde_json::json;

use crate::harness::{Project, shown, sorted};

const RELAY: &str = r#"
variable "input" { default = "none" }
resource "a" "inner" { name = var.input }
output "echo" { value = a.inner.name }
output "folder" { value = path.module }
"#;

fn with_relay(main: &str) -> Project {
    Project::new(&[("main.tf", main), ("modules/relay/main.tf", RELAY)])
}

#[test]
fn repeated_modules_give_lists_and_maps_of_outputs() {
    let run = with_relay(
        r#"
module "counted" {
  source = "./modules/relay"
  count  = 2
  input  = "n${count.index}"
}
module "keyed" {
  source   = "./modules/../modules/relay/"
  for_each = { "k\"" = "v" }
  input    = each.value
}
output "all" { value = [module.counted[*].echo, module.keyed, terraform.workspace] }
"#,
    )
    .run();
    assert_eq!(
        run.output("all"),
        json!([["n0", "n1"], { "k\"": { "echo": "v", "folder": "modules/relay" } }, "default"])
    );
    assert_eq!(&*run.instance(r#"module.keyed["k\""].a.inner"#).span.file, "modules/relay/main.tf");
}

#[test]
fn two_modules_may_feed_each_other() {
    let run = with_relay(
        r#"
module "a" {
  source = "./modules/relay"
  input  = module.b[0].folder
}
module "b" {
  source = "./modules/relay"
  count  = 1
  input  = module.a.echo
}
output "b" { value = module.b[0].echo }
"#,
    )
    .run();
    assert_eq!(run.output("b"), "modules/relay");
    assert_eq!(shown(&run.instance("module.b[0].a.inner").depends_on), ["module.a.a.inner"]);
}

#[test]
fn depends_on_reaches_into_and_out_of_nested_modules() {
    let project = with_relay(
        r#"
resource "a" "last" { depends_on = [module.outer] }
module "outer" {
  source     = "./modules/outer"
  depends_on = [a.first]
}
resource "a" "first" {}
"#,
    );
    project.write("modules/outer/main.tf", "module \"relay\" { source = \"../relay\" }");
    let run = project.run();
    let inner = "module.outer.module.relay.a.inner";
    assert_eq!(run.addresses(), ["a.first", inner, "a.last"]);
    assert_eq!(shown(&run.instance(inner).explicit_depends_on), ["a.first"]);
    assert_eq!(sorted(&run.instance("a.last").depends_on), ["a.first", inner]);
}

#[test]
fn providers_are_inherited_passed_or_configured_in_place() {
    let project = with_relay(
        r#"
provider "a" { region = "default" }
provider "a" {
  alias  = "host"
  region = "host"
}
module "inherits" { source = "./modules/relay" }
module "passed" {
  source    = "./modules/relay"
  providers = { a = a.host }
}
module "own" { source = "./own" }
"#,
    );
    project
        .write("own/main.tf", "provider \"a\" { region = \"own\" }\nresource \"a\" \"inner\" {}");
    let run = project.run();
    for (module, key, region) in
        [("inherits", "a", "default"), ("passed", "a.host", "host"), ("own", "module.own.a", "own")]
    {
        let provider = &run.instance(&format!("module.{module}.a.inner")).provider;
        assert_eq!((&*provider.key, &*provider.name), (key, "a"));
        let [attribute] = &provider.body.as_ref().unwrap().attributes[..] else { panic!() };
        assert_eq!(attribute.value, Value::string(region));
    }
    let keys: Vec<_> = run.evaluation.providers.iter().map(|provider| &*provider.key).collect();
    assert_eq!(keys, ["a", "a.host", "module.own.a"]);
}

#[test]
fn everything_in_a_module_with_unknown_keys_is_a_placeholder() {
    let project = with_relay(
        r#"
resource "a" "x" {}
module "m" {
  source   = "./modules/relay"
  for_each = toset([a.x.later])
  input    = each.key
}
"#,
    );
    let run = project.try_run(&Inputs::default()).unwrap();
    assert!(run.instance("module.m.a.inner").placeholder);
    assert!(matches!(&run.evaluation.diagnostics[..], [only] if only.needs_known_value));
}

#[test]
fn mistakes_in_a_call_are_found_at_load() {
    let project = with_relay(
        r#"
module "m" {
  source    = "./modules/relay"
  inptu     = 1
  providers = { a = a.missing }
}
module "strict" {
  source = "./strict"
  count  = 1
}
module "gone" { source = "./gone" }
module "again" { source = "./" }
output "o" { value = [module.m.ecoh, module.gone.anything] }
"#,
    );
    project.write("strict/main.tf", "variable \"needed\" {}\nprovider \"a\" { region = 1 }");
    assert_eq!(
        project.errors(),
        [
            "main.tf:4:3: module `m` has no variable `inptu` (did you mean `input`?)",
            "main.tf:5:21: provider `a.missing` is not configured",
            "main.tf:7:1: module `strict` configures a provider at strict/main.tf:2, so it cannot have `count`, `for_each` or `depends_on` (pass the provider in with `providers`)",
            "main.tf:7:1: module `strict` needs a value for `needed`",
            "main.tf:11:17: cannot load module `gone` from gone: it does not exist",
            "main.tf:12:18: cannot load module `again` from .: it would call itself",
            "main.tf:13:23: module `m` has no output `ecoh` (did you mean `echo`?)",
        ]
    );
}

#[test]
fn a_cycle_through_a_module_is_named() {
    let project =
        with_relay("module \"m\" {\n  source = \"./modules/relay\"\n  input = module.m.echo\n}");
    assert_eq!(
        project.errors(),
        [
            "main.tf:3:3: these refer to each other in a cycle: module.m.var.input → module.m.output.echo → module.m.a.inner → module.m.var.input"
        ]
    );
}

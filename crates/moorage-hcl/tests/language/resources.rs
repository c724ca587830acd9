use moorage_hcl::{Configuration, Goal, IgnoreChanges, Inputs, PathStep, Value, Variables};
use serde_json::json;

use crate::harness::{Project, Run, shown, sorted};

#[test]
fn the_host_hears_of_each_instance_once_and_dependencies_first() {
    let run = Project::main(
        r#"
resource "pool" "p" {
  for_each = toset(["b", "a"])
  name     = "${each.key}-${local.cluster}"
}
locals { cluster = cluster.c[1].name }
resource "cluster" "c" {
  count = data.zones.z.size
  name  = "c${count.index}"
}
data "zones" "z" { size = 2 }
output "names" { value = values(pool.p)[*].name }
"#,
    )
    .run();
    assert_eq!(
        run.addresses(),
        ["data.zones.z", "cluster.c[0]", "cluster.c[1]", r#"pool.p["a"]"#, r#"pool.p["b"]"#]
    );
    assert_eq!(run.output("names"), json!(["a-c1", "b-c1"]));
    assert_eq!(shown(&run.instance(r#"pool.p["a"]"#).depends_on), ["cluster.c[0]", "cluster.c[1]"]);
    assert_eq!(shown(&run.instance("cluster.c[0]").depends_on), ["data.zones.z"]);
}

#[test]
fn dependencies_include_the_provider_and_pass_through_empty_blocks() {
    let run = Project::main(
        r#"
provider "kube" { host = cluster.c.id }
resource "cluster" "c" {}
resource "api" "a" {}
resource "gate" "off" {
  count      = 0
  depends_on = [api.a]
}
resource "kube_service" "s" { depends_on = [gate.off] }
"#,
    )
    .run();
    let service = run.instance("kube_service.s");
    assert_eq!(sorted(&service.depends_on), ["api.a", "cluster.c"]);
    assert_eq!(shown(&service.explicit_depends_on), ["api.a"]);
    assert_eq!(
        service.provider.body.as_ref().unwrap().attributes[0].value,
        Value::string("cluster.c")
    );
    assert!(run.instance("api.a").provider.body.is_none());
}

#[test]
fn dynamic_blocks_expand_in_place_and_nest() {
    let run = Project::main(
        r#"
resource "a" "x" {
  count = 1
  rule { name = "first" }
  dynamic "rule" {
    for_each = { tcp = [1, 2], udp = [] }
    iterator = protocol
    content {
      name = protocol.key
      dynamic "port" {
        for_each = protocol.value
        content { number = "${protocol.key}/${port.value}/${count.index}" }
      }
    }
  }
}
"#,
    )
    .run();
    let rules = &run.instances[0].body.blocks;
    let names: Vec<_> =
        rules.iter().map(|rule| rule.body.attributes[0].value.as_str().unwrap()).collect();
    assert_eq!(names, ["first", "tcp", "udp"]);
    assert_eq!(rules[1].body.blocks[1].body.attributes[0].value, Value::string("tcp/2/0"));
    assert_eq!(rules[2].body.blocks, []);
}

#[test]
fn a_dynamic_block_over_an_unknown_value_yields_one_unknown_block() {
    let run = Project::main(
        r#"
resource "a" "x" {}
resource "a" "y" {
  dynamic "rule" {
    for_each = a.x.later
    content {
      fixed = 1
      name  = rule.value
      moot  = [][0]
    }
  }
}
"#,
    )
    .run();
    let [rule] = &run.instance("a.y").body.blocks[..] else { panic!() };
    assert!(rule.unknown && rule.body.attributes[1].value.is_unknown());
    assert_eq!(rule.body.attributes[0].value, Value::number(1));
}

#[test]
fn an_unknown_count_yields_a_placeholder_and_a_marked_diagnostic() {
    let project = Project::main(
        r#"
resource "a" "x" {}
resource "a" "y" {
  count = length(a.x.later)
  name  = "n${count.index}"
}
output "y" { value = a.y[3].name }
"#,
    );
    let run = project.try_run(&Inputs::default()).unwrap();
    assert!(run.instance("a.y").placeholder && !run.instance("a.x").placeholder);
    assert!(run.evaluation.outputs["y"].value.is_unknown());
    let [diagnostic] = &run.evaluation.diagnostics[..] else { panic!() };
    assert!(diagnostic.needs_known_value);
    assert_eq!(diagnostic.span.as_ref().unwrap().line, 4);
}

#[test]
fn errors_are_reported_together_once_each_and_do_not_cascade() {
    let project = Project::main(
        r#"
resource "broken" "x" {}
locals { bad = [][0] }
resource "a" "y" { count = length(broken.x.list) + local.bad }
resource "a" "z" {
  count = 3
  one   = upper(local.bad)
  two   = { name = 1 }.nmae
}
resource "a" "list" { for_each = ["a"] }
resource "a" "half" { count = 0.5 }
"#,
    );
    assert_eq!(
        project.errors(),
        [
            "main.tf:2:1: the host refuses",
            "main.tf:3:16: there is no element 0 in a list of length 0",
            "main.tf:8:11: there is no attribute `nmae` (did you mean `name`?)",
            "main.tf:10:34: invalid `for_each`: expected a map or a set of strings, found a list; convert it with `toset`",
            "main.tf:11:31: invalid `count`: it must be a whole number, zero or more",
        ]
    );
}

#[test]
fn conditions_fail_with_their_own_message_and_wait_while_unknown() {
    let project = Project::main(
        r#"
resource "a" "x" {
  for_each = { small = 1, large = 9 }
  size     = each.value
  lifecycle {
    precondition {
      condition     = each.value > 1
      error_message = "${each.key} is too small."
    }
    postcondition {
      condition     = self.size < 9
      error_message = "Too large."
    }
    postcondition {
      condition     = self.later == 1
      error_message = "Never shown."
    }
  }
}
"#,
    );
    assert_eq!(
        project.errors(),
        [
            r#"main.tf:7:23: precondition of a.x["small"] failed: small is too small."#,
            r#"main.tf:11:23: postcondition of a.x["large"] failed: Too large."#,
        ]
    );
}

#[test]
fn outlines_and_lifecycle_carry_names_and_spans() {
    let project = Project::main(
        r#"
resource "google_a" "x" {
  provider = google-beta
  count    = 1
  name     = "é"
  dynamic "rule" {
    for_each = []
    content { port = 1 }
  }
  lifecycle {
    prevent_destroy       = true
    create_before_destroy = false
    ignore_changes        = [name, rule[0].labels["k"]]
  }
}
"#,
    );
    let configuration = project.load().unwrap();
    let [outline] = &configuration.outlines()[..] else { panic!() };
    let text = configuration.files().text("main.tf").unwrap();
    assert_eq!(&text[outline.span.range.clone()], r#"resource "google_a" "x""#);
    assert_eq!(outline.provider, "google-beta");
    let ([name], [rule]) = (&outline.body.attributes[..], &outline.body.blocks[..]) else {
        panic!()
    };
    assert_eq!(&text[name.span.range.clone()], "name");
    assert_eq!((&*rule.name, &text[rule.body.attributes[0].span.range.clone()]), ("rule", "port"));
    let IgnoreChanges::Paths(paths) = &outline.ignore_changes else { panic!() };
    let attribute = |name: &str| PathStep::Attribute(name.into());
    assert_eq!(
        paths[1].steps,
        [attribute("rule"), PathStep::Index(0), attribute("labels"), PathStep::Key("k".into())]
    );
    let lifecycle = project.run().instances[0].lifecycle.clone();
    assert_eq!(lifecycle.prevent_destroy.as_ref().unwrap().line, 11);
    assert_eq!(lifecycle.create_before_destroy, None);
}

#[test]
fn a_goal_evaluates_only_what_it_needs() {
    let project = Project::new(&[
        (
            "main.tf",
            r#"
resource "a" "needed" {}
resource "broken" "unrelated" {}
module "m" {
  source   = "./m"
  for_each = toset(["x", "y"])
  used     = a.needed.id
  unused   = broken.unrelated.id
}
"#,
        ),
        (
            "m/main.tf",
            "variable \"used\" {}\nvariable \"unused\" {}\nresource \"b\" \"r\" {\ncount = 2\nname = var.used\n}",
        ),
    ]);
    let (configuration, variables) = (project.load().unwrap(), Variables::default());
    let all = Run::of(&configuration, &variables, Goal::Everything);
    let wanted = &all.instance(r#"module.m["y"].b.r[1]"#).address;

    let block = Run::of(&configuration, &variables, Goal::Resource(wanted.clone()));
    assert_eq!(
        block.addresses(),
        ["a.needed", r#"module.m["y"].b.r[0]"#, r#"module.m["y"].b.r[1]"#]
    );
    assert_eq!(block.evaluation.diagnostics, []);
    let one = Run::of(&configuration, &variables, Goal::Instance(wanted.clone()));
    assert_eq!(one.addresses(), ["a.needed", r#"module.m["y"].b.r[1]"#]);
}

#[test]
fn the_terraform_block_is_exposed() {
    let project = Project::main(
        r#"
terraform {
  required_version = ">= 1.5"
  backend "gcs" { bucket = "state" }
  required_providers {
    google = { source = "hashicorp/google", version = "~> 7" }
  }
}
"#,
    );
    let configuration = project.load().unwrap();
    let backend = configuration.backend().unwrap();
    assert_eq!(
        (&*backend.kind, &backend.body.attribute("bucket").unwrap().value),
        ("gcs", &Value::string("state"))
    );
    assert_eq!(configuration.required_versions().next().unwrap().constraint, ">= 1.5");
    let google = configuration.required_providers().next().unwrap();
    assert_eq!(
        (google.source.as_deref(), google.version.as_deref()),
        (Some("hashicorp/google"), Some("~> 7"))
    );
}

#[test]
fn a_configuration_evaluates_standalone_expressions_from_any_thread() {
    let configuration: Configuration = Project::main("").load().unwrap();
    std::thread::scope(|threads| {
        let value =
            threads.spawn(|| configuration.evaluate_expression(" format(\"%03d\", 1 / 3 * 3)\n"));
        assert_eq!(value.join().unwrap().unwrap(), Value::string("001"));
    });
    assert_eq!(
        shown(&configuration.evaluate_expression("1 / 0").unwrap_err()),
        ["<expression>:1:1: division by zero"]
    );
}

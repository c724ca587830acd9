use moorage_hcl::{Goal, Value, Variables, When};
use serde_json::json;

use crate::harness::{Project, Run, address, assert_each_refused, shown};

const MAIN: &str = r#"
resource "a" "other" {}
resource "a" "x" {
  for_each = { k = "v" }
  provisioner "local-exec" {
    command     = "up ${self.name} ${each.value} ${a.other.id}"
    interpreter = ["bash", null, "-c"]
    environment = { PORT = 80, TOKEN = sensitive("s"), UNSET = null }
    working_dir = null
    on_failure  = continue
  }
  provisioner "local-exec" {
    when    = destroy
    command = "down ${self.name} ${each.key} ${path.module} ${terraform.workspace}"
  }
}
resource "a" "named" {
  provisioner "local-exec" { command = a.named.name }
}
module "m" {
  source = "./m"
  count  = 0
}
"#;

const MODULE: &str = r#"
removed {
  from = a.gone
  lifecycle { destroy = true }
  provisioner "local-exec" {
    when    = destroy
    command = "gone ${count.index} ${path.module}"
  }
}
"#;

fn project() -> Project {
    Project::new(&[("main.tf", MAIN), ("m/main.tf", MODULE)])
}

fn provision(instance: &str, when: When) -> Run {
    let own = Value::object([("name", Value::string("me"))]);
    let goal = Goal::Provisioners { address: address(instance), when, own };
    Run::of(&project().load().unwrap(), &Variables::default(), goal)
}

fn commands(run: &Run) -> Vec<&str> {
    assert_eq!(run.evaluation.diagnostics, []);
    let provisioners = run.evaluation.provisioners.iter();
    provisioners
        .map(|each| each.body.attribute("command").unwrap().value.as_str().unwrap())
        .collect()
}

#[test]
fn a_creation_provisioner_sees_self_and_adds_dependencies() {
    let everything = project().run();
    let instance = everything.instance("a.x[\"k\"]");
    assert!(instance.has_creation_provisioners && instance.body.blocks.is_empty());
    assert!(!everything.instance("a.other").has_creation_provisioners);
    assert_eq!(shown(&instance.depends_on), ["a.other"]);

    let run = provision("a.x[\"k\"]", When::Create);
    assert_eq!(commands(&run), ["up me v a.other"]);
    assert_eq!(run.addresses(), ["a.other"]);
    let provisioner = &run.evaluation.provisioners[0];
    let argument = |name| provisioner.body.attribute(name).map(|attribute| &attribute.value);
    assert!(provisioner.continue_on_failure && argument("working_dir").is_none());
    assert_eq!(argument("interpreter").unwrap().to_json().unwrap(), json!(["bash", "-c"]));
    let environment = argument("environment").unwrap();
    assert_eq!(environment.to_json().unwrap(), json!({ "PORT": "80", "TOKEN": "s" }));
    assert!(environment.as_entries().unwrap()["TOKEN"].is_sensitive());
}

#[test]
fn a_provisioner_may_call_its_resource_by_name() {
    assert_eq!(commands(&provision("a.named", When::Create)), ["me"]);
}

#[test]
fn creation_provisioners_of_an_undeclared_instance_are_an_error() {
    let run = provision("a.x[\"z\"]", When::Create);
    assert_eq!(shown(&run.evaluation.diagnostics), ["`a.x[\"z\"]` is not declared"]);
}

#[test]
fn a_destroy_provisioner_needs_nothing_but_the_address() {
    let configuration = project().load().unwrap();
    for (instance, expected) in [
        ("a.x[\"old\"]", &["down me old . default"][..]),
        ("module.m[3].a.gone[2]", &["gone 2 m"]),
        ("a.named", &[]),
        ("a.unheard_of", &[]),
    ] {
        let run = provision(instance, When::Destroy);
        assert_eq!((&commands(&run)[..], run.instances.len()), (expected, 0));
        assert_eq!(
            configuration.has_destroy_provisioners(&address(instance)),
            !expected.is_empty()
        );
    }
}

#[test]
fn faulty_provisioners_are_refused_on_loading() {
    let main = |body: &str| {
        format!(
            "locals {{ c = 1 }}\nresource \"a\" \"x\" {{\nfor_each = {{}}\nprovisioner \"local-exec\" {{\n{body}\n}}\n}}"
        )
    };
    assert_each_refused(&[
        (&main(""), "needs `command`"),
        (&main("command = 1\nenviroment = {}"), "did you mean `environment`?"),
        (&main("command = 1\nconnection {}"), "`connection` is not supported"),
        (&main("command = 1\nwhen = later"), "`when` must be `create` or `destroy`"),
        (&main("command = 1\non_failure = 1"), "`on_failure` must be `fail` or `continue`"),
        (&main("when = destroy\ncommand = local.c"), "cannot refer to `local.c`"),
        (&main("when = destroy\ncommand = path.nope"), "cannot refer to `path.nope`"),
        (&main("when = destroy\ncommand = each.value"), "`each` has no attribute `value`"),
        (&main("when = destroy\ncommand = count.index"), "a block that has `count`"),
        (&MODULE.replace("when    = destroy", ""), "needs `when = destroy`"),
        (&MODULE.replace("true", "false"), "never run"),
    ]);
}

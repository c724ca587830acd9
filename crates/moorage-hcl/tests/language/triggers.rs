use moorage_hcl::{TriggerTarget, Value};

use crate::harness::{Project, address, assert_each_refused, sorted};

#[test]
fn a_trigger_is_a_block_an_instance_or_an_attribute() {
    let main = r#"
resource "a" "one" { tags = { k = "v" } }
resource "a" "many" { count = 2 }
resource "a" "keyed" { for_each = { "1" = 0 } }
resource "a" "none" { count = length(a.one.tags) - 1 }
resource "a" "x" {
  count = 2
  lifecycle {
    replace_triggered_by = [
      a.one, a.many, a.many[count.index], a.keyed[1], a.none, a.one.tags["k"], a.many[count.index].id,
    ]
  }
}
"#;
    let run = Project::main(main).run();
    let instance = run.instance("a.x[1]");
    let resources =
        |all: &[&str]| TriggerTarget::Resources(all.iter().copied().map(address).collect());
    let attribute = |text| TriggerTarget::Attribute(Value::string(text));
    assert_eq!(
        Vec::from_iter(
            instance.triggers.iter().map(|trigger| (&*trigger.text, trigger.target.clone()))
        ),
        [
            ("a.one", resources(&["a.one"])),
            ("a.many", resources(&["a.many[0]", "a.many[1]"])),
            ("a.many[1]", resources(&["a.many[1]"])),
            ("a.keyed[\"1\"]", resources(&["a.keyed[\"1\"]"])),
            ("a.none", resources(&[])),
            ("a.one.tags[\"k\"]", attribute("v")),
            ("a.many[1].id", attribute("a.many[1]")),
        ]
    );
    assert_eq!(sorted(&instance.depends_on), ["a.keyed[\"1\"]", "a.many[0]", "a.many[1]", "a.one"]);
}

#[test]
fn a_trigger_names_nothing_but_a_resource() {
    let main = |entry: &str| {
        format!(
            "locals {{ n = 0 }}\ndata \"a\" \"d\" {{}}\nresource \"a\" \"y\" {{ count = 1 }}\n\
             resource \"a\" \"x\" {{\nlifecycle {{ replace_triggered_by = [{entry}] }}\n}}"
        )
    };
    for entry in ["local.n", "data.a.d", "\"a.y\"", "a.y[local.n]", "a.y[*].id", "length(a.y)"] {
        assert_each_refused(&[(&main(entry), "must name a resource")]);
    }
    assert_each_refused(&[(&main("a.y[1]"), "no element 1"), (&main("a.x"), "cycle")]);
}

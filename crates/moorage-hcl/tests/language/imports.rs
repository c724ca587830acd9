use moorage_hcl::{Goal, Inputs, Variables};

use crate::harness::{Project, Run, address, assert_each_refused};

fn ids(run: &Run) -> Vec<String> {
    let imported = run.instances.iter().filter_map(|instance| {
        let import = instance.import.as_ref()?;
        Some(format!("{} {} {}", instance.address, import.id, import.span))
    });
    imported.collect()
}

#[test]
fn an_import_reaches_the_instance_that_it_names() {
    let main = r#"
import {
  to       = a.x[1]
  id       = data.a.lookup.id
  provider = a
}
import {
  for_each = ["p", "q"]
  to       = module.m[each.value].a.y
  id       = each.key
}
resource "a" "x" { count = 2 }
data "a" "lookup" {}
module "m" {
  source   = "./m"
  for_each = toset(["p", "q", "r"])
}
"#;
    let project = Project::new(&[("main.tf", main), ("m/main.tf", "resource \"a\" \"y\" {}")]);
    let expected = [
        r#"a.x[1] "data.a.lookup" main.tf:2"#,
        r#"module.m["p"].a.y "0" main.tf:7"#,
        r#"module.m["q"].a.y "1" main.tf:7"#,
    ];
    assert_eq!(ids(&project.run()), expected);

    let goal = Goal::Instance(address("module.m[\"q\"].a.y"));
    let one = Run::of(&project.load().unwrap(), &Variables::default(), goal);
    assert_eq!((ids(&one), one.evaluation.diagnostics), (vec![expected[2].into()], vec![]));
}

#[test]
fn an_import_waits_for_an_unknown_count() {
    let main = "resource \"a\" \"n\" {}\nresource \"a\" \"x\" { count = a.n.later }\nimport {\nto = a.x[0]\nid = \"i\"\n}";
    let diagnostics =
        Project::main(main).try_run(&Inputs::default()).unwrap().evaluation.diagnostics;
    assert!(matches!(&diagnostics[..], [only] if only.needs_known_value), "{diagnostics:?}");
}

#[test]
fn faulty_imports_are_refused() {
    let import = |to: &str, rest: &str| {
        format!("resource \"a\" \"x\" {{ count = 1 }}\nimport {{\nto = {to}\n{rest}\n}}")
    };
    assert_each_refused(&[
        (&import("a.y", "id = 1"), "`a.y` is not declared"),
        (&import("a.x[1]", "id = 1"), "there is no instance `a.x[1]`"),
        (&import("a.x", "id = 1"), "there is no instance `a.x`"),
        (&import("data.a.x", "id = 1"), "only a resource"),
        (&import("a.x[0]", ""), "needs `id`"),
        (&import("a.x[0]", "id = \"\""), "null or empty"),
        (&import("a.x[0]", "id = sensitive(1)"), "sensitive"),
        (&import("a.x[sensitive(0)]", "id = 1"), "sensitive"),
        (&import("a.x[0]", "id = a.x[0].id"), "cycle"),
        (&import("a.x[0]", "id = 1\nprovider = b"), "uses provider `a`, not `b`"),
        (&import("a.x[0]", "id = 1\nfor_each = [1, 2]"), "already imported"),
        (&import("a.x[0]", "id = 1\nfor_each = 1"), "invalid `for_each`"),
    ]);
    let inner = import("a.x[0]", "id = 1");
    let project =
        Project::new(&[("main.tf", "module \"m\" { source = \"./m\" }"), ("m/main.tf", &inner)]);
    assert_eq!(project.errors(), ["m/main.tf:2:1: only the root module can have `import` blocks"]);
}

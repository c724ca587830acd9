use moorage_hcl::Inputs;

use crate::harness::{Project, assert_each_refused, shown};

#[test]
fn what_fails_in_a_check_is_a_warning() {
    let main = r#"
check "up" {
  data "a" "probe" { status = 500 }
  assert {
    condition     = data.a.probe.status == 200
    error_message = "got ${data.a.probe.status}"
  }
  assert {
    condition     = data.a.probe.later
    error_message = "not known yet"
  }
}
check "unreadable" {
  data "broken" "probe" {}
  assert {
    condition     = data.broken.probe.ok
    error_message = "never shown"
  }
}
data "a" "plain" {}
"#;
    let run = Project::main(main).try_run(&Inputs::default()).unwrap();
    assert_eq!(
        shown(&run.evaluation.diagnostics),
        ["main.tf:5:21: check `up` failed: got 500", "main.tf:14:3: the host refuses"]
    );
    assert!(run.evaluation.diagnostics.iter().all(|diagnostic| !diagnostic.is_error()));
    assert!(run.instance("data.a.probe").in_check && !run.instance("data.a.plain").in_check);
}

#[test]
fn faulty_checks_are_refused() {
    let check = |data: &str| {
        format!(
            "check \"c\" {{\n{data}\nassert {{\ncondition = true\nerror_message = \"no\"\n}}\n}}\n"
        )
    };
    assert_each_refused(&[
        ("check \"c\" {}", "needs an `assert` block"),
        (&check("data \"a\" \"x\" { count = 1 }"), "cannot have `count`"),
        (&check("data \"a\" \"x\" {}\ndata \"a\" \"y\" {}"), "only one `data` block"),
        (&(check("data \"a\" \"x\" {}") + "locals { x = data.a.x }"), "only inside check `c`"),
    ]);
}

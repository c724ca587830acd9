use moorage_hcl::{Argument, Goal, Inputs, Variables};
use serde_json::json;

use crate::harness::{Project, Run, shown};

pub fn vars(assignments: &[&str]) -> Inputs {
    let arguments =
        assignments.iter().map(|assignment| Argument::Var((*assignment).into())).collect();
    Inputs { arguments, ..Inputs::default() }
}

#[test]
fn each_source_of_values_overrides_those_before_it() {
    let project =
        Project::main("variable \"v\" { default = \"default\" }\noutput \"v\" { value = var.v }");
    let mut inputs = Inputs::default();
    let value = |inputs: &Inputs| project.try_run(inputs).unwrap().output("v");
    assert_eq!(value(&inputs), "default");
    inputs.environment.push(("TF_VAR_v".into(), "environment".into()));
    assert_eq!(value(&inputs), "environment");
    for name in ["terraform.tfvars", "terraform.tfvars.json", "a.auto.tfvars.json", "b.auto.tfvars"]
    {
        let text = if name.ends_with(".json") {
            json!({ "v": name }).to_string()
        } else {
            format!("v = {name:?}")
        };
        project.write(name, text);
        assert_eq!(value(&inputs), name);
    }
    project.write("named.tfvars", "\u{feff}v = \"named\"\r\n");
    inputs.arguments.push(Argument::Var("v=a=b".into()));
    assert_eq!(value(&inputs), "a=b");
    inputs.arguments.push(Argument::VarFile("named.tfvars".into()));
    assert_eq!(value(&inputs), "named");
}

#[test]
fn text_is_parsed_only_for_variables_of_a_complex_type() {
    let project = Project::main(
        r#"
variable "untyped" {}
variable "size" { type = number }
variable "pools" { type = list(object({ name = string, size = optional(number, 3) })) }
output "all" { value = [var.untyped, var.size, var.pools] }
"#,
    );
    let run =
        project.try_run(&vars(&["untyped=[1]", "size=1.50", "pools=[{ name = 7 }]"])).unwrap();
    assert_eq!(run.output("all"), json!(["[1]", 1.5, [{ "name": "7", "size": 3 }]]));
}

#[test]
fn undeclared_variables_fail_warn_or_pass_by_their_source() {
    let project = Project::new(&[
        ("main.tf", "variable \"region\" { default = 1 }"),
        ("terraform.tfvars", "regoin = 2"),
    ]);
    let inputs =
        Inputs { environment: vec![("TF_VAR_other".into(), "x".into())], arguments: Vec::new() };
    let (_, warnings) = project.load().unwrap().variables(&inputs).unwrap();
    assert_eq!(
        shown(&warnings),
        [
            "terraform.tfvars:1:1: terraform.tfvars sets `regoin`, but no such variable is declared (did you mean `region`?)"
        ]
    );
    assert!(!warnings[0].is_error());
    assert_eq!(
        project.errors_with(&vars(&["zone=1"]))[0],
        "-var sets `zone`, but no such variable is declared"
    );
}

#[test]
fn missing_and_ill_typed_values_are_reported_together() {
    let main = r#"
variable "missing" {}
variable "pools" { type = map(object({ size = number })) }
variable "zones" { type = list(string) }
variable "strict" { nullable = false }
"#;
    let project = Project::new(&[
        ("main.tf", main),
        ("terraform.tfvars", "pools = { a = { size = \"big\" } }\nstrict = null"),
    ]);
    assert_eq!(
        project.errors_with(&vars(&["zones=upper(\"a\")"])),
        [
            "main.tf:2:1: variable `missing` has no value (set it with -var missing=VALUE, in a .tfvars file, or as TF_VAR_missing)",
            "main.tf:4:1: invalid value for variable `zones` from -var: functions cannot be called here (write it as in a .tf file, with text in double quotes)",
            r#"terraform.tfvars:1:1: invalid value for variable `pools` from terraform.tfvars: at ["a"].size: expected a number, found a string"#,
            "terraform.tfvars:2:1: invalid value for variable `strict` from terraform.tfvars: it must not be null",
        ]
    );
}

#[test]
fn null_takes_the_default_only_if_the_variable_is_not_nullable() {
    let main = r#"
variable "loose" { default = 1 }
variable "strict" {
  default  = 1
  nullable = false
}
output "both" { value = [var.loose, var.strict] }
"#;
    let run =
        Project::new(&[("main.tf", main), ("terraform.tfvars", "loose = null\nstrict = null")])
            .run();
    assert_eq!(run.output("both"), json!([null, 1]));
}

const VALIDATED: &str = r#"
variable "min" { default = 2 }
variable "max" {
  type = number
  validation {
    condition     = var.max >= var.min
    error_message = "It must be at least ${var.min}."
  }
}
resource "a" "x" { count = var.max - var.min }
"#;

#[test]
fn a_validation_sees_other_variables_and_its_failure_goes_no_further() {
    let project = Project::main(VALIDATED);
    assert_eq!(project.errors_with(&vars(&["max=3"])), [""; 0]);
    assert_eq!(
        project.errors_with(&vars(&["max=1"])),
        ["main.tf:6:21: invalid value for variable `max`: It must be at least 2."]
    );
}

#[test]
fn unknown_variables_leave_only_diagnostics_that_need_known_values() {
    let configuration = Project::main(VALIDATED).load().unwrap();
    let run = Run::of(&configuration, &Variables::unknown(&configuration), Goal::Everything);
    assert!(matches!(&run.evaluation.diagnostics[..], [only] if only.needs_known_value));
}

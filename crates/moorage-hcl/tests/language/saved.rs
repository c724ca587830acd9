use moorage_hcl::{Configuration, Files, Goal, Snapshot, Variables};
use serde_json::json;

use crate::harness::{Project, Run, shown};
use crate::variables::vars;

fn replay(saved: &str) -> Run {
    let (snapshot, variables): (Snapshot, Variables) = serde_json::from_str(saved).unwrap();
    Run::of(
        &Configuration::load(Files::from_snapshot(snapshot)).unwrap(),
        &variables,
        Goal::Everything,
    )
}

#[test]
fn a_snapshot_replays_with_the_folder_gone() {
    let main = r#"
variable "n" { type = list(number) }
module "m" { source = "./m" }
output "all" {
  value = [
    tostring(var.n[0]), module.m.text, fileset(".", "**/*.txt"), fileexists("no"), try(file("no"), 0),
    abspath("."), path.cwd, pathexpand("~"), timestamp(), uuid(),
  ]
}
"#;
    let module = "output \"text\" { value = templatefile(\"${path.module}/a.txt\", { x = 1 }) }";
    let project = Project::new(&[("main.tf", main), ("m/main.tf", module), ("m/a.txt", "x=${x}")]);
    let configuration = project.load().unwrap();
    let (variables, _) =
        configuration.variables(&vars(&["n=[123456789012345678901234567890.5]"])).unwrap();
    let first = Run::of(&configuration, &variables, Goal::Everything).output("all");
    let saved = serde_json::to_string(&(configuration.files().snapshot(), variables)).unwrap();
    drop(project);

    assert_eq!(replay(&saved).output("all"), first);
    assert_eq!(
        first.as_array().unwrap()[..3],
        [json!("123456789012345678901234567890.5"), json!("x=1"), json!(["m/a.txt"])]
    );
}

#[test]
fn uuids_differ_between_calls_but_not_between_evaluations() {
    let project = Project::main(
        "resource \"a\" \"x\" {\ncount = 2\nids = [uuid(), [for n in [1, 2] : uuid()]]\n}\noutput \"ids\" { value = toset(flatten(a.x[*].ids)) }",
    );
    let configuration = project.load().unwrap();
    let ids = || Run::of(&configuration, &Variables::default(), Goal::Everything).output("ids");
    assert_eq!(ids().as_array().unwrap().len(), 6);
    assert_eq!(ids(), ids());
    assert_ne!(ids(), project.run().output("ids"));
}

const VERSION_1: &str = include_str!("saved-v1.json");

#[test]
fn version_1_still_opens() {
    let run = replay(VERSION_1);
    assert_eq!(run.output("o"), json!([["a"], "2030-01-02T03:04:05Z", "/infra", false]));
    assert_eq!(
        shown(&run.evaluation.diagnostics),
        ["main.tf:3:14: `file`: cannot read new: it was not read when the plan was saved"]
    );
}

#[test]
fn a_newer_version_is_refused() {
    let newer = VERSION_1.replace("\"version\": 1", "\"version\": 2");
    let error = serde_json::from_str::<(Snapshot, Variables)>(&newer).unwrap_err();
    assert!(error.to_string().starts_with("format version 2 needs a newer moorage"));
}

use moorage_hcl::{Configuration, Files, Inputs};

use crate::harness::Project;
use crate::variables::vars;

#[test]
fn no_error_shows_a_sensitive_value() {
    let faulty = [
        "{ a = 1 }[var.s]",
        "{ (var.s) = 1 }.hunter",
        "{ (var.s) = 1 }[\"hunter\"]",
        "{ for x in [var.s, var.s] : x => 1 }",
        "lookup({}, var.s)",
        "file(var.s)",
        "regex(\"(${var.s}\", \"\")",
        "formatdate(var.s, timestamp())",
        "tomap({ (var.s) = [], b = 1 })",
        "templatestring(\"$${x[s]}\", { x = {}, s = var.s })",
        "try({}[var.s])",
        "var.s + 1",
    ];
    for expression in faulty {
        let main = format!("variable \"s\" {{ sensitive = true }}\nlocals {{ x = {expression} }}");
        let errors = Project::main(&main).errors_with(&vars(&["s=hunter2"]));
        assert!(errors.len() == 1 && !errors[0].contains("hunter2"), "{expression}: {errors:?}");
    }
}

#[test]
fn a_sensitive_value_cannot_leave_through_outputs_keys_or_messages() {
    let main = r#"
variable "s" {
  sensitive = true
  validation {
    condition     = length(var.s) > 99
    error_message = "${var.s} is short"
  }
}
module "m" { source = "./m" }
resource "a" "x" { for_each = toset([module.m.token]) }
output "shown" { value = [{ inner = upper(module.m.token) }, path.root] }
"#;
    let module = "output \"token\" {\nvalue = \"hunter2\"\nsensitive = true\n}";
    assert_eq!(
        Project::new(&[("main.tf", main), ("m/main.tf", module)])
            .errors_with(&vars(&["s=hunter2"])),
        [
            "main.tf:5:21: invalid value for variable `s`: (the message is hidden: it holds a sensitive value)",
            "main.tf:10:31: invalid `for_each`: it is sensitive, and its keys would be shown in addresses",
            "main.tf:11:1: output `shown` would show a sensitive value (add `sensitive = true` to it)",
        ]
    );
}

#[test]
fn a_faulty_secret_is_neither_quoted_nor_available_to_render() {
    let main = "variable \"s\" {\nsensitive = true\ntype = map(number)\n}";
    for text in ["s = hunter2", "s = { hunter2 = \"x\" }", "s = \"hunter2"] {
        let project = Project::new(&[("main.tf", main), ("terraform.tfvars", text)]);
        let files = Files::folder(project.0.path());
        let errors =
            Configuration::load(files.clone()).unwrap().variables(&Inputs::default()).unwrap_err();
        assert!(errors.len() == 1 && !format!("{errors:?}").contains("hunter2"), "{errors:?}");
        assert_eq!(files.text("terraform.tfvars"), None);
    }
}

#[test]
fn debug_output_hides_secrets() {
    let project = Project::main(
        "variable \"s\" { sensitive = true }\nresource \"a\" \"x\" { token = [\"x${var.s}\"] }",
    );
    let inputs = vars(&["s=hunter2"]);
    let configuration = project.load().unwrap();
    let variables = configuration.variables(&inputs).unwrap();
    let instances = project.try_run(&inputs).unwrap().instances;
    assert!(instances[0].body.attributes[0].value.contains_sensitive());
    assert!(!format!("{configuration:?} {variables:?} {instances:?}").contains("hunter2"));
}

#[test]
fn an_output_that_passes_on_a_modules_sensitive_one_is_hidden_with_a_warning() {
    let project = Project::new(&[
        ("main.tf", "module \"m\" { source = \"./m\" }\noutput \"o\" { value = [module.m.o] }"),
        ("m/main.tf", "output \"o\" {\nvalue = 1\nsensitive = true\n}"),
    ]);
    let evaluation = project.try_run(&Default::default()).unwrap().evaluation;
    assert!(matches!(&evaluation.diagnostics[..], [only] if !only.is_error()));
    assert!(evaluation.outputs["o"].sensitive);
}

use moorage_hcl::{Configuration, Diagnostic, Files, Goal, Host, Instance, Value, Variables};

#[derive(Default)]
struct Types(Vec<String>);

impl Host for Types {
    fn instance(&mut self, instance: &Instance) -> Result<Value, Vec<Diagnostic>> {
        self.0.push(instance.address.type_name.to_string());
        Ok(Value::unknown())
    }
}

fn load(case: &str) -> Result<Configuration, Vec<Diagnostic>> {
    Configuration::load(Files::folder(moorage_testbed::shared().unwrap().join("cases").join(case)))
}

#[test]
fn the_terraform_cases_evaluate_to_a_cluster() {
    for case in ["3-leftovers", "4-false-is-a-value", "5-no-rebuild"] {
        let configuration = load(case).unwrap();
        let (defaults, _) = configuration.variables(&Default::default()).unwrap();
        for variables in [defaults, Variables::unknown(&configuration)] {
            let mut types = Types::default();
            let mut evaluation =
                configuration.evaluate(&variables, "default", &mut types, Goal::Everything);
            evaluation.diagnostics.retain(|diagnostic| !diagnostic.needs_known_value);
            assert_eq!(evaluation.diagnostics, [], "{case}");
            assert!(types.0.contains(&"google_container_cluster".into()), "{case}");
        }
    }
}

#[test]
fn the_case_with_a_registry_module_lacks_nothing_but_the_module() {
    let errors = load("3-leftovers/with-module").unwrap_err();
    assert!(errors.iter().all(|error| error.message.ends_with("fetched here")), "{errors:?}");
}

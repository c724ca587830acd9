//! Writes files to a temporary folder and evaluates them against a host that takes notes.

use std::fs;

use moorage_hcl::{
    Address, Configuration, Diagnostic, Evaluation, Files, Goal, Host, Inputs, Instance, Value,
    Variables,
};
use tempfile::TempDir;

/// Answers with an instance's own attributes, its address as `id`, and an unknown `later`.
/// It refuses the type `broken`.
#[derive(Default)]
pub struct Echo(pub Vec<Instance>);

impl Host for Echo {
    fn instance(&mut self, instance: &Instance) -> Result<Value, Vec<Diagnostic>> {
        self.0.push(instance.clone());
        if &*instance.address.type_name == "broken" {
            return Err(vec![Diagnostic::error("the host refuses")]);
        }
        let written = instance
            .body
            .attributes
            .iter()
            .map(|attribute| (attribute.name.as_str(), attribute.value.clone()));
        Ok(Value::object(written.chain([
            ("id", Value::string(instance.address.to_string())),
            ("later", Value::unknown()),
        ])))
    }
}

pub struct Project(pub TempDir);

pub struct Run {
    pub instances: Vec<Instance>,
    pub evaluation: Evaluation,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Project(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn main(text: &str) -> Self {
        Self::new(&[("main.tf", text)])
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn load(&self) -> Result<Configuration, Vec<Diagnostic>> {
        Configuration::load(Files::folder(self.0.path()))
    }

    pub fn try_run(&self, inputs: &Inputs) -> Result<Run, Vec<Diagnostic>> {
        let configuration = self.load()?;
        let (variables, _) = configuration.variables(inputs)?;
        Ok(Run::of(&configuration, &variables, Goal::Everything))
    }

    /// Evaluates everything, which must succeed.
    pub fn run(&self) -> Run {
        let run = self.try_run(&Inputs::default()).unwrap();
        assert_eq!(run.evaluation.diagnostics, []);
        run
    }

    /// The errors of the first step that has any.
    pub fn errors_with(&self, inputs: &Inputs) -> Vec<String> {
        shown(&self.try_run(inputs).map_or_else(|errors| errors, |run| run.evaluation.diagnostics))
    }

    pub fn errors(&self) -> Vec<String> {
        self.errors_with(&Inputs::default())
    }
}

impl Run {
    pub fn of(configuration: &Configuration, variables: &Variables, goal: Goal) -> Self {
        let mut host = Echo::default();
        let evaluation = configuration.evaluate(variables, "default", &mut host, goal);
        Run { instances: host.0, evaluation }
    }

    pub fn addresses(&self) -> Vec<String> {
        shown(&Vec::from_iter(self.instances.iter().map(|instance| &instance.address)))
    }

    pub fn instance(&self, address: &str) -> &Instance {
        self.instances.iter().find(|instance| instance.address.to_string() == address).unwrap()
    }

    pub fn output(&self, name: &str) -> serde_json::Value {
        self.evaluation.outputs[name].value.to_json().unwrap()
    }
}

pub fn shown(items: &[impl ToString]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}

pub fn sorted(items: &[impl ToString]) -> Vec<String> {
    let mut items = shown(items);
    items.sort();
    items
}

/// Asserts that each text, as `main.tf`, has just one error, which holds the words given.
#[track_caller]
pub fn assert_each_refused(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let errors = Project::main(text).errors();
        assert!(matches!(&errors[..], [only] if only.contains(expected)), "{text}\n{errors:?}");
    }
}

pub fn address(text: &str) -> Address {
    Address::parse_prefix(text).unwrap().0
}

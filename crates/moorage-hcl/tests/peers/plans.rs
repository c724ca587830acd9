use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use moorage_hcl::{Configuration, Diagnostic, Files, Goal, Host, Instance, Value, Variables};
use moorage_testbed::Tofu;
use serde_json::Value as Json;
use tempfile::TempDir;

/// Each instance's `input`.
#[derive(Default)]
struct Inputs(BTreeMap<String, Json>);

impl Host for Inputs {
    fn instance(&mut self, instance: &Instance) -> Result<Value, Vec<Diagnostic>> {
        let input = instance.body.attribute("input").and_then(|input| input.value.to_json());
        self.0.insert(instance.address.to_string(), input.unwrap_or_default());
        Ok(Value::unknown())
    }
}

/// A fixture holds several files, each after a line `-- NAME`.
fn write(folder: &TempDir, fixture: &str) {
    for file in fixture.split("-- ").skip(1) {
        let (name, text) = file.split_once('\n').unwrap();
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

fn ours(folder: &TempDir) -> Option<(Configuration, Inputs)> {
    let configuration = Configuration::load(Files::folder(folder.path())).ok()?;
    let mut inputs = Inputs::default();
    let evaluation =
        configuration.evaluate(&Variables::default(), "default", &mut inputs, Goal::Everything);
    (!evaluation.diagnostics.iter().any(Diagnostic::is_error)).then_some((configuration, inputs))
}

/// The planned changes, or why there are none.
fn theirs(folder: &TempDir) -> Result<Vec<Json>, String> {
    let tofu = Tofu::new(folder.path()).unwrap();
    tofu.run(&["get"])
        .and_then(|_| tofu.run(&["plan", "-out=plan"]))
        .map_err(|error| error.to_string())?;
    let plan: Json = serde_json::from_str(&tofu.run(&["show", "-json", "plan"]).unwrap()).unwrap();
    Ok(plan["resource_changes"].as_array().cloned().unwrap_or_default())
}

#[test]
fn recorded_addresses_are_moved_and_forgotten_as_in_opentofu() {
    let folder = TempDir::new().unwrap();
    let (before, after) = include_str!("fixtures/refactoring.txt").split_once("====\n").unwrap();
    write(&folder, before);
    let tofu = Tofu::new(folder.path()).unwrap();
    tofu.run(&["get"]).unwrap();
    tofu.run(&["apply", "-auto-approve"]).unwrap();
    let recorded = ours(&folder).unwrap().1.0.into_keys();

    write(&folder, after);
    let configuration = ours(&folder).unwrap().0;
    let fates = recorded.map(|old| {
        let new = configuration.moved(&old).unwrap_or(old.clone());
        (old, configuration.removed(&new).is_some(), new)
    });
    let changes = theirs(&folder).unwrap();
    let expected =
        changes.iter().filter(|change| !change["change"]["before"].is_null()).map(|change| {
            let new = change["address"].as_str().unwrap();
            let old = change["previous_address"].as_str().unwrap_or(new);
            (old.to_owned(), change["change"]["actions"][0] == "forget", new.to_owned())
        });
    assert_eq!(BTreeSet::from_iter(fates), BTreeSet::from_iter(expected));
}

#[test]
fn folders_are_refused_or_give_the_same_inputs_as_in_opentofu() {
    let mut differences = Vec::new();
    for fixture in include_str!("fixtures/folders.txt").split("====\n") {
        let folder = TempDir::new().unwrap();
        write(&folder, fixture);
        let ours = ours(&folder).map(|(_, inputs)| inputs.0);
        let theirs = theirs(&folder).map(|changes| {
            BTreeMap::from_iter(changes.iter().map(|change| {
                let address = change["address"].as_str().unwrap().to_owned();
                (address, change["change"]["after"]["input"].clone())
            }))
        });
        if ours.as_ref() != theirs.as_ref().ok() || ours.is_none() != fixture.starts_with("refused")
        {
            differences.push(format!("{fixture}ours: {ours:?}\ntofu: {theirs:?}"));
        }
    }
    assert!(differences.is_empty(), "\n{}", differences.join("\n\n"));
}

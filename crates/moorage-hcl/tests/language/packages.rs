use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use moorage_hcl::{Configuration, Diagnostic, Files, Goal, Package, Packages, Variables};
use serde_json::json;

use crate::harness::{Project, Run, assert_each_refused, shown};

/// Serves `acme/net/google` from one folder, and notes what it is asked.
struct Registry {
    root: PathBuf,
    asked: Mutex<Vec<String>>,
}

impl Packages for Registry {
    fn fetch(&self, source: &str, version: Option<&str>) -> Result<Package, Diagnostic> {
        self.asked.lock().unwrap().push(format!("{source} {}", version.unwrap_or("any")));
        let subfolder =
            source.strip_prefix("acme/net/google").ok_or(Diagnostic::error("no such module"))?;
        let subfolder = subfolder.trim_start_matches('/').into();
        Ok(Package { root: self.root.clone(), subfolder, name: "acme/net/google@1.2.0".into() })
    }
}

fn files(project: &Project, root: PathBuf) -> (Files, Arc<Registry>) {
    let registry = Arc::new(Registry { root, asked: Mutex::default() });
    (Files::folder(project.0.path()).with_packages(registry.clone()), registry)
}

const CALLER: &str = r#"
module "a" {
  source  = "acme/net/google//modules/vpc"
  version = "~> 1.0"
}
module "b" {
  source  = "acme/net/google//modules/vpc"
  version = "~> 1.0"
}
output "o" { value = module.a.o }
"#;

const VPC: &str = r#"
terraform {
  provider_meta "google" { module_name = "acme/net" }
}
module "shared" { source = "../shared" }
output "o" { value = [path.module, file("${path.module}/../../VERSION")] }
"#;

const PACKAGE: [(&str, &str); 3] = [
    ("modules/vpc/main.tf", VPC),
    ("modules/shared/main.tf", "resource \"a\" \"x\" {}"),
    ("VERSION", "1.2.0"),
];

fn run(files: Files) -> Run {
    Run::of(&Configuration::load(files).unwrap(), &Variables::default(), Goal::Everything)
}

#[test]
fn a_package_is_fetched_once_and_replays_with_no_disk() {
    let (project, package) = (Project::main(CALLER), Project::new(&PACKAGE));
    let (files, registry) = files(&project, package.0.path().into());
    let expected = json!([package.0.path().join("modules/vpc"), "1.2.0"]);
    assert_eq!(run(files.clone()).output("o"), expected);
    assert_eq!(*registry.asked.lock().unwrap(), ["acme/net/google//modules/vpc ~> 1.0"]);

    let saved = serde_json::to_string(&files.snapshot()).unwrap();
    drop((project, package));
    let files = Files::from_snapshot(serde_json::from_str(&saved).unwrap());
    let replayed = run(files.clone());
    assert_eq!(replayed.output("o"), expected);
    let span = &replayed.instance("module.b.module.shared.a.x").span;
    assert_eq!(span.to_string(), "acme/net/google@1.2.0/modules/shared/main.tf:1");
    assert_eq!(&files.text(&span.file).unwrap()[span.range.clone()], "resource \"a\" \"x\"");
}

#[test]
fn the_path_of_a_package_under_the_root_folder_is_relative() {
    let project = Project::main(CALLER);
    PACKAGE.iter().for_each(|(name, text)| project.write(&format!(".cache/net/{name}"), text));
    let (files, _) = files(&project, project.0.path().join(".cache/net"));
    assert_eq!(run(files).output("o"), json!([".cache/net/modules/vpc", "1.2.0"]));
}

#[test]
fn a_stored_package_of_version_1_still_opens() {
    let snapshot = serde_json::from_str(include_str!("saved-v1-package.json")).unwrap();
    let run = run(Files::from_snapshot(snapshot));
    assert_eq!(run.instance("module.m.a.x").span.to_string(), "a/b/c@1.0.0/sub/main.tf:1");
}

#[test]
fn a_source_cannot_leave_its_package() {
    let project = Project::main(
        "module \"a\" { source = \"acme/net/google\" }\nmodule \"b\" { source = \"acme/net/google//../x\" }",
    );
    project.write(
        "cache/net/main.tf",
        "module \"up\" { source = \"../x\" }\nmodule \"top\" { source = \"/x\" }",
    );
    project.write("cache/x/main.tf", "");
    let (files, _) = files(&project, project.0.path().join("cache/net"));
    let errors = Configuration::load(files).unwrap_err();
    assert!(errors.iter().all(|error| error.message.ends_with("it is outside the package")));
    assert_eq!(
        shown(&Vec::from_iter(errors.into_iter().filter_map(|error| error.span))),
        ["acme/net/google@1.2.0/main.tf:1", "acme/net/google@1.2.0/main.tf:2", "main.tf:2"]
    );
}

#[test]
fn a_failed_fetch_is_tried_once_and_shown_at_each_source() {
    let project =
        Project::main("module \"a\" { source = \"x/y/z\" }\nmodule \"b\" { source = \"x/y/z\" }");
    let (files, registry) = files(&project, PathBuf::new());
    assert_eq!(
        shown(&Configuration::load(files).unwrap_err()),
        ["main.tf:1:14: no such module", "main.tf:2:14: no such module"]
    );
    assert_eq!(registry.asked.lock().unwrap().len(), 1);
}

#[test]
fn a_version_must_be_literal_and_of_a_remote_module() {
    assert_each_refused(&[(
        "module \"m\" {\nsource = \"a/b/c\"\nversion = var.v\n}",
        "`var` cannot be referred to here",
    )]);
    let project = Project::new(&[
        ("main.tf", "module \"m\" {\nsource = \"./m\"\nversion = \"1\"\n}"),
        ("m/main.tf", ""),
    ]);
    assert_eq!(
        project.errors(),
        ["main.tf:3:1: a module in a local folder cannot have a `version`"]
    );
}

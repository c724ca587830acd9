//! Reads a folder of Terraform files, with its modules and variables.

use std::{path::Path, sync::Arc};

use moorage_core::Problem;
use moorage_engine::Realm;
use moorage_hcl::{Argument, Configuration, Diagnostic, Files, Inputs, Root, Variables};
use moorage_modules::Modules;
use moorage_terraform::{
    Backend, Environment, LeftValues, ModuleSources, Terraform, problem, unsupported_fields,
    unsupported_names,
};

use crate::{Result, arguments::Global, deployment::realm, render::Console};

pub fn environment(folder: &Path) -> Environment {
    Environment::new(folder.to_owned(), &|name| std::env::var(name).ok())
}

/// With `--only-supported`, the files as they are before Terraform's state is read.
pub fn terraform(
    configuration: Configuration,
    variables: Variables,
    environment: Environment,
    global: &Global,
) -> Terraform {
    let left = global.only_supported.then(LeftValues::default);
    Terraform::leaving(configuration, variables, environment, left)
}

pub fn load(files: Files, only_supported: bool, console: &Console) -> Result<Configuration> {
    quote_from(&files, console);
    Configuration::load(files.clone()).map_err(|errors| {
        let mut errors = problems(errors);
        let unsupported = if only_supported { unsupported_fields } else { unsupported_names };
        errors.extend(unsupported(&Root::read(&files)));
        errors
    })
}

/// Reads the root module alone, so it needs no other module.
pub fn backend_of(folder: &Path, console: &Console) -> Result<Backend> {
    let files = files_in(folder)?;
    quote_from(&files, console);
    Backend::of(Root::read(&files).backend.map_err(problems)?.as_ref())
}

fn quote_from(files: &Files, console: &Console) {
    let files = files.clone();
    console.quote_from(move |name| files.text(name));
}

fn files_in(folder: &Path) -> Result<Files> {
    if folder.is_dir() {
        return Ok(Files::folder(folder));
    }
    let what = if folder.exists() { "is not a folder" } else { "does not exist" };
    let problem = Problem::new(format!("{} {what}", folder.display()));
    Err(problem.hint("give the folder that holds the .tf files, or a kOps manifest").into())
}

pub fn load_folder(folder: &Path, global: &Global, console: &Console) -> Result<Configuration> {
    load_folder_with(folder, Versions::Locked, global, console)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Versions {
    Locked,
    Newest,
}

pub fn load_folder_with(
    folder: &Path,
    versions: Versions,
    global: &Global,
    console: &Console,
) -> Result<Configuration> {
    let files = files_in(folder)?;
    let sandboxed = realm(global)? == Realm::Sandbox;
    let variable = |name: &str| std::env::var(name).ok();
    let modules = Modules::new(moorage_modules::Options {
        folder: folder.to_owned(),
        overrides: global.module_dir.clone(),
        cache: moorage_modules::default_cache(&variable)
            .unwrap_or_else(|| folder.join(".moorage/_modules")),
        upgrade: versions == Versions::Newest,
        loopback_only: sandboxed,
        environment: Box::new(variable),
    });
    let as_problem =
        |error: moorage_modules::Error| Problem { hint: error.hint, ..Problem::new(error.message) };
    let sources = Arc::new(ModuleSources(modules.map_err(as_problem)?));
    let configuration = load(files.with_packages(sources.clone()), global.only_supported, console)?;
    match sources.0.save() {
        Err(error) if error.is_warning => console.warn(&[as_problem(error)]),
        saved => saved.map_err(as_problem)?,
    }
    for address in sources.0.unused_overrides() {
        console.warn(&[Problem::new(format!(
            "--module-dir {address} has no effect: no module has that source"
        ))]);
    }
    Ok(configuration)
}

pub fn variables(
    configuration: &Configuration,
    folder: &Path,
    given: &[Argument],
    console: &Console,
) -> Result<Variables> {
    // A path on the command line starts where the user stands, or failing that at the files.
    let from_here = |argument: &Argument| match argument {
        Argument::VarFile(path) if folder != Path::new(".") && Path::new(path).exists() => {
            let absolute =
                std::path::absolute(path).ok().and_then(|p| p.to_str().map(String::from));
            Argument::VarFile(absolute.unwrap_or_else(|| path.clone()))
        }
        other => other.clone(),
    };
    let is_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    let inputs = Inputs {
        environment: std::env::vars_os().filter_map(is_text).collect(),
        arguments: given.iter().map(from_here).collect(),
    };
    let (variables, warnings) = configuration.variables(&inputs).map_err(problems)?;
    console.warn(&problems(warnings));
    Ok(variables)
}

fn problems(diagnostics: Vec<Diagnostic>) -> Vec<Problem> {
    diagnostics.into_iter().map(problem).collect()
}

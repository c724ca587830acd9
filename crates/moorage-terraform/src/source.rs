//! A folder of Terraform files, as the engine's [`Source`].

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Mutex, PoisonError},
};

use moorage_core::{Address, Catalogue, Fields, Problem, Value};
use moorage_engine::{Evaluation, Goal, Output, Source, World};
use moorage_hcl::{self as hcl, Configuration, Variables};

use crate::{Findings, host::Host, names, place, problem, providers};

/// Every kind that Terraform files can declare.
pub fn catalogue() -> Catalogue {
    moorage_gcp::resources().iter().map(|(_, model)| *model).collect()
}

/// What the files take from outside, other than variables.
#[derive(Clone)]
pub struct Environment {
    pub workspace: String,
    /// The provider's settings that environment variables give.
    pub settings: Fields,
}

impl Environment {
    pub fn from_variables(get: &dyn Fn(&str) -> Option<String>) -> Self {
        let workspace = get("TF_WORKSPACE").filter(|name| !name.is_empty());
        Self {
            workspace: workspace.unwrap_or_else(|| "default".to_owned()),
            settings: moorage_gcp::settings_from_environment(get),
        }
    }

    /// For checking files by themselves: a place that is not given now may be given later.
    #[must_use]
    pub fn undetermined(mut self) -> Self {
        for path in ["project", "region", "zone"] {
            self.settings.entry(path.to_owned()).or_insert(Value::Unknown);
        }
        self
    }
}

pub struct Terraform {
    configuration: Configuration,
    variables: Variables,
    pub(crate) environment: Environment,
    pub(crate) google: BTreeSet<String>,
    /// What is wrong whatever the values are.
    pub(crate) findings: Findings,
    origins: Mutex<HashMap<Address, hcl::Address>>,
}

impl Terraform {
    pub fn new(
        configuration: Configuration,
        variables: Variables,
        environment: Environment,
    ) -> Self {
        let mut findings = Findings::default();
        configuration
            .outlines()
            .iter()
            .for_each(|outline| names::check_block(outline, &mut findings));
        providers::name_version_constraints(&configuration, &mut findings);
        let google = providers::google_names(&configuration);
        Self { configuration, variables, environment, google, findings, origins: Mutex::default() }
    }

    /// Refuses files with unknown types or fields before a lock is taken or a folder made, along
    /// with whatever else can be seen without the cloud.
    pub fn check(&self) -> Result<(), Vec<Problem>> {
        if self.findings.errors.is_empty() {
            return Ok(());
        }
        Err(self.evaluate(&World::default(), Goal::Everything).errors)
    }

    pub fn configuration(&self) -> &Configuration {
        &self.configuration
    }

    pub fn variables(&self) -> &Variables {
        &self.variables
    }

    pub fn environment(&self) -> &Environment {
        &self.environment
    }
}

impl Source for Terraform {
    fn evaluate(&self, world: &World, goal: Goal) -> Evaluation {
        let mut origins = self.origins.lock().unwrap_or_else(PoisonError::into_inner);
        let goal = match goal {
            Goal::One(address) => origins.get(address).cloned().map(hcl::Goal::Instance),
            Goal::Everything | Goal::Commands { .. } => None,
        };
        let is_whole = goal.is_none();
        let mut host = Host::new(self, world);
        let (workspace, goal) =
            (&self.environment.workspace, goal.unwrap_or(hcl::Goal::Everything));
        let result = self.configuration.evaluate(&self.variables, workspace, &mut host, goal);

        for provider in &result.providers {
            if self.google.contains(&*provider.name) {
                host.settings_of(&provider.key, Some((&provider.body, &provider.span)));
            } else {
                let message = format!("the `{}` provider block has no effect", provider.name);
                host.findings.warn(Problem::new(message).at(&place(&provider.span)));
            }
        }
        // What a provider with no block made must stay reachable after its resources are removed.
        for name in self.google.iter().filter(|_| is_whole) {
            host.settings_of(name, None);
        }

        let Host { desired, questions, mut undecided, mut findings, settings, .. } = host;
        origins.extend(host.origins);
        for diagnostic in result.diagnostics {
            match (diagnostic.needs_known_value, diagnostic.is_error()) {
                (true, _) => undecided.push(problem(diagnostic)),
                (false, true) => findings.error(problem(diagnostic)),
                (false, false) => findings.warn(problem(diagnostic)),
            }
        }
        let Findings { mut errors, warnings } = findings;
        errors.sort_by_key(|error| error.place.as_ref().map(|p| (p.file.clone(), p.bytes.start)));
        let outputs = result.outputs.into_iter().filter_map(|(name, output)| {
            Some((name, Output { value: output.value.to_json()?, sensitive: output.sensitive }))
        });
        let connections =
            settings.into_iter().map(|(name, settings)| (name, settings.fields.clone()));
        let (outputs, connections) = (outputs.collect(), connections.collect());
        Evaluation {
            commands: Vec::new(),
            desired,
            outputs,
            connections,
            questions,
            errors,
            undecided,
            warnings,
        }
    }
}

#[async_trait::async_trait]
impl moorage_engine::Shell for Terraform {
    async fn run(
        &self,
        _: &moorage_engine::Command,
        _: &(dyn Fn(&str) + Sync),
    ) -> Result<(), String> {
        Err("commands are not supported".to_owned())
    }
}

//! A folder of Terraform files, as the engine's [`Source`].

use std::{collections::BTreeMap, path::PathBuf};

use moorage_core::{Address, Catalogue, Fields, Model, Place, Problem, Value};
use moorage_engine::{Evaluation, Goal, Output, Source, World};
use moorage_hcl::{self as hcl, Configuration, Variables};

use crate::{
    Findings, LeftValues,
    host::Host,
    mixed, names, place, problem,
    providers::{self, Provider},
    provisioners,
    secrets::Secrets,
    types::RESOURCES,
};

/// Every kind that Terraform files can declare.
pub fn catalogue() -> Catalogue {
    RESOURCES.values().map(|known| known.kind).collect()
}

/// The kind that a Terraform resource type stands for.
pub fn model_of(type_name: &str) -> Option<&'static dyn Model> {
    RESOURCES.get(type_name).map(|known| known.kind)
}

/// As [`unsupported_names`], for files whose unsupported types are left to Terraform.
pub fn unsupported_fields(root: &hcl::Root) -> Vec<Problem> {
    let mut findings = Findings::default();
    let ours = root.outlines.iter().filter(|block| !mixed::is_left(block.mode, &block.type_name));
    ours.for_each(|outline| names::check_block(outline, &mut findings));
    findings.errors
}

/// The unsupported types and fields of a root module that cannot be loaded for other reasons.
pub fn unsupported_names(root: &hcl::Root) -> Vec<Problem> {
    let mut findings = Findings::default();
    root.outlines.iter().for_each(|outline| names::check_block(outline, &mut findings));
    findings.errors
}

/// What the files take from outside, other than variables.
#[derive(Clone)]
pub struct Environment {
    /// Where programs run.
    pub folder: PathBuf,
    pub workspace: String,
    pub(crate) google: Fields,
    pub(crate) kubernetes: Fields,
}

impl Environment {
    /// `get` looks up an environment variable.
    pub fn new(folder: PathBuf, get: &dyn Fn(&str) -> Option<String>) -> Self {
        let workspace = get("TF_WORKSPACE").filter(|name| !name.is_empty());
        Self {
            folder,
            workspace: workspace.unwrap_or_else(|| "default".to_owned()),
            google: moorage_gcp::settings_from_environment(get),
            kubernetes: moorage_kube::settings_from_environment(get),
        }
    }

    /// For checking files by themselves: a place that is not given now may be given later.
    #[must_use]
    pub fn undetermined(mut self) -> Self {
        for path in ["project", "region", "zone"] {
            self.google.entry(path.to_owned()).or_insert(Value::Unknown);
        }
        self
    }
}

pub struct Terraform {
    configuration: Configuration,
    variables: Variables,
    pub(crate) environment: Environment,
    pub(crate) providers: BTreeMap<String, Provider>,
    /// What is wrong whatever the values are.
    pub(crate) findings: Findings,
    pub(crate) secrets: Secrets,
    /// `None` unless unsupported types are left to Terraform.
    pub(crate) left: Option<LeftValues>,
}

impl Terraform {
    pub fn new(
        configuration: Configuration,
        variables: Variables,
        environment: Environment,
    ) -> Self {
        Self::leaving(configuration, variables, environment, None)
    }

    /// With `left`, the blocks of unsupported types are left to Terraform, and listed in warnings.
    pub fn leaving(
        configuration: Configuration,
        variables: Variables,
        environment: Environment,
        left: Option<LeftValues>,
    ) -> Self {
        let mut findings = Findings::default();
        for outline in &configuration.outlines() {
            if left.is_some() && mixed::is_left(outline.mode, &outline.type_name) {
                findings.warn(mixed::listing(outline));
            } else {
                names::check_block(outline, &mut findings);
            }
        }
        providers::name_version_constraints(&configuration, &mut findings);
        let providers = providers::by_name(&configuration);
        Self {
            configuration,
            variables,
            environment,
            providers,
            findings,
            secrets: Secrets::default(),
            left,
        }
    }

    pub fn left_values(&self) -> Option<&LeftValues> {
        self.left.as_ref()
    }

    /// For files that were made [`leaving`](Self::leaving) something, once the state is read.
    pub fn set_left_values(&mut self, values: LeftValues) {
        self.left = self.left.is_some().then_some(values);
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

    fn walk(&self, world: &World, goal: hcl::Goal, is_whole: bool) -> Evaluation {
        let mut host = Host::new(self, world);
        let workspace = &self.environment.workspace;
        let result = self.configuration.evaluate(&self.variables, workspace, &mut host, goal);

        for hcl::Provider { key, name, body, span } in &result.providers {
            match self.providers.get(&**name) {
                Some(&provider) => _ = host.settings_of(provider, key, Some((body, span))),
                None if self.left.is_some() => host.findings.warn(
                    Problem::new(format!("the provider {key} is left to Terraform"))
                        .at(&place(span)),
                ),
                None => host.findings.warn(
                    Problem::new(format!("the `{name}` provider block has no effect"))
                        .at(&place(span)),
                ),
            }
        }
        // What a provider with no block made must stay reachable after its resources are removed.
        for (name, &provider) in self.providers.iter().filter(|_| is_whole) {
            host.settings_of(provider, name, None);
        }

        let hint_at_lacks = host.hint_at_lacks();
        let Host { desired, questions, mut undecided, mut findings, settings, .. } = host;
        let commands = result.provisioners.iter().map(provisioners::command);
        let commands = commands
            .filter_map(|command| command.map_err(|error| findings.error(error)).ok())
            .collect();
        for diagnostic in result.diagnostics {
            match (diagnostic.needs_known_value, diagnostic.is_error()) {
                (true, _) => {
                    let hint = hint_at_lacks.clone().or_else(|| diagnostic.hint.clone());
                    undecided.push(Problem { hint, ..problem(diagnostic) });
                }
                (false, true) => findings.error(problem(diagnostic)),
                (false, false) => findings.warn(problem(diagnostic)),
            }
        }
        let Findings { mut errors, warnings } = findings;
        errors.sort_by_key(|error| error.place.as_ref().map(|p| (p.file.clone(), p.bytes.start)));
        let outputs = result.outputs.into_iter().filter_map(|(name, output)| {
            Some((
                name,
                Output {
                    value: output.value.to_json()?,
                    sensitive: output.sensitive || output.value.contains_sensitive(),
                },
            ))
        });
        let connections =
            settings.into_iter().map(|(name, settings)| (name, settings.fields.clone()));
        let (outputs, connections) = (outputs.collect(), connections.collect());
        Evaluation {
            commands,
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

impl Source for Terraform {
    fn evaluate(&self, world: &World, goal: Goal) -> Evaluation {
        let narrowed = match goal {
            Goal::Everything => None,
            Goal::One(address) => instance_of(address).map(hcl::Goal::Instance),
            Goal::Commands { moment, address, kind, id, own } => instance_of(address)
                .map(|address| provisioners::goal(address, moment, kind, id, own)),
        };
        let is_whole = matches!(goal, Goal::Everything);
        self.walk(world, narrowed.unwrap_or(hcl::Goal::Everything), is_whole)
    }

    fn evaluate_block(&self, world: &World, address: &Address) -> Option<Evaluation> {
        let instance = instance_of(address).filter(|instance| instance.key.is_some())?;
        Some(self.walk(world, hcl::Goal::Resource(instance), false))
    }

    fn moved(&self, address: &Address) -> Option<Address> {
        self.configuration.moved(address.as_str()).map(Address::new)
    }

    fn releases(&self, address: &Address) -> Option<Place> {
        self.configuration.removed(address.as_str()).as_ref().map(place)
    }

    fn has_parting_commands(&self, address: &Address) -> bool {
        instance_of(address)
            .is_some_and(|instance| self.configuration.has_destroy_provisioners(&instance))
    }
}

/// `None` for a part or a stand-in, which the language does not know.
fn instance_of(address: &Address) -> Option<hcl::Address> {
    let (instance, rest) = hcl::Address::parse_prefix(address.as_str())?;
    rest.is_empty().then_some(instance)
}

//! A loaded root module and everything it calls.

use std::fmt;

use crate::diagnostic::Report;
use crate::expression::Scope;
use crate::functions::{Cache, Runtime};
use crate::graph::Graph;
use crate::syntax::{self, Source};
use crate::{
    Address, Body, Diagnostic, Evaluation, Files, Goal, Host, Inputs, Outline, Span, Value,
    Variables, evaluation, limits, variables,
};

/// The `backend` block of the root module.
#[derive(Clone, Debug)]
pub struct Backend {
    /// Such as `gcs`.
    pub kind: String,
    pub body: Body,
    pub span: Span,
}

/// A `required_version` argument.
#[derive(Clone, Debug)]
pub struct RequiredVersion {
    pub constraint: String,
    pub span: Span,
}

/// An entry of a `required_providers` block.
#[derive(Clone, Debug)]
pub struct RequiredProvider {
    pub name: String,
    pub source: Option<String>,
    pub version: Option<String>,
    pub span: Span,
}

/// A root module and the modules it calls: parsed, with every reference resolved and no cycle.
pub struct Configuration {
    pub(crate) files: Files,
    pub(crate) graph: Graph,
    cache: Cache,
    warnings: Vec<Diagnostic>,
}

impl Configuration {
    /// Reads the root folder of `files`. Clone `files` first to render the errors.
    pub fn load(files: Files) -> Result<Self, Vec<Diagnostic>> {
        let mut report = Report::default();
        match limits::with_parser_stack(|| Graph::load(&files, &mut report)) {
            Some(graph) => {
                Ok(Self { files, graph, cache: Cache::default(), warnings: report.finish() })
            }
            None => Err(report.finish()),
        }
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    pub fn backend(&self) -> Option<&Backend> {
        self.graph.root().settings.backend.as_ref()
    }

    /// Those of every module.
    pub fn required_versions(&self) -> impl Iterator<Item = &RequiredVersion> {
        self.graph.modules().flat_map(|module| &module.settings.required_versions)
    }

    /// Those of every module.
    pub fn required_providers(&self) -> impl Iterator<Item = &RequiredProvider> {
        self.graph.modules().flat_map(|module| &module.settings.required_providers)
    }

    /// Every `resource` and `data` block, once however often its module is called.
    pub fn outlines(&self) -> Vec<Outline> {
        let resources = self.graph.modules().flat_map(|module| &module.resources);
        resources.map(|resource| Outline::of(resource)).collect()
    }

    /// Where `moved` blocks, and adding or removing `count`, have taken a recorded address. `None`
    /// if it stays. Text after the instance is carried over. A move may change the type, and only
    /// the caller knows whether the two types manage the same thing.
    pub fn moved(&self, address: &str) -> Option<String> {
        let (address, rest) = Address::parse_prefix(address)?;
        Some(format!("{}{rest}", self.graph.moved(&address)?))
    }

    /// The `removed` block that says to forget this address and not destroy it. Ask
    /// [`moved`](Self::moved) first. Text after the instance is ignored.
    pub fn removed(&self, address: &str) -> Option<Span> {
        let (_, removal) = self.graph.removal(&Address::parse_prefix(address)?.0)?;
        (!removal.destroy).then(|| removal.span.clone())
    }

    /// Whether the instance's block, or a `removed` block for it, has a provisioner with
    /// `when = destroy`. The instance itself need not be declared.
    pub fn has_destroy_provisioners(&self, address: &Address) -> bool {
        self.graph.destroy_provisioners(address).is_some_and(|(_, found)| !found.blocks.is_empty())
    }

    /// Gathers the root module's variables and checks their types. Returns them with any
    /// warnings about the files. `validation` blocks are checked by [`evaluate`](Self::evaluate).
    pub fn variables(
        &self,
        inputs: &Inputs,
    ) -> Result<(Variables, Vec<Diagnostic>), Vec<Diagnostic>> {
        let (variables, warnings) = limits::with_parser_stack(|| variables::gather(self, inputs))?;
        Ok((variables, [self.warnings.clone(), warnings].concat()))
    }

    /// Evaluates what `goal` needs, each declaration once.
    pub fn evaluate(
        &self,
        variables: &Variables,
        workspace: &str,
        host: &mut dyn Host,
        goal: Goal,
    ) -> Evaluation {
        evaluation::run(self, variables, workspace, host, &goal)
    }

    /// Evaluates an expression that may call functions but refers to nothing.
    pub fn evaluate_expression(&self, text: &str) -> Result<Value, Vec<Diagnostic>> {
        let mut report = Report::default();
        let source = Source::new("<expression>", text.into());
        let expression = syntax::standalone_expression(&source, &mut report);
        let runtime = self.runtime();
        expression
            .and_then(|expression| Scope::new(&runtime, &[], &"").check(&expression, &mut report))
            .ok_or_else(|| report.finish())
    }

    pub(crate) fn runtime(&self) -> Runtime<'_> {
        Runtime::new(&self.files, &self.cache)
    }
}

impl fmt::Debug for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Configuration").field("files", &self.files).finish_non_exhaustive()
    }
}

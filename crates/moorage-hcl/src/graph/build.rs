//! Loads the tree of modules, and makes a node of each declaration.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::providers::Providers;
use super::{Caller, Graph, NodeId, NodeKind, Site, SiteId};
use crate::diagnostic::Report;
use crate::module::{Call, Module};
use crate::syntax::Target;
use crate::{Diagnostic, Files, Value, files, limits};

/// `None` if there is no root module, or the tree is too large to go on with.
pub fn declarations(files: &Files, report: &mut Report) -> Option<Graph> {
    let surroundings = files.surroundings();
    let working_folder = Value::string(surroundings.working_folder);
    let mut builder = Builder {
        files,
        report,
        graph: Graph::default(),
        providers: Providers::default(),
        working_folder,
        size: 0,
    };
    let outcome = (builder.module("."))
        .map_err(|cause| Diagnostic::error(format!("cannot load {}: {cause}", surroundings.root)))
        .and_then(|root| builder.add_site(root, String::new(), None));
    builder.report.accept(outcome).map(|()| builder.graph)
}

struct Builder<'a> {
    files: &'a Files,
    report: &'a mut Report,
    graph: Graph,
    providers: Providers,
    working_folder: Value,
    size: usize,
}

impl Builder<'_> {
    fn module(&mut self, folder: &str) -> Result<Arc<Module>, String> {
        if let Some(module) = self.graph.modules.get(folder) {
            return Ok(module.clone());
        }
        let module = Arc::new(Module::load(self.files, folder, self.report)?);
        self.graph.modules.insert(folder.into(), module.clone());
        Ok(module)
    }

    fn add_site(
        &mut self,
        module: Arc<Module>,
        prefix: String,
        caller: Option<Caller>,
    ) -> Result<(), Diagnostic> {
        self.size += weight(&module);
        if self.size > limits::GRAPH_SIZE {
            let message = format!(
                "the modules pass the limit of {} declarations and references",
                limits::GRAPH_SIZE
            );
            return Err(Diagnostic {
                span: caller.map(|caller| caller.call.span.clone()),
                ..Diagnostic::error(message)
            });
        }
        let id = SiteId(self.graph.sites.len());
        let call = caller.as_ref().map(|caller| caller.call.clone());
        self.graph.sites.push(Site {
            module: module.clone(),
            prefix,
            caller,
            members: Vec::new(),
            names: BTreeMap::new(),
            outputs: BTreeMap::new(),
            children: BTreeMap::new(),
        });
        self.add_values(id, &module, call.as_deref());
        self.providers.add_site(&mut self.graph, id, self.report);
        for resource in &module.resources {
            let provider = self.providers.resolve(
                &self.graph,
                id,
                &resource.provider,
                &resource.provider_span,
                self.report,
            );
            self.add_named(
                id,
                Target::of(resource),
                NodeKind::Resource { resource: resource.clone(), provider },
            );
        }
        module.calls.iter().try_for_each(|call| self.add_call(id, call))
    }

    fn add_values(&mut self, site: SiteId, module: &Module, call: Option<&Call>) {
        let paths = [
            ("module", Value::string(&module.folder)),
            ("root", Value::string(".")),
            ("cwd", self.working_folder.clone()),
        ];
        let provided =
            paths.map(|(name, value)| (Target::Path(name.into()), NodeKind::Constant(value)));
        for (target, kind) in provided
            .into_iter()
            .chain([(Target::Terraform("workspace".into()), NodeKind::Workspace)])
        {
            let node = self.graph.add(site, kind);
            self.graph.sites[site.0].names.insert(target, node);
        }
        for (name, variable) in &module.variables {
            let argument = call.and_then(|call| call.arguments.get(name)).cloned();
            let input =
                self.graph.add(site, NodeKind::Input { variable: variable.clone(), argument });
            self.add_named(
                site,
                Target::Variable(name.clone()),
                NodeKind::Variable { variable: variable.clone(), input },
            );
        }
        for (name, formula) in &module.locals {
            self.add_named(
                site,
                Target::Local(name.clone()),
                NodeKind::Local { name: name.clone(), formula: formula.clone() },
            );
        }
        for (name, output) in &module.outputs {
            let node = self.add_member(site, NodeKind::Output(output.clone()));
            self.graph.sites[site.0].outputs.insert(name.clone(), node);
        }
    }

    fn add_member(&mut self, site: SiteId, kind: NodeKind) -> NodeId {
        let node = self.graph.add(site, kind);
        self.graph.sites[site.0].members.push(node);
        node
    }

    fn add_named(&mut self, site: SiteId, target: Target, kind: NodeKind) {
        let node = self.add_member(site, kind);
        self.graph.sites[site.0].names.insert(target, node);
    }

    fn add_call(&mut self, site: SiteId, call: &Arc<Call>) -> Result<(), Diagnostic> {
        let module = self.called_module(site, call);
        let child = SiteId(self.graph.sites.len());
        self.graph.sites[site.0].children.insert(call.name.clone(), module.as_ref().map(|_| child));
        let Some(module) = module else { return Ok(()) };
        self.check_arguments(call, &module);
        let expansion = self.graph.add(site, NodeKind::Expansion { call: call.clone(), child });
        let completion = self.add_member(site, NodeKind::Completion { expansion, child });
        let prefix = format!("{}module.{}.", self.graph.site(site).prefix, call.name);
        self.add_site(
            module,
            prefix,
            Some(Caller { site, call: call.clone(), expansion, completion }),
        )
    }

    fn called_module(&mut self, site: SiteId, call: &Call) -> Option<Arc<Module>> {
        let (source, span) = call.source.as_ref()?;
        let folder = files::join(&self.graph.site(site).module.folder, source);
        let module = if self.graph.lineage(site).any(|outer| outer.module.folder == folder) {
            Err("it would call itself".into())
        } else if self.graph.lineage(site).count() > limits::MODULE_DEPTH {
            Err(format!("modules are nested deeper than the limit of {}", limits::MODULE_DEPTH))
        } else {
            self.module(&folder)
        };
        self.report.accept(module.map_err(|cause| {
            Diagnostic::error(format!("cannot load module `{}` from {folder}: {cause}", call.name))
                .at(span)
        }))
    }

    fn check_arguments(&mut self, call: &Call, module: &Module) {
        let mut hints = Vec::new();
        for (name, argument) in &call.arguments {
            if !module.variables.contains_key(name) && !module.incomplete && !self.report.is_full()
            {
                let error =
                    Diagnostic::error(format!("module `{}` has no variable `{name}`", call.name));
                let names = || module.variables.keys().map(String::as_str);
                hints.extend(crate::closest(name, names()));
                self.report.push(error.at(&argument.span).suggesting(name, names()));
            }
        }
        for (name, variable) in &module.variables {
            // A misspelt argument is one mistake, not two.
            if variable.default.is_none()
                && !call.arguments.contains_key(name)
                && !hints.contains(&name.as_str())
            {
                let error =
                    Diagnostic::error(format!("module `{}` needs a value for `{name}`", call.name));
                self.report.push(error.at(&call.span));
            }
        }
    }
}

/// The nodes and edges that one more call of a module adds.
fn weight(module: &Module) -> usize {
    const FIXED: usize = 50;
    let variables = module.variables.values().map(|variable| 1 + variable.references.len());
    let locals = module.locals.values().map(|local| local.references.len());
    let outputs =
        module.outputs.values().map(|output| output.references.len() + output.depends_on.len());
    let providers = module.providers.iter().map(|provider| provider.references.len());
    let resources = module
        .resources
        .iter()
        .map(|resource| resource.references.len() + resource.depends_on.len());
    let calls = module.calls.iter().map(|call| {
        let arguments: usize =
            call.arguments.values().map(|argument| 1 + argument.references.len()).sum();
        arguments + call.references.len() + call.depends_on.len() + call.providers.len()
    });
    let declarations =
        variables.chain(locals).chain(outputs).chain(providers).chain(resources).chain(calls);
    FIXED
        + module.settings.configuration_aliases.len()
        + declarations.map(|edges| 1 + edges).sum::<usize>()
}

impl Graph {
    /// A site and those that call it, innermost first.
    pub(super) fn lineage(&self, site: SiteId) -> impl Iterator<Item = &Site> {
        std::iter::successors(Some(self.site(site)), |site| {
            Some(self.site(site.caller.as_ref()?.site))
        })
    }
}

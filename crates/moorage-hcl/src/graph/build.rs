//! Loads the tree of modules, and makes a node of each declaration.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::providers::Providers;
use super::{Caller, Graph, NodeId, NodeKind, ROOT, Site, SiteId};
use crate::diagnostic::Report;
use crate::module::{Call, ImportBlock, Module, Origin, Stop};
use crate::packages::Folder;
use crate::syntax::Target;
use crate::{Diagnostic, Files, Mode, Value, limits};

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
        unfetched: BTreeMap::new(),
        size: 0,
    };
    let outcome = (builder.module(&Folder::default()))
        .map_err(|cause| Diagnostic::error(format!("cannot load {}: {cause}", surroundings.root)))
        .and_then(|root| builder.add_site(root, String::new(), None));
    builder.report.accept(outcome)?;
    for block in builder.graph.root().imports.clone() {
        let outcome = builder.add_import(block);
        builder.report.accept(outcome);
    }
    Some(builder.graph)
}

struct Builder<'a> {
    files: &'a Files,
    report: &'a mut Report,
    graph: Graph,
    providers: Providers,
    working_folder: Value,
    /// Why each source and version could not be fetched, so that none is tried twice.
    unfetched: BTreeMap<(String, Option<String>), Diagnostic>,
    size: usize,
}

impl Builder<'_> {
    fn module(&mut self, folder: &Folder) -> Result<Arc<Module>, String> {
        if let Some(module) = self.graph.modules.get(folder) {
            return Ok(module.clone());
        }
        let module = Arc::new(Module::load(self.files, folder, self.report)?);
        self.graph.modules.insert(folder.clone(), module.clone());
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
        for check in &module.checks {
            self.add_member(id, NodeKind::Check(check.clone()));
        }
        module.calls.iter().try_for_each(|call| self.add_call(id, call))
    }

    fn add_import(&mut self, block: Arc<ImportBlock>) -> Result<(), Diagnostic> {
        let stops = block.to.stops();
        if !matches!(block.to.last().stop, Stop::Resource { mode: Mode::Managed, .. }) {
            return Err(Diagnostic::error("only a resource can be imported").at(&block.span));
        }
        let Some((target, _)) = self.graph.resource(ROOT, &stops) else {
            // It may be in a file or a module that could not be read.
            let is_missing =
                |site: &Site| site.module.incomplete || site.children.values().any(Option::is_none);
            if self.report.errors() > 0 && self.graph.sites.iter().any(is_missing) {
                return Ok(());
            }
            let error = Diagnostic::error(format!("`{}` is not declared", Stop::join(&stops)));
            return Err(error
                .at(&block.span)
                .with_hint("write a `resource` block to import it to"));
        };
        if let Some((name, span)) = &block.provider
            && let NodeKind::Resource { provider, .. } = &self.graph.node(target).kind
            && self.providers.resolve(&self.graph, ROOT, name, span, self.report).key
                != provider.key
        {
            let message =
                format!("`{}` uses provider `{}`, not `{name}`", Stop::join(&stops), provider.key);
            return Err(Diagnostic::error(message).at(span));
        }
        let node = self.add_member(ROOT, NodeKind::Import { block, target });
        self.graph.imports.entry(target).or_default().push(node);
        Ok(())
    }

    fn add_values(&mut self, site: SiteId, module: &Module, call: Option<&Call>) {
        let paths = [
            ("module", Value::string(module.folder.path())),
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
        let (origin, span) = call.source.as_ref()?;
        let folder = match origin {
            Origin::Local(path) => Ok(self.graph.site(site).module.folder.join(path)),
            Origin::Remote { source, version } => self.fetch(source, version),
        };
        let placed = |error: Diagnostic| if error.span.is_none() { error.at(span) } else { error };
        let folder = self.report.accept(folder.map_err(placed))?;
        let module = if folder.leaves_its_package() {
            Err("it is outside the package".into())
        } else if self.graph.lineage(site).any(|outer| outer.module.folder == folder) {
            Err("it would call itself".into())
        } else if self.graph.lineage(site).count() > limits::MODULE_DEPTH {
            Err(format!("modules are nested deeper than the limit of {}", limits::MODULE_DEPTH))
        } else {
            self.module(&folder)
        };
        self.report.accept(module.map_err(|cause| {
            let (name, folder) = (&call.name, folder.name());
            Diagnostic::error(format!("cannot load module `{name}` from {folder}: {cause}"))
                .at(span)
        }))
    }

    fn fetch(&mut self, source: &str, version: &Option<String>) -> Result<Folder, Diagnostic> {
        let request = (source.to_owned(), version.clone());
        if let Some(error) = self.unfetched.get(&request) {
            return Err(error.clone());
        }
        match self.files.package(source, version.as_deref()) {
            Ok(package) => Ok(package.folder()),
            Err(error) => {
                let error = Diagnostic {
                    span: error.span,
                    hint: error.hint,
                    ..Diagnostic::error(error.message)
                };
                Err(self.unfetched.entry(request).or_insert(error).clone())
            }
        }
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
    let checks = module.checks.iter().map(|check| check.references.len());
    let declarations = variables
        .chain(checks)
        .chain(locals)
        .chain(outputs)
        .chain(providers)
        .chain(resources)
        .chain(calls);
    FIXED
        + module.moves.all.len()
        + module.removals.len()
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

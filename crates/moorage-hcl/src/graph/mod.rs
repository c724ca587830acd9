//! Every declaration of every module call, and what each one needs.
//!
//! The graph is built once, from the text alone. So an undeclared name or a cycle is found even
//! in a branch that is never taken, and evaluation looks nothing up by name.

mod build;
mod cycles;
mod link;
mod providers;
mod refactoring;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::diagnostic::Report;
use crate::module::{
    Call, Check, Formula, ImportBlock, Module, OutputBlock, ProviderBlock, Resource, Stop, Variable,
};
use crate::packages::Folder;
use crate::syntax::Target;
use crate::{Files, Span, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SiteId(usize);

pub const ROOT: SiteId = SiteId(0);

#[derive(Default)]
pub struct Graph {
    /// By folder. A module is parsed once, however often it is called.
    modules: BTreeMap<Folder, Arc<Module>>,
    sites: Vec<Site>,
    nodes: Vec<Node>,
    /// The `import` blocks that name each resource.
    imports: HashMap<NodeId, Vec<NodeId>>,
}

/// A module at one place in the tree of calls. It has an instance for each of the call's.
pub struct Site {
    pub module: Arc<Module>,
    /// Such as `module.a.module.b.`; empty at the root.
    pub prefix: String,
    pub caller: Option<Caller>,
    /// The nodes that stand for its own declarations.
    pub members: Vec<NodeId>,
    /// Its variables, locals, resources, paths and workspace.
    pub names: BTreeMap<Target, NodeId>,
    pub outputs: BTreeMap<String, NodeId>,
    /// `None` for a module that could not be loaded.
    pub children: BTreeMap<Arc<str>, Option<SiteId>>,
}

pub struct Caller {
    pub site: SiteId,
    pub call: Arc<Call>,
    pub expansion: NodeId,
    pub completion: NodeId,
}

pub struct Node {
    pub site: SiteId,
    pub kind: NodeKind,
    /// One for each reference of the declaration, in order.
    pub reads: Vec<NodeId>,
    /// What its `depends_on` names.
    pub after: Vec<NodeId>,
}

#[derive(Clone)]
pub enum NodeKind {
    Constant(Value),
    Workspace,
    /// A variable's value before validation. The argument's references are the caller's.
    Input {
        variable: Arc<Variable>,
        argument: Option<Arc<Formula>>,
    },
    Variable {
        variable: Arc<Variable>,
        input: NodeId,
    },
    Local {
        name: String,
        formula: Arc<Formula>,
    },
    Output(Arc<OutputBlock>),
    Provider(Arc<ProviderBlock>),
    Resource {
        resource: Arc<Resource>,
        provider: ProviderLink,
    },
    Check(Arc<Check>),
    Import {
        block: Arc<ImportBlock>,
        target: NodeId,
    },
    /// Decides which instances a module call has.
    Expansion {
        call: Arc<Call>,
        child: SiteId,
    },
    /// `module.NAME` with only these outputs, so that two modules can feed each other.
    Results {
        expansion: NodeId,
        outputs: Vec<(String, NodeId)>,
    },
    /// Everything in a called module, for a `depends_on` that names it.
    Completion {
        expansion: NodeId,
        child: SiteId,
    },
}

#[derive(Clone)]
pub struct ProviderLink {
    pub key: Arc<str>,
    pub name: Arc<str>,
    /// `None` if no block configures the provider.
    pub block: Option<NodeId>,
}

impl Graph {
    /// `None` if anything was reported.
    pub fn load(files: &Files, report: &mut Report) -> Option<Self> {
        let mut graph = build::declarations(files, report)?;
        link::references(&mut graph, report);
        cycles::check(&graph, report);
        refactoring::check(&graph, report);
        (report.errors() == 0).then_some(graph)
    }

    pub fn root(&self) -> &Module {
        &self.site(ROOT).module
    }

    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.modules.values().map(|module| &**module)
    }

    pub fn site(&self, id: SiteId) -> &Site {
        &self.sites[id.0]
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }

    pub fn imports(&self, resource: NodeId) -> &[NodeId] {
        self.imports.get(&resource).map_or(&[], Vec::as_slice)
    }

    /// The site that a module call leads to.
    pub fn child(&self, site: SiteId, stop: &Stop) -> Option<SiteId> {
        let Stop::Call(name) = stop else { return None };
        *self.site(site).children.get(name)?
    }

    /// The resource that `stops` lead to from a site.
    pub fn resource(&self, from: SiteId, stops: &[Stop]) -> Option<(NodeId, &Resource)> {
        let (Stop::Resource { mode, type_name, name }, calls) = stops.split_last()? else {
            return None;
        };
        let site = calls.iter().try_fold(from, |site, call| self.child(site, call))?;
        let (mode, type_name, name) = (*mode, type_name.to_string(), name.to_string());
        let id = *self.site(site).names.get(&Target::Resource { mode, type_name, name })?;
        Some((id, self.node(id).resource()?))
    }

    /// The node's name as a user would write it, and where it is declared.
    pub fn describe(&self, id: NodeId) -> (String, Option<&Span>) {
        let node = self.node(id);
        let (name, span) = match &node.kind {
            NodeKind::Constant(_) | NodeKind::Workspace => return (String::new(), None),
            NodeKind::Results { expansion, .. } | NodeKind::Completion { expansion, .. } => {
                return self.describe(*expansion);
            }
            NodeKind::Input { variable, argument: Some(argument) } => {
                (format!("var.{}", variable.name), &argument.span)
            }
            NodeKind::Input { variable, .. } | NodeKind::Variable { variable, .. } => {
                (format!("var.{}", variable.name), &variable.span)
            }
            NodeKind::Local { name, formula } => (format!("local.{name}"), &formula.span),
            NodeKind::Output(output) => (format!("output.{}", output.name), &output.span),
            NodeKind::Provider(provider) => (format!("provider.{}", provider.name), &provider.span),
            NodeKind::Resource { resource, .. } => {
                (Target::of(resource).to_string(), &resource.span)
            }
            NodeKind::Check(check) => (format!("check.{}", check.name), &check.span),
            NodeKind::Import { block, .. } => {
                (format!("the import at {}", block.span), &block.span)
            }
            NodeKind::Expansion { call, .. } => (format!("module.{}", call.name), &call.span),
        };
        (format!("{}{name}", self.site(node.site).prefix), Some(span))
    }

    fn add(&mut self, site: SiteId, kind: NodeKind) -> NodeId {
        self.nodes.push(Node { site, kind, reads: Vec::new(), after: Vec::new() });
        NodeId(self.nodes.len() - 1)
    }
}

impl Node {
    pub fn resource(&self) -> Option<&Resource> {
        match &self.kind {
            NodeKind::Resource { resource, .. } => Some(resource),
            _ => None,
        }
    }
}

impl Target {
    fn of(resource: &Resource) -> Self {
        Target::Resource {
            mode: resource.mode,
            type_name: resource.type_name.to_string(),
            name: resource.name.to_string(),
        }
    }
}

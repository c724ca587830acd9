//! Every declaration of every module call, and what each one needs.
//!
//! The graph is built once, from the text alone. So an undeclared name or a cycle is found even
//! in a branch that is never taken, and evaluation looks nothing up by name.

mod build;
mod cycles;
mod link;
mod providers;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::diagnostic::Report;
use crate::module::{Call, Formula, Module, OutputBlock, ProviderBlock, Resource, Variable};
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
    modules: BTreeMap<String, Arc<Module>>,
    sites: Vec<Site>,
    nodes: Vec<Node>,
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
            NodeKind::Expansion { call, .. } => (format!("module.{}", call.name), &call.span),
        };
        (format!("{}{name}", self.site(node.site).prefix), Some(span))
    }

    fn add(&mut self, site: SiteId, kind: NodeKind) -> NodeId {
        self.nodes.push(Node { site, kind, reads: Vec::new(), after: Vec::new() });
        NodeId(self.nodes.len() - 1)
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

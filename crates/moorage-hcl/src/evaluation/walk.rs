//! The memoised walk itself.

use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use super::calls::Expanded;
use super::dependencies::{Dependencies, union};
use super::imports::Imports;
use super::{Evaluation, Goal, Output, Provider, When};
use crate::diagnostic::Report;
use crate::functions::Runtime;
use crate::graph::{Graph, NodeId, NodeKind, ROOT, SiteId};
use crate::limits::{self, Exceeded};
use crate::module::Route;
use crate::{Address, Configuration, Diagnostic, Host, Key, ModuleStep, Value, Variables};

/// What a visit to a node costs, besides its expressions and references.
const VISIT_STEPS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PlaceId(pub usize);

const ROOT_PLACE: PlaceId = PlaceId(0);

/// One instance of a module.
pub struct Place {
    pub site: SiteId,
    pub parent: Option<PlaceId>,
    pub path: Arc<[ModuleStep]>,
    /// The `count` or `each` that the call's arguments see.
    pub binding: Option<Value>,
    /// What everything inside depends on, through the calls around it.
    pub dependencies: Dependencies,
    pub explicit: Dependencies,
    pub placeholder: bool,
    pub failed: bool,
}

/// A node's value in one place.
#[derive(Clone)]
pub struct Outcome {
    pub value: Value,
    pub dependencies: Dependencies,
    /// An error was reported here or upstream, so an unknown value needs no error of its own.
    pub failed: bool,
}

/// What a node's references and `depends_on` came to.
pub struct Needs {
    pub values: Vec<Value>,
    /// Includes `explicit`.
    pub dependencies: Dependencies,
    pub explicit: Dependencies,
    pub failed: bool,
}

impl Needs {
    /// `None` is a value that failed.
    pub fn outcome(&self, value: Option<Value>) -> Outcome {
        let failed = self.failed || value.is_none();
        Outcome {
            value: value.unwrap_or_else(Value::unknown),
            dependencies: self.dependencies.clone(),
            failed,
        }
    }
}

pub struct Walk<'a> {
    pub graph: &'a Graph,
    pub runtime: &'a Runtime<'a>,
    pub variables: &'a Variables,
    pub host: &'a mut dyn Host,
    pub report: Report,
    pub places: Vec<Place>,
    pub expansions: HashMap<(NodeId, PlaceId), Rc<Expanded>>,
    pub providers: HashMap<NodeId, Provider>,
    /// The block of which only one instance is wanted, and that instance's key.
    pub only: Option<(NodeId, Option<Key>)>,
    pub imports: Imports,
    pub workspace: Value,
    instances: usize,
    outcomes: HashMap<(NodeId, PlaceId), Outcome>,
    /// A limit on the whole evaluation was passed and reported.
    halted: bool,
}

pub fn run(
    configuration: &Configuration,
    variables: &Variables,
    workspace: &str,
    host: &mut dyn Host,
    goal: &Goal,
) -> Evaluation {
    let runtime = configuration.runtime();
    let root = Place {
        site: ROOT,
        parent: None,
        path: Arc::default(),
        binding: None,
        dependencies: Arc::default(),
        explicit: Arc::default(),
        placeholder: false,
        failed: false,
    };
    let mut walk = Walk {
        graph: &configuration.graph,
        runtime: &runtime,
        variables,
        host,
        report: Report::default(),
        places: vec![root],
        expansions: HashMap::new(),
        providers: HashMap::new(),
        only: None,
        imports: Imports::default(),
        instances: 0,
        workspace: Value::string(workspace),
        outcomes: HashMap::new(),
        halted: false,
    };
    let mut evaluation = Evaluation::default();
    match goal {
        Goal::Everything => walk.everything(&mut evaluation),
        Goal::Resource(address) => _ = walk.one_block(address, false),
        Goal::Instance(address) => _ = walk.one_block(address, true),
        Goal::Provisioners { address, when, own } => {
            evaluation.provisioners = match when {
                When::Create => walk.creation_provisioners(address, own),
                When::Destroy => walk.destroy_provisioners(address, own),
            };
        }
    }
    evaluation.providers = walk.providers.into_values().collect();
    evaluation.providers.sort_by(|left, right| left.key.cmp(&right.key));
    evaluation.diagnostics = walk.report.finish();
    evaluation
}

impl<'a> Walk<'a> {
    fn everything(&mut self, evaluation: &mut Evaluation) {
        for &member in &self.graph.site(ROOT).members {
            let value = self.demand(member, ROOT_PLACE).value;
            if let NodeKind::Output(block) = &self.graph.node(member).kind {
                let sensitive = block.sensitive || value.contains_sensitive();
                let output = Output { value, sensitive, span: block.span.clone() };
                evaluation.outputs.insert(block.name.clone(), output);
            }
        }
        self.report_unused_imports();
    }

    fn one_block(&mut self, address: &Address, one_instance: bool) -> Option<Outcome> {
        let (node, place) = self.locate(address)?;
        self.only = one_instance.then(|| (node, address.key.clone()));
        Some(self.demand(node, place))
    }

    /// An address's block, and the module instance that it is in.
    pub fn locate(&mut self, address: &Address) -> Option<(NodeId, PlaceId)> {
        let (mut site, mut place) = (self.graph.site(ROOT), ROOT_PLACE);
        for step in address.module.iter() {
            site = self.graph.site((*site.children.get(&step.name)?)?);
            let expanded = self.expanded(site.caller.as_ref()?.expansion, place)?;
            place = expanded.places.iter().find(|(key, _)| *key == step.key)?.1;
        }
        Some((self.graph.resource(ROOT, &Route::of(address).stops())?.0, place))
    }

    /// The outcome of a node of the module at `place`, or of a module around it.
    pub fn demand(&mut self, id: NodeId, mut place: PlaceId) -> Outcome {
        let node = self.graph.node(id);
        while self.places[place.0].site != node.site
            && let Some(parent) = self.places[place.0].parent
        {
            place = parent;
        }
        if let Some(outcome) = self.outcomes.get(&(id, place)) {
            return outcome.clone();
        }
        if !self.spend(VISIT_STEPS + node.reads.len() + node.after.len(), id) {
            return Outcome { value: Value::unknown(), dependencies: Arc::default(), failed: true };
        }
        let outcome = limits::with_stack(|| self.visit(id, place));
        self.outcomes.insert((id, place), outcome.clone());
        outcome
    }

    fn visit(&mut self, id: NodeId, place: PlaceId) -> Outcome {
        let needs = self.needs(id, place);
        // From here on, whatever takes the last step reports it.
        if !self.spend(0, id) {
            return needs.outcome(None);
        }
        let errors = self.report.errors();
        let mut outcome = match &self.graph.node(id).kind {
            NodeKind::Constant(value) => needs.outcome(Some(value.clone())),
            NodeKind::Workspace => needs.outcome(Some(self.workspace.clone())),
            NodeKind::Input { variable, argument } => {
                self.input(variable, argument.as_deref(), place, &needs)
            }
            NodeKind::Variable { variable, input } => {
                self.variable(variable, *input, place, &needs)
            }
            NodeKind::Local { formula, .. } => self.local(formula, place, &needs),
            NodeKind::Output(output) => self.output(output, place, &needs),
            NodeKind::Provider(block) => self.provider(id, block, place, &needs),
            NodeKind::Resource { resource, provider } => {
                self.resource(id, resource, provider, place, needs)
            }
            NodeKind::Check(check) => self.check(check, place, &needs),
            NodeKind::Import { block, target } => self.import(block, *target, &needs),
            NodeKind::Expansion { call, child } => self.expand(id, call, *child, place, &needs),
            NodeKind::Results { expansion, outputs } => self.results(*expansion, outputs, place),
            NodeKind::Completion { expansion, child } => self.complete(*expansion, *child, place),
        };
        outcome.failed |= self.report.errors() > errors;
        // An evaluation that was cut short must never look complete.
        self.halted |= self.runtime.budget.is_spent() && self.report.errors() > errors;
        outcome.failed |= !self.spend(0, id);
        outcome
    }

    pub fn needs(&mut self, id: NodeId, place: PlaceId) -> Needs {
        let node = self.graph.node(id);
        let reads: Vec<_> = node.reads.iter().map(|&read| self.demand(read, place)).collect();
        let after: Vec<_> = node.after.iter().map(|&entry| self.demand(entry, place)).collect();
        let explicit = self.union(after.iter().map(|outcome| &outcome.dependencies));
        Needs {
            dependencies: self
                .union(reads.iter().map(|outcome| &outcome.dependencies).chain([&explicit])),
            explicit,
            failed: self.places[place.0].failed || reads.iter().any(|outcome| outcome.failed),
            values: reads.into_iter().map(|outcome| outcome.value).collect(),
        }
    }

    pub fn union<'s>(&self, sets: impl IntoIterator<Item = &'s Dependencies>) -> Dependencies {
        union(sets, &self.runtime.budget)
    }

    /// Counts one more instance. False if the evaluation must stop.
    pub fn admit_instance(&mut self, id: NodeId) -> bool {
        self.instances += 1;
        if self.instances > limits::INSTANCES {
            self.halt(
                Exceeded(format!(
                    "there are more than the limit of {} instances",
                    limits::INSTANCES
                )),
                id,
            );
        }
        !self.halted && !self.runtime.budget.is_spent()
    }

    /// False if the evaluation must stop.
    pub fn spend(&mut self, steps: usize, id: NodeId) -> bool {
        if let Err(exceeded) = self.runtime.budget.spend(steps) {
            self.halt(exceeded, id);
        }
        !self.halted
    }

    fn halt(&mut self, exceeded: Exceeded, id: NodeId) {
        if !std::mem::replace(&mut self.halted, true) {
            let span = self.graph.describe(id).1.cloned();
            self.report.push(Diagnostic { span, ..Diagnostic::error(exceeded.0) });
        }
    }

    /// Names a place, for the `uuid` calls made in it.
    pub fn owner(&self, place: PlaceId) -> impl fmt::Display + use<> {
        let path = self.places[place.0].path.clone();
        fmt::from_fn(move |f| path.iter().try_for_each(|step| write!(f, "{step}.")))
    }
}

//! Turns each reference into an edge.

use std::collections::HashMap;

use super::{Graph, NodeId, NodeKind, ROOT, Site, SiteId};
use crate::diagnostic::Report;
use crate::syntax::{Reference, Target};
use crate::{Diagnostic, Mode, Value};

/// Bounds the search for a suggestion in a huge module.
const NAMES_COMPARED: usize = 5_000;

pub fn references(graph: &mut Graph, report: &mut Report) {
    let unresolved = graph.add(ROOT, NodeKind::Constant(Value::unknown()));
    let mut linker = Linker { graph, report, unresolved, results: HashMap::new() };
    for index in 0..unresolved.0 {
        linker.link(NodeId(index));
    }
}

struct Linker<'a> {
    graph: &'a mut Graph,
    report: &'a mut Report,
    /// Stands in for a name that is not declared.
    unresolved: NodeId,
    /// The `Results` nodes made so far, by expansion and output.
    results: HashMap<(NodeId, Option<String>), NodeId>,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Value,
    /// In a `validation`, which sees variables before they are validated.
    Validation,
    DependsOn,
}

impl Linker<'_> {
    fn link(&mut self, id: NodeId) {
        let (mut site, kind) = (self.graph.node(id).site, self.graph.node(id).kind.clone());
        let mut purpose = Use::Value;
        let (reads, after): (&[_], &[_]) = match &kind {
            NodeKind::Input { argument: Some(argument), .. } => {
                site = self.graph.site(site).caller.as_ref().map_or(site, |caller| caller.site);
                (&argument.references, &[])
            }
            NodeKind::Variable { variable, .. } => {
                purpose = Use::Validation;
                (&variable.references, &[])
            }
            NodeKind::Local { formula, .. } => (&formula.references, &[]),
            NodeKind::Output(output) => (&output.references, &output.depends_on),
            NodeKind::Provider(provider) => (&provider.references, &[]),
            NodeKind::Resource { resource, .. } => (&resource.references, &resource.depends_on),
            NodeKind::Expansion { call, .. } => (&call.references, &call.depends_on),
            NodeKind::Check(check) => (&check.references, &[]),
            NodeKind::Import { block, .. } => (&block.references, &[]),
            _ => return,
        };
        self.graph.nodes[id.0].reads =
            reads.iter().map(|read| self.resolve(site, read, purpose)).collect();
        self.graph.nodes[id.0].after =
            after.iter().map(|entry| self.resolve(site, entry, Use::DependsOn)).collect();

        let node = self.graph.node(id);
        let own_check = if let NodeKind::Check(check) = &kind { Some(&check.name) } else { None };
        for (&found, reference) in node.reads.iter().zip(reads).chain(node.after.iter().zip(after))
        {
            let scope = self.graph.node(found).resource().and_then(|data| data.check.as_ref());
            if let Some(check) = scope.filter(|_| scope != own_check) {
                let message =
                    format!("`{}` can be used only inside check `{check}`", reference.target);
                self.report.push(Diagnostic::error(message).at(&reference.span));
            }
        }
    }

    fn resolve(&mut self, site: SiteId, reference: &Reference, purpose: Use) -> NodeId {
        let home = self.graph.site(site);
        let found = match &reference.target {
            Target::Module { name, .. } => {
                let call = home.children.get(name.as_str()).copied();
                call.map(|child| self.module(child?, reference, purpose))
            }
            target => home.names.get(target).map(|&node| match self.graph.node(node).kind {
                NodeKind::Variable { input, .. } if purpose == Use::Validation => Some(input),
                _ => Some(node),
            }),
        };
        let home = self.graph.site(site);
        if found.is_none() && !home.module.incomplete && !self.report.is_full() {
            self.report.push(undeclared(home, &reference.target).at(&reference.span));
        }
        found.flatten().unwrap_or(self.unresolved)
    }

    fn module(&mut self, child: SiteId, reference: &Reference, purpose: Use) -> Option<NodeId> {
        let Target::Module { name, member, member_of_each } = &reference.target else {
            return None;
        };
        let called = self.graph.site(child);
        let caller = called.caller.as_ref()?;
        let output = if caller.call.repetition.is_some() { member_of_each } else { member };
        if output.is_none() && purpose == Use::DependsOn {
            return Some(caller.completion);
        }
        let key = (caller.expansion, output.clone());
        if let Some(&node) = self.results.get(&key) {
            return Some(node);
        }
        let outputs = match output {
            None => called.outputs.iter().map(|(name, node)| (name.clone(), *node)).collect(),
            Some(output) if called.outputs.contains_key(output) => {
                vec![(output.clone(), called.outputs[output])]
            }
            Some(_) if called.module.incomplete || self.report.is_full() => return None,
            Some(output) => {
                let error = Diagnostic::error(format!("module `{name}` has no output `{output}`"))
                    .at(&reference.span);
                self.report
                    .push(error.suggesting(output, called.outputs.keys().map(String::as_str)));
                return None;
            }
        };
        let node =
            self.graph.add(caller.site, NodeKind::Results { expansion: caller.expansion, outputs });
        self.results.insert(key, node);
        Some(node)
    }
}

fn undeclared(site: &Site, target: &Target) -> Diagnostic {
    let error = Diagnostic::error(format!("`{target}` is not declared"));
    let modules = site.children.keys().map(|name| format!("module.{name}"));
    let known: Vec<_> =
        site.names.keys().map(Target::to_string).chain(modules).take(NAMES_COMPARED).collect();
    // The right name under the wrong prefix is a likelier mistake than a misspelling.
    let other = match target {
        Target::Variable(name) => Some(format!("local.{name}")),
        Target::Local(name) => Some(format!("var.{name}")),
        Target::Resource { mode: Mode::Managed, .. } => Some(format!("data.{target}")),
        Target::Resource { mode: Mode::Data, type_name, name } => {
            Some(format!("{type_name}.{name}"))
        }
        _ => None,
    };
    if let Some(other) = other.filter(|other| known.contains(other)) {
        return error.with_hint(format!("did you mean `{other}`?"));
    }
    // A shared prefix must not make two short names look alike.
    let written = target.to_string();
    let Some((prefix, name)) = written.rsplit_once('.') else { return error };
    let parts = || known.iter().filter_map(|candidate| candidate.rsplit_once('.'));
    let names = parts().filter(|part| part.0 == prefix).map(|part| part.1);
    let prefixes = parts().filter(|part| part.1 == name).map(|part| part.0);
    match (crate::closest(name, names), crate::closest(prefix, prefixes)) {
        (Some(name), _) => error.with_hint(format!("did you mean `{prefix}.{name}`?")),
        (_, Some(prefix)) => error.with_hint(format!("did you mean `{prefix}.{name}`?")),
        (None, None) => error,
    }
}

//! Refuses cycles, and chains of references too long to follow.

use super::{Graph, NodeId, NodeKind};
use crate::diagnostic::Report;
use crate::{Diagnostic, limits};

const NAMES_SHOWN: usize = 12;

#[derive(Clone, Copy)]
enum Visit {
    Waiting,
    /// At this position of the current path.
    Open(usize),
    /// With the length of the longest chain that starts here.
    Done(usize),
}

struct Frame {
    node: NodeId,
    unvisited: std::vec::IntoIter<NodeId>,
    longest: usize,
    /// A cycle through it was reported. Others that share it are most likely the same mistake.
    blamed: bool,
}

pub fn check(graph: &Graph, report: &mut Report) {
    let mut visits = vec![Visit::Waiting; graph.nodes.len()];
    let mut path: Vec<Frame> = Vec::new();
    let mut roots = (0..graph.nodes.len()).map(NodeId);
    loop {
        let next = match path.last_mut() {
            Some(frame) => frame.unvisited.next(),
            None => roots.next(),
        };
        let length = match next.map(|node| (node, visits[node.0])) {
            Some((node, Visit::Waiting)) => {
                visits[node.0] = Visit::Open(path.len());
                path.push(Frame {
                    node,
                    unvisited: needs(graph, node).into_iter(),
                    longest: 0,
                    blamed: false,
                });
                continue;
            }
            Some((_, Visit::Open(start))) => {
                report_cycle(graph, &mut path[start..], report);
                continue;
            }
            Some((_, Visit::Done(length))) => length,
            None => {
                let Some(frame) = path.pop() else { return };
                if frame.longest >= limits::REFERENCE_CHAIN {
                    return report.push(too_long(graph, frame.node));
                }
                visits[frame.node.0] = Visit::Done(frame.longest + 1);
                frame.longest + 1
            }
        };
        if let Some(frame) = path.last_mut() {
            frame.longest = frame.longest.max(length);
        }
    }
}

fn needs(graph: &Graph, id: NodeId) -> Vec<NodeId> {
    let node = graph.node(id);
    let mut needs = [&node.reads[..], &node.after].concat();
    needs.extend(graph.site(node.site).caller.as_ref().map(|caller| caller.expansion));
    match &node.kind {
        NodeKind::Variable { input, .. } => needs.push(*input),
        NodeKind::Resource { provider, .. } => {
            needs.extend(provider.block.iter().chain(graph.imports(id)))
        }
        NodeKind::Results { expansion, outputs } => {
            needs.push(*expansion);
            needs.extend(outputs.iter().map(|(_, output)| output));
        }
        NodeKind::Completion { expansion, child } => {
            needs.push(*expansion);
            needs.extend(&graph.site(*child).members);
        }
        _ => {}
    }
    needs
}

fn report_cycle(graph: &Graph, cycle: &mut [Frame], report: &mut Report) {
    if report.is_full()
        || cycle.iter().rev().take(NAMES_SHOWN).chain(cycle.first()).any(|frame| frame.blamed)
    {
        return;
    }
    cycle.iter_mut().for_each(|frame| frame.blamed = true);
    let shown = cycle
        .iter()
        .filter(|frame| !matches!(graph.node(frame.node).kind, NodeKind::Results { .. }));
    let described: Vec<_> = shown.map(|frame| graph.describe(frame.node)).collect();
    let mut names: Vec<_> = described.iter().map(|(name, _)| name.clone()).collect();
    names.dedup();
    if names.len() > NAMES_SHOWN {
        let hidden = names.drain(NAMES_SHOWN..).count();
        names.push(format!("{hidden} more"));
    }
    names.extend(names.first().cloned());
    // A variable's declaration is innocent; the argument that sets it is not.
    let mut suspects = cycle.iter().map(|frame| frame.node);
    let culprit =
        suspects.find(|&node| !matches!(graph.node(node).kind, NodeKind::Variable { .. }));
    let span = graph.describe(culprit.unwrap_or(cycle[0].node)).1.cloned();
    let error =
        Diagnostic::error(format!("these refer to each other in a cycle: {}", names.join(" → ")));
    report.push(Diagnostic { span, ..error });
}

fn too_long(graph: &Graph, start: NodeId) -> Diagnostic {
    let (name, span) = graph.describe(start);
    let limit = limits::REFERENCE_CHAIN;
    let error = Diagnostic::error(format!(
        "`{name}` starts a chain of references longer than the limit of {limit}"
    ));
    Diagnostic { span: span.cloned(), ..error }
}

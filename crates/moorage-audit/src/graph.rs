//! What one cluster owns and what that holds, in few enough boxes to draw.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::Nature;

use crate::{
    judgement::{At, Judgement},
    network::{is_network, is_subnet, last_segment},
    text::counted,
};

/// More of one kind than this are drawn as one box.
const MOST_APART: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    Leftover,
    Data,
    InUse,
    /// Not the cluster's, and holds a leftover of it.
    Blocker,
    /// Not the cluster's, and held by something that is.
    Outside,
}

pub(crate) struct Node {
    pub part: Part,
    pub kind: String,
    /// Its name, or how many it stands for.
    pub detail: String,
    /// Each is to the right of all that hold it.
    pub column: usize,
}

pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    /// From a holder to what it holds.
    pub edges: BTreeSet<(usize, usize)>,
}

impl Graph {
    pub fn of(judgement: &Judgement, members: &[At]) -> Self {
        let parts = parts(judgement, members);
        let mut by_kind: BTreeMap<_, Vec<At>> = BTreeMap::new();
        for (&at, &part) in &parts {
            by_kind.entry((part, judgement.kind(at))).or_default().push(at);
        }
        let (mut nodes, mut node_of) = (Vec::new(), BTreeMap::new());
        for ((part, kind), all) in by_kind {
            let noun = kind.rsplit('.').next().unwrap_or(kind).replace('_', " ");
            for together in all.chunks(if all.len() > MOST_APART { all.len() } else { 1 }) {
                node_of.extend(together.iter().map(|at| (*at, nodes.len())));
                let name = |at: At| match &judgement.entries[at].name {
                    arn if arn.starts_with("arn:") => arn.rsplit('/').nth(1).unwrap_or(arn),
                    _ if is_network(judgement.id(at)) => last_segment(judgement.id(at)),
                    name => name,
                };
                let (kind, detail) = match together {
                    [only] => (noun.clone(), name(*only).to_owned()),
                    _ => (counted(together.len(), &noun), format!("{}, …", name(together[0]))),
                };
                nodes.push(Node { part, kind, detail, column: 0 });
            }
        }
        let holders = parts.iter().filter(|(_, part)| **part != Part::Outside).map(|(at, _)| *at);
        let mut edges = BTreeSet::new();
        for holder in holders.chain(parts.keys().copied().filter(|at| is_subnet(judgement.id(*at))))
        {
            let held = judgement.held_by(holder).filter_map(|held| node_of.get(&held));
            edges.extend(held.map(|held| (node_of[&holder], *held)));
        }
        let mut graph = Self { nodes, edges: BTreeSet::new() };
        graph.lay_out(&edges);
        graph
    }

    /// Keeps the edges that close no circle, and that no longer way implies.
    fn lay_out(&mut self, all: &BTreeSet<(usize, usize)>) {
        let leads = |edges: &BTreeSet<(usize, usize)>, from: usize, to| {
            let next = |from| edges.range((from, 0)..(from + 1, 0)).map(|(_, held)| *held);
            Judgement::reach([from], next).contains(&to)
        };
        for &(holder, held) in all {
            if !leads(&self.edges, held, holder) {
                self.edges.insert((holder, held));
            }
        }
        for edge in self.edges.clone() {
            self.edges.remove(&edge);
            if !leads(&self.edges, edge.0, edge.1) {
                self.edges.insert(edge);
            }
        }
        while let Some(&(holder, held)) =
            self.edges.iter().find(|(from, to)| self.nodes[*to].column <= self.nodes[*from].column)
        {
            self.nodes[held].column = self.nodes[holder].column + 1;
        }
    }
}

fn parts(judgement: &Judgement, members: &[At]) -> BTreeMap<At, Part> {
    let mut parts = BTreeMap::new();
    for &at in members {
        let is_ground =
            |held: &At| is_network(judgement.id(*held)) || is_subnet(judgement.id(*held));
        let ground = Judgement::reach(judgement.held_by(at).filter(is_ground), |at| {
            judgement.held_by(at).filter(is_ground)
        });
        parts.extend(ground.into_iter().map(|at| (at, Part::Outside)));
        if judgement.is_leftover(at) {
            let blockers = judgement.holders_of(at).filter(|it| !judgement.is_leftover(*it));
            parts.extend(blockers.map(|at| (at, Part::Blocker)));
        }
    }
    parts.extend(members.iter().map(|&at| match judgement.entries[at].sighting.nature {
        _ if !judgement.is_leftover(at) => (at, Part::InUse),
        Nature::Data => (at, Part::Data),
        Nature::Leftover | Nature::Fixture => (at, Part::Leftover),
    }));
    parts
}

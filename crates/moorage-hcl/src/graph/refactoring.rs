//! Follows `moved` and `removed` blocks through the tree of modules.

use std::collections::HashSet;

use super::{Graph, ROOT, SiteId};
use crate::diagnostic::Report;
use crate::module::{DestroyProvisioners, Hop, Move, Removal, Repetition, Route, Stop};
use crate::{Address, Diagnostic, Key, Span};

pub fn check(graph: &Graph, report: &mut Report) {
    for id in (0..graph.sites.len()).map(SiteId) {
        let module = &graph.site(id).module;
        let mut followed = HashSet::new();
        for statement in &module.moves.all {
            // Whether a key is still in use takes an evaluation to tell.
            let is_plain =
                statement.is_whole() && statement.from.0.iter().all(|hop| hop.key.is_none());
            if let Err(cycle) = check_chain(graph, id, statement, &mut followed) {
                report.push(cycle);
            } else if is_plain
                && let Some(declared) = graph.declaration(id, &statement.from.stops())
            {
                report.push(statement.still_declared(&statement.from, declared));
            }
        }
        for (from, removal) in &module.removals {
            if let Some(declared) = graph.declaration(id, from) {
                let message =
                    format!("`{}` is removed, but still declared at {declared}", Stop::join(from));
                report.push(
                    Diagnostic::error(message).at(&removal.span).with_hint("delete that block"),
                );
            }
        }
    }
}

/// `followed` has the addresses that earlier chains passed, which need no second look.
fn check_chain(
    graph: &Graph,
    site: SiteId,
    first: &Move,
    followed: &mut HashSet<Route>,
) -> Result<(), Diagnostic> {
    let (mut route, mut chain) = (first.from.clone(), HashSet::new());
    while let Some((statement, next)) = graph.next_move(site, &route) {
        if !chain.insert(&statement.span) {
            let message =
                format!("moves form a cycle: `{}` is moved back to itself", statement.from);
            return Err(Diagnostic::error(message).at(&statement.span));
        }
        if !followed.insert(route) {
            break;
        }
        route = next;
    }
    Ok(())
}

impl Move {
    pub fn still_declared(&self, what: &Route, declared: &Span) -> Diagnostic {
        Diagnostic::error(format!("`{what}` is moved away, but still declared at {declared}"))
            .at(&self.span)
            .with_hint(format!("declare it as `{}` alone, or delete this block", self.to))
    }
}

impl Graph {
    /// The sites that a route passes through, starting with `from`.
    fn sites_along(&self, from: SiteId, stops: &[Stop]) -> Vec<SiteId> {
        let mut stops = stops.iter();
        std::iter::successors(Some(from), |&site| self.child(site, stops.next()?)).collect()
    }

    fn declaration(&self, from: SiteId, stops: &[Stop]) -> Option<&Span> {
        match self.sites_along(from, stops).get(stops.len()) {
            Some(&called) => Some(&self.site(called).caller.as_ref()?.call.span),
            None => Some(&self.resource(from, stops)?.1.span),
        }
    }

    /// The move that applies to a route from a site, and where it leads. The narrowest goes first,
    /// so that a resource can leave a module that is itself moved.
    pub fn next_move(&self, from: SiteId, route: &Route) -> Option<(&Move, Route)> {
        let (hops, sites) = (&route.0, self.sites_along(from, &route.stops()));
        (1..=hops.len()).rev().find_map(|end| {
            sites.iter().take(end).enumerate().rev().find_map(|(start, &site)| {
                let statement = self.site(site).module.moves.of(&hops[start..end])?;
                let mut moved: Vec<Hop> = [&hops[..start], &statement.to.0].concat();
                if statement.is_whole() {
                    moved.last_mut()?.key = hops[end - 1].key.clone();
                }
                Some((statement, Route([&moved, &hops[end..]].concat())))
            })
        })
    }

    pub fn moved(&self, address: &Address) -> Option<Address> {
        let (mut route, mut taken) = (Route::of(address), HashSet::new());
        while let Some((statement, next)) = self.next_move(ROOT, &route)
            && taken.insert(&statement.span)
        {
            route = next;
        }
        let mut moved = route.address()?;
        moved.key = self.implied_key(&route.stops(), moved.key);
        (moved != *address).then_some(moved)
    }

    /// Adding or removing `count` keeps the first instance, unless a move speaks of the block.
    fn implied_key(&self, stops: &[Stop], key: Option<Key>) -> Option<Key> {
        let mut sites = self.sites_along(ROOT, stops).into_iter().enumerate();
        if sites.any(|(depth, site)| self.site(site).module.moves.mentions(&stops[depth..])) {
            return key;
        }
        match (self.resource(ROOT, stops).map(|(_, resource)| &resource.repetition), key) {
            (Some(Some(Repetition::Count(_))), None) => Some(Key::Index(0)),
            (Some(None), Some(Key::Index(0))) => None,
            (_, key) => key,
        }
    }

    /// The narrowest `removed` block that covers an address, and the site that has it.
    pub fn removal(&self, address: &Address) -> Option<(SiteId, &Removal)> {
        let stops = Route::of(address).stops();
        let sites = self.sites_along(ROOT, &stops);
        (1..=stops.len()).rev().find_map(|end| {
            sites.iter().take(end).enumerate().find_map(|(start, &site)| {
                Some((site, self.site(site).module.removals.get(&stops[start..end])?))
            })
        })
    }

    /// Those of the address's block or of its `removed` block, and the site that has them.
    pub fn destroy_provisioners(
        &self,
        address: &Address,
    ) -> Option<(SiteId, &DestroyProvisioners)> {
        match self.resource(ROOT, &Route::of(address).stops()) {
            Some((id, resource)) => Some((self.node(id).site, &resource.destroy_provisioners)),
            None => self.removal(address).map(|(site, removal)| (site, &removal.provisioners)),
        }
    }
}

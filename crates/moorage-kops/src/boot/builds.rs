//! The builds of moorage that machines run: one for each architecture, pinned when first needed.

use std::collections::{BTreeMap, BTreeSet};

use moorage_blueprint::{Architecture, layout};
use moorage_core::{Fields, Place, Problem};

use super::{BUILDS, Lack, Shelf, editions::Editions};
use crate::{
    depot::{self, kinds},
    graph::{Block, Graph, Handle, keyed},
};

pub(super) const ARCHITECTURES: [Architecture; 2] = [Architecture::Amd64, Architecture::Arm64];

/// `Ok(None)` if there is none to pin.
pub(super) type Builds = BTreeMap<Architecture, Result<Option<Handle>, Lack>>;

/// A pin outlasts the last group of its architecture, so the next group gets the same build.
pub(super) fn declare(
    graph: &mut Graph,
    shelf: &Shelf,
    folder: &Handle,
    needed: &[Architecture],
    place: &Place,
) -> Builds {
    let named: BTreeSet<_> =
        graph.world.recorded().filter_map(|(_, it)| it.text("_build")).collect();
    let mut builds = Builds::new();
    for architecture in ARCHITECTURES {
        let editions = Editions::of(graph.world, keyed(BUILDS, architecture));
        if editions.is_empty() && !needed.contains(&architecture) {
            continue;
        }
        let pinned = editions.last().map(|applied| Pinned {
            applied,
            is_named: applied.text("sha256").is_some_and(|digest| named.contains(digest)),
        });
        let mut is_news = false;
        let build = choose(graph, shelf, architecture, pinned, place).map(|chosen| {
            let (digest, size) =
                chosen.as_ref().and_then(|it| it.text("sha256").zip(it.int("size")))?;
            let url = shelf.url(&layout::build(&shelf.uid, digest));
            let address;
            (address, is_news) = editions.address_for(Some(&url));
            let build = Block::new(kinds::BUILD, address, place)
                .through(depot::CONNECTION)
                .after([folder])
                .set("url", url)
                .set("architecture", architecture.to_string())
                .set("sha256", digest)
                .set("size", size);
            Some(graph.resource(build))
        });
        // Earlier ones go only when a new one comes, so that no plan is made of that alone.
        let is_wanted =
            |it: &Fields| !is_news || it.text("sha256").is_some_and(|it| named.contains(it));
        let current = build.as_ref().ok().and_then(Option::as_ref);
        editions.keep(graph, (kinds::BUILD, place), current, is_wanted);
        builds.insert(architecture, build);
    }
    builds
}

/// Asks after the pinned builds, for which nothing need be known of the cloud.
pub(super) fn ask_ahead(graph: &mut Graph, shelf: &Shelf, place: &Place) {
    for architecture in ARCHITECTURES {
        if let Some(pinned) = Editions::of(graph.world, keyed(BUILDS, architecture)).last() {
            graph.answer(question(shelf, architecture, pinned.text("sha256"), place));
        }
    }
}

fn question(shelf: &Shelf, architecture: Architecture, pinned: Option<&str>, at: &Place) -> Block {
    let url = pinned.map(|digest| shelf.url(&layout::build(&shelf.uid, digest)));
    Block::new(kinds::BUILD, format!("the {architecture} build"), at)
        .through(depot::CONNECTION)
        .set("architecture", architecture.to_string())
        .set_some("pinned", url.filter(|_| !shelf.hosting.repins))
}

#[derive(Clone, Copy)]
struct Pinned<'w> {
    applied: &'w Fields,
    /// By a blueprint. If not, no machine has run it.
    is_named: bool,
}

/// The `sha256` and `size` of the build to pin.
fn choose(
    graph: &mut Graph,
    shelf: &Shelf,
    architecture: Architecture,
    pinned: Option<Pinned>,
    place: &Place,
) -> Result<Option<Fields>, Lack> {
    let digest = pinned.and_then(|pinned| pinned.applied.text("sha256"));
    let found = graph.look_up(question(shelf, architecture, digest, place)).ok_or(Lack::Pending)?;
    let offered = found.text("sha256");
    match pinned {
        Some(pinned) if found.contains_key("is_stored") => Ok(Some(pinned.applied.clone())),
        Some(pinned) if shelf.hosting.repins && offered.is_none() => {
            let message = format!("the {architecture} build stays as it is: no other is at hand");
            graph.warn(Problem::new(message).hint("give one with --node-build"));
            Ok(Some(pinned.applied.clone()))
        }
        Some(Pinned { is_named: true, .. }) if !shelf.hosting.repins && offered != digest => {
            let message = format!(
                "the pinned {architecture} build, with the SHA-256 {}, is gone from the store",
                digest.unwrap_or_default()
            );
            let hint = "give it with --node-build, or pin another with `moorage upgrade cluster`";
            Err(Lack::Because(Problem::new(message).hint(hint)))
        }
        _ => Ok(offered.is_some().then_some(found)),
    }
}

//! An addon's objects: from the ledger while nothing that they follow from has changed, and else
//! from its chart. So a plan with no change runs no Helm, and what a chart generates is kept.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{Read, Write},
    sync::{Arc, Mutex, PoisonError},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use moorage_addons::{Addon, Origin, Renderer};
use moorage_core::{Fields, Json, Problem};
use moorage_kube::{ObjectId, fold, object_fields};
use serde::{Deserialize, Serialize};

use super::{
    CHARTS,
    inventory::Inventory,
    phase::{Phase, defined_by},
    rendering_address,
};
use crate::graph::{Block, Graph};

/// As it is stored. One that cannot be read is only rendered again.
#[derive(Serialize, Deserialize)]
struct Contents {
    recipe: String,
    /// The digest of the local files that it was made from, if it was.
    files: Option<String>,
    objects: Vec<Json>,
}

/// Custom kinds that have no namespace, each as its group and kind.
pub(super) type ClusterWide = BTreeSet<(String, String)>;

pub(super) struct Rendering {
    recipe: String,
    /// Those that earlier addons define, and then those with its own.
    given: ClusterWide,
    pub cluster_wide: ClusterWide,
    pub packed: String,
    pub parent: Fields,
    pub phases: BTreeMap<Phase, Vec<(ObjectId, Fields)>>,
}

/// A run evaluates many times, and a rendering can be megabytes.
#[derive(Default)]
pub(super) struct Renderings(Mutex<BTreeMap<String, Arc<Rendering>>>);

impl Renderings {
    /// `None` until it is rendered, and with the apply stopped if it cannot be.
    pub fn of(
        &self,
        graph: &mut Graph,
        renderer: &Renderer,
        addon: &Addon,
        given: &ClusterWide,
    ) -> Option<Arc<Rendering>> {
        let (name, recipe) = (&addon.recipe.name, addon.recipe.digest());
        if let Origin::Local(path) = &addon.recipe.origin
            && !path.exists()
        {
            let message = format!("{} is not there, so no change to it is seen", path.display());
            graph.warn(
                Problem::new(message).hint("run from the folder that has it").at(&addon.place),
            );
        }
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(rendering) =
            known.get(name).filter(|it| it.recipe == recipe && it.given == *given)
        {
            return Some(rendering.clone());
        }
        let files = renderer.files_digest(&addon.recipe);
        let stored = graph.world.last_applied(&rendering_address(name));
        let stored = stored.and_then(|fields| fields.text("_contents"));
        // Leaving out --chart-dir is no reason to render again.
        let is_current =
            |it: &Contents| it.recipe == recipe && (files.is_none() || it.files == files);
        let (packed, contents) = match stored.zip(stored.and_then(unpack).filter(is_current)) {
            Some((packed, contents)) => (packed.to_owned(), contents),
            None => {
                let question =
                    Block::new("addon.rendering", format!("the objects of {name}"), &addon.place);
                let answer = graph
                    .look_up(question.through(CHARTS).set("recipe", addon.recipe.to_text()))?;
                let objects = serde_json::from_str(answer.text("objects").unwrap_or_default());
                let unreadable =
                    |error| Problem::new(format!("cannot read {name}'s objects: {error}"));
                let mut objects: Vec<_> = objects
                    .map_err(|it| graph.cannot_apply(unreadable(it).at(&addon.place)))
                    .ok()?;
                objects.iter_mut().for_each(fold);
                let contents = Contents { recipe, files, objects };
                (pack(&contents), contents)
            }
        };
        let rendering = Rendering::new(name, packed, contents, given.clone());
        let rendering =
            rendering.map_err(|problem| graph.cannot_apply(problem.at(&addon.place))).ok()?;
        Some(known.entry(name.clone()).insert_entry(Arc::new(rendering)).get().clone())
    }
}

impl Rendering {
    fn new(
        name: &str,
        packed: String,
        Contents { recipe, objects, .. }: Contents,
        given: ClusterWide,
    ) -> Result<Self, Problem> {
        let malformed = || {
            Problem::new(format!(
                "the addon {name} has an object that lacks an apiVersion, a kind or a name, or whose labels are no map"
            ))
        };
        let (inventory, defined) = (Inventory::of(name), defined_by(&objects));
        let mut phases: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let unscoped = objects.iter().filter(|object| object["spec"]["scope"] == "Cluster");
        let cluster_wide = &defined_by(unscoped) | &given;
        for mut object in objects {
            if ObjectId::of(&object).is_some_and(|id| given.contains(&(id.group, id.kind))) {
                object["metadata"].as_object_mut().ok_or_else(malformed)?.remove("namespace");
            }
            let id = ObjectId::of(&object)
                .filter(|_| inventory.enrol(&mut object))
                .ok_or_else(malformed)?;
            let fields = object_fields(object).ok_or_else(malformed)?;
            phases.entry(Phase::of(&id, &defined)).or_default().push((id, fields));
        }
        let parent = inventory.parent(phases.values().flatten().map(|(id, _)| id));
        Ok(Self {
            recipe,
            given,
            cluster_wide,
            packed,
            parent: object_fields(parent).ok_or_else(malformed)?,
            phases,
        })
    }
}

fn pack(contents: &Contents) -> String {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    let json = serde_json::to_vec(contents).expect("every map has text for keys");
    let packed = encoder.write_all(&json).and_then(|()| encoder.finish());
    BASE64_STANDARD.encode(packed.expect("writing to memory cannot fail"))
}

fn unpack(packed: &str) -> Option<Contents> {
    let mut json = Vec::new();
    GzDecoder::new(&BASE64_STANDARD.decode(packed).ok()?[..]).read_to_end(&mut json).ok()?;
    serde_json::from_slice(&json).ok()
}

//! An addon's objects: from the ledger while nothing that they follow from has changed, and else
//! from its chart. So a plan with no change runs no Helm, and what a chart generates is kept.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{Read, Write},
    sync::{Arc, Mutex, OnceLock, PoisonError},
    thread,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use moorage_addons::{Addon, Origin, Renderer, runs_afterwards};
use moorage_core::{Fields, Json, Problem};
use moorage_engine::World;
use moorage_kube::{ObjectId, fold, object_fields};
use moorage_manifest::Manifests;
use serde::{Deserialize, Serialize};

use super::{
    CHARTS, installed_addons,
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
    files: Option<String>,
    /// The kinds of its objects that earlier addons define to have no namespace.
    unscoped: ClusterWide,
    /// Those that it defines.
    pub cluster_wide: ClusterWide,
    pub packed: String,
    pub parent: Fields,
    pub phases: BTreeMap<Phase, Vec<(ObjectId, Fields)>>,
}

type ByName = BTreeMap<String, Arc<Rendering>>;

/// A run evaluates many times, and a rendering can be megabytes.
#[derive(Default)]
pub(super) struct Renderings {
    known: Mutex<ByName>,
    /// Those in the ledger, which may be out of date.
    recorded: Arc<OnceLock<ByName>>,
    unpacking: OnceLock<()>,
}

impl Renderings {
    /// Starts to unpack what the ledger has, to be done by the time that the cloud is read.
    pub fn anticipate(&self, world: &World) {
        self.unpacking.get_or_init(|| {
            let names = installed_addons(world.recorded()).into_keys();
            let stored =
                names.filter_map(|it| Some((it.to_owned(), stored(world, it)?.to_owned())));
            let (stored, recorded) = (Vec::from_iter(stored), self.recorded.clone());
            let open = |(name, packed): (String, String)| {
                let contents = unpack(&packed)?;
                let rendering =
                    Rendering::new(&name, packed, contents, &ClusterWide::new()).ok()?;
                Some((name, Arc::new(rendering)))
            };
            // Should it not start, each is unpacked when it is needed.
            _ = thread::Builder::new().spawn(move || {
                _ = recorded.get_or_init(|| stored.into_iter().filter_map(open).collect())
            });
        });
    }

    /// `None` until it is rendered, and with the apply stopped if it cannot be.
    pub fn of(
        &self,
        graph: &mut Graph,
        renderer: &Renderer,
        manifests: &Manifests,
        addon: &Addon,
        given: &ClusterWide,
    ) -> Option<Arc<Rendering>> {
        let (name, recipe) = (&addon.recipe.name, &addon.recipe);
        if let Origin::Local(path) = &recipe.origin
            && !path.exists()
        {
            let message = format!("{} is not there, so no change to it is seen", path.display());
            graph.warn(
                Problem::new(message).hint("run from the folder that has it").at(&addon.place),
            );
        }
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(rendering) =
            known.get(name).filter(|it| recipe.has_digest(&it.recipe, manifests) && it.suits(given))
        {
            return Some(rendering.clone());
        }
        let recorded = self.recorded.get_or_init(ByName::new).get(name);
        let files = renderer.files_digest(recipe);
        // Leaving out --chart-dir is no reason to render again.
        let is_current = |its_recipe: &str, its_files: &Option<String>| {
            recipe.has_digest(its_recipe, manifests) && (files.is_none() || *its_files == files)
        };
        if let Some(it) = recorded.filter(|it| is_current(&it.recipe, &it.files) && it.suits(given))
        {
            return Some(known.entry(name.clone()).insert_entry(it.clone()).get().clone());
        }
        let stored = stored(graph.world, name);
        let unpacked = stored.and_then(unpack).filter(|it| is_current(&it.recipe, &it.files));
        let (packed, contents) = match stored.zip(unpacked) {
            Some((packed, contents)) => (packed.to_owned(), contents),
            None => {
                let question =
                    Block::new("addon.rendering", format!("the objects of {name}"), &addon.place);
                let answer =
                    graph.look_up(question.through(CHARTS).set("recipe", recipe.to_text()))?;
                let objects = serde_json::from_str(answer.text("objects").unwrap_or_default());
                let unreadable =
                    |error| Problem::new(format!("cannot read {name}'s objects: {error}"));
                let mut objects: Vec<_> = objects
                    .map_err(|it| graph.cannot_apply(unreadable(it).at(&addon.place)))
                    .ok()?;
                objects.iter_mut().for_each(fold);
                let contents =
                    Contents { recipe: recipe.portable_digest(manifests), files, objects };
                (pack(&contents), contents)
            }
        };
        let rendering = Rendering::new(name, packed, contents, given);
        let rendering =
            rendering.map_err(|problem| graph.cannot_apply(problem.at(&addon.place))).ok()?;
        Some(known.entry(name.clone()).insert_entry(Arc::new(rendering)).get().clone())
    }
}

impl Rendering {
    fn new(
        name: &str,
        packed: String,
        Contents { recipe, files, objects }: Contents,
        given: &ClusterWide,
    ) -> Result<Self, Problem> {
        let malformed = || {
            Problem::new(format!(
                "the addon {name} has an object that lacks an apiVersion, a kind or a name, or whose labels are no map"
            ))
        };
        let (inventory, defined) = (Inventory::of(name), defined_by(&objects));
        let mut phases: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let cluster_wide = defined_by(objects.iter().filter(|it| it["spec"]["scope"] == "Cluster"));
        let mut unscoped = ClusterWide::new();
        // With nothing else to wait for, a hook starts beside the workloads, which may wait for it.
        let hooks_wait = (objects.iter().filter_map(ObjectId::of))
            .any(|id| Phase::of(&id, &defined) > Phase::Workloads);
        for mut object in objects {
            if let Some(kind) = ObjectId::of(&object).and_then(|id| given.get(&(id.group, id.kind)))
            {
                unscoped.insert(kind.clone());
                object["metadata"].as_object_mut().ok_or_else(malformed)?.remove("namespace");
            }
            let id = ObjectId::of(&object)
                .filter(|_| inventory.enrol(&mut object))
                .ok_or_else(malformed)?;
            let is_last = hooks_wait && id.is("batch", "Job") && runs_afterwards(&object);
            let phase = if is_last { Phase::Users } else { Phase::of(&id, &defined) };
            let fields = object_fields(object).ok_or_else(malformed)?;
            phases.entry(phase).or_default().push((id, fields));
        }
        let parent = inventory.parent(phases.values().flatten().map(|(id, _)| id));
        Ok(Self {
            recipe,
            files,
            unscoped,
            cluster_wide,
            packed,
            parent: object_fields(parent).ok_or_else(malformed)?,
            phases,
        })
    }

    /// Whether it would come out the same with `given`.
    fn suits(&self, given: &ClusterWide) -> bool {
        let has = |(group, kind): &&(String, String)| {
            self.phases.values().flatten().any(|(id, _)| id.is(group, kind))
        };
        given.iter().filter(has).eq(&self.unscoped)
    }
}

/// The group and kind of each definition of the installed addon `name` that has a conversion webhook.
pub(super) fn converted_by(world: &World, name: &str) -> BTreeSet<(String, String)> {
    let contents = stored(world, name).and_then(unpack);
    let objects = contents.iter().flat_map(|contents| &contents.objects);
    defined_by(objects.filter(|it| it["spec"]["conversion"]["strategy"] == "Webhook"))
}

fn stored<'w>(world: &'w World, name: &str) -> Option<&'w str> {
    world.last_applied(&rendering_address(name))?.text("_contents")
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_later_hook_waits_only_in_a_chart_that_has_something_after_its_workloads() {
        let object = |version: &str, kind: &str| {
            let metadata = json!({"name": "a", "annotations": {"helm.sh/hook": "post-install"}});
            json!({"apiVersion": version, "kind": kind, "metadata": metadata})
        };
        let phase_of_job_beside = |other| {
            let objects = vec![object("batch/v1", "Job"), other];
            let contents = Contents { recipe: String::new(), files: None, objects };
            let phases = Rendering::new("a", String::new(), contents, &[].into()).unwrap().phases;
            phases.into_iter().find(|(_, objects)| objects[0].0.kind == "Job").unwrap().0
        };
        assert_eq!(phase_of_job_beside(object("apps/v1", "Deployment")), Phase::Workloads);
        let service = object("apiregistration.k8s.io/v1", "APIService");
        assert_eq!(phase_of_job_beside(service), Phase::Users);
    }

    /// One that no longer opened would be rendered again, with new certificates.
    #[test]
    fn a_rendering_opens_as_it_is_stored() {
        let stored = "H4sIAAAAAAACAxWKOw6AIBAF7/JqGlsOYWljLFZck1V+AbQh3N21e29mOgo7yQyLMsHgFM8VNj7e\
                      G6T9Ytf0rh2UZeFSJUVN3z+9JR66ZwpcMzlWFLjRQY1gO6Jy1YQxtvEBezE6XGcAAAA=";
        let Contents { recipe, files, objects } = unpack(stored).unwrap();
        assert_eq!((recipe.as_str(), files), ("r1", None));
        assert_eq!(objects[0]["metadata"]["name"], "a");
    }
}

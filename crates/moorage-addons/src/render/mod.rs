//! From a recipe to objects that are ready to apply.

mod download;
mod helm;
mod hooks;
mod local;
mod objects;
mod patch;

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock, PoisonError},
    thread,
};

use futures::future::try_join_all;
use moorage_core::Json;
use moorage_engine::{CloudError, Fate};
use moorage_manifest::CATALOGUE;
use tokio::sync::Semaphore;

pub use self::hooks::runs_afterwards;
use self::{helm::Chart, local::Local};
use crate::{Origin, Recipe};

/// Helm takes about 100 MB for a large chart.
const MOST_AT_ONCE: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where every chart and manifest that would be fetched is taken from instead.
    pub chart_dir: Option<PathBuf>,
    /// The program, if it is not `helm` on the path.
    pub helm: Option<OsString>,
    /// For a sandbox.
    pub loopback_only: bool,
}

#[derive(Clone)]
pub struct Renderer {
    options: Options,
    permits: Arc<Semaphore>,
    /// Of local files, by their root.
    digests: Arc<Mutex<BTreeMap<PathBuf, SharedDigest>>>,
}

/// The first thread to ask reads the files, and the others wait for it.
type SharedDigest = Arc<OnceLock<Option<String>>>;

impl Renderer {
    pub fn new(options: Options) -> Self {
        Self { options, permits: Arc::new(Semaphore::new(MOST_AT_ONCE)), digests: Arc::default() }
    }

    /// Of the files on this machine that `recipe` would be rendered from, if there are any.
    pub fn files_digest(&self, recipe: &Recipe) -> Option<String> {
        self.digest_of(&self.local(recipe).ok()??)
    }

    /// Does the work of [`files_digest`](Self::files_digest) on another thread, before any recipe is
    /// known, for the catalogue's folders in `--chart-dir`.
    pub fn start_reading_ahead(&self) {
        let (Some(folder), reader) = (self.options.chart_dir.clone(), self.clone()) else { return };
        let present = CATALOGUE.into_iter().filter_map(move |it| Local::at(&folder.join(it)).ok());
        // Should it not start, each is read when it is needed.
        _ = thread::Builder::new().spawn(move || present.for_each(|it| _ = reader.digest_of(&it)));
    }

    fn digest_of(&self, local: &Local) -> Option<String> {
        let mut digests = self.digests.lock().unwrap_or_else(PoisonError::into_inner);
        let digest = digests.entry(local.root().into()).or_default().clone();
        drop(digests);
        digest.get_or_init(|| local.digest().ok()).clone()
    }

    pub async fn render(&self, recipe: &Recipe) -> Result<Vec<Json>, CloudError> {
        let _permit = self.permits.acquire().await;
        let texts = match (self.local(recipe)?, &recipe.origin) {
            (Some(Local::Chart(path)), _) => {
                vec![helm::template(&self.options, recipe, Chart::At(&path)).await?]
            }
            (Some(manifests), _) => manifests.texts()?,
            (None, Origin::Chart { repository, chart }) => {
                self.check_reach(recipe, repository)?;
                vec![helm::template(&self.options, recipe, Chart::In { repository, chart }).await?]
            }
            (None, Origin::Manifests(files)) => {
                files.iter().try_for_each(|file| self.check_reach(recipe, &file.url))?;
                try_join_all(
                    files.iter().map(|file| download::fetch(file, self.options.loopback_only)),
                )
                .await?
            }
            (None, Origin::Local(_) | Origin::None) => Vec::new(),
        };
        let mut objects = Vec::new();
        for text in &texts {
            objects.extend(objects::parse(text)?);
        }
        let mut objects = hooks::settle(objects);
        recipe.patches.iter().try_for_each(|patch| patch::apply(&mut objects, patch))?;
        objects.extend(hooks::settle(recipe.objects.clone()));
        objects::complete(objects, &recipe.namespace)
    }

    fn local(&self, recipe: &Recipe) -> Result<Option<Local>, CloudError> {
        match (&recipe.origin, &self.options.chart_dir) {
            (Origin::Local(path), _) => Local::at(path).map(Some),
            (Origin::Chart { .. } | Origin::Manifests(_), Some(folder)) => {
                Local::in_chart_dir(folder, recipe).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn check_reach(&self, recipe: &Recipe, url: &str) -> Result<(), CloudError> {
        if !self.options.loopback_only || moorage_kube::Reach::LoopbackOnly.admits(url) {
            return Ok(());
        }
        Err(refusal(format!("with a sandbox, nothing is fetched from {url}"))
            .hint(format!("pass --chart-dir DIR, where {}", local::layout(recipe))))
    }
}

/// Some YAML, and what to call it in a message.
struct Text {
    name: String,
    yaml: String,
}

fn refusal(message: impl Into<String>) -> CloudError {
    CloudError::new(Fate::Refused, message)
}

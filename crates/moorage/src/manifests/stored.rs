//! A cluster's manifests in the store: one object beside its ledger, changed by compare-and-swap.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::{Ledger, Mode, Problem};
use moorage_manifest::{Document, File};
use moorage_store::{Companion, Location};
use serde::{Deserialize, Serialize};

use super::{Key, Set, by_key};
use crate::{
    Result,
    deployment::{Deployment, failure},
    render::Console,
};

const OBJECT: &str = "manifests.json";
const FORMAT_VERSION: u64 = 1;

/// How the stored manifests came to be as they are.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// They are a copy of the files that were last applied.
    Applied,
    /// One of kOps's commands changed them last, so they may be in no file.
    Edited,
    /// The cluster is gone. They stay only while they say where the data that it left is.
    Deleted,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Object {
    format_version: u64,
    standing: Standing,
    /// Each object's text as the user wrote it, by its [`Key`].
    documents: BTreeMap<String, String>,
}

pub struct Stored {
    pub deployment: Deployment,
    pub name: String,
    pub documents: BTreeMap<Key, Document>,
    standing: Standing,
    object: Companion,
}

impl Stored {
    /// A cluster that was never stored reads as one that was deleted.
    pub async fn read(deployment: Deployment, name: &str) -> Result<Self> {
        let object = deployment.store.companion(OBJECT).await.map_err(failure)?;
        let (standing, documents) = match object.bytes() {
            Some(bytes) => parse(bytes, &object)?,
            None => (Standing::Deleted, BTreeMap::new()),
        };
        Ok(Self { deployment, name: name.to_owned(), documents, standing, object })
    }

    pub fn exists(&self) -> bool {
        self.standing != Standing::Deleted
    }

    pub fn has(&self, key: &Key) -> bool {
        self.exists() && self.documents.contains_key(key)
    }

    pub fn files(&self) -> Vec<File> {
        self.files_but(|_| false)
    }

    pub fn files_but(&self, is_left_out: impl Fn(&Key) -> bool) -> Vec<File> {
        let kept = self.documents.iter().filter(|(key, _)| !is_left_out(key));
        kept.map(|(key, document)| key.file(&document.text)).collect()
    }

    pub fn document(&self, key: &Key) -> Result<&Document> {
        self.documents.get(key).ok_or_else(|| {
            let others = self.documents.keys().filter(|other| other.kind == key.kind);
            let others: Vec<_> = others.map(|other| other.name.as_str()).collect();
            let hint = match others.is_empty() {
                true => "it has none".to_owned(),
                false => format!("it has {}", others.join(", ")),
            };
            let message = format!("{} has no {} named {}", self.name, key.kind, key.name);
            Problem::new(message).hint(hint).into()
        })
    }

    pub async fn confirm(&mut self) -> Result<()> {
        Ok(self.object.confirm().await.map_err(failure)?)
    }

    /// Makes `set` the stored manifests, unless it is already.
    pub async fn save(&mut self, set: &Set, standing: Standing) -> Result<()> {
        let is_news = !self.exists() || texts(&self.documents) != texts(&set.documents);
        if is_news || (standing == Standing::Applied && self.standing != standing) {
            self.write(set.documents.clone(), standing).await?;
        }
        Ok(())
    }

    pub async fn clear(&mut self) -> Result<()> {
        self.write(BTreeMap::new(), Standing::Deleted).await
    }

    /// After a run that succeeded: lets the manifests go if the cluster has.
    pub async fn wind_up(
        &mut self,
        set: &Set,
        mode: Mode,
        ledger: &Ledger,
        console: &Console,
    ) -> Result<()> {
        let is_ending = mode == Mode::Destroy || !self.exists();
        let is_unknown = self.documents.is_empty() && ledger.is_empty();
        // What `--target` or `--skip-blocked` left is still a cluster.
        if !is_ending || is_unknown || !ledger.records.is_empty() {
            return Ok(());
        }
        let name = self.name.clone();
        if ledger.is_empty() {
            self.clear().await?;
            console.say(&format!("Deleted cluster {name}.\n"));
        } else {
            self.write(set.documents.clone(), Standing::Deleted).await?;
            console.say(&format!(
                "Deleted cluster {name}. What was kept stays on record for \
                 `moorage delete cluster {name}`, with --delete-data or --include.\n"
            ));
        }
        Ok(())
    }

    async fn write(
        &mut self,
        documents: BTreeMap<Key, Document>,
        standing: Standing,
    ) -> Result<()> {
        let object =
            Object { format_version: FORMAT_VERSION, standing, documents: texts(&documents) };
        let text = serde_json::to_string_pretty(&object).map_err(failure)? + "\n";
        self.object.write(text).await.map_err(failure)?;
        (self.documents, self.standing) = (documents, standing);
        Ok(())
    }

    /// A warning, if applying `files` would overwrite what may be written nowhere else.
    pub fn edits_lost_to(&self, files: &Set) -> Option<Problem> {
        let stored = self.documents.iter().filter(|_| self.standing == Standing::Edited);
        let differs = |(key, document): &(&Key, &Document)| {
            files.documents.get(key).map(Document::to_json) != Some(document.to_json())
        };
        let lost: BTreeSet<_> = stored.filter(differs).map(|(key, _)| key.to_string()).collect();
        let lost = Vec::from_iter(lost).join(", ");
        (!lost.is_empty()).then(|| {
            Problem::new(format!(
                "an apply replaces the stored manifests, which `create`, `edit` or `replace` \
                 wrote, and these files change or drop {lost}"
            ))
            .hint(format!("`moorage get all {} -o yaml` prints them", self.name))
        })
    }

    /// Warnings for one who expects the store to be used as kOps uses it.
    pub async fn surroundings(&self, set: &Set) -> Vec<Problem> {
        let store = &self.deployment.venue.root.state;
        let elsewhere = set.manifests.cluster.config_base.as_ref().filter(|base| {
            !Location::parse(&base.to_string()).is_ok_and(|base| base == store.join(&self.name))
        });
        let elsewhere = elsewhere.map(|base| {
            Problem::new(format!("spec.configBase is {base}, but the state is kept in {store}"))
                .hint("--state or KOPS_STATE_STORE chooses the store")
                .at(&base.place)
        });
        let namesake = (!self.exists() && self.is_known_to_kops().await).then(|| {
            Problem::new(format!("kOps has a cluster named {} in {store} too", self.name))
                .hint("a name that kOps took is refused; `moorage adopt` takes up what it made")
        });
        elsewhere.into_iter().chain(namesake).collect()
    }

    /// Only for advice, so a refusal to show kOps's part of the store counts as a no.
    pub async fn is_known_to_kops(&self) -> bool {
        let config = self.deployment.venue.store.child(&self.name).companion("config").await;
        config.is_ok_and(|config| config.bytes().is_some())
    }
}

fn texts(documents: &BTreeMap<Key, Document>) -> BTreeMap<String, String> {
    documents.iter().map(|(key, document)| (key.to_string(), document.text.clone())).collect()
}

fn parse(bytes: &[u8], place: &Companion) -> Result<(Standing, BTreeMap<Key, Document>)> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u64,
    }
    let corrupt = |cause: &dyn std::fmt::Display| {
        Problem::new(format!("{place} is corrupt: {cause}")).hint(
            "nothing was changed; move it away and `moorage create -f` the manifests again, \
             which the ledger outlives",
        )
    };
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let Versioned { format_version } = serde_json::from_slice(bytes).map_err(|e| corrupt(&e))?;
    if format_version > FORMAT_VERSION {
        let message = format!("{place} has format {format_version}, which a newer moorage wrote");
        return Err(Problem::new(message).hint("upgrade moorage").into());
    }
    let Object { standing, documents, .. } =
        serde_json::from_slice(bytes).map_err(|error| corrupt(&error))?;
    let files: Vec<_> = documents.into_iter().map(|(name, text)| File::new(name, text)).collect();
    let documents = by_key(&files)
        .map_err(|errors| errors.iter().map(|error| corrupt(error)).collect::<Vec<_>>())?;
    Ok((standing, documents))
}

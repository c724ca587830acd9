//! kOps manifests: in files, in the store, and under edit.

mod clusters;
mod editor;
mod files;
mod rewrite;
mod setting;
mod stored;

use std::{collections::BTreeMap, fmt};

pub use clusters::Clusters;
pub use editor::Edit;
pub use files::{files_in, is_manifest, items, read_file, read_given};
use moorage_core::{Mode, Problem};
use moorage_manifest::{Document, File, Kind, Manifests};
pub use rewrite::{rewrite, yaml};
pub use setting::change_fields;
pub use stored::{Standing, Stored};

use crate::{Result, arguments::Global, render::Console};

pub const CLUSTER_LABEL: &str = "kops.k8s.io/cluster";

/// What tells one of a cluster's objects from the others. It displays as `instancegroup/nodes`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub kind: Kind,
    pub name: String,
}

impl Key {
    pub fn new(kind: Kind, name: &str) -> Self {
        Self { kind, name: name.to_owned() }
    }

    pub fn of(document: &Document) -> Self {
        Self::new(document.kind, &document.name)
    }

    /// The file that stands for this object in messages.
    pub fn file(&self, text: &str) -> File {
        File::new(self.to_string(), text)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.as_str().to_lowercase(), self.name)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// With all the groups that a cluster needs.
    Whole,
    /// Groups may be missing.
    Partial,
}

impl Extent {
    /// A destroy goes by the ledger, and needs no more than where the cluster is.
    pub fn for_mode(mode: Mode) -> Self {
        if mode == Mode::Apply { Self::Whole } else { Self::Partial }
    }
}

/// One cluster's manifests, checked together.
pub struct Set {
    pub files: Vec<File>,
    pub documents: BTreeMap<Key, Document>,
    pub manifests: Manifests,
}

impl Set {
    pub fn read(files: Vec<File>, extent: Extent, console: &Console) -> Result<Self> {
        quote_from(&files, console);
        let manifests = match extent {
            Extent::Whole => Manifests::read(&files),
            Extent::Partial => Manifests::read_partial(&files),
        }?;
        Ok(Self { documents: by_key(&files)?, files, manifests })
    }

    pub fn name(&self) -> &str {
        &self.manifests.cluster.name
    }
}

pub fn texts(files: &[File]) -> BTreeMap<String, String> {
    let entry = |file: &File| (file.name.clone(), String::from_utf8_lossy(&file.bytes).into());
    files.iter().map(entry).collect()
}

pub fn quote_from(files: &[File], console: &Console) {
    let texts = texts(files);
    console.quote_from(move |name| texts.get(name).cloned());
}

pub fn by_key(files: &[File]) -> Result<BTreeMap<Key, Document>> {
    let mut all = BTreeMap::new();
    for file in files {
        let documents = moorage_manifest::documents(file)?.documents;
        all.extend(documents.into_iter().map(|document| (Key::of(&document), document)));
    }
    Ok(all)
}

/// The name of the one cluster in `files`, whatever its `spec` holds.
pub fn cluster_in(files: &[File], global: &Global, console: &Console) -> Result<String> {
    quote_from(files, console);
    let documents = by_key(files)?;
    let mut clusters = documents.values().filter(|document| document.kind == Kind::Cluster);
    match (clusters.next(), clusters.next()) {
        (Some(only), None) => check_name(&only.name, global).map(|()| only.name.clone()),
        (None, _) => Err(Problem::new("the manifests have no Cluster")
            .hint("give the file that has it, or --name without a path")
            .into()),
        (_, Some(second)) => Err(Problem::new("this is a second Cluster")
            .hint("give one cluster's files, or --name without a path")
            .at(&second.place)
            .into()),
    }
}

pub fn check_name(in_files: &str, global: &Global) -> Result<()> {
    match &global.cluster_name {
        Some(given) if given != in_files => {
            let message = format!("--name is {given}, but the manifests are those of {in_files}");
            Err(Problem::new(message).hint("leave out --name").into())
        }
        _ => Ok(()),
    }
}

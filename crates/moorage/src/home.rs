//! Where a deployment's state is.

use std::path::{Path, PathBuf};

use moorage_core::{Fields, Problem};
use moorage_store::Location;
use moorage_terraform::Backend;
use serde::{Deserialize, Serialize};

use crate::{Result, arguments::Global, deployment::failure, folder::environment};

/// No cluster can have this name, so nothing under it is ever kOps's.
pub const CLUSTERS: &str = "_moorage";

/// A saved plan carries it, so its paths are absolute.
#[derive(Clone, Serialize, Deserialize)]
pub struct Home {
    #[serde(flatten)]
    pub root: Root,
    #[serde(flatten)]
    pub section: Section,
}

/// A store, above its workspaces and clusters.
#[derive(Clone, Serialize, Deserialize)]
pub struct Root {
    pub folder: PathBuf,
    pub state: Location,
    #[serde(skip)]
    pub credentials: Fields,
}

/// One deployment's part of a store.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    Workspace(String),
    Cluster(String),
}

impl Section {
    pub fn path(&self) -> impl Iterator<Item = &str> {
        let (prefix, name) = match self {
            Self::Workspace(name) => (None, name),
            Self::Cluster(name) => (Some(CLUSTERS), name),
        };
        prefix.into_iter().chain([name.as_str()])
    }
}

impl Home {
    /// The files are asked for their backend only if `--state` does not say.
    pub fn of_terraform(
        global: &Global,
        folder: &Path,
        backend: impl FnOnce() -> Result<Backend>,
    ) -> Result<Self> {
        let root = match given_state(global)? {
            Some(state) => Root::new(folder, state)?,
            None => match backend()? {
                Backend::Folder(path) => Root::new(folder, Location::Folder(folder.join(path)))?,
                Backend::Gcs { url, credentials } => {
                    let state = Location::parse(&url).map_err(failure)?;
                    Root { credentials, ..Root::new(folder, state)? }
                }
            },
        };
        Ok(Self { root, section: Section::Workspace(environment(folder).workspace) })
    }

    pub fn location(&self) -> Location {
        self.section.path().fold(self.root.state.clone(), |above, segment| above.join(segment))
    }
}

impl Root {
    fn new(folder: &Path, state: Location) -> Result<Self> {
        let folder = std::path::absolute(folder).map_err(failure)?;
        Ok(Self { folder, state: absolute(state)?, credentials: Fields::new() })
    }

    /// For a command that reads no files: `--state`, or else `.moorage/` in `folder`.
    pub fn beside(global: &Global, folder: &Path) -> Result<Self> {
        Self::new(folder, given_state(global)?.unwrap_or(Location::Folder(folder.join(".moorage"))))
    }

    /// The store of kOps clusters whose manifests are in `folder`.
    pub fn of_clusters(global: &Global, folder: &Path) -> Result<Self> {
        let from_environment = || {
            let url = std::env::var_os("KOPS_STATE_STORE").filter(|url| !url.is_empty())?;
            let parsed = Location::parse(&url.to_string_lossy());
            Some(parsed.map_err(|error| Problem::new(format!("KOPS_STATE_STORE: {error}"))))
        };
        match given_state(global)?.map(Ok).or_else(from_environment).transpose()? {
            // Not the files' folder: commands with and without files must find one sandbox.
            Some(state) => Self::new(Path::new("."), state),
            None => Self::new(folder, Location::Folder(folder.join(".moorage"))),
        }
    }

    /// The buckets of a sandbox in the process are in its own data, which must then be on disk.
    pub fn sandbox_data(&self) -> PathBuf {
        match &self.state {
            Location::Folder(path) => path.join("_sandbox"),
            _ => self.folder.join(".moorage/_sandbox"),
        }
    }
}

pub fn given_state(global: &Global) -> Result<Option<Location>> {
    let parse = |url: &str| absolute(Location::parse(url).map_err(failure)?);
    global.state.as_deref().map(parse).transpose()
}

fn absolute(location: Location) -> Result<Location> {
    Ok(match location {
        Location::Folder(path) => Location::Folder(std::path::absolute(path).map_err(failure)?),
        bucket => bucket,
    })
}

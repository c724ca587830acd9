//! The seam between the language and whatever downloads modules.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Diagnostic;
use crate::files::{self, Surroundings};

/// Finds the modules whose `source` is not a local folder.
pub trait Packages {
    /// Called once for each distinct `source` and `version`, as written. An error with no span is
    /// shown at the `source` argument.
    fn fetch(&self, source: &str, version: Option<&str>) -> Result<Package, Diagnostic>;
}

/// A downloaded tree of modules.
#[derive(Clone, Debug)]
pub struct Package {
    /// The top of the tree. A relative path starts at the working folder.
    pub root: PathBuf,
    /// Where in the tree the module is; empty for the top.
    pub subfolder: String,
    /// Stands for `root` in spans, such as `acme/network/google@1.2.0`. Two different trees must
    /// not share one, and it must hold no password.
    pub name: String,
}

/// A question to [`Packages`] and its answer, as a snapshot keeps them.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Fetched {
    source: String,
    version: Option<String>,
    /// Relative if it is under the root folder, so that `path.module` survives moving that.
    root: String,
    subfolder: String,
    name: String,
}

impl Fetched {
    pub fn new(
        source: &str,
        version: Option<&str>,
        package: Package,
        around: &Surroundings,
    ) -> Self {
        let root = files::join(&around.working_folder, &package.root.to_string_lossy());
        let inside = root.strip_prefix(&around.root).and_then(|rest| rest.strip_prefix('/'));
        Fetched {
            source: source.into(),
            version: version.map(str::to_owned),
            root: inside.unwrap_or(&root).into(),
            subfolder: package.subfolder,
            name: package.name,
        }
    }

    pub fn answers(&self, source: &str, version: Option<&str>) -> bool {
        self.source == source && self.version.as_deref() == version
    }

    /// The path of the file that spans call `name`, if it is in this package.
    pub fn path_of(&self, name: &str) -> Option<String> {
        Some(files::join(&self.root, name.strip_prefix(&self.name)?.strip_prefix('/')?))
    }

    pub fn folder(self) -> Folder {
        let within = files::clean(&format!("./{}", self.subfolder));
        Folder { package: Some((self.name, self.root)), within }
    }
}

/// Where a module is.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Folder {
    /// Its name and its root.
    package: Option<(String, String)>,
    /// From the package's root, or else from the root folder.
    within: String,
}

impl Default for Folder {
    /// The root folder.
    fn default() -> Self {
        Folder { package: None, within: ".".into() }
    }
}

impl Folder {
    pub fn join(&self, path: &str) -> Self {
        Folder { package: self.package.clone(), within: files::join(&self.within, path) }
    }

    pub fn leaves_its_package(&self) -> bool {
        self.package.is_some() && matches!(self.within.split('/').next(), Some("" | ".."))
    }

    /// For reading, from the root folder.
    pub fn path(&self) -> String {
        files::join(self.package.as_ref().map_or(".", |(_, root)| root), &self.within)
    }

    /// For showing.
    pub fn name(&self) -> String {
        match &self.package {
            Some((name, _)) if self.within == "." => name.clone(),
            Some((name, _)) => format!("{name}/{}", self.within),
            None => self.within.clone(),
        }
    }
}

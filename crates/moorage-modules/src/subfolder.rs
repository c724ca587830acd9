//! A folder inside a package: what follows `//` in a source.

use std::{
    fs,
    path::{Path, PathBuf},
};

use glob::Pattern;
use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};

/// It has no `..`, so it cannot leave its package.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Subfolder(Vec<String>);

impl Subfolder {
    pub fn parse(text: &str) -> Result<Self> {
        let mut names = Vec::new();
        for name in text.split('/') {
            match name {
                "" | "." => {}
                ".." if names.pop().is_some() => {}
                ".." => return Err(Error::new("the folder after // leads out of the package")),
                _ => names.push(name.to_owned()),
            }
        }
        Ok(Self(names))
    }

    /// Takes the subfolder out of `source`, where it stands before the query.
    pub fn split(source: &str) -> Result<(String, Self)> {
        let (path, query) = source.split_at(source.find('?').unwrap_or(source.len()));
        let start = path.find("://").map_or(0, |at| at + "://".len());
        let (package, inside) =
            path.split_at(path[start..].find("//").map_or(path.len(), |at| start + at));
        Ok((format!("{package}{query}"), Self::parse(inside)?))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn join(&self, inner: &Self) -> Self {
        Self([&self.0[..], &inner.0[..]].concat())
    }

    /// Its path from `root`. A name with `*` stands for the one folder that it matches.
    pub fn find(&self, root: &Path) -> Result<PathBuf> {
        let mut found = PathBuf::new();
        for name in &self.0 {
            if name.contains('*') {
                found.push(only_match(&root.join(&found), name)?);
            } else {
                found.push(name);
            }
            if !root.join(&found).is_dir() {
                return Err(Error::new(format!("it has no folder {}", found.display())));
            }
        }
        Ok(found)
    }
}

fn only_match(folder: &Path, name: &str) -> Result<String> {
    let pattern = Pattern::new(name).context(format_args!("{name:?} is not a pattern"))?;
    let entries = fs::read_dir(folder).context(format_args!("cannot read {}", folder.display()))?;
    let mut matches: Vec<_> = (entries.flatten().filter(|entry| entry.path().is_dir()))
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| pattern.matches(name))
        .collect();
    match matches.len() {
        1 => Ok(matches.remove(0)),
        count => Err(Error::new(format!("{name:?} matches {count} folders, and must match one"))),
    }
}

impl TryFrom<String> for Subfolder {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text)
    }
}

impl From<Subfolder> for String {
    fn from(subfolder: Subfolder) -> Self {
        subfolder.0.join("/")
    }
}

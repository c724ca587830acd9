//! Charts and manifests on this machine.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use moorage_engine::CloudError;
use sha2::{Digest, Sha256};

use super::{Text, refusal};
use crate::{Origin, Recipe};

/// A link may lead back to its own folder.
const DEEPEST: usize = 16;

pub(super) enum Local {
    Chart(PathBuf),
    Manifests(PathBuf),
}

/// What `--chart-dir` has to hold for `recipe`.
pub(super) fn layout(Recipe { name, version, origin, .. }: &Recipe) -> String {
    match origin {
        Origin::Chart { repository, chart } => format!(
            "DIR/{name}/ or DIR/{chart}-{version}.tgz is the chart {chart} {version} of {repository}"
        ),
        Origin::Manifests(files) => {
            let urls: Vec<_> = files.iter().map(|file| file.url.as_str()).collect();
            format!("DIR/{name}/ holds {}", urls.join(", "))
        }
        Origin::Local(_) | Origin::None => String::new(),
    }
}

impl Local {
    pub fn at(path: &Path) -> Result<Self, CloudError> {
        fs::metadata(path).map_err(|error| unreadable(path, &error))?;
        let is_chart =
            path.join("Chart.yaml").is_file() || path.extension().is_some_and(|it| it == "tgz");
        Ok(if is_chart { Self::Chart(path.into()) } else { Self::Manifests(path.into()) })
    }

    pub fn in_chart_dir(folder: &Path, recipe: &Recipe) -> Result<Self, CloudError> {
        let Recipe { name, version, origin, .. } = recipe;
        let chart = if let Origin::Chart { chart, .. } = origin { chart } else { name };
        // The last is what `helm pull` calls it.
        let names =
            [name.clone(), format!("{name}-{version}.tgz"), format!("{chart}-{version}.tgz")];
        match names.iter().map(|name| folder.join(name)).find(|path| path.exists()) {
            Some(path) => Self::at(&path),
            None => Err(refusal(format!("--chart-dir {} has nothing for it", folder.display()))
                .hint(format!("see that {}", layout(recipe)))),
        }
    }

    pub fn root(&self) -> &Path {
        let (Self::Chart(root) | Self::Manifests(root)) = self;
        root
    }

    pub fn digest(&self) -> io::Result<String> {
        let root = self.root();
        let (mut digest, mut bytes) = (Sha256::new(), Vec::new());
        for file in files_under(root, DEEPEST)? {
            digest.update(Sha256::digest(
                file.strip_prefix(root).unwrap_or(&file).as_os_str().as_encoded_bytes(),
            ));
            bytes.clear();
            fs::File::open(&file)?.read_to_end(&mut bytes)?;
            digest.update(Sha256::digest(&bytes));
        }
        Ok(hex::encode(&digest.finalize()[..8]))
    }

    pub fn texts(&self) -> Result<Vec<Text>, CloudError> {
        let root = self.root();
        let is_manifest = |file: &PathBuf| {
            let has_objects = file
                .extension()
                .is_some_and(|it| ["yaml", "yml", "json"].iter().any(|end| it == *end));
            file == root || (has_objects && file.file_stem().is_none_or(|it| it != "kustomization"))
        };
        let read = |file: PathBuf| {
            let yaml = fs::read_to_string(&file).map_err(|error| unreadable(&file, &error))?;
            Ok(Text { name: file.display().to_string(), yaml })
        };
        let files = files_under(root, DEEPEST).map_err(|error| unreadable(root, &error))?;
        files.into_iter().filter(is_manifest).map(read).collect()
    }
}

/// In order, and without the hidden ones.
fn files_under(path: &Path, depth: usize) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let depth = depth
        .checked_sub(1)
        .ok_or_else(|| io::Error::other("its folders are nested too deeply"))?;
    let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    let inside = |entry: &fs::DirEntry| match entry.file_type()?.is_file() {
        true => Ok(vec![entry.path()]),
        false => files_under(&entry.path(), depth),
    };
    let inside: io::Result<Vec<_>> = entries.iter().map(inside).collect();
    Ok(inside?.concat())
}

fn unreadable(path: &Path, error: &io::Error) -> CloudError {
    refusal(format!("cannot read {}: {error}", path.display()))
}

//! Where text comes from: a folder on disk, or a snapshot of what was read from one.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use uuid::Uuid;

use crate::packages::Fetched;
use crate::{Diagnostic, Packages, limits};

/// Everything outside itself that a configuration can see. Each answer is remembered, so a file
/// that changes meanwhile does not change the configuration. Clones share one memory.
#[derive(Clone)]
pub struct Files {
    /// `None` when replaying a snapshot.
    disk: Option<PathBuf>,
    packages: Option<Arc<dyn Packages + Send + Sync>>,
    seen: Arc<Mutex<Snapshot>>,
}

/// All that a [`Files`] was asked so far, with the clock and the seed that `timestamp` and `uuid`
/// use. It holds whatever `file` read, so store it as a secret.
#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    version: FormatVersion,
    surroundings: Surroundings,
    contents: BTreeMap<String, Result<Contents, String>>,
    kinds: BTreeMap<String, Result<Kind, String>>,
    listings: BTreeMap<String, Result<Listing, String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    packages: Vec<Fetched>,
    #[serde(skip)]
    bytes_read: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Surroundings {
    /// Absolute, as are the next two.
    pub root: String,
    pub working_folder: String,
    pub home: Option<String>,
    pub time: jiff::Timestamp,
    pub seed: Uuid,
}

/// What a path leads to, after symbolic links.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Missing,
    File,
    Folder,
    Special,
}

pub(crate) type Listing = Arc<BTreeMap<String, Kind>>;

#[derive(Clone)]
struct Contents(Arc<[u8]>);

impl Files {
    /// Reads from `root`, which relative paths start at.
    pub fn folder(root: impl AsRef<Path>) -> Self {
        let text = |path: &Path| clean(&path.to_string_lossy());
        let working_folder = std::env::current_dir().unwrap_or_default();
        let root = working_folder.join(root);
        let surroundings = Surroundings {
            root: text(&root),
            working_folder: text(&working_folder),
            home: std::env::home_dir().as_deref().map(text),
            time: jiff::Timestamp::now(),
            seed: Uuid::new_v4(),
        };
        let seen = Snapshot {
            version: FormatVersion,
            surroundings,
            contents: BTreeMap::new(),
            kinds: BTreeMap::new(),
            listings: BTreeMap::new(),
            packages: Vec::new(),
            bytes_read: 0,
        };
        Files { disk: Some(root), packages: None, seen: Arc::new(Mutex::new(seen)) }
    }

    /// One file that is on no disk, and nothing else.
    pub fn only(name: &str, text: &str) -> Self {
        let mut seen = Self::folder(".").snapshot();
        let listing = BTreeMap::from([(name.to_owned(), Kind::File)]);
        seen.listings.insert(clean("."), Ok(listing.into()));
        seen.contents.insert(clean(name), Ok(Contents(text.as_bytes().into())));
        Self::from_snapshot(seen)
    }

    /// Lets `module` blocks have sources that are not local folders. A snapshot never asks it.
    #[must_use]
    pub fn with_packages(self, packages: Arc<dyn Packages + Send + Sync>) -> Self {
        Files { packages: self.disk.is_some().then_some(packages), ..self }
    }

    /// Gives the answers in `snapshot`, and never touches the disk.
    pub fn from_snapshot(snapshot: Snapshot) -> Self {
        Files { disk: None, packages: None, seen: Arc::new(Mutex::new(snapshot)) }
    }

    /// Take it after evaluating, so that it holds what `file` and its relatives read.
    pub fn snapshot(&self) -> Snapshot {
        self.seen().clone()
    }

    /// The text that the spans in file `name` count bytes of: without a byte order mark, and with
    /// `\n` line ends. `None` for a variables file that may hold a sensitive value.
    pub fn text(&self, name: &str) -> Option<String> {
        let seen = self.seen();
        let in_packages = seen.packages.iter().filter_map(|package| package.path_of(name));
        let mut paths = in_packages.chain([name.to_owned()]);
        let contents = paths.find_map(|path| seen.contents.get(&path))?.as_ref().ok()?;
        Some(source_text(&String::from_utf8_lossy(&contents.0)))
    }

    pub(crate) fn package(
        &self,
        source: &str,
        version: Option<&str>,
    ) -> Result<Fetched, Diagnostic> {
        if let Some(known) =
            self.seen().packages.iter().find(|known| known.answers(source, version))
        {
            return Ok(known.clone());
        }
        // The source is not quoted: one for git may hold a password.
        let packages = self.packages.as_ref().ok_or_else(|| {
            Diagnostic::error("modules from a registry, git or a URL cannot be fetched here")
        })?;
        let package = packages.fetch(source, version)?;
        let fetched = Fetched::new(source, version, package, &self.surroundings());
        self.seen().packages.push(fetched.clone());
        Ok(fetched)
    }

    pub(crate) fn surroundings(&self) -> Surroundings {
        self.seen().surroundings.clone()
    }

    pub(crate) fn read(&self, path: &str) -> Result<Arc<[u8]>, String> {
        let mut seen = self.seen();
        let Snapshot { contents, bytes_read, .. } = &mut *seen;
        let contents = self.remember(contents, path, |path| {
            // Opening a pipe or a device could block for ever.
            match kind_on_disk(path)? {
                Kind::Folder => return Err("it is a folder".into()),
                Kind::Special => return Err("it is not a regular file".into()),
                Kind::File | Kind::Missing => {}
            }
            if *bytes_read > limits::TOTAL_FILE_SIZE {
                let limit = limits::TOTAL_FILE_SIZE >> 20;
                return Err(format!("the files together pass the limit of {limit} MiB"));
            }
            let bytes = read_from_disk(path)?;
            *bytes_read += bytes.len();
            Ok(Contents(bytes))
        });
        Ok(contents?.0)
    }

    /// Reads a variables file, which may be a pipe. A `secret` one is not remembered, so it is in
    /// no snapshot and no error can quote it.
    pub(crate) fn read_variables(&self, path: &str, secret: bool) -> Result<Arc<[u8]>, String> {
        let mut forgotten = BTreeMap::new();
        let mut seen = self.seen();
        let memory = if secret { &mut forgotten } else { &mut seen.contents };
        Ok(self.remember(memory, path, |path| read_from_disk(path).map(Contents))?.0)
    }

    pub(crate) fn kind(&self, path: &str) -> Result<Kind, String> {
        self.remember(&mut self.seen().kinds, path, kind_on_disk)
    }

    pub(crate) fn list(&self, folder: &str) -> Result<Listing, String> {
        self.remember(&mut self.seen().listings, folder, |folder| {
            let mut listing = BTreeMap::new();
            for entry in fs::read_dir(folder).map_err(explain)? {
                let entry = entry.map_err(explain)?;
                let kind = kind_on_disk(&entry.path()).unwrap_or(Kind::Special);
                listing.insert(entry.file_name().to_string_lossy().into_owned(), kind);
                if listing.len() > limits::FOLDER_ENTRIES {
                    let limit = limits::FOLDER_ENTRIES;
                    return Err(format!("it has more than the limit of {limit} entries"));
                }
            }
            Ok(Arc::new(listing))
        })
    }

    fn remember<T: Clone>(
        &self,
        memory: &mut BTreeMap<String, Result<T, String>>,
        path: &str,
        look: impl FnOnce(&Path) -> Result<T, String>,
    ) -> Result<T, String> {
        let path = clean(path);
        match (memory.get(&path), &self.disk) {
            (Some(answer), _) => answer.clone(),
            (None, None) => Err("it was not read when the plan was saved".into()),
            (None, Some(root)) => {
                let answer = look(&root.join(&path));
                memory.insert(path, answer.clone());
                answer
            }
        }
    }

    fn seen(&self) -> MutexGuard<'_, Snapshot> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn kind_on_disk(path: &Path) -> Result<Kind, String> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => Ok(Kind::File),
        Ok(metadata) if metadata.is_dir() => Ok(Kind::Folder),
        Ok(_) => Ok(Kind::Special),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Kind::Missing),
        Err(error) => Err(explain(error)),
    }
}

fn read_from_disk(path: &Path) -> Result<Arc<[u8]>, String> {
    let mut bytes = Vec::new();
    let file = fs::File::open(path).map_err(explain)?;
    file.take(limits::FILE_SIZE as u64 + 1).read_to_end(&mut bytes).map_err(explain)?;
    if bytes.len() > limits::FILE_SIZE {
        return Err(format!("it is larger than the limit of {} MiB", limits::FILE_SIZE >> 20));
    }
    Ok(bytes.into())
}

fn explain(error: io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "it does not exist".into(),
        io::ErrorKind::NotADirectory => "it is not a folder".into(),
        _ => error.to_string(),
    }
}

/// A lone carriage return ends a line too, as an editor shows it. Otherwise a comment would swallow
/// the lines after it, and what they declare would be deleted.
pub(crate) fn source_text(raw: &str) -> String {
    raw.strip_prefix('\u{feff}').unwrap_or(raw).replace("\r\n", "\n").replace('\r', "\n")
}

/// Removes `.`, `..` and doubled slashes by looking at the text alone, as Terraform does.
pub(crate) fn clean(path: &str) -> String {
    let absolute = path.starts_with('/');
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            ".." if absolute => {}
            _ => parts.push(part),
        }
    }
    match parts.join("/") {
        joined if absolute => format!("/{joined}"),
        joined if joined.is_empty() => ".".into(),
        joined => joined,
    }
}

pub(crate) fn join(folder: &str, path: &str) -> String {
    if path.starts_with('/') { clean(path) } else { clean(&format!("{folder}/{path}")) }
}

impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Files").field("disk", &self.disk).field("seen", &self.seen).finish()
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("files", &self.contents.keys()).finish_non_exhaustive()
    }
}

impl Serialize for Contents {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Contents {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?);
        Ok(Contents(bytes.map_err(de::Error::custom)?.into()))
    }
}

/// The version of the stored forms of [`Snapshot`] and [`Variables`](crate::Variables).
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "u32", try_from = "u32")]
pub(crate) struct FormatVersion;

impl From<FormatVersion> for u32 {
    fn from(_: FormatVersion) -> u32 {
        1
    }
}

impl TryFrom<u32> for FormatVersion {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        if version != u32::from(FormatVersion) {
            return Err(format!("format version {version} needs a newer moorage"));
        }
        Ok(FormatVersion)
    }
}

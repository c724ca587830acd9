//! `moorage.lock.json`: what each source and constraint came to.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, Permissions},
    io::{self, ErrorKind, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    constraint::{Constraint, Version},
    error::{Context, Error, Result},
    git::Commit,
    subfolder::Subfolder,
    tree::Digest,
};

pub(crate) const FILE_NAME: &str = "moorage.lock.json";
const FORMAT: u64 = 1;

/// What a module block asks for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Request {
    pub source: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub constraint: String,
}

impl Request {
    fn address(&self) -> &str {
        self.source.split_once('?').map_or(&self.source, |(address, _)| address)
    }
}

/// What it was given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pin {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<Commit>,
    /// Where in the package the server said that the module is.
    #[serde(default, skip_serializing_if = "Subfolder::is_empty")]
    pub subfolder: Subfolder,
    pub digest: Digest,
}

#[derive(Serialize, Deserialize)]
struct Document {
    format_version: u64,
    modules: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    request: Request,
    #[serde(flatten)]
    pin: Pin,
}

type Pins = BTreeMap<Request, Pin>;

pub(crate) struct Lock {
    path: PathBuf,
    /// As the file has them.
    stored: Pins,
    /// What this run has resolved.
    used: Pins,
    /// What it asked for, with or without success.
    asked: BTreeSet<Request>,
}

impl Lock {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        let stored = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Pins::new()),
            Err(error) => Err(Error::new(error.to_string())),
            Ok(text) => parse(text.trim_start_matches('\u{feff}')),
        };
        let stored = stored.map_err(|error| {
            (error.within(format_args!("cannot read {}", path.display())))
                .hint("restore it, or delete it to choose every module's version afresh")
        })?;
        Ok(Self { path, stored, used: Pins::new(), asked: BTreeSet::new() })
    }

    /// The pin of this very request, or else the newest of its source that `constraint` allows.
    /// In an upgrade, only what this run chose for this very request counts.
    pub fn find(
        &mut self,
        request: &Request,
        constraint: &Constraint,
        upgrade: bool,
    ) -> Option<Pin> {
        self.asked.insert(request.clone());
        if upgrade || self.used.contains_key(request) {
            return self.used.get(request).cloned();
        }
        let is_allowed = |pin: &&Pin| pin.version.as_ref().is_none_or(|v| constraint.allows(v));
        let related = || {
            let pins = self.stored.iter().filter(|(other, _)| other.source == request.source);
            let versions = pins.filter_map(|(_, pin)| Some((pin.version.as_ref()?, pin)));
            let allowed = versions.filter(|(version, _)| constraint.allows(version));
            allowed.max_by(|a, b| a.0.compare(b.0)).map(|(_, pin)| pin)
        };
        self.stored.get(request).filter(is_allowed).or_else(related).cloned()
    }

    pub fn record(&mut self, request: Request, pin: Pin) {
        self.used.insert(request, pin);
    }

    /// A pin goes only when another request for its package has taken its place. A run may not
    /// load every module, or may take one from a folder, and that must not cost it its pin.
    pub fn save(&mut self) -> Result<()> {
        let mut pins = self.stored.clone();
        pins.retain(|request, _| {
            self.asked.contains(request)
                || !self.used.keys().any(|used| used.address() == request.address())
        });
        pins.extend(self.used.clone());
        if pins == self.stored {
            return Ok(());
        }
        write(&self.path, &pins).map_err(|error| Error {
            message: format!("cannot write {}: {error}", self.path.display()),
            hint: Some("until it is written, every run chooses and fetches modules again".into()),
            is_warning: matches!(
                error.kind(),
                ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
            ),
        })?;
        self.stored = pins;
        Ok(())
    }
}

fn parse(text: &str) -> Result<Pins> {
    #[derive(Deserialize)]
    struct Header {
        format_version: u64,
    }

    if text.trim().is_empty() {
        return Ok(Pins::new());
    }
    let Header { format_version: format } = serde_json::from_str(text).context("it is damaged")?;
    if format > FORMAT {
        return Err(Error::new(format!("it has format {format}, and this moorage reads {FORMAT}"))
            .hint("a newer moorage wrote it: upgrade moorage"));
    }
    let document: Document = serde_json::from_str(text).context("it is damaged")?;
    let mut pins = Pins::new();
    for Entry { request, pin } in document.modules {
        // A merge that kept both sides leaves two.
        if pins.insert(request.clone(), pin.clone()).is_some_and(|other| other != pin) {
            return Err(Error::new(format!("it has two pins for {}", request.address())));
        }
    }
    Ok(pins)
}

fn write(path: &Path, pins: &Pins) -> io::Result<()> {
    let modules = pins.clone().into_iter().map(|(request, pin)| Entry { request, pin }).collect();
    let text = serde_json::to_string_pretty(&Document { format_version: FORMAT, modules })?;
    let mut file = tempfile::Builder::new()
        .prefix(".moorage.lock")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
    writeln!(file, "{text}")?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

//! The modules of one run: from an override, else by the lock and the cache, else fetched.

use std::{
    panic,
    path::{self, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
};

use crate::{
    cache::Cache,
    constraint::Constraint,
    error::{Context, Error, Result},
    fetch::fetch,
    lock::{Lock, Pin, Request},
    overrides::Overrides,
    source::{Origin, Source},
    subfolder::Subfolder,
};

/// Looks up an environment variable.
pub type Environment = Box<dyn Fn(&str) -> Option<String> + Send + Sync>;

pub struct Options {
    /// The root module, beside whose files the lock file is kept.
    pub folder: PathBuf,
    /// Addresses, each with the folder that stands for its package.
    pub overrides: Vec<(String, PathBuf)>,
    /// See [`default_cache`](crate::default_cache).
    pub cache: PathBuf,
    /// Choose afresh, whatever the lock file says.
    pub upgrade: bool,
    /// Contact nothing but this machine.
    pub loopback_only: bool,
    /// Gives `TF_TOKEN_host` and `MOORAGE_REGISTRY`.
    pub environment: Environment,
}

impl Options {
    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        (self.environment)(name).filter(|value| !value.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Package {
    /// The whole package, within which its modules may refer to each other. It is absolute.
    pub root: PathBuf,
    /// The module's folder, from `root`. Empty for the root itself.
    pub subfolder: PathBuf,
    /// For people, and the same on every machine: `acme/network/google@1.2.3`.
    pub name: String,
}

/// Its calls block, but are safe inside an async runtime.
pub struct Modules {
    options: Options,
    overrides: Mutex<Overrides>,
    lock: Mutex<Lock>,
}

impl Modules {
    /// Reads the lock file, and checks the overrides.
    pub fn new(mut options: Options) -> Result<Self> {
        for folder in [&mut options.folder, &mut options.cache] {
            *folder = path::absolute(folder.join(".")).context("cannot find the current folder")?;
        }
        let overrides = Mutex::new(Overrides::parse(&options.overrides)?);
        let lock = Mutex::new(Lock::read(&options.folder)?);
        Ok(Self { options, overrides, lock })
    }

    /// Finds the package of a module block's `source` and `version`. Local paths are not for this.
    pub fn resolve(&self, source: &str, version: Option<&str>) -> Result<Package> {
        let Source { origin, subfolder } = Source::parse(source)?;
        let version = version.unwrap_or_default().trim();
        if !version.is_empty() && !matches!(origin, Origin::Registry(_)) {
            return Err(Error::new("only a module from a registry has a version")
                .hint("remove it; a git source chooses a tag with ?ref="));
        }
        let constraint = Constraint::parse(version)?;
        if let Some(folder) = locked(&self.overrides).find(&origin) {
            return package(folder, &subfolder, origin.name());
        }

        let request = Request { source: origin.key(), constraint: version.to_owned() };
        let cache = Cache::new(&self.options.cache);
        let mut lock = locked(&self.lock);
        let pin = match lock.find(&request, &constraint, self.options.upgrade) {
            Some(pin) if cache.path(&pin.digest).is_dir() => pin,
            pinned => self.fetch(&origin, &constraint, pinned.as_ref())?,
        };
        lock.record(request, pin.clone());
        package(cache.path(&pin.digest), &pin.subfolder.join(&subfolder), name(&origin, &pin))
    }

    /// Writes the lock file if it has changed. In a read-only folder the error is a warning.
    pub fn save(&self) -> Result<()> {
        locked(&self.lock).save()
    }

    /// The addresses of the overrides that no source has matched.
    pub fn unused_overrides(&self) -> Vec<String> {
        locked(&self.overrides).unused()
    }

    /// On a thread of its own, since blocking HTTP panics on one of an async runtime.
    fn fetch(&self, origin: &Origin, constraint: &Constraint, pinned: Option<&Pin>) -> Result<Pin> {
        let work = || fetch(origin, constraint, pinned, &self.options);
        let outcome = thread::scope(|scope| scope.spawn(work).join());
        outcome.unwrap_or_else(|cause| panic::resume_unwind(cause)).map_err(|error| {
            let address = origin.address();
            (error.within(format_args!("cannot fetch {}", origin.name())))
                .hint(format!("if you have a copy of it, pass --module-dir {address}=DIR"))
        })
    }
}

fn package(root: PathBuf, subfolder: &Subfolder, name: String) -> Result<Package> {
    match subfolder.find(&root) {
        Ok(subfolder) => Ok(Package { root, subfolder, name }),
        Err(error) => Err(error.within(format_args!("cannot use {name}"))),
    }
}

fn name(origin: &Origin, pin: &Pin) -> String {
    let name = origin.name();
    match (&pin.version, origin.reference(), &pin.commit) {
        (Some(version), ..) => format!("{name}@{version}"),
        (_, Some(reference), _) => format!("{name}@{reference}"),
        (.., Some(commit)) => format!("{name}@{}", commit.short()),
        _ => name,
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

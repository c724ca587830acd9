//! Packages by digest. One appears by a single rename, so it is there whole or not at all.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{
    error::{Context, Error, Result},
    tree::{self, Digest},
};

const VARIABLE: &str = "MOORAGE_CACHE_DIR";
/// By this age, a download belongs to a run that was killed.
const ABANDONED: Duration = Duration::from_secs(24 * 3600);

/// `MOORAGE_CACHE_DIR`, or `moorage` in the user's cache folder. `None` for a user with no home.
pub fn default_cache(environment: &dyn Fn(&str) -> Option<String>) -> Option<PathBuf> {
    let path = |name| environment(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    path(VARIABLE).or_else(|| {
        let xdg = path("XDG_CACHE_HOME").filter(|folder| folder.is_absolute());
        Some(xdg.or_else(|| Some(path("HOME")?.join(".cache")))?.join("moorage"))
    })
}

pub(crate) struct Cache(PathBuf);

impl Cache {
    pub fn new(folder: &Path) -> Self {
        Self(folder.join("modules-v1"))
    }

    pub fn path(&self, digest: &Digest) -> PathBuf {
        self.0.join(digest.hex())
    }

    /// Keeps what `fill` puts in an empty folder.
    pub fn store<T>(&self, fill: impl FnOnce(&Path) -> Result<T>) -> Result<(Digest, T)> {
        let unwritable = |error| {
            Error::new(format!("cannot write to {}: {error}", self.0.display()))
                .hint(format!("set {VARIABLE} to a folder that you can write to"))
        };
        let downloads = self.0.join("downloads");
        fs::create_dir_all(&downloads).map_err(unwritable)?;
        sweep(&downloads);
        let private = Permissions::from_mode(0o700);
        let download = tempfile::Builder::new()
            .permissions(private)
            .tempdir_in(downloads)
            .map_err(unwritable)?;
        let package = download.path().join("package");
        fs::create_dir(&package).map_err(unwritable)?;

        let filled = fill(&package)?;
        let digest = tree::seal(&package).context("the package is refused")?;
        let path = self.path(&digest);
        match fs::rename(package, &path) {
            Err(error) if !path.is_dir() => Err(unwritable(error)),
            // If another run was first, it stored the same content.
            _ => Ok((digest, filled)),
        }
    }
}

/// A failure costs only disk space, so it stops nothing.
fn sweep(downloads: &Path) {
    for entry in fs::read_dir(downloads).into_iter().flatten().flatten() {
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED)) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

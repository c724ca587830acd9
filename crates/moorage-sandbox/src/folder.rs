//! The data folder: one versioned document, replaced atomically, under a lock, and the large
//! objects that it names.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::simulation::World;

/// Version 2 added AWS, which an older program would drop when it saved.
const FORMAT_VERSION: u64 = 2;
/// The data holds keys and stored objects.
const PRIVATE: u32 = 0o600;

#[derive(Serialize, Deserialize)]
struct Stored<W> {
    format_version: u64,
    world: W,
}

#[derive(Deserialize)]
struct Header {
    format_version: u64,
}

pub struct Folder {
    data: PathBuf,
    objects: PathBuf,
    lock: File,
}

impl Folder {
    /// Takes the folder for this sandbox. The system frees the lock if the process is killed.
    pub fn lock(dir: &Path) -> Result<Self, Error> {
        let unusable = |source| Error::Io { path: dir.to_owned(), source };
        fs::create_dir_all(dir).map_err(unusable)?;
        let lock = File::create(dir.join("sandbox.lock")).map_err(unusable)?;
        match lock.try_lock() {
            Ok(()) => {
                Ok(Self { data: dir.join("sandbox.json"), objects: dir.join("objects"), lock })
            }
            Err(TryLockError::WouldBlock) => Err(Error::Locked { dir: dir.to_owned() }),
            Err(TryLockError::Error(source)) => Err(unusable(source)),
        }
    }

    pub fn load(&self) -> Result<World, Error> {
        let path = || self.data.clone();
        let bytes = match fs::read(&self.data) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(World::default()),
            Err(source) => return Err(Error::Io { path: path(), source }),
        };
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let corrupt =
            |error: serde_json::Error| Error::Corrupt { path: path(), cause: error.to_string() };
        let found = serde_json::from_slice::<Header>(bytes).map_err(corrupt)?.format_version;
        if found > FORMAT_VERSION {
            return Err(Error::Newer { path: path(), found, supported: FORMAT_VERSION });
        }
        let mut world = serde_json::from_slice::<Stored<World>>(bytes).map_err(corrupt)?.world;
        world.storage.fill(|number| {
            let path = self.objects.join(number.to_string());
            fs::read(&path).map(Into::into).map_err(|source| Error::Io { path, source })
        })?;
        Ok(world)
    }

    pub fn save(&self, world: &World) -> io::Result<()> {
        let large = world.storage.large();
        for (number, bytes) in &large {
            let path = self.objects.join(number.to_string());
            if !path.exists() {
                fs::create_dir_all(&self.objects)?;
                replace(&path, bytes)?;
            }
        }
        let stored = Stored { format_version: FORMAT_VERSION, world };
        replace(&self.data, &serde_json::to_vec(&stored)?)?;
        // The change is saved. A file that stays is only waste, and is tried again next time.
        for file in fs::read_dir(&self.objects).into_iter().flatten().flatten() {
            let number = file.file_name().to_str().and_then(|name| name.parse().ok());
            if number.is_some_and(|number| !large.contains_key(&number)) {
                let _ = fs::remove_file(file.path());
            }
        }
        Ok(())
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = path.with_added_extension("new");
    let mut file =
        File::options().write(true).create(true).truncate(true).mode(PRIVATE).open(&draft)?;
    // A draft that a killed run left keeps its own mode.
    file.set_permissions(Permissions::from_mode(PRIVATE))?;
    file.write_all(bytes)?;
    file.sync_data()?;
    fs::rename(draft, path)
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being spawned shares the descriptor.
        let _ = self.lock.unlock();
    }
}

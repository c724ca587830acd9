//! A member's disk: a folder of data for each lineage, and a note of which one it serves.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use crate::{
    Error,
    charter::{Charter, Founding, Lineage},
};

const NOTE: &str = "charter.json";
const DATA: &str = "data-";

pub(crate) struct Disk<'a>(pub &'a Path);

impl Disk<'_> {
    pub fn data(&self, lineage: Lineage) -> PathBuf {
        self.0.join(format!("{DATA}{}", lineage.0))
    }

    /// etcd makes its log's folder by a rename, so a folder that is there is whole.
    pub fn has_data(&self, lineage: Lineage) -> Result<bool, Error> {
        let log = self.data(lineage).join("member/wal");
        log.try_exists().map_err(Error::file("look for", &log))
    }

    /// An empty folder for what is on its way to or from the store.
    pub fn scratch(&self) -> Result<PathBuf, Error> {
        let path = self.0.join("scratch");
        remove(&path)?;
        fs::create_dir(&path).map_err(Error::file("make", &path))?;
        Ok(path)
    }

    /// The etcd that this member last served, if its data is here.
    pub fn held(&self) -> Result<Option<Founding>, Error> {
        let path = self.0.join(NOTE);
        let Some(bytes) = if_present(fs::read(&path)).map_err(Error::file("read", &path))? else {
            return Ok(None);
        };
        match Charter::parse(&bytes, &path.display().to_string())?.current {
            Some(founding) if self.has_data(founding.lineage)? => Ok(Some(founding)),
            _ => Ok(None),
        }
    }

    /// Notes that `founding` is served. Of other data, only what was served before it stays.
    pub fn hold(&self, founding: &Founding) -> Result<(), Error> {
        let before = self.held()?;
        if before.as_ref() == Some(founding) {
            return Ok(());
        }
        let charter = Charter { current: Some(founding.clone()), pending: None };
        let path = self.0.join(NOTE);
        replace(&path, &charter.to_bytes()).map_err(Error::file("write", &path))?;
        // With no note to go by, nothing here is known to be out of date.
        let Some(before) = before else { return Ok(()) };
        let kept = [self.data(founding.lineage), self.data(before.lineage)];
        for entry in fs::read_dir(self.0).map_err(Error::file("list", self.0))?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(DATA)
                && !kept.contains(&entry.path())
            {
                remove(&entry.path())?;
            }
        }
        Ok(())
    }

    /// Moves data that etcd will not take out of its way.
    pub fn set_aside(&self, lineage: Lineage) -> Result<(), Error> {
        let (data, aside) = (self.data(lineage), self.0.join("set-aside"));
        remove(&aside)?;
        fs::rename(&data, aside).map_err(Error::file("move", &data))
    }
}

pub(crate) fn remove(folder: &Path) -> Result<(), Error> {
    if_present(fs::remove_dir_all(folder)).map(drop).map_err(Error::file("remove", folder))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let staged = path.with_extension("new");
    let mut file = File::create(&staged)?;
    file.write_all(bytes)?;
    file.sync_all()?;
    fs::rename(staged, path)?;
    path.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

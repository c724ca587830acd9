//! The files of a fetched package: their limits, their links and their digest.

use std::{
    fs::{self, File},
    io::{self, Read},
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Component, Path},
};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::error::Error;

const MAX_DEPTH: usize = 64;

/// Of the names, content and execute bits of a package's files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Digest([u8; 32]);

impl Digest {
    pub fn hex(&self) -> String {
        hex::encode(self.0)
    }
}

impl TryFrom<String> for Digest {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        let bytes = || hex::decode(text.strip_prefix("sha256:")?).ok()?.try_into().ok();
        bytes().map(Self).ok_or_else(|| Error::new(format!("{text:?} is not a digest")))
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        format!("sha256:{}", digest.hex())
    }
}

/// How much more a package may hold.
pub(crate) struct Budget {
    pub bytes: u64,
    pub entries: u64,
}

impl Budget {
    pub const FULL: Self = Self { bytes: 1 << 30, entries: 100_000 };

    pub fn spend(&mut self, entries: u64, bytes: u64) -> io::Result<()> {
        let left = self.entries.checked_sub(entries).zip(self.bytes.checked_sub(bytes));
        (self.entries, self.bytes) = left.ok_or_else(|| {
            let (size, count) = (Self::FULL.bytes >> 20, Self::FULL.entries);
            io::Error::other(format!("it holds more than {size} MiB or {count} files"))
        })?;
        Ok(())
    }
}

/// Removes git's own files from the package at `root`, checks the rest, and digests it.
pub(crate) fn seal(root: &Path) -> io::Result<Digest> {
    let mut walk = Walk { root, hasher: Sha256::new(), budget: Budget::FULL };
    walk.folder(Path::new(""), 0)?;
    Ok(Digest(walk.hasher.finalize().into()))
}

struct Walk<'a> {
    root: &'a Path,
    hasher: Sha256,
    budget: Budget,
}

impl Walk<'_> {
    fn folder(&mut self, folder: &Path, depth: usize) -> io::Result<()> {
        if depth > MAX_DEPTH {
            return Err(io::Error::other(format!("its folders nest more than {MAX_DEPTH} deep")));
        }
        let mut entries = fs::read_dir(self.root.join(folder))?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let (path, metadata) = (folder.join(entry.file_name()), entry.metadata()?);
            self.budget.spend(1, metadata.len())?;
            match (entry.file_name() == ".git", metadata.is_dir()) {
                (true, true) => fs::remove_dir_all(entry.path())?,
                (true, false) => fs::remove_file(entry.path())?,
                (false, true) => self.folder(&path, depth + 1)?,
                (false, false) if metadata.is_symlink() => {
                    let target = fs::read_link(entry.path())?;
                    if !stays_inside(&target, depth) {
                        let link = path.display();
                        return Err(io::Error::other(format!(
                            "the link {link} may lead out of it"
                        )));
                    }
                    self.add(b'l', &path, target.as_os_str().as_bytes())?;
                }
                (false, false) => {
                    let kind = if metadata.permissions().mode() & 0o100 == 0 { b'f' } else { b'x' };
                    self.add(kind, &path, File::open(entry.path())?)?;
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, kind: u8, path: &Path, mut content: impl Read) -> io::Result<()> {
        let (mut hasher, mut buffer) = (Sha256::new(), [0; 16 << 10]);
        while let count @ 1.. = content.read(&mut buffer)? {
            hasher.update(&buffer[..count]);
        }
        for part in [&[kind], path.as_os_str().as_bytes(), &[0], &hasher.finalize()] {
            self.hasher.update(part);
        }
        Ok(())
    }
}

/// `..` may only lead a target: after a name, which may be a link, there is no telling where it goes.
fn stays_inside(target: &Path, depth: usize) -> bool {
    let steps = || target.components().filter(|step| *step != Component::CurDir);
    let ups = steps().take_while(|step| *step == Component::ParentDir).count();
    ups <= depth && steps().skip(ups).all(|step| matches!(step, Component::Normal(_)))
}

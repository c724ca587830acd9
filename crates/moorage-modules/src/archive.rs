//! Unpacks tar.gz and zip archives. Nothing in one can write outside its folder.

use std::{
    fs::{self, File},
    io::{self, Cursor, Read},
    os::unix::fs::{OpenOptionsExt, symlink},
    path::{Component, Path, PathBuf},
};

use flate2::read::MultiGzDecoder;
use tar::EntryType;

use crate::tree::Budget;

const MAX_LINK: u64 = 4096;
/// A header, a long name and padding.
const TAR_OVERHEAD: u64 = 2048;

/// The format is told from the content, since servers name archives as they like.
pub(crate) fn unpack(archive: &[u8], root: &Path, budget: Budget) -> io::Result<()> {
    let mut unpacker = Unpacker { root, budget, links: Vec::new() };
    match archive {
        [0x1f, 0x8b, ..] => unpacker.tar(MultiGzDecoder::new(archive))?,
        [b'P', b'K', ..] => unpacker.zip(archive)?,
        _ => return Err(io::Error::other("it is neither tar.gz nor zip")),
    }
    unpacker.make_links()
}

struct Unpacker<'a> {
    root: &'a Path,
    budget: Budget,
    /// Made last, so that no file is written through one.
    links: Vec<(PathBuf, PathBuf)>,
}

impl Unpacker<'_> {
    fn tar(&mut self, stream: impl Read) -> io::Result<()> {
        let limit = self.budget.bytes + self.budget.entries * TAR_OVERHEAD;
        let mut archive = tar::Archive::new(stream.take(limit));
        for entry in archive.entries()? {
            let mut entry = entry?;
            let name = entry.path()?.into_owned();
            let path = self.admit(&name)?;
            let target = entry.link_name()?.unwrap_or_default().into_owned();
            let mode = entry.header().mode().unwrap_or(0);
            match entry.header().entry_type() {
                EntryType::Directory => fs::create_dir_all(path)?,
                EntryType::Regular | EntryType::Continuous => {
                    self.write(&path, mode, &mut entry)?
                }
                EntryType::Link => self.write(&path, mode, File::open(self.inside(&target)?)?)?,
                EntryType::Symlink => self.links.push((path, target)),
                EntryType::XGlobalHeader => {}
                _ => {
                    return Err(io::Error::other(format!(
                        "{name:?} is not a file, folder or link"
                    )));
                }
            }
        }
        // Reaching the end checks gzip's checksum, and shows that the limit cut nothing off.
        let mut rest = archive.into_inner();
        io::copy(&mut rest, &mut io::sink())?;
        self.budget.spend(0, if rest.limit() == 0 { limit } else { 0 })
    }

    fn zip(&mut self, archive: &[u8]) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(Cursor::new(archive))?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index)?;
            let path = self.admit(Path::new(&entry.name()?.replace('\\', "/")))?;
            if entry.is_dir() {
                fs::create_dir_all(path)?;
            } else if entry.is_symlink() {
                self.links.push((path, io::read_to_string(entry.take(MAX_LINK))?.into()));
            } else {
                self.write(&path, entry.unix_mode().unwrap_or(0), entry)?;
            }
        }
        Ok(())
    }

    fn admit(&mut self, name: &Path) -> io::Result<PathBuf> {
        self.budget.spend(1, 0)?;
        self.inside(name)
    }

    fn inside(&self, name: &Path) -> io::Result<PathBuf> {
        if name.components().all(|step| matches!(step, Component::Normal(_) | Component::CurDir)) {
            return Ok(self.root.join(name));
        }
        Err(io::Error::other(format!("{name:?} leads out of it")))
    }

    fn write(&mut self, path: &Path, mode: u32, content: impl Read) -> io::Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(self.root))?;
        let mode = if mode & 0o100 == 0 { 0o644 } else { 0o755 };
        let mut file =
            File::options().write(true).create(true).truncate(true).mode(mode).open(path)?;
        let size = io::copy(&mut content.take(self.budget.bytes + 1), &mut file)?;
        self.budget.spend(0, size)
    }

    fn make_links(self) -> io::Result<()> {
        for (path, target) in &self.links {
            let mut above = path.ancestors().take_while(|folder| *folder != self.root);
            if above.any(Path::is_symlink) {
                return Err(io::Error::other("one of its links lies behind another"));
            }
            fs::create_dir_all(path.parent().unwrap_or(self.root))?;
            symlink(target, path)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn unpacking_stops_at_the_limits() {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for name in ["a", "b"] {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(&[0; 1000]).unwrap();
        }
        let archive = zip.finish().unwrap().into_inner();
        let fits = |bytes, entries| {
            unpack(&archive, tempfile::tempdir().unwrap().path(), Budget { bytes, entries }).is_ok()
        };
        assert_eq!([fits(2000, 2), fits(1999, 2), fits(2000, 1)], [true, false, false]);
    }
}

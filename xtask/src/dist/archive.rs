//! A `.tar.gz` whose bytes depend on its files' names and contents alone.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use flate2::{Compression, write::GzEncoder};

/// The start of 2026. Tar warns of a file whose time is zero.
const MODIFIED: u64 = 1_767_225_600;

#[derive(Default)]
pub struct Archive {
    files: BTreeMap<String, File>,
}

struct File {
    mode: u32,
    contents: Vec<u8>,
}

impl Archive {
    pub fn add(&mut self, name: &str, contents: Vec<u8>) {
        self.files.insert(name.to_owned(), File { mode: 0o644, contents });
    }

    pub fn add_program(&mut self, name: &str, contents: Vec<u8>) {
        self.files.insert(name.to_owned(), File { mode: 0o755, contents });
    }

    /// A file, or a folder less what is hidden: an example that was tried has a state, with keys.
    pub fn add_path(&mut self, name: &str, path: &Path) -> Result<()> {
        let unreadable = || format!("cannot read {}", path.display());
        if !path.is_dir() {
            self.add(name, fs::read(path).with_context(unreadable)?);
            return Ok(());
        }
        for entry in fs::read_dir(path).with_context(unreadable)? {
            let entry = entry.with_context(unreadable)?;
            let child = entry.file_name().to_string_lossy().into_owned();
            if !child.starts_with('.') && !child.contains(".tfstate") {
                self.add_path(&format!("{name}/{child}"), &entry.path())?;
            }
        }
        Ok(())
    }

    /// It unpacks to one folder, `top`.
    pub fn pack(&self, top: &str) -> Result<Vec<u8>> {
        let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
        for (name, File { mode, contents }) in &self.files {
            let mut header = tar::Header::new_gnu();
            header.set_size(contents.len() as u64);
            header.set_mode(*mode);
            header.set_mtime(MODIFIED);
            header.set_uid(0);
            header.set_gid(0);
            tar.append_data(&mut header, format!("{top}/{name}"), contents.as_slice())?;
        }
        Ok(tar.into_inner()?.finish()?)
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use flate2::read::GzDecoder;

    use super::*;

    fn packed(files: &[&str], modified: SystemTime) -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        for name in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::File::create(path).unwrap().set_modified(modified).unwrap();
        }
        let mut archive = Archive::default();
        archive.add_program("moorage", b"program".into());
        archive.add_path("examples", folder.path()).unwrap();
        archive.pack("top").unwrap()
    }

    #[test]
    fn the_order_and_age_of_files_change_no_byte() {
        let one = packed(&["a.tf", "b/c.tf", "d.tf"], SystemTime::now());
        assert_eq!(one, packed(&["d.tf", "b/c.tf", "a.tf"], SystemTime::UNIX_EPOCH));
    }

    #[test]
    fn states_stay_out_and_only_the_program_is_executable() {
        let files = ["main.tf", ".moorage/default/state.json", "terraform.tfstate.backup"];
        let packed = packed(&files, SystemTime::now());
        let mut tar = tar::Archive::new(GzDecoder::new(packed.as_slice()));
        let entries = tar.entries().unwrap().map(Result::unwrap);
        let listed: Vec<_> = entries
            .map(|it| format!("{:o} {}", it.header().mode().unwrap(), it.path().unwrap().display()))
            .collect();
        assert_eq!(listed, ["644 top/examples/main.tf", "755 top/moorage"]);
    }
}

//! `--module-dir ADDRESS=DIR`: packages taken from folders.

use std::path::{self, Path, PathBuf};

use crate::{
    error::{Context, Error, Result},
    source::{Origin, Source},
};

pub(crate) struct Overrides(Vec<Override>);

struct Override {
    origin: Origin,
    folder: PathBuf,
    is_used: bool,
}

impl Overrides {
    pub fn parse(pairs: &[(String, PathBuf)]) -> Result<Self> {
        let mut all = Vec::<Override>::new();
        for (address, folder) in pairs {
            let new =
                Override::parse(address, folder).map_err(|error| error.within("--module-dir"))?;
            let key = new.origin.key();
            match all.iter().find(|earlier| earlier.origin.key() == key) {
                Some(earlier) if earlier.folder == new.folder => {}
                Some(_) => return Err(Error::new(format!("--module-dir gives {key} two folders"))),
                None => all.push(new),
            }
        }
        Ok(Self(all))
    }

    /// One that names the ref comes before one that does not.
    pub fn find(&mut self, origin: &Origin) -> Option<PathBuf> {
        let position = |key: String| self.0.iter().position(|one| one.origin.key() == key);
        let index = position(origin.key()).or_else(|| position(origin.address()))?;
        self.0[index].is_used = true;
        Some(self.0[index].folder.clone())
    }

    pub fn unused(&self) -> Vec<String> {
        self.0.iter().filter(|one| !one.is_used).map(|one| one.origin.key()).collect()
    }
}

impl Override {
    fn parse(address: &str, folder: &Path) -> Result<Self> {
        let Source { origin, subfolder } = Source::parse(address)?;
        if !subfolder.is_empty() {
            return Err(Error::new("the address names a folder inside a package")
                .hint(format!("give the whole package, as {}=DIR", origin.address())));
        }
        if !folder.is_dir() {
            return Err(Error::new(format!("{} is not a folder", folder.display())));
        }
        let folder = path::absolute(folder).context("cannot find the current folder")?;
        Ok(Self { origin, folder, is_used: false })
    }
}

//! Writable copies of inputs.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::shared;

/// A copy of a shared case, such as `5-no-rebuild`, that is removed when dropped.
pub fn copy_case(name: &str) -> Result<TempDir> {
    copy_terraform_files(&shared()?.join("cases").join(name))
}

/// A copy of the `.tf` files directly in `folder`, removed when dropped.
pub fn copy_terraform_files(folder: &Path) -> Result<TempDir> {
    let copy = tempfile::Builder::new().prefix("moorage-case-").tempdir()?;
    let mut copied = 0;
    for entry in
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?
    {
        let entry = entry?;
        let path = entry.path();
        if path.is_file() && path.extension().is_some_and(|extension| extension == "tf") {
            // `fs::copy` would carry a read-only mode along.
            fs::write(copy.path().join(entry.file_name()), fs::read(&path)?)?;
            copied += 1;
        }
    }
    ensure!(copied > 0, "{} has no .tf files", folder.display());
    Ok(copy)
}

/// A copy of `folder` and all under it but hidden files, removed when dropped.
pub fn copy_tree(folder: &Path) -> Result<TempDir> {
    fn copy(from: &Path, to: &Path) -> Result<()> {
        fs::create_dir_all(to)?;
        for entry in
            fs::read_dir(from).with_context(|| format!("cannot list {}", from.display()))?
        {
            let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
            match path.is_dir() {
                _ if name.as_encoded_bytes().starts_with(b".") => {}
                true => copy(&path, &to.join(name))?,
                false => fs::write(to.join(name), fs::read(&path)?)?,
            }
        }
        Ok(())
    }
    let tree = tempfile::Builder::new().prefix("moorage-case-").tempdir()?;
    copy(folder, tree.path())?;
    Ok(tree)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_writable_and_holds_only_top_level_terraform_files() -> Result<()> {
        let source = TempDir::new()?;
        fs::create_dir(source.path().join("nested"))?;
        for name in ["main.tf", "README.md", "nested/other.tf"] {
            let path = source.path().join(name);
            fs::write(&path, name)?;
            let mut permissions = fs::metadata(&path)?.permissions();
            permissions.set_readonly(true);
            fs::set_permissions(path, permissions)?;
        }

        let copy = copy_terraform_files(source.path())?;

        assert_eq!(fs::read_dir(&copy)?.count(), 1);
        assert_eq!(fs::read_to_string(copy.path().join("main.tf"))?, "main.tf");
        assert!(!fs::metadata(copy.path().join("main.tf"))?.permissions().readonly());
        Ok(())
    }
}

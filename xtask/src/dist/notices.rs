//! The licences and notices of the packages that are in the program.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::licences;
use crate::packages::Package;

const PREFACE: &str = "Moorage contains Rust's standard library (MIT OR Apache-2.0) and the \
    packages below.\nEach text follows the packages that it came with.\n";

/// How the name of such a file, or of a folder of them, begins.
const NAMES: [&str; 5] = ["COPYING", "COPYRIGHT", "LICENCE", "LICENSE", "NOTICE"];

/// Fails if a package's licence is not allowed.
pub fn of(packages: &[&Package]) -> Result<String> {
    let mut holders = BTreeMap::<String, Vec<String>>::new();
    for package in packages {
        let Package { name, version, license, .. } = package;
        let holder = format!("{name} {version} ({})", license.as_deref().unwrap_or_default());
        for text in texts_of(package)? {
            holders.entry(text.trim_end().replace("\r\n", "\n")).or_default().push(holder.clone());
        }
    }
    let mut sections: Vec<_> = holders.into_iter().map(|(text, holders)| (holders, text)).collect();
    sections.sort();
    let rule = "=".repeat(80);
    let sections = sections.into_iter().map(|(mut holders, text)| {
        holders.dedup();
        format!("\n{rule}\n{}\n{rule}\n\n{text}\n", holders.join("\n"))
    });
    Ok(PREFACE.to_owned() + &sections.collect::<String>())
}

/// Its own files, or if it was published without any, its authors and the standard texts.
fn texts_of(package: &Package) -> Result<Vec<String>> {
    let taken = licences::taken_under(package)?;
    let folder = package.manifest_path.parent().context("a package has no folder")?;
    let mut texts =
        texts_in(folder, false).with_context(|| format!("cannot read {}", folder.display()))?;
    if texts.is_empty() {
        texts.extend(taken.iter().filter_map(|it| Some(it.license.id()?.text().to_owned())));
        if !package.authors.is_empty() {
            texts.push(format!("By {}", package.authors.join(", ")));
        }
    }
    Ok(texts)
}

/// At any depth, since code that a package has taken from another keeps its own licence.
fn texts_in(folder: &Path, takes_all: bool) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        let is_notice = takes_all || NAMES.iter().any(|start| name.starts_with(start));
        if entry.file_type()?.is_dir() {
            texts.extend(texts_in(&entry.path(), is_notice)?);
        } else if is_notice && !name.ends_with(".RS") {
            texts.push(String::from_utf8_lossy(&fs::read(entry.path())?).into_owned());
        }
    }
    Ok(texts)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn package(root: &Path, name: &str, licence: &str, files: &[(&str, &str)]) -> Package {
        for (file, text) in [("src/license.rs", "source code")].iter().chain(files) {
            let path = root.join(name).join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Package {
            name: name.into(),
            version: "1.0.0".into(),
            authors: vec!["Ada".into()],
            license: Some(licence.into()),
            manifest_path: root.join(name).join("Cargo.toml"),
            ..Package::default()
        }
    }

    #[test]
    fn each_text_stands_once_and_no_package_is_without_one() {
        let root = tempfile::tempdir().unwrap();
        let files = [("LICENSE-MIT", "shared terms"), ("vendor/c/NOTICE", "a vendor's notice")];
        let one = package(root.path(), "one", "MIT", &files);
        let two = package(root.path(), "two", "MIT", &[("LICENSES/MIT.txt", "shared terms\r\n")]);
        let bare = package(root.path(), "bare", "ISC", &[]);
        let notices = of(&[&bare, &one, &two]).unwrap();
        assert_eq!(notices.matches("shared terms").count(), 1);
        for part in ["one 1.0.0 (MIT)\ntwo 1.0.0", "a vendor's notice", "ISC License", "By Ada"] {
            assert!(notices.contains(part), "no {part:?} in {notices}");
        }
        assert!(!notices.contains("source code"));
    }

    #[test]
    fn a_licence_that_is_not_allowed_stops_a_release() {
        let root = tempfile::tempdir().unwrap();
        let package = package(root.path(), "one", "GPL-3.0-only", &[("COPYING", "terms")]);
        assert!(of(&[&package]).unwrap_err().to_string().contains("not allowed"));
    }
}

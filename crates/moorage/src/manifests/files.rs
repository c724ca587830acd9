//! Finds and reads files of manifests.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use moorage_core::Problem;
use moorage_manifest::File;
use moorage_terraform::decode_text;
use serde_json::value::RawValue;

use crate::{Result, render::Console, saved_plan::SavedPlan};

const TERRAFORM_ENDINGS: [&str; 4] = [".tf", ".tf.json", ".tofu", ".tofu.json"];
const MANIFEST_ENDINGS: [&str; 3] = ["yaml", "yml", "json"];

/// Generous, so that a manifest with a mistake in it gets an error and is not passed over.
pub fn is_manifest(bytes: &[u8]) -> bool {
    // UTF-16, which PowerShell's `>` writes, has a zero beside each letter.
    let text = String::from_utf8_lossy(bytes).replace('\0', "");
    let is_telling = |line: &str| {
        line.contains("apiVersion") && line.contains("kops")
            || line.starts_with("kind:") && line.contains("InstanceGroup")
            || line.trim_end() == "kind: Cluster"
    };
    text.lines().any(is_telling) && !SavedPlan::is_claimed_by(bytes)
}

pub fn read_file(path: &Path) -> Result<File> {
    let name = path.strip_prefix(".").unwrap_or(path).display().to_string();
    let bytes = fs::read(path).map_err(|error| unreadable(&name, &error))?;
    Ok(File::new(name, bytes))
}

/// The manifests directly in `folder`. There are none in a folder of Terraform files.
pub fn files_in(folder: &Path, console: &Console) -> Result<Vec<File>> {
    let paths = visible_files(folder);
    let ends_in = |path: &Path, ending: &str| path.to_string_lossy().ends_with(ending);
    if paths.iter().any(|path| TERRAFORM_ENDINGS.iter().any(|ending| ends_in(path, ending))) {
        return Ok(Vec::new());
    }
    let (mut files, mut passed_over) = (Vec::new(), Vec::new());
    for path in paths {
        let written = path.extension().unwrap_or_default().to_string_lossy();
        let ending = written.to_lowercase();
        if !MANIFEST_ENDINGS.contains(&ending.as_str()) {
            continue;
        }
        let file = match read_file(&path) {
            Err(_) if written != ending => continue,
            file => file?,
        };
        let is_blank = || decode_text(&file.bytes).is_some_and(|text| text.trim().is_empty());
        let why = match is_manifest(&file.bytes) {
            true if written == ending => {
                files.extend(items(file));
                continue;
            }
            true => format!("does not end in .{ending}"),
            // A folder holds much other JSON.
            false if ending == "json" && !is_blank() => continue,
            false => "has no kOps object".to_owned(),
        };
        passed_over.push(Problem::new(format!("{} {why}, and is not read", file.name)));
    }
    if !files.is_empty() {
        console.warn(&passed_over);
    }
    Ok(files)
}

/// In order. A folder that cannot be listed is left for Terraform's loader to report.
fn visible_files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<_> = visible.map(|entry| entry.path()).filter(|p| !p.is_dir()).collect();
    paths.sort();
    paths
}

/// What `-f` names: files, folders, and `-` for standard input.
pub fn read_given(paths: &[PathBuf], console: &Console) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for path in paths {
        if path == Path::new("-") {
            let mut bytes = Vec::new();
            std::io::stdin().read_to_end(&mut bytes).map_err(|e| unreadable("stdin", &e))?;
            files.extend(items(File::new("stdin", bytes)));
        } else if path.is_dir() {
            files.extend(files_in(path, console)?);
        } else if path.to_string_lossy().contains("://") && !path.exists() {
            let problem = Problem::new(format!("-f reads no URL, and got {}", path.display()));
            return Err(problem.hint("fetch it yourself, and pipe it to `-f -`").into());
        } else {
            files.extend(items(read_file(path)?));
        }
    }
    Ok(files)
}

/// `get -o json` prints several objects as a list, each of which is a file here, with its own text
/// on its own lines.
pub fn items(file: File) -> Vec<File> {
    let text = decode_text(&file.bytes).unwrap_or_default();
    let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(&text) else { return vec![file] };
    let item = |(index, item): (usize, &RawValue)| {
        let start = item.get().as_ptr().addr() - text.as_ptr().addr();
        let earlier_lines = "\n".repeat(text[..start].matches('\n').count());
        File::new(format!("{}[{index}]", file.name), format!("{earlier_lines}{item}\n"))
    };
    items.into_iter().enumerate().map(item).collect()
}

fn unreadable(name: &str, error: &std::io::Error) -> Problem {
    Problem::new(format!("cannot read {name}: {error}"))
}

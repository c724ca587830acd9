//! Which files make up a module, and their blocks.

use hcl_edit::structure::{Block, Body};

use super::overrides;
use crate::Diagnostic;
use crate::diagnostic::Report;
use crate::files::{Files, Kind};
use crate::packages::Folder;
use crate::syntax::{self, Source};

/// Each ending, and the one that OpenTofu reads in its place.
const ENDINGS: [(&str, &str); 2] = [(".tf", ".tofu"), (".tf.json", ".tofu.json")];

pub struct Parsed {
    pub source: Source,
    pub blocks: Vec<Block>,
}

/// The blocks of the files, with overrides applied, and whether every file could be read. The
/// error says why the folder holds no module.
pub fn parse(
    files: &Files,
    folder: &Folder,
    report: &mut Report,
) -> Result<(Vec<Parsed>, bool), String> {
    let names = file_names(files, folder)?;
    let (mut primary, mut overriding) = (Vec::new(), Vec::new());
    for (name, is_override) in &names {
        let parsed = parse_file(files, &folder.join(name), report);
        let Some((source, body)) = report.accept(parsed) else { continue };
        for attribute in body.attributes() {
            let message = format!("`{}` is set outside any block", attribute.key.as_str());
            report.push(Diagnostic::error(message).at(&source.span_of(&attribute.key)));
        }
        let parsed = Parsed { source, blocks: body.into_blocks().collect() };
        if *is_override { &mut overriding } else { &mut primary }.push(parsed);
    }
    let is_whole = primary.len() + overriding.len() == names.len();
    if overriding.is_empty() || !is_whole {
        return Ok((primary, is_whole));
    }
    let merged = overrides::merge(&primary, &overriding, report);
    Ok(report.accept(merged).map_or((primary, false), |merged| (vec![merged], true)))
}

/// In order, each with whether it is an override file.
fn file_names(files: &Files, folder: &Folder) -> Result<Vec<(String, bool)>, String> {
    let listing = files.list(&folder.path())?;
    // Editors leave hidden lock files beside the real ones.
    let is_file = |name: &str| {
        !name.starts_with('.') && listing.get(name).is_some_and(|kind| *kind != Kind::Folder)
    };
    let names = listing.keys().filter(|name| is_file(name)).filter_map(|name| {
        let stem = ENDINGS.iter().find_map(|(plain, preferred)| {
            let stem =
                name.strip_suffix(plain).filter(|stem| !is_file(&format!("{stem}{preferred}")));
            stem.or(name.strip_suffix(preferred))
        })?;
        Some((name.clone(), stem == "override" || stem.ends_with("_override")))
    });
    Some(Vec::from_iter(names))
        .filter(|names| !names.is_empty())
        .ok_or("it holds no .tf file".into())
}

fn parse_file(
    files: &Files,
    file: &Folder,
    report: &mut Report,
) -> Result<(Source, Body), Diagnostic> {
    let name = file.name();
    let bytes = (files.read(&file.path()))
        .map_err(|cause| Diagnostic::error(format!("cannot read {name}: {cause}")))?;
    let mut source = Source::decode(&name, &bytes)?;
    if name.ends_with(".json") {
        syntax::json::warn_if_blank(&source, report);
        source = syntax::json::translate(&source)?;
    }
    let body = syntax::parse_body(&source)?;
    Ok((source, body))
}

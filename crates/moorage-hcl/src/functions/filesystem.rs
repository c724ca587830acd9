//! Functions on paths and files.

use std::collections::BTreeSet;
use std::sync::Arc;

use base64::Engine;
use glob::Pattern;

use super::Param::{Any, Bool, Text};
use super::encodings::BASE64;
use super::strings::text;
use super::{Call, Function, Outcome};
use crate::Value;
use crate::files::{self, Kind};
use crate::limits::{self, Exceeded};
use crate::value::Type;

pub static FUNCTIONS: &[Function] = &[
    Function::new("abspath", &[Text], Text, |call| {
        text(files::join(&call.runtime.files.surroundings().root, call.text(0)))
    }),
    Function::new("basename", &[Text], Text, |call| match call.text(0) {
        "" => text("."),
        path => text(path.rsplit('/').find(|part| !part.is_empty()).unwrap_or("/")),
    }),
    Function::new("dirname", &[Text], Text, |call| {
        text(files::clean(&call.text(0)[..call.text(0).rfind('/').map_or(0, |slash| slash + 1)]))
    }),
    Function::new("file", &[Text], Text, |call| text(read_text(call)?)),
    Function::new("filebase64", &[Text], Text, |call| text(BASE64.encode(read(call)?))),
    Function::new("fileexists", &[Text], Bool, |call| {
        match call.runtime.files.kind(&disk_path(call)?) {
            Ok(Kind::Missing) => Ok(Value::bool(false)),
            Ok(Kind::File) => Ok(Value::bool(true)),
            Ok(Kind::Folder | Kind::Special) => {
                Err(format!("{} is not a regular file", call.text(0)).into())
            }
            Err(cause) => Err(format!("cannot look at {}: {cause}", call.text(0)).into()),
        }
    }),
    Function::new("fileset", &[Text, Text], Any, file_set),
    Function::new("pathexpand", &[Text], Text, |call| text(expand_home(call)?)),
];

/// What a look at the disk costs.
const LOOK_STEPS: usize = 20;
/// Patterns that the braces in one `fileset` pattern may stand for.
const MOST_ALTERNATIVES: usize = 256;

fn expand_home(call: &Call) -> Outcome<String> {
    match call.text(0).strip_prefix('~') {
        None => Ok(call.text(0).into()),
        Some(rest) if rest.is_empty() || rest.starts_with('/') => {
            let home = call.runtime.files.surroundings().home.ok_or("there is no home folder")?;
            Ok(files::clean(&format!("{home}/{rest}")))
        }
        Some(_) => Err("another user's home folder cannot be expanded".into()),
    }
}

fn disk_path(call: &Call) -> Outcome<String> {
    call.runtime.budget.spend(LOOK_STEPS)?;
    expand_home(call)
}

/// The file that the first argument names.
pub fn read(call: &Call) -> Outcome<Arc<[u8]>> {
    let contents = call.runtime.files.read(&disk_path(call)?);
    let contents = contents.map_err(|cause| format!("cannot read {}: {cause}", call.text(0)))?;
    call.runtime.budget.read(contents.len())?;
    Ok(contents)
}

pub fn read_text(call: &Call) -> Outcome<String> {
    let invalid =
        |_| format!("{} is not valid UTF-8; `filebase64` reads any file", call.text(0)).into();
    String::from_utf8(read(call)?.to_vec()).map_err(invalid)
}

fn file_set(call: &Call) -> Outcome {
    if call.text(1).len() > limits::PATTERN_SIZE {
        return Err(Exceeded(format!(
            "a pattern is longer than the limit of {} bytes",
            limits::PATTERN_SIZE
        ))
        .into());
    }
    let mut found = BTreeSet::new();
    let mut looked_at = 0;
    for pattern in alternatives(call.text(1))? {
        let pattern = files::clean(&format!("./{pattern}"));
        let segments: Vec<_> = pattern.split('/').collect();
        // Paths from the base folder, each with the position of the segment that it must match next.
        let mut pending = vec![(".".to_owned(), 0)];
        while let Some((path, position)) = pending.pop() {
            looked_at += 1;
            if looked_at > limits::FOLDER_ENTRIES {
                return Err(Exceeded(format!(
                    "`fileset` passes the limit of {} paths",
                    limits::FOLDER_ENTRIES
                ))
                .into());
            }
            call.runtime.budget.spend(LOOK_STEPS)?;
            let on_disk = files::join(call.text(0), &path);
            match (call.runtime.files.kind(&on_disk), segments.get(position)) {
                (Ok(Kind::File), None) => _ = found.insert(path),
                (Ok(Kind::Folder), Some(segment)) => {
                    let is_last = position + 1 == segments.len();
                    for (name, advance) in next_steps(call, &on_disk, segment, is_last)? {
                        pending.push((files::join(&path, &name), position + usize::from(advance)));
                    }
                }
                _ => {}
            }
        }
    }
    Ok(Value::set_of(Type::String, found.into_iter().map(Value::string).collect()))
}

/// The names in `folder` that `segment` leads to, and whether each uses the segment up.
fn next_steps(
    call: &Call,
    folder: &str,
    segment: &str,
    is_last: bool,
) -> Outcome<Vec<(String, bool)>> {
    if !segment.contains(['*', '?', '[']) {
        return Ok(vec![(segment.into(), true)]);
    }
    let listing = call
        .runtime
        .files
        .list(folder)
        .map_err(|cause| format!("cannot list {folder}: {cause}"))?;
    call.runtime.budget.spend(listing.len() * (1 + segment.len() / 16))?;
    if segment == "**" {
        let deeper = listing.iter().filter(|(_, kind)| is_last || **kind == Kind::Folder);
        let deeper = deeper.map(|(name, kind)| (name.clone(), *kind != Kind::Folder));
        return Ok(deeper.chain([(".".into(), true)]).collect());
    }
    let pattern = Pattern::new(&segment.replace("[^", "[!").replace("**", "*"));
    let pattern = pattern.map_err(|error| format!("the pattern is invalid: {}", error.msg))?;
    Ok(listing
        .keys()
        .filter(|name| pattern.matches(name))
        .map(|name| (name.clone(), true))
        .collect())
}

/// Expands each `{a,b}`, innermost first.
fn alternatives(pattern: &str) -> Outcome<Vec<String>> {
    let (mut pending, mut done) = (vec![pattern.to_owned()], Vec::new());
    while let Some(pattern) = pending.pop() {
        match pattern.rsplit_once('{') {
            None => done.push(pattern),
            Some((before, rest)) => {
                let (choices, after) =
                    rest.split_once('}').ok_or("a `{` in the pattern is never closed")?;
                pending.extend(choices.split(',').map(|choice| [before, choice, after].concat()));
            }
        }
        if pending.len() + done.len() > MOST_ALTERNATIVES {
            return Err(Exceeded(format!(
                "a pattern passes the limit of {MOST_ALTERNATIVES} alternatives"
            ))
            .into());
        }
    }
    Ok(done)
}

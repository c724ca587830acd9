//! The user's editor, on a copy of a manifest.

use std::{env, ffi::OsString, io::Write, process::Command};

use moorage_core::Problem;
use moorage_manifest::File;
use tempfile::{Builder, TempPath};

use super::read_file;
use crate::{Result, render::Console};

/// What the editor left. Dropping it deletes the copy.
pub struct Edit {
    copy: TempPath,
    pub file: File,
}

impl Edit {
    /// The command that edits, unless none is named and there is no terminal for `vi`.
    pub fn editor(console: &Console) -> Option<OsString> {
        let named = |name| env::var_os(name).filter(|editor| !editor.is_empty());
        named("KOPS_EDITOR").or(named("EDITOR")).or(console.has_terminal().then(|| "vi".into()))
    }

    pub fn run(editor: &OsString, text: &str) -> Result<Self> {
        let copy = || {
            let mut copy = Builder::new().prefix("moorage-edit-").suffix(".yaml").tempfile()?;
            copy.write_all(text.as_bytes()).map(|()| copy.into_temp_path())
        };
        let copy = copy().map_err(|e| Problem::new(format!("cannot make a copy to edit: {e}")))?;
        // As for git, the editor is a shell command. The path is an argument, and stays text.
        let mut script = editor.clone();
        script.push(r#" "$@""#);
        let ended = Command::new("/bin/sh").arg("-c").arg(script).arg("sh").arg(&copy).status();
        let edit = Self { file: read_file(&copy)?, copy };
        let cause = match ended {
            Ok(status) if status.success() => return Ok(edit),
            Ok(status) => status.to_string(),
            Err(error) => error.to_string(),
        };
        let failure = Problem::new(format!("the editor `{}` failed: {cause}", editor.display()));
        let is_untouched = edit.file.bytes == text.as_bytes();
        Err(if is_untouched { failure.into() } else { edit.keep(failure.into()) })
    }

    /// For an edit that cannot be stored: keeps the copy, and adds where it is to `errors`.
    pub fn keep(mut self, mut errors: Vec<Problem>) -> Vec<Problem> {
        self.copy.disable_cleanup(true);
        let path = self.copy.display();
        errors.push(
            Problem::new(format!("nothing was stored; your edit is in {path}"))
                .hint(format!("mend it, then run `moorage replace --force -f {path}`")),
        );
        errors
    }
}

//! The `local-exec` provisioner.

use std::{
    collections::{BTreeMap, VecDeque},
    io,
    path::{Path, PathBuf},
    process::ExitStatus,
};

use crate::process::{self, Process, Sink};

/// The rest of a longer line is dropped.
const MAX_LINE: usize = 16 << 10;
const LINES_IN_AN_ERROR: usize = 20;

/// It has no `Debug`, since any part of it may be a secret.
#[derive(Clone, Default)]
pub struct Script {
    pub command: String,
    /// The program and the arguments that precede the command. Empty means `/bin/sh -c`.
    pub interpreter: Vec<String>,
    /// Relative to the folder.
    pub working_dir: Option<PathBuf>,
    /// Added to moorage's own.
    pub environment: BTreeMap<String, String>,
    /// The command is not shown, though its output is.
    pub quiet: bool,
    /// Neither the command nor its output is shown.
    pub sensitive: bool,
}

/// Runs `script`, and gives `on_line` first its command and then each line of its output.
///
/// Dropping the future kills the command and all that it started. The error ends with the last
/// lines of output.
pub async fn run(
    script: &Script,
    folder: &Path,
    on_line: &(dyn Fn(&str) + Sync),
) -> Result<(), String> {
    if script.command.is_empty() {
        return Err("the command is empty".to_owned());
    }
    if script.sensitive {
        on_line("(the command and its output are hidden: it uses a sensitive value)");
    } else if !script.quiet {
        let prompts = std::iter::once('$').chain(std::iter::repeat('>'));
        prompts.zip(script.command.lines()).for_each(|(p, line)| on_line(&format!("{p} {line}")));
    }

    let mut lines = Lines { on_line, partial: Vec::new(), latest: VecDeque::new() };
    let status = execute(script, folder, &mut |bytes| {
        if !script.sensitive {
            lines.take(bytes);
        }
        Ok(())
    })
    .await;
    if !lines.partial.is_empty() {
        lines.end_line();
    }

    let status = status.map_err(|error| match script.interpreter.first() {
        Some(program) if !script.sensitive => format!("cannot run {program}: {error}"),
        _ => format!("cannot run the command: {error}"),
    })?;
    let failure = format!("the command {}", process::failure(status));
    match Vec::from(lines.latest).join("\n") {
        _ if status.success() => Ok(()),
        output if output.is_empty() => Err(failure),
        output => Err(format!("{failure}:\n{output}")),
    }
}

async fn execute(script: &Script, folder: &Path, sink: Sink<'_>) -> io::Result<ExitStatus> {
    let shell = ["-c".to_owned()];
    let (program, options) = match script.interpreter.split_first() {
        Some((program, options)) => (program.as_str(), options),
        None => ("/bin/sh", &shell[..]),
    };
    if script.environment.keys().any(|name| name.is_empty() || name.contains('=')) {
        return Err(io::Error::other("a name in its environment is empty or has a \"=\""));
    }
    let mut command = process::command(program, folder, script.working_dir.as_deref())?;
    // One pipe for both streams keeps their lines in the order that they were written.
    let (reader, writer) = io::pipe()?;
    command.args(options).arg(&script.command).envs(&script.environment);
    command.stdout(writer.try_clone()?).stderr(writer);
    Process::start(command)?.finish(&[], (reader, sink), None).await
}

/// Cuts output into lines of text.
struct Lines<'a> {
    on_line: &'a (dyn Fn(&str) + Sync),
    partial: Vec<u8>,
    latest: VecDeque<String>,
}

impl Lines<'_> {
    fn take(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            match byte {
                b'\n' => self.end_line(),
                _ if self.partial.len() <= MAX_LINE => self.partial.push(byte),
                _ => {}
            }
        }
    }

    fn end_line(&mut self) {
        if self.partial.len() > MAX_LINE {
            self.partial.splice(MAX_LINE.., "…".bytes());
        }
        let line = String::from_utf8_lossy(&self.partial).trim_end_matches('\r').to_owned();
        self.partial.clear();
        (self.on_line)(&line);
        if self.latest.len() == LINES_IN_AN_ERROR {
            self.latest.pop_front();
        }
        self.latest.push_back(line);
    }
}

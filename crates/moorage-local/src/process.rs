//! A user's program, in a process group that dies with the future that runs it.

use std::{
    io::{self, PipeReader},
    path::{self, Path},
    process::{ExitStatus, Stdio},
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::unix::pipe,
    process::{Child, Command},
    sync::watch,
    time::{Instant, timeout_at},
};

/// How long output is awaited after the program has ended. A child that it left in the
/// background may hold the pipe open for ever.
const GRACE: Duration = Duration::from_millis(250);

/// The most that a pipe holds, and so the most that an ended program can have left unread.
const PIPE_CAPACITY: usize = 1 << 20;

/// Runs `program` in `working_dir`, which is relative to `folder`, with no input.
pub(crate) fn command(
    program: &str,
    folder: &Path,
    working_dir: Option<&Path>,
) -> io::Result<Command> {
    let folder = path::absolute(folder.join(working_dir.unwrap_or(".".as_ref())).join("."))?;
    if !folder.is_dir() {
        // Left to the spawn, this would read as if the program were missing.
        return Err(io::Error::other("its working_dir is not a folder"));
    }
    let mut command = if program.contains('/') {
        Command::new(folder.join(program))
    } else {
        Command::new(program)
    };
    command.current_dir(folder).stdin(Stdio::null()).process_group(0);
    Ok(command)
}

/// Takes each piece of what a program writes to one pipe. An error kills the program.
pub(crate) type Sink<'a> = &'a mut (dyn FnMut(&[u8]) -> io::Result<()> + Send);

pub(crate) struct Process(Child);

impl Process {
    /// Consumes `command`, whose copies of the pipes would otherwise keep them open.
    pub fn start(mut command: Command) -> io::Result<Self> {
        command.spawn().map(Self)
    }

    /// Feeds it `input`, if it was started with a pipe for that, and drains its pipes until it ends.
    pub async fn finish(
        mut self,
        input: &[u8],
        output: (PipeReader, Sink<'_>),
        errors: Option<(PipeReader, Sink<'_>)>,
    ) -> io::Result<ExitStatus> {
        let stdin = self.0.stdin.take();
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A program is free not to read its input.
                let _ = stdin.write_all(input).await;
            }
            std::future::pending().await
        };
        let (end, ended) = watch::channel(false);
        let wait = async {
            let status = tokio::select! { status = self.0.wait() => status, never = feed => never };
            end.send_replace(true);
            status
        };
        let drains = (drain(Some(output), ended.clone()), drain(errors, ended));
        Ok(tokio::try_join!(wait, drains.0, drains.1)?.0)
    }
}

impl Drop for Process {
    /// A program that has ended has no id, so what it left in the background lives on.
    fn drop(&mut self) {
        if let Some(group) = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

async fn drain(
    output: Option<(PipeReader, Sink<'_>)>,
    mut ended: watch::Receiver<bool>,
) -> io::Result<()> {
    let Some((reader, sink)) = output else { return Ok(()) };
    let mut pipe = pipe::Receiver::from_owned_fd(reader.into())?;
    let mut buffer = vec![0; 64 << 10];
    let (mut deadline, mut allowance) = (None, PIPE_CAPACITY);
    while allowance > 0 {
        let count = match deadline {
            None => tokio::select! {
                count = pipe.read(&mut buffer) => count?,
                _ = ended.changed() => {
                    deadline = Some(Instant::now() + GRACE);
                    continue;
                }
            },
            Some(deadline) => {
                let count = timeout_at(deadline, pipe.read(&mut buffer)).await.unwrap_or(Ok(0))?;
                allowance = allowance.saturating_sub(count);
                count
            }
        };
        if count == 0 {
            break;
        }
        sink(&buffer[..count])?;
    }
    Ok(())
}

/// How a program failed, to follow its name.
pub(crate) fn failure(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("exited with status {code}"),
        None => format!("was ended by {status}"),
    }
}

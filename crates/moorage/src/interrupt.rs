//! Ctrl-C. The first asks the run to stop, and the second exits at once. Both are safe.

use std::io::{IsTerminal, Write};

use moorage_core::Problem;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::Exit;

/// `SIGTERM` counts as Ctrl-C, since that is how CI cancels a job.
pub fn watch() -> Result<CancellationToken, Problem> {
    let listen =
        |kind| signal(kind).map_err(|e| Problem::new(format!("cannot watch for Ctrl-C: {e}")));
    let (mut interrupt, mut terminate) =
        (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    let stop = CancellationToken::new();
    let asked = stop.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            if asked.is_cancelled() {
                std::process::exit(Exit::Failed as i32);
            }
            // The terminal has echoed `^C` on the line in hand.
            if std::io::stderr().is_terminal() {
                let _ = writeln!(std::io::stderr());
            }
            asked.cancel();
        }
    });
    Ok(stop)
}

/// For a run that was stopped before its first write.
pub fn problem() -> Problem {
    Problem::new("interrupted; nothing was changed")
}

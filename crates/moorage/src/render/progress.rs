//! Progress on stderr: live lines with elapsed times on a terminal, plain lines elsewhere.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use moorage_core::Address;
use moorage_engine::{Activity, Event};

use super::{problem, to_stderr};

/// CI systems end a job that prints nothing for long.
const REMINDER: Duration = Duration::from_secs(30);

type Running = BTreeMap<(Address, Activity), (Instant, Option<ProgressBar>)>;

pub struct Progress {
    began: Instant,
    running: Arc<Mutex<Running>>,
    display: Display,
}

enum Display {
    Live(MultiProgress),
    Plain { reminders: tokio::task::AbortHandle },
}

impl Progress {
    pub fn start() -> Self {
        let (running, bars) = (Arc::<Mutex<Running>>::default(), MultiProgress::new());
        let display = match bars.is_hidden() {
            true => {
                Display::Plain { reminders: tokio::spawn(remind(running.clone())).abort_handle() }
            }
            false => Display::Live(bars),
        };
        Self { began: Instant::now(), running, display }
    }

    pub fn show(&self, event: Event) {
        match event {
            Event::Started(address, activity) => {
                let line = format!("{} {address}", doing(activity));
                let bar = match &self.display {
                    Display::Live(bars) => Some(spinner(bars, line)),
                    Display::Plain { .. } => {
                        to_stderr(&format!("{line}\n"));
                        None
                    }
                };
                lock(&self.running).insert((address, activity), (Instant::now(), bar));
            }
            Event::Output(address, line) => self.print(&format!("{address}: {line}\n")),
            Event::Warning(problem) => self.print(&problem::warning(&problem)),
            Event::Succeeded(address, activity) => self.end(address, activity, done(activity)),
            Event::Ended(address, activity) => {
                self.end(address, activity, &format!("did not finish {}", doing(activity)));
            }
        }
    }

    fn end(&self, address: Address, activity: Activity, what: &str) {
        let key = (address, activity);
        let Some((began, bar)) = lock(&self.running).remove(&key) else { return };
        if let (Display::Live(bars), Some(bar)) = (&self.display, bar) {
            bar.finish_and_clear();
            bars.remove(&bar);
        }
        self.print(&format!("{what} {} ({})\n", key.0, elapsed(began.elapsed())));
    }

    fn print(&self, line: &str) {
        match &self.display {
            Display::Live(bars) => bars.suspend(|| to_stderr(line)),
            Display::Plain { .. } => to_stderr(line),
        }
    }

    pub fn finish(self) -> Duration {
        if let Display::Plain { reminders } = self.display {
            reminders.abort();
        }
        self.began.elapsed()
    }
}

fn spinner(bars: &MultiProgress, message: String) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed_precise} {msg}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
    let bar = bars.add(ProgressBar::new_spinner().with_style(style).with_message(message));
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}

async fn remind(running: Arc<Mutex<Running>>) {
    loop {
        tokio::time::sleep(REMINDER).await;
        for ((address, activity), (began, _)) in lock(&running).iter() {
            to_stderr(&format!(
                "still {} {address} ({})\n",
                doing(*activity),
                elapsed(began.elapsed())
            ));
        }
    }
}

fn lock(running: &Mutex<Running>) -> MutexGuard<'_, Running> {
    running.lock().unwrap_or_else(PoisonError::into_inner)
}

fn doing(activity: Activity) -> &'static str {
    match activity {
        Activity::Creating => "creating",
        Activity::Updating => "updating",
        Activity::Deleting => "deleting",
        Activity::Waiting => "waiting for",
        Activity::Provisioning => "running the commands of",
        Activity::WindingDown => "winding down",
    }
}

fn done(activity: Activity) -> &'static str {
    match activity {
        Activity::Creating => "created",
        Activity::Updating => "updated",
        Activity::Deleting => "deleted",
        Activity::Waiting => "waited for",
        Activity::Provisioning => "ran the commands of",
        Activity::WindingDown => "wound down",
    }
}

pub fn elapsed(time: Duration) -> String {
    match time.as_secs() {
        0..60 => format!("{:.1}s", time.as_secs_f32()),
        seconds => format!("{}m{:02}s", seconds / 60, seconds % 60),
    }
}

//! A rolling update's progress on stderr, and its question.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use async_trait::async_trait;
use moorage_rollout::{Event, Operator};

use crate::render::Console;

/// CI systems end a job that prints nothing for long.
const REMINDER: Duration = Duration::from_secs(30);

pub struct Terminal<'a> {
    console: &'a Console,
    /// The ids of the machines that were ended.
    pub ended: RefCell<Vec<String>>,
    /// What was lately said to be awaited, and when.
    awaited: RefCell<Vec<(String, Instant)>>,
    has_leave: Cell<bool>,
}

impl<'a> Terminal<'a> {
    pub fn new(console: &'a Console) -> Self {
        let (ended, awaited) = (RefCell::default(), RefCell::default());
        Self { console, ended, awaited, has_leave: Cell::new(false) }
    }
}

#[async_trait(?Send)]
impl Operator for Terminal<'_> {
    fn tell(&self, event: Event<'_>) {
        let (group, member, doing) = match event {
            Event::Covering(group, member) => (group, member, "adding a machine in the place of"),
            Event::Draining(group, member) => (group, member, "draining"),
            Event::Ended(group, member) => {
                self.ended.borrow_mut().push(member.machine.id.clone());
                (group, member, "ending")
            }
            Event::Warning(warning) => return self.console.warn(&[warning]),
            Event::Waiting(cause) => {
                let mut awaited = self.awaited.borrow_mut();
                awaited.retain(|(_, said)| said.elapsed() < REMINDER);
                if awaited.iter().all(|(other, _)| *other != cause) {
                    self.console.inform(&format!("waiting: {cause}"));
                    awaited.push((cause, Instant::now()));
                }
                return;
            }
        };
        self.console.inform(&format!("{}: {doing} {}", group.spec.name, member.machine.name));
    }

    async fn may_go_on(&self) -> bool {
        while !self.has_leave.get() {
            self.console.inform("Go on to the next machine? (y)es, (n)o, or (a)lways [y]:");
            let answer = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await;
            let Ok(Some(Ok(answer))) = answer else { return false };
            match answer.trim().to_lowercase().as_str() {
                "" | "y" | "yes" => break,
                "n" | "no" => return false,
                "a" | "always" => self.has_leave.set(true),
                _ => {}
            }
        }
        true
    }
}

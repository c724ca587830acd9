//! Counts of what happened, which show that the invariants had something to judge.

use std::{collections::BTreeMap, fmt};

macro_rules! happenings {
    ($($name:ident: $text:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Happening {
            $(#[doc = $text] $name,)*
        }

        impl Happening {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            fn plural(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                }
            }
        }
    };
}

happenings! {
    Edit: "edits",
    Meddling: "changes behind moorage's back",
    Run: "runs",
    Request: "requests",
    Kill: "kills",
    FailedRun: "runs that faults made fail",
    Rival: "second runs at the same time",
    LockRefusal: "runs that the lock turned away",
    Takeover: "locks taken from a run that was still going",
    Throttling: "requests throttled",
    ServerError: "server errors",
    LostRequest: "requests lost",
    LostReply: "replies lost, withheld or turned into errors",
    Delay: "requests delayed",
    LaggingRead: "reads that missed a new resource",
    Outage: "outages",
    FailedStateWrite: "state writes that failed",
    LostStateReply: "state writes whose reply was lost",
    Ending: "deletions and replacements with a declared cause",
    Foreign: "foreign resources watched",
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally(BTreeMap<Happening, usize>);

impl Tally {
    pub fn of(&self, happening: Happening) -> usize {
        self.0.get(&happening).copied().unwrap_or_default()
    }

    pub fn absorb(&mut self, other: &Self) {
        other.0.iter().for_each(|(happening, times)| self.add(*happening, *times));
    }

    pub(crate) fn add(&mut self, happening: Happening, times: usize) {
        *self.0.entry(happening).or_default() += times;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Happening::ALL.iter().try_for_each(|it| writeln!(f, "{:>9}  {}", self.of(*it), it.plural()))
    }
}

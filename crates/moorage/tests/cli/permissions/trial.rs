//! Running commands, and noting the calls that each sends.

use std::collections::BTreeSet;

use reqwest::Method;

use super::{
    calls::{Call, Logged},
    sets::{Deployment, Job, Set},
};
use crate::harness::{Run, Site};

pub type Seen = BTreeSet<(Set, Call)>;

pub struct Trial<'a> {
    site: &'a Site,
    deployment: Deployment,
    seen: &'a mut Seen,
    /// How much of the sandbox's log has been read.
    logged: usize,
}

impl<'a> Trial<'a> {
    pub fn new(site: &'a Site, deployment: Deployment, seen: &'a mut Seen) -> Self {
        Self { site, deployment, seen, logged: 0 }
    }

    /// Runs a command of the deployment, which must succeed.
    #[track_caller]
    pub fn run(&mut self, job: Job, line: &str) -> Run {
        self.note(Set::Of(self.deployment, job), line).succeeds()
    }

    /// Runs a command that is to need `set`.
    #[track_caller]
    pub fn note(&mut self, set: Set, line: &str) -> Run {
        let run = self.site.run(line);
        let unread = format!("_sandbox/requests?after={}", self.logged);
        let log: Vec<Logged> =
            serde_json::from_value(self.site.cloud.call(Method::GET, &unread, None)).unwrap();
        self.logged += log.len();
        // Those before the run's are the scenario's own.
        for request in &log[log.len() - run.requests.len()..] {
            let call = request.call().unwrap_or_else(|| panic!("no call is known for {request:?}"));
            assert_eq!(call.is_read(), !request.mutating, "{call:?}");
            assert!(call.is_read() || !set.only_reads(), "`{line}` sends {call:?}");
            self.seen.insert((set.home_of(&call), call));
        }
        run
    }
}

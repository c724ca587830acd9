//! Reads that lag behind writes. AWS may deny for some seconds that something just made exists,
//! and a run that believed it would make a second one.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use moorage_core::{Fields, Live, Marking, Model, Phase, ResourceId, Schema, Token, unmet};
use moorage_engine::{Create, Freshness, Read, Update};
use tokio::time::Instant;

/// What this process has reason to expect of reads, each for a limited time.
pub(crate) struct Lag {
    /// For what an earlier run made, or may have.
    window: Duration,
    /// For this run's own writes.
    propagation: Duration,
    expected: Mutex<HashMap<Subject, Expectation>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Subject {
    Intent(Token),
    Resource(ResourceId),
}

struct Expectation {
    outcome: Outcome,
    until: Instant,
}

enum Outcome {
    /// An earlier run made it, or may have.
    There,
    Created(Fields),
    Updated(Fields),
    Gone,
}

impl Lag {
    pub fn new(window: Duration, propagation: Duration) -> Self {
        Self { window, propagation, expected: Mutex::default() }
    }

    pub fn expect_created(&self, schema: &Schema, create: &Create<'_>) {
        let mut sent = create.fields.clone();
        sent.retain(|path, _| schema.row(path).is_some_and(|row| !row.after_create));
        self.expected().remove(&Subject::Resource(create.id.clone()));
        self.expect(Subject::Intent(create.token.clone()), Outcome::Created(sent));
    }

    pub fn expect_updated(&self, update: &Update<'_>) {
        let sent =
            update.updates.iter().map(|difference| (&difference.path, difference.to.clone()));
        self.expect(Subject::Resource(update.proof.id().clone()), Outcome::Updated(sent.collect()));
    }

    pub fn expect_gone(&self, id: &ResourceId) {
        self.expect(Subject::Resource(id.clone()), Outcome::Gone);
    }

    /// Whether it is too early to believe that `read` found `live`.
    pub fn doubts(&self, model: &dyn Model, read: &Read<'_>, live: Option<&Live>) -> bool {
        match live {
            _ if model.marking() == Marking::Recorded => false,
            Some(live) => self.doubts_presence(model.schema(), read, live),
            None => self.doubts_absence(read),
        }
    }

    fn doubts_absence(&self, read: &Read<'_>) -> bool {
        let id = read.id;
        if read.freshness == Freshness::AfterDelete {
            if id.provisional_name().is_none() {
                self.expect_gone(id);
            }
            return false;
        }
        if read.token.is_none() && read.recorded.is_none() {
            return false;
        }
        let mut expected = self.expected();
        let is_gone = |id: &str| {
            let expectation = expected.get(&Subject::Resource(ResourceId::new(id)));
            expectation.is_some_and(|expectation| matches!(expectation.outcome, Outcome::Gone))
        };
        // An entry's id starts with that of its container, which takes it along.
        let mut containers = id.as_str().match_indices('/').map(|(end, _)| &id.as_str()[..end]);
        if containers.any(is_gone) || (read.token.is_none() && is_gone(id.as_str())) {
            return false;
        }
        expected.entry(Subject::of(read, id)).or_insert(self.of(Outcome::There)).is_open()
    }

    fn doubts_presence(&self, schema: &Schema, read: &Read<'_>, live: &Live) -> bool {
        // The namesake that a provisional id finds may be what this run has just deleted.
        let subject = Subject::of(read, live.assigned.as_ref().unwrap_or(read.id));
        let mut expected = self.expected();
        let Some(expectation) = expected.get(&subject) else { return false };
        let is_shown = match &expectation.outcome {
            // The engine waits for these to end.
            _ if matches!(live.phase, Phase::Creating | Phase::Deleting) => return false,
            Outcome::Gone => return expectation.is_open(),
            Outcome::There => true,
            Outcome::Created(sent) => {
                live.phase != Phase::Ready || unmet(schema, sent, &live.fields).is_empty()
            }
            Outcome::Updated(sent) => shows(schema, sent, &live.fields),
        };
        let is_open = expectation.is_open();
        if is_shown {
            expected.remove(&subject);
        }
        is_open && !is_shown
    }

    fn of(&self, outcome: Outcome) -> Expectation {
        let is_own = !matches!(outcome, Outcome::There);
        let until = Instant::now() + if is_own { self.propagation } else { self.window };
        Expectation { outcome, until }
    }

    fn expect(&self, subject: Subject, outcome: Outcome) {
        self.expected().insert(subject, self.of(outcome));
    }

    fn expected(&self) -> MutexGuard<'_, HashMap<Subject, Expectation>> {
        self.expected.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Subject {
    fn of(read: &Read<'_>, id: &ResourceId) -> Self {
        match read.token.filter(|_| read.freshness != Freshness::AfterDelete) {
            Some(token) => Self::Intent(token.clone()),
            None => Self::Resource(id.clone()),
        }
    }
}

impl Expectation {
    fn is_open(&self) -> bool {
        Instant::now() < self.until
    }
}

/// Unlike [`unmet`], this also sees a key that was to be removed.
fn shows(schema: &Schema, sent: &Fields, live: &Fields) -> bool {
    sent.iter().all(|(path, value)| {
        schema.row(path).is_none_or(|row| {
            let zero = row.exact.then(|| row.ty.zero());
            row.is_met(value, live.get(path).or(zero.as_ref()))
        })
    })
}

#[cfg(test)]
mod tests {
    use moorage_core::{KindName, Uid};

    use super::*;

    #[test]
    fn what_this_run_made_is_waited_for_longer_than_what_is_only_on_record() {
        let lag = Lag::new(Duration::ZERO, Duration::from_hours(24));
        let (kind, id) = (&KindName::new("aws.sqs.queue"), &ResourceId::new("queue"));
        let (fields, owner, token) = (&Fields::new(), &Uid::new("owner"), &Token::new("token"));
        let freshness = Freshness::Fresh;
        let read = Read { kind, id, token: Some(token), recorded: None, freshness };
        assert!(!lag.doubts_absence(&read));

        let create = Create { kind, id, fields, owner, token, parts: &[] };
        lag.expect_created(&Schema::new(Vec::new()), &create);
        assert!(lag.doubts_absence(&read));
    }
}

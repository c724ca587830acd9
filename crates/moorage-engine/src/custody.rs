//! What it takes to bring resources into the ledger, or let them out, without making or deleting
//! any: reading them as if they were recorded, and putting the stamp on or taking it off.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use moorage_core::{
    Address, Catalogue, Ledger, Live, Marking, Options, Problem, Record, ResourceId, Uid, judge,
};

use crate::{
    CloudError, Engine, Evaluation, Fate, Freshness, Read, Stamp, cloud::read_with_record,
    execute::Patience, observe::Observer,
};

/// The files, the cloud and a working copy of the ledger. It stores nothing.
pub struct Custody<'a> {
    observer: Observer<'a>,
    ledger: Ledger,
    options: Options,
}

impl<'a> Engine<'a> {
    /// Reads nothing yet. The working ledger is `ledger` as the files' moves leave it.
    pub fn custody(self, ledger: &Ledger, cloud_only: bool) -> Custody<'a> {
        let (ledger, _) = self.with_moves(ledger);
        let options = Options { cloud_only, ..Options::default() };
        Custody { observer: Observer::new(self, &ledger), ledger, options }
    }
}

impl<'a> Custody<'a> {
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub fn catalogue(&self) -> &'a Catalogue {
        self.observer.engine.catalogue
    }

    /// Evaluates the files, having read all that they and the working ledger name.
    pub async fn evaluate(&mut self) -> Result<Evaluation, Vec<Problem>> {
        self.observer.settle(&self.ledger, &self.options).await
    }

    /// What was last read at `id`.
    pub fn seen(&self, id: &ResourceId) -> Option<&Live> {
        self.observer.world.observed.get(id)?.as_ref()
    }

    /// Reads what `record` names, as it would read if `record` were in the ledger.
    pub async fn find(&self, record: &Record) -> Result<Option<Live>, Problem> {
        let Record { kind, id, connection, .. } = record;
        let cloud = self.observer.connections.get(connection, kind).await?;
        let read = async |id, recorded| {
            let request = Read { kind, id, token: None, recorded, freshness: Freshness::Survey };
            let live = cloud.read(&request).await;
            live.map_err(|error| error.into_problem(format_args!("cannot read {id}")))
        };
        let values = record.values();
        if self.marking(record) == Marking::Recorded {
            return read(id, values.as_ref()).await;
        }
        // A cloud is slow to believe that something recorded is absent, so it is first looked for
        // as a stranger would be.
        let bare = match self.observer.world.observed.get(id) {
            Some(live) => live.clone(),
            None => read(id, None).await?,
        };
        let Some(Live { assigned, .. }) = &bare else { return Ok(None) };
        let live = read(assigned.as_ref().unwrap_or(id), values.as_ref()).await?;
        Ok(live.map(|live| Live { assigned: assigned.clone(), ..live }))
    }

    /// From now on the files are evaluated as if `record` were in the ledger.
    pub fn suppose(&mut self, address: &Address, record: Record, live: Live) {
        self.observer.world.suppose(address, &record, live);
        self.ledger.records.insert(address.clone(), record);
    }

    /// Whether [`set_stamp`](Self::set_stamp) can act on it.
    pub async fn can_stamp(&self, record: &Record, live: &Live) -> Result<bool, Problem> {
        let cloud = self.observer.connections.get(&record.connection, &record.kind).await?;
        Ok(cloud.can_stamp(&record.kind, live))
    }

    /// Puts our stamp on what `record` names, or with `None` takes it off. Returns it as it then
    /// reads, or `None` if it is gone.
    pub async fn set_stamp(
        &self,
        record: &Record,
        owner: Option<&Uid>,
    ) -> Result<Option<Live>, Problem> {
        let Record { kind, id, connection, .. } = record;
        let cloud = self.observer.connections.get(connection, kind).await?;
        let failure = |error: CloudError| match owner {
            Some(_) => error.into_problem(format_args!("cannot stamp {id}")),
            None => error.into_problem(format_args!("cannot take the stamp off {id}")),
        };
        let refusal = |why: &str| failure(CloudError::new(Fate::Refused, why));
        // No cloud waits for its reads to show a stamp, and IAM's can lag for long.
        let (mut faults, mut lag) = (Patience::for_faults(), Patience::for_faults());
        let (mut sent, mut accepted) = (false, false);
        loop {
            let live = read_with_record(&*cloud, kind, id, Some(record), Freshness::Fresh).await?;
            let Some(live) = live else { return Ok(None) };
            let is_done = live.stamp.as_ref() == owner;
            // The stamp may be all that a kind has for a server's id, so it is not judged again.
            if is_done && sent {
                return Ok(Some(live));
            }
            if live.stamp.as_ref().is_some_and(|stamp| *stamp != self.ledger.owner) {
                return Err(refusal("it has the stamp of another deployment"));
            }
            let verdict = judge(&self.ledger, Some(record), self.marking(record), &live);
            let proof = verdict.proof().ok_or_else(|| refusal(verdict.because()))?;
            if is_done {
                return Ok(Some(live));
            }
            if accepted {
                if !lag.pause().await {
                    return Err(refusal("the server reported success, and changed nothing"));
                }
                continue;
            }
            sent = true;
            match cloud.stamp(&Stamp { kind, proof, live: &live, owner }).await {
                Ok(()) => accepted = true,
                Err(CloudError { fate: Fate::Stale | Fate::Unknown, .. })
                    if faults.pause().await => {}
                Err(error) => return Err(failure(error)),
            }
        }
    }

    /// Records in `ledger` the identities of its clusters, as an apply does. Returns any warnings.
    pub async fn note_identities(&self, ledger: &mut Ledger) -> Result<Vec<Problem>, Problem> {
        let addresses: Vec<_> = ledger.records.keys().cloned().collect();
        let addresses = Vec::from_iter(&addresses);
        let mut warnings = self.observer.identify(ledger, &addresses, &self.options).await?;
        if warnings.is_empty() && !self.options.cloud_only {
            return Ok(warnings);
        }
        // With no word from a cluster's API, the chain of evidence in the cloud is all there is.
        let mut scopes = BTreeMap::new();
        for estate in ledger.estates.values() {
            scopes.extend(estate.traits.scopes.iter().map(|scope| (scope, estate)));
        }
        let connections = &self.observer.connections;
        let lists = scopes.iter().map(|(scope, e)| connections.list(scope, &e.connection, &e.kind));
        match try_join_all(lists).await {
            Ok(listings) => {
                let sightings = listings.concat();
                ledger.estates.values_mut().for_each(|estate| _ = estate.learn_from(&sightings));
            }
            Err(problem) => warnings.push(Problem::new(format!(
                "what the clusters have made is not on record: {}",
                problem.message
            ))),
        }
        Ok(warnings)
    }

    fn marking(&self, record: &Record) -> Marking {
        self.catalogue().get(&record.kind).map_or(Marking::Marked, |model| model.marking())
    }
}

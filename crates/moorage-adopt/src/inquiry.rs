//! Looks for everything that the files declare.
//!
//! A resource's name can depend on another's id or random value, which the files see only once
//! that is recorded. So each round supposes that all found so far is, and evaluates again.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use moorage_core::{
    Address, Birth, Claim, Desired, Ledger, Model, Phase, Problem, Record, ServerId, judge,
};
use moorage_engine::{Custody, Engine, Evaluation};

use crate::{Found, Lead, Standing};

pub struct Inquiry<'a> {
    pub(crate) custody: Custody<'a>,
    /// As it was given, but for the files' moves.
    pub(crate) ledger: Ledger,
    pub(crate) evaluation: Evaluation,
    pub(crate) found: Vec<Found>,
    pub(crate) leads: BTreeMap<Address, Lead>,
    /// Those that there is no evidence to weigh for.
    pub(crate) settled: BTreeMap<Address, (Standing, String)>,
    /// For each that is ours already, the address of its record.
    pub(crate) recorded_at: BTreeMap<Address, Address>,
}

enum Search {
    Found(Box<(Lead, Found)>),
    Recorded(Address),
    Settled(Standing, String),
}

impl<'a> Inquiry<'a> {
    /// Only reads. `lead` says how to find a resource, or why there is nothing to look for. It is
    /// asked once for each, after all that the resource depends on.
    pub async fn run(
        engine: Engine<'a>,
        ledger: &Ledger,
        cloud_only: bool,
        lead: impl Fn(&Desired) -> Result<Lead, String>,
    ) -> Result<Self, Vec<Problem>> {
        let mut custody = engine.custody(ledger, cloud_only);
        let (ledger, evaluation) = (custody.ledger().clone(), custody.evaluate().await?);
        let (found, leads, settled, recorded_at) = Default::default();
        let mut inquiry = Self { custody, ledger, evaluation, found, leads, settled, recorded_at };
        let mut searched = BTreeSet::new();
        loop {
            let round = next_round(&inquiry.evaluation.desired, &searched);
            if round.is_empty() {
                break;
            }
            let searches = round.iter().map(|desired| inquiry.search(desired, cloud_only, &lead));
            let searches = try_join_all(searches).await?;
            let is_news = searches.iter().any(|search| matches!(search, Search::Found(_)));
            for (desired, search) in round.into_iter().zip(searches) {
                searched.insert(desired.address.clone());
                inquiry.file(desired, search);
            }
            if is_news {
                inquiry.evaluation = inquiry.custody.evaluate().await?;
            }
        }
        if !inquiry.evaluation.undecided.is_empty() {
            return Err(inquiry.evaluation.undecided);
        }
        inquiry.refresh();
        Ok(inquiry)
    }

    /// In the order of their dependencies.
    pub fn found(&self) -> &[Found] {
        &self.found
    }

    /// All that the files declare, found or not.
    pub fn desired(&self) -> &[Desired] {
        &self.evaluation.desired
    }

    /// The ledger before the adoption.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    async fn search(
        &self,
        desired: &Desired,
        cloud_only: bool,
        lead: &impl Fn(&Desired) -> Result<Lead, String>,
    ) -> Result<Search, Problem> {
        let missing = |why: &str| Ok(Search::Settled(Standing::Missing, why.to_owned()));
        let model = self.model(desired)?;
        if let Some(address) = self.record_of(desired, model) {
            return Ok(Search::Recorded(address.clone()));
        }
        if cloud_only && model.is_in_cluster() {
            let why = "it is inside a cluster, whose API is not contacted";
            return Ok(Search::Settled(Standing::Unseen, why.to_owned()));
        }
        let lead = match lead(desired) {
            Ok(lead) => lead,
            Err(why) => return missing(&why),
        };
        let Some(id) = lead.id.clone().or_else(|| desired.id.clone()) else {
            return missing("its name depends on something that is yet to be made");
        };
        let settings = self.evaluation.connections.get(&desired.connection);
        if model.is_in_cluster() && settings.is_some_and(|settings| !settings.is_known()) {
            return missing("its cluster is yet to be made");
        }
        let mut record = Record::new(model, desired, id, Claim::Owned(ServerId::new("")));
        record.applied.extend(lead.pinned.clone());
        record.generated = lead.generated.clone();
        match self.custody.find(&record).await? {
            None => missing("it does not exist"),
            Some(live) if live.phase == Phase::Deleting => missing("it is being deleted"),
            Some(live) => {
                record.id = live.assigned.clone().unwrap_or(record.id);
                record.claim = Claim::Owned(live.server_id.clone());
                let can_stamp = self.custody.can_stamp(&record, &live).await?;
                let found = Found { desired: desired.clone(), model, live, record, can_stamp };
                Ok(Search::Found(Box::new((lead, found))))
            }
        }
    }

    /// The address of a record of `desired` that still holds. As in a plan, the id comes first.
    fn record_of(&self, desired: &Desired, model: &dyn Model) -> Option<&Address> {
        let records = &self.ledger.records;
        let by_id = records.iter().find(|(_, record)| desired.id.as_ref() == Some(&record.id));
        let (address, record) = by_id.or_else(|| records.get_key_value(&desired.address))?;
        let verdict =
            judge(&self.ledger, Some(record), model.marking(), self.custody.seen(&record.id)?);
        (record.claim == Claim::Shared || verdict.proof().is_some()).then_some(address)
    }

    fn file(&mut self, desired: Desired, search: Search) {
        let address = desired.address.clone();
        match search {
            Search::Found(found) => {
                let (lead, found) = *found;
                self.custody.suppose(&address, found.record.clone(), found.live.clone());
                self.found.push(found);
                self.leads.insert(address, lead);
            }
            Search::Recorded(at) => _ = self.recorded_at.insert(address, at),
            // No apply would make a cluster's default pool again.
            Search::Settled(Standing::Missing, _) if desired.birth.is_implied() => {}
            Search::Settled(standing, why) => _ = self.settled.insert(address, (standing, why)),
        }
    }

    /// Makes each record again from the last evaluation, in which most is known.
    pub(crate) fn refresh(&mut self) {
        let latest: BTreeMap<_, _> =
            self.evaluation.desired.iter().map(|desired| (&desired.address, desired)).collect();
        let records = &self.custody.ledger().records;
        for Found { desired, model, record, .. } in &mut self.found {
            if let Some(&latest) = latest.get(&desired.address) {
                *desired = latest.clone();
            }
            let lead = &self.leads[&desired.address];
            *record = Record::new(*model, desired, record.id.clone(), record.claim.clone());
            record.applied.extend(lead.pinned.clone());
            record.generated = lead.generated.clone();
            let needed = desired.depends_on.iter().filter_map(|address| records.get(address));
            record.needs.extend(needed.map(|needed| needed.id.clone()));
        }
    }

    fn model(&self, desired: &Desired) -> Result<&'static dyn Model, Problem> {
        let model = self.custody.catalogue().get(&desired.kind);
        model.ok_or_else(|| Problem::new(format!("this moorage has no kind {}", desired.kind)))
    }
}

/// Those not yet searched for that wait for no other. A scaffold is never there to stay.
fn next_round(desired: &[Desired], searched: &BTreeSet<Address>) -> Vec<Desired> {
    let is_pending = |desired: &&Desired| {
        !searched.contains(&desired.address) && !matches!(desired.birth, Birth::Scaffold { .. })
    };
    let pending: BTreeMap<_, _> =
        desired.iter().filter(is_pending).map(|desired| (&desired.address, desired)).collect();
    let is_ready = |desired: &&Desired| {
        let mut needed = desired.depends_on.iter().chain(desired.birth.whole());
        needed.all(|other| *other == desired.address || !pending.contains_key(other))
    };
    pending.values().copied().filter(is_ready).cloned().collect()
}

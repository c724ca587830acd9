//! The plan of an adoption, and carrying it out.
//!
//! The ledger is written before any stamp, in one write. So a killed run has either changed
//! nothing, or left resources that are ours and lack only their stamps, which the next run adds.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use moorage_core::{
    Address, Claim, KindName, Live, Problem, Record, ResourceId, stamped_by_another,
};
use moorage_engine::Journal;

use crate::{Evidence, Found, Inquiry};

/// What an adoption does with one declared resource.
#[derive(Clone, Debug)]
pub struct Entry {
    pub address: Address,
    pub kind: KindName,
    pub id: Option<ResourceId>,
    pub standing: Standing,
    pub because: String,
    /// Whether the adoption puts a stamp on it.
    pub stamps: bool,
    /// The fields that are not as the files say, and that the next apply changes in place.
    pub updates: Vec<String>,
    /// The immutable fields that are not as the files say. They stay as they are.
    pub drift: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Adopt,
    /// Recorded as relied on. A destroy leaves it.
    Share,
    /// In the ledger already.
    Ours,
    /// Left for the user to decide.
    Likely,
    /// Someone else's has its name.
    Foreign,
    /// The next apply makes it.
    Missing,
    /// Not looked for, since its cluster's API is not contacted.
    Unseen,
}

impl Standing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Adopt => "adopt",
            Self::Share => "share",
            Self::Ours => "owned",
            Self::Likely => "likely",
            Self::Foreign => "foreign",
            Self::Missing => "missing",
            Self::Unseen => "unseen",
        }
    }

    fn is_recorded(self) -> bool {
        matches!(self, Self::Adopt | Self::Share)
    }
}

pub struct Adoption<'a> {
    /// By standing, and then by address.
    pub entries: Vec<Entry>,
    /// Those of the files. A caller adds its own.
    pub warnings: Vec<Problem>,
    inquiry: Inquiry<'a>,
}

/// What came of an adoption whose records were written.
#[derive(Debug, Default)]
pub struct Adopted {
    pub stamped: Vec<ResourceId>,
    pub warnings: Vec<Problem>,
    /// What the same command has yet to finish.
    pub errors: Vec<Problem>,
}

impl<'a> Inquiry<'a> {
    /// Only reads. `include` has the ids or addresses of what the user vouches for.
    pub async fn weigh(
        self,
        evidence: impl Fn(&Found) -> Evidence,
        include: &BTreeSet<ResourceId>,
    ) -> Result<Adoption<'a>, Vec<Problem>> {
        self.refuse_others_stamps()?;
        let mut entries: Vec<_> =
            self.found.iter().map(|found| entry(found, evidence(found), include)).collect();
        self.follow_containers(&mut entries);
        for (entry, Found { live, can_stamp, .. }) in entries.iter_mut().zip(&self.found) {
            entry.stamps = entry.standing == Standing::Adopt && *can_stamp && live.stamp.is_none();
        }
        for desired in &self.evaluation.desired {
            let address = &desired.address;
            let record = self.recorded_at.get(address).and_then(|at| self.ledger.records.get(at));
            let (standing, because) = match (record, self.settled.get(address)) {
                (Some(_), _) => (Standing::Ours, "the ledger has it".to_owned()),
                (None, Some(settled)) => settled.clone(),
                (None, None) => continue,
            };
            let stamps = match record.and_then(|r| Some((r, self.custody.seen(&r.id)?))) {
                Some((record, live)) if record.claim != Claim::Shared => {
                    self.lacks_stamp(record, live).await?
                }
                _ => false,
            };
            entries.push(Entry {
                address: address.clone(),
                kind: desired.kind.clone(),
                id: record.map(|record| &record.id).or(desired.lasting_id()).cloned(),
                standing,
                because,
                stamps,
                updates: Vec::new(),
                drift: Vec::new(),
            });
        }
        check_included(&entries, include)?;
        entries.sort_by(|a, b| (a.standing, &a.address).cmp(&(b.standing, &b.address)));
        Ok(Adoption { entries, warnings: self.evaluation.warnings.clone(), inquiry: self })
    }

    /// Adopting the rest would leave two deployments each with a part of one whole.
    fn refuse_others_stamps(&self) -> Result<(), Vec<Problem>> {
        let mut by_owner: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for found in &self.found {
            if let Some(owner) = found.live.stamp.as_ref().filter(|uid| **uid != self.ledger.owner)
            {
                by_owner.entry(owner).or_default().push(&found.desired);
            }
        }
        let refusals: Vec<_> =
            by_owner.iter().map(|(owner, stamped)| stamped_by_another(owner, stamped)).collect();
        if refusals.is_empty() { Ok(()) } else { Err(refusals) }
    }

    /// What is inside something is no more the user's than that is.
    fn follow_containers(&self, entries: &mut [Entry]) {
        let positions: BTreeMap<_, _> =
            self.found.iter().enumerate().map(|(at, found)| (&found.record.id, at)).collect();
        let container =
            |at: &usize| positions.get(self.found[*at].record.within.as_ref()?).copied();
        for at in 0..entries.len() {
            let mut containers = std::iter::successors(container(&at), container);
            let Some(outer) = containers.find(|&outer| !entries[outer].standing.is_recorded())
            else {
                continue;
            };
            if entries[at].standing.is_recorded() {
                let Entry { address, standing, .. } = &entries[outer];
                let because = format!("it is inside {address}, which is {}", standing.name());
                (entries[at].standing, entries[at].because) = (*standing, because);
            }
        }
    }

    async fn lacks_stamp(&self, record: &Record, live: &Live) -> Result<bool, Problem> {
        // What is only taken to be as recorded has no reply.
        let was_read = !live.body.is_null();
        Ok(was_read && live.stamp.is_none() && self.custody.can_stamp(record, live).await?)
    }
}

fn entry(found: &Found, evidence: Evidence, include: &BTreeSet<ResourceId>) -> Entry {
    let Found { desired, model, live, record, .. } = found;
    let is_included = include.iter().any(|word| names(word, &desired.address, Some(&record.id)));
    let (standing, because) = match evidence {
        Evidence::Proof(because) => (Standing::Adopt, because),
        Evidence::Shared(because) | Evidence::Likely(because) if is_included => {
            (Standing::Adopt, format!("--include names it; {because}"))
        }
        Evidence::Shared(because) => (Standing::Share, because),
        Evidence::Likely(because) => (Standing::Likely, because),
        Evidence::Against(because) => (Standing::Foreign, because),
    };
    let comparison = desired.compare(model.schema(), record, live);
    let paths = |differences: Vec<moorage_core::Difference>| {
        let paths = differences.into_iter().map(|difference| difference.path);
        paths.filter(|path| !path.starts_with('_')).collect()
    };
    Entry {
        address: desired.address.clone(),
        kind: desired.kind.clone(),
        id: Some(record.id.clone()),
        standing,
        because,
        stamps: false,
        updates: paths(comparison.updates),
        drift: paths(comparison.drift),
    }
}

fn names(word: &ResourceId, address: &Address, id: Option<&ResourceId>) -> bool {
    id == Some(word) || word.as_str() == address.as_str()
}

/// Naming what is ours already is no slip: it is the same command, run again.
fn check_included(entries: &[Entry], include: &BTreeSet<ResourceId>) -> Result<(), Vec<Problem>> {
    let fault = |word: &ResourceId| {
        let named = entries.iter().find(|entry| names(word, &entry.address, entry.id.as_ref()));
        let message = match named {
            Some(Entry { standing: Standing::Adopt | Standing::Ours, .. }) => return None,
            Some(entry) => format!("--include {word} cannot be adopted: {}", entry.because),
            None => format!("--include {word} names nothing that the files declare"),
        };
        Some(Problem::new(message).hint("it takes an id that the plan lists as likely or shared"))
    };
    let faults: Vec<_> = include.iter().filter_map(fault).collect();
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

impl Adoption<'_> {
    /// Whether carrying it out would record or stamp anything.
    pub fn is_pending(&self) -> bool {
        self.entries.iter().any(|entry| entry.standing.is_recorded() || entry.stamps)
    }

    /// `journal` has the state that the inquiry was made from. It may be dropped at any point.
    pub async fn carry_out(mut self, journal: &Journal) -> Result<Adopted, Vec<Problem>> {
        journal.state().ledger = self.inquiry.ledger.clone();
        self.record(journal);
        journal.commit().await?;

        let mut adopted = self.stamp(journal).await;
        if !adopted.stamped.is_empty() {
            // A trigger's digest may rest on a server's id, and that on the stamp.
            self.inquiry.evaluation = self.inquiry.custody.evaluate().await?;
            self.inquiry.refresh();
            self.record(journal);
        }
        journal.commit().await?;

        let mut ledger = journal.state().ledger.clone();
        match self.inquiry.custody.note_identities(&mut ledger).await {
            Ok(warnings) => adopted.warnings = warnings,
            Err(problem) => adopted.errors.push(problem),
        }
        journal.state().ledger = ledger;
        // An output of something that is not adopted would be a stranger's value.
        let is_whole =
            |entry: &Entry| !matches!(entry.standing, Standing::Likely | Standing::Foreign);
        if self.entries.iter().all(is_whole) && !journal.state().ledger.is_empty() {
            journal.state().outputs.extend(self.inquiry.evaluation.outputs);
        }
        journal.commit().await?;
        Ok(adopted)
    }

    fn record(&self, journal: &Journal) {
        let standings: BTreeMap<_, _> =
            self.entries.iter().map(|entry| (&entry.address, entry.standing)).collect();
        let ledger = &mut journal.state().ledger;
        for Found { desired, model, live, record, .. } in &self.inquiry.found {
            let claim = match standings[&desired.address] {
                Standing::Adopt => record.claim.clone(),
                Standing::Share => Claim::Shared,
                _ => continue,
            };
            ledger.records.insert(desired.address.clone(), Record { claim, ..record.clone() });
            if let Some(traits) = model.traits(&live.fields, &live.server_id) {
                ledger.note_traits(&desired.address, &live.server_id, traits);
            }
        }
    }

    async fn stamp(&mut self, journal: &Journal) -> Adopted {
        let ledger = journal.state().ledger.clone();
        let Inquiry { custody, found, recorded_at, .. } = &mut self.inquiry;
        let unstamped = self.entries.iter().filter(|entry| entry.stamps).filter_map(|entry| {
            ledger.records.get_key_value(recorded_at.get(&entry.address).unwrap_or(&entry.address))
        });
        let unstamped: Vec<_> = unstamped.collect();
        let writes = unstamped.iter().map(|(_, r)| custody.set_stamp(r, Some(&ledger.owner)));
        let results = join_all(writes).await;

        let mut adopted = Adopted::default();
        for ((address, record), result) in unstamped.into_iter().zip(results) {
            let live = match result {
                Ok(Some(live)) => live,
                Ok(None) => continue,
                Err(problem) => {
                    adopted.errors.push(problem);
                    continue;
                }
            };
            let record = Record { claim: Claim::Owned(live.server_id.clone()), ..record.clone() };
            if let Some(found) = found.iter_mut().find(|found| found.desired.address == *address) {
                (found.record, found.live) = (record.clone(), live.clone());
            }
            adopted.stamped.push(record.id.clone());
            journal.state().ledger.records.insert(address.clone(), record.clone());
            custody.suppose(address, record, live);
        }
        adopted
    }
}

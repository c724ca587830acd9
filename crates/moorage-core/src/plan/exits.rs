//! What becomes of a record that nothing desires.

use super::{Held, Planner};
use crate::{Address, Desired, Disposal, Live, Record, ResourceId, Verdict};

#[derive(Clone, Debug)]
pub(super) enum Exit {
    Delete,
    Forget {
        kept: Option<&'static str>,
        because: String,
    },
    /// It stays, and so does its record, for a later run or for `--include`.
    Linger {
        verdict: &'static str,
        because: String,
    },
}

impl Planner<'_> {
    /// Why the record at `address` is to be left in the cloud: for its own sake, or its container's.
    fn abandonment(&self, address: &Address) -> Option<String> {
        if let Some(place) = self.inputs.released.get(address) {
            return Some(format!("{place} says to leave it"));
        }
        if let Disposal::Abandon(because) = self.disposal(address) {
            return Some(because.to_owned());
        }
        let record = &self.ledger.records[address];
        let is_part =
            self.declaration_of(address).map_or(record.is_part, |d| d.birth.whole().is_some());
        let container = record.within.as_ref().filter(|_| is_part)?;
        let (whole, _) = self.ledger.records.iter().find(|(_, record)| record.id == *container)?;
        self.abandonment(whole).filter(|_| !self.wanted.contains_key(whole))
    }

    pub(super) fn exit(&self, address: &Address) -> Exit {
        let forget = |kept, because: &str| Exit::Forget { kept, because: because.to_owned() };
        let linger = |verdict, because: &str| Exit::Linger {
            verdict,
            because: format!("{because} (--include removes it)"),
        };
        match &self.held[address] {
            Held::Missing => forget(None, "it is not in the cloud"),
            Held::Shared => {
                forget(Some("foreign"), "it was there before we declared it, and stays")
            }
            Held::Lost(Verdict::Likely(because)) => linger("likely", because),
            Held::Lost(verdict) => forget(Some("foreign"), verdict.because()),
            Held::Ours { live, .. } => {
                match (self.abandonment(address), self.in_use(address, live)) {
                    (Some(because), _) => forget(Some("owned"), &because),
                    (None, Some(because)) => linger("owned", &because),
                    (None, None) => Exit::Delete,
                }
            }
        }
    }

    /// Says what would be lost with the record at `address`, other than what goes anyway.
    fn in_use(&self, address: &Address, live: &Live) -> Option<String> {
        let Record { kind, id, .. } = &self.ledger.records[address];
        if !self.model(kind).stays_while_held() || self.inputs.options.include.contains(id) {
            return None;
        }
        let goes = |holder: &&ResourceId| {
            let mut unwanted = self.ledger.records.keys().filter(|a| !self.wanted.contains_key(*a));
            let other = unwanted.find(|a| *a != address && self.ledger.records[*a].id == **holder);
            other.is_some_and(|a| self.ours(a).is_some() && matches!(self.exit(a), Exit::Delete))
        };
        let mut staying = live.holders.iter().filter(|holder| !goes(holder));
        let (first, more) =
            (staying.next()?, if staying.next().is_some() { " and more" } else { "" });
        Some(format!("{first}{more} would be lost with it"))
    }

    /// Leaves the record at `address` as it is, for a run that may contact its cluster. What it
    /// needs stays meanwhile: a workload must not lose its role while it runs.
    pub(super) fn put_off(&mut self, address: &Address) {
        self.exits.remove(address);
        let records = &self.ledger.records;
        let mut needed: Vec<_> = records[address].needs.iter().collect();
        while let Some(id) = needed.pop() {
            let Some((other, record)) = records.iter().find(|(_, r)| r.id == *id) else { continue };
            let is_in_cluster = self.model(&record.kind).is_in_cluster();
            if let Some(exit @ Exit::Delete) = self.exits.get_mut(other).filter(|_| !is_in_cluster)
            {
                let because =
                    format!("{address} needs it, and is in a cluster that is not contacted");
                *exit = Exit::Linger { verdict: "owned", because };
                needed.extend(&record.needs);
            }
        }
    }

    /// What the files say now counts over what they said at the last apply.
    pub(super) fn disposal(&self, address: &Address) -> Disposal {
        let record = &self.ledger.records[address];
        let declared = self.declaration_of(address).map(|desired| &desired.declared.fields);
        self.model(&record.kind).disposal(declared.unwrap_or(&record.applied))
    }

    /// The block that declares the record at `address`, also in a destroy.
    pub(super) fn declaration_of(&self, address: &Address) -> Option<&Desired> {
        let record = self.ledger.records.get(address)?;
        let of_kind = || self.inputs.desired.iter().filter(|desired| desired.kind == record.kind);
        let by_id = || of_kind().find(|desired| desired.id.as_ref() == Some(&record.id));
        let by_address = || of_kind().find(|desired| desired.address == *address);
        self.wanted.get(address).copied().or_else(by_id).or_else(by_address)
    }
}

//! What becomes of a record that nothing desires.

use super::{Held, Planner};
use crate::{Address, Desired, Disposal, Verdict};

#[derive(Clone, Debug)]
pub(super) enum Exit {
    Delete,
    Forget {
        kept: Option<&'static str>,
        because: String,
    },
    /// Likely ours. Its record stays, as the evidence for `--include`.
    Linger(String),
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
        match &self.held[address] {
            Held::Missing => forget(None, "it is not in the cloud"),
            Held::Shared => {
                forget(Some("foreign"), "it was there before we declared it, and stays")
            }
            Held::Lost(Verdict::Likely(because)) => Exit::Linger(because.clone()),
            Held::Lost(verdict) => forget(Some("foreign"), verdict.because()),
            Held::Ours { .. } => match self.abandonment(address) {
                Some(because) => forget(Some("owned"), &because),
                None => Exit::Delete,
            },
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

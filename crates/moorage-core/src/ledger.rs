//! The record of what a deployment made, or was about to.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{
    Address, ConnectionName, Desired, Estate, Fields, KindName, Live, Model, Phase, ResourceId,
    ServerId, Tie, Token, Traits, Uid,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub owner: Uid,
    pub records: BTreeMap<Address, Record>,
    /// By the server's id of the cluster, which no other cluster has had or will have.
    pub estates: BTreeMap<ServerId, Estate>,
}

impl Ledger {
    pub fn new(owner: Uid) -> Self {
        Self { owner, records: BTreeMap::new(), estates: BTreeMap::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.estates.is_empty()
    }

    /// Adds to what is known of the cluster that `address` records.
    pub fn note_traits(&mut self, address: &Address, cluster: &ServerId, traits: Traits) {
        let Some(Record { kind, id, connection, .. }) = self.records.get(address).cloned() else {
            return;
        };
        let mut known =
            self.estates.remove(cluster).map(|estate| estate.traits).unwrap_or_default();
        known.absorb(traits);
        let estate = Estate { address: address.clone(), kind, id, connection, traits: known };
        self.estates.insert(cluster.clone(), estate);
    }

    /// Moves a record, unless its new address is taken.
    pub fn rename(&mut self, from: &Address, to: &Address) -> bool {
        if self.records.contains_key(to) {
            return false;
        }
        let Some(mut record) = self.records.remove(from) else { return false };
        if record.id == ResourceId::of_address(from) {
            record.id = ResourceId::of_address(to);
        }
        self.records.insert(to.clone(), record);
        true
    }

    /// Gives up all that is recorded at or under `address`, and what its clusters made.
    pub fn forget(&mut self, address: &Address) -> Vec<(Address, ResourceId)> {
        let records = self.records.extract_if(.., |other, _| other.is_within(address));
        let estates = self.estates.extract_if(.., |_, estate| estate.address.is_within(address));
        let forgotten = records.map(|(address, record)| (address, record.id));
        let all: BTreeSet<_> = forgotten.chain(estates.map(|(_, e)| (e.address, e.id))).collect();
        all.into_iter().collect()
    }

    /// Frees `address` for a successor. Its record stays on under an address of its own.
    pub fn mark_outgoing(&mut self, address: &Address) {
        if let Some(record) = self.records.remove(address) {
            let covers = Some(address.clone());
            self.records.insert(address.outgoing(&record.id), Record { covers, ..record });
        }
    }

    /// Drops the record of something deleted, and those of all that went with it. Returns the ids.
    pub fn strike(&mut self, address: &Address) -> Vec<ResourceId> {
        let Some(gone) = self.records.remove(address) else { return Vec::new() };
        let inside = self.records.extract_if(.., |_, r| r.within.as_ref() == Some(&gone.id));
        inside.map(|(_, record)| record.id).chain([gone.id.clone()]).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub kind: KindName,
    pub id: ResourceId,
    pub connection: ConnectionName,
    pub claim: Claim,
    /// The last applied values. They say which fields are ours.
    pub applied: Fields,
    /// Values that exist nowhere else, such as a random string. Stored with the secrets.
    #[serde(default, skip_serializing_if = "Fields::is_none")]
    pub generated: Fields,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub sensitive: BTreeSet<String>,
    /// What must outlive it. Kept here since the files that said so may be gone by its deletion.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub needs: BTreeSet<ResourceId>,
    /// The container that takes this along when it is deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<ResourceId>,
    /// Written inside its container's block, and so kept if that is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_part: bool,
    /// Set on a stand-in or an outgoing resource, which goes only once that address is ready.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub covers: Option<Address>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prevent_destroy: bool,
    /// The digest of each `replace_triggered_by` entry, as last applied.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub triggers: BTreeMap<String, String>,
    /// The commands that follow its creation have yet to succeed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_commands: bool,
    /// Written before a delete is sent. The resource may still be there, and yet be doomed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub delete_sent: bool,
}

impl Record {
    /// The record of `desired` once all its known values are applied.
    pub fn new(model: &dyn Model, desired: &Desired, id: ResourceId, claim: Claim) -> Self {
        let mut applied = desired.declared.fields.clone();
        applied.retain(|path, value| value.is_known() && model.schema().records(path));
        let references = model.references(&applied);
        Self {
            kind: desired.kind.clone(),
            id,
            connection: desired.connection.clone(),
            claim,
            applied,
            generated: Fields::new(),
            sensitive: desired.declared.sensitive.clone(),
            within: references.iter().find(|r| r.tie == Tie::Within).map(|r| r.id.clone()),
            needs: references.into_iter().map(|reference| reference.id).collect(),
            is_part: desired.birth.whole().is_some(),
            covers: None,
            prevent_destroy: desired.lifecycle.prevent_destroy.is_some(),
            triggers: (desired.lifecycle.triggers.iter())
                .filter_map(|trigger| Some((trigger.text.clone(), trigger.digest.clone()?)))
                .collect(),
            awaits_commands: false,
            delete_sent: false,
        }
    }

    /// The applied and generated values, once the resource is known to have been made.
    pub fn values(&self) -> Option<Fields> {
        let values = self.generated.clone().into_iter();
        let with = |all: Fields, (path, value)| all.with(path, value);
        self.token().is_none().then(|| values.fold(self.applied.clone(), with))
    }

    /// Takes the ids of `live`, which has been proved to be what this records. A failed create
    /// keeps its intent, which is what marks it for replacement.
    pub fn confirm(&mut self, live: &Live) {
        if let Some(assigned) = &live.assigned {
            self.id = assigned.clone();
        }
        if !matches!(live.phase, Phase::Failed(_)) {
            self.claim = Claim::Owned(live.server_id.clone());
        }
    }

    pub fn token(&self) -> Option<&Token> {
        if let Claim::Intent(token) = &self.claim { Some(token) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    /// Written before the create is sent. The resource may or may not exist.
    Intent(Token),
    Owned(ServerId),
    /// An entry that was there before we declared it. We rely on it, and never remove it.
    Shared,
}

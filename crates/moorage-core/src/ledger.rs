//! The record of what a deployment made, or was about to.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{
    Address, ConnectionName, Desired, Fields, KindName, Model, ResourceId, ServerId, Tie, Token,
    Uid,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub owner: Uid,
    pub records: BTreeMap<Address, Record>,
}

impl Ledger {
    pub fn new(owner: Uid) -> Self {
        Self { owner, records: BTreeMap::new() }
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
    /// Set on a stand-in or an outgoing resource, which goes only once that address is ready.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub covers: Option<Address>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prevent_destroy: bool,
}

impl Record {
    /// The record of `desired` once all its known values are applied.
    pub fn new(model: &dyn Model, desired: &Desired, id: ResourceId, claim: Claim) -> Self {
        let mut applied = desired.declared.fields.clone();
        applied.retain(|_, value| value.is_known());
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
            covers: None,
            prevent_destroy: desired.lifecycle.prevent_destroy.is_some(),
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

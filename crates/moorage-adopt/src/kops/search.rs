//! What has been looked at so far, and the records that follow from it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use moorage_core::{
    Address, Catalogue, Claim, ConnectionName, Fields, KindName, Ledger, Live, Model, Mutability,
    Phase, Problem, Record, ResourceId, Tie,
};
use moorage_engine::{Cloud, Freshness, Read};

use crate::{Entry, Evidence, Standing};

/// The fields that a record keeps: those that say where a resource is and what it is part of.
/// Nobody wrote the others, so they stay the server's.
const KEPT: [&str; 19] = [
    "account",
    "account_id",
    "cidr_block",
    "from_port",
    "ipv6_cidr_block",
    "name",
    "partition",
    "prefix_list_id",
    "project",
    "protocol",
    "region",
    "router",
    "security_group_id",
    "source_security_group_id",
    "targets",
    "to_port",
    "type",
    "vpc_id",
    "zone",
];

/// A resource as it was read.
#[derive(Clone)]
pub(super) struct Sighted {
    pub kind: KindName,
    pub id: ResourceId,
    pub live: Live,
}

impl Sighted {
    /// Empty if it has none.
    pub fn text(&self, path: &str) -> &str {
        self.live.fields.text(path).unwrap_or_default()
    }
}

/// A connection, under the name that records know it by.
#[derive(Clone)]
pub(super) struct Reader {
    pub name: ConnectionName,
    pub cloud: Arc<dyn Cloud>,
}

impl Reader {
    pub async fn read(&self, kind: &str, id: impl AsRef<str>) -> Result<Option<Sighted>, Problem> {
        let (kind, id) = (KindName::new(kind), ResourceId::new(id.as_ref()));
        let freshness = Freshness::Survey;
        let request = Read { kind: &kind, id: &id, token: None, recorded: None, freshness };
        let live = self.cloud.read(&request).await;
        let live = live.map_err(|error| error.into_problem(format_args!("cannot read {id}")))?;
        Ok(live.filter(|live| live.phase != Phase::Deleting).map(|live| Sighted { kind, id, live }))
    }

    pub async fn ask(&self, kind: &str, about: &str, arguments: Fields) -> Result<Fields, Problem> {
        let answer = self.cloud.look_up(&KindName::new(kind), &arguments).await;
        answer.map_err(|error| error.into_problem(format_args!("cannot look up {about}")))
    }
}

pub(super) struct Search {
    /// With all that is adopted so far.
    pub ledger: Ledger,
    pub entries: Vec<Entry>,
    pub warnings: Vec<Problem>,
    /// Each resource of the cloud that is the cluster's, and that this search has read.
    pub taken: BTreeMap<Address, Sighted>,
    include: BTreeSet<ResourceId>,
    catalogue: Catalogue,
}

impl Search {
    pub fn new(ledger: Ledger, include: BTreeSet<ResourceId>) -> Self {
        let (entries, warnings, taken) = Default::default();
        Self { ledger, entries, warnings, taken, include, catalogue: moorage_kops::catalogue() }
    }

    pub fn model(&self, kind: &str) -> &'static dyn Model {
        self.catalogue
            .get(&KindName::new(kind))
            .expect("only the catalogue's kinds are searched for")
    }

    /// Reads what would be declared with these fields.
    pub async fn read_as(
        &self,
        reader: &Reader,
        kind: &str,
        fields: &Fields,
    ) -> Result<Option<Sighted>, Problem> {
        match self.model(kind).identify(fields) {
            Some(id) => reader.read(kind, id.as_str()).await,
            None => Ok(None),
        }
    }

    pub fn owns(&self, id: &str) -> bool {
        self.taken.values().any(|taken| taken.id.as_str() == id)
    }

    pub fn of_kind<'s>(&'s self, kind: &'s str) -> impl Iterator<Item = &'s Sighted> {
        self.taken.values().filter(move |taken| taken.kind.as_str() == kind)
    }

    pub fn has_seen(&self, id: &str) -> bool {
        self.entries.iter().any(|entry| entry.id.as_ref().is_some_and(|it| it.as_str() == id))
    }

    /// What the evidence comes to, once the user has had a say.
    pub fn weigh(&self, id: &ResourceId, evidence: Evidence) -> (Standing, String) {
        match evidence {
            Evidence::Proof(because) => (Standing::Adopt, because),
            Evidence::Likely(because) | Evidence::Shared(because) if self.include.contains(id) => {
                (Standing::Adopt, format!("--include names it; {because}"))
            }
            Evidence::Likely(because) | Evidence::Shared(because) => (Standing::Likely, because),
            Evidence::Against(because) => (Standing::Foreign, because),
        }
    }

    /// Lists it, and records it if it is the cluster's. Returns its address if so.
    pub fn consider(
        &mut self,
        reader: &Reader,
        address: impl Into<String>,
        found: &Sighted,
        evidence: Evidence,
    ) -> Option<Address> {
        let Sighted { kind, id, live } = found;
        let claim = Claim::Owned(live.server_id.clone());
        let mut records = self.ledger.records.iter();
        let known = records.find(|(_, record)| record.id == *id && record.claim == claim);
        let (address, (standing, because)) = match (known, &live.stamp) {
            (Some((address, _)), _) => {
                (address.clone(), (Standing::Ours, "the ledger has it".into()))
            }
            (None, Some(_)) => {
                let because = "it has the stamp of a deployment of moorage's".to_owned();
                (self.free(address.into(), id), (Standing::Foreign, because))
            }
            (None, None) => (self.free(address.into(), id), self.weigh(id, evidence)),
        };
        if standing == Standing::Adopt {
            let model = self.model(kind.as_str());
            let mut applied = live.fields.clone();
            applied.retain(|path, _| {
                let row = model.schema().row(path);
                KEPT.contains(&path.as_str())
                    && row.is_some_and(|row| row.mutability != Mutability::Computed)
            });
            let record = record(model, &reader.name, id.clone(), claim, applied, &live.fields);
            self.ledger.records.insert(address.clone(), record);
        }
        self.list(address.clone(), kind, Some(id), standing, because);
        let is_taken = matches!(standing, Standing::Adopt | Standing::Ours);
        is_taken.then(|| self.taken.insert(address.clone(), found.clone())).map(|_| address)
    }

    /// For something that the manifests account for, and that is not there.
    pub fn miss(&mut self, address: &str, name: &str) {
        self.warnings.push(Problem::new(format!("{address} is not in the cloud, as {name}")));
    }

    pub fn list(
        &mut self,
        address: Address,
        kind: &KindName,
        id: Option<&ResourceId>,
        standing: Standing,
        because: String,
    ) {
        let (kind, id, updates, drift) = (kind.clone(), id.cloned(), Vec::new(), Vec::new());
        self.entries.push(Entry {
            address,
            kind,
            id,
            standing,
            because,
            stamps: false,
            updates,
            drift,
        });
    }

    /// `address`, unless another resource has it. One that this replaces under its id gives it up.
    fn free(&self, address: String, id: &ResourceId) -> Address {
        let plain = Address::new(address);
        match self.ledger.records.get(&plain).is_none_or(|record| record.id == *id) {
            true => plain,
            false => {
                Address::new(keyed(plain.as_str(), id.as_str().rsplit('/').next().unwrap_or("")))
            }
        }
    }

    /// What is at `address` is to be deleted before each of `others`.
    pub fn outlive(&mut self, address: &Address, others: impl IntoIterator<Item = ResourceId>) {
        if let Some(record) = self.ledger.records.get_mut(address) {
            record.needs.extend(others);
        }
    }

    /// Each resource of one of `kinds` is to be deleted before all those of the `needed` kinds.
    pub fn order(&mut self, kinds: &[&str], needed: &[&str]) {
        let of = |kinds: &[&str], record: &Record| kinds.contains(&record.kind.as_str());
        let records = &mut self.ledger.records;
        let needed: Vec<_> =
            records.values().filter(|it| of(needed, it)).map(|it| it.id.clone()).collect();
        records
            .values_mut()
            .filter(|it| of(kinds, it))
            .for_each(|it| it.needs.extend(needed.clone()));
    }

    /// Sets a field that only the ledger has.
    pub fn note(&mut self, address: &Address, path: &str, value: impl Into<moorage_core::Value>) {
        if let Some(record) = self.ledger.records.get_mut(address) {
            record.applied.set(path, value);
        }
    }

    /// An id that names nothing is more likely a slip than a wish to adopt nothing.
    pub fn check_included(&self) -> Result<(), Vec<Problem>> {
        let fault = |id: &ResourceId| {
            let message = match self.entries.iter().find(|entry| entry.id.as_ref() == Some(id)) {
                Some(Entry { standing: Standing::Adopt | Standing::Ours, .. }) => return None,
                Some(entry) => format!("--include {id} cannot be adopted: {}", entry.because),
                None => format!("--include {id} names nothing that may be the cluster's"),
            };
            Some(Problem::new(message).hint("it takes an id that the plan lists as likely"))
        };
        let faults: Vec<_> = self.include.iter().filter_map(fault).collect();
        if faults.is_empty() { Ok(()) } else { Err(faults) }
    }
}

/// The record of something that is ours. `shown` has the fields that name other resources.
pub(super) fn record(
    model: &dyn Model,
    connection: &ConnectionName,
    id: ResourceId,
    claim: Claim,
    applied: Fields,
    shown: &Fields,
) -> Record {
    let references = model.references(shown);
    Record {
        kind: model.kind(),
        id,
        connection: connection.clone(),
        claim,
        applied,
        generated: Fields::new(),
        sensitive: BTreeSet::new(),
        within: references.iter().find(|it| it.tie == Tie::Within).map(|it| it.id.clone()),
        needs: references.into_iter().map(|reference| reference.id).collect(),
        is_part: false,
        covers: None,
        prevent_destroy: false,
        triggers: BTreeMap::new(),
        awaits_commands: false,
        delete_sent: false,
    }
}

/// `kind["key"]`, as one step of an address.
pub(super) fn keyed(kind: &str, key: impl std::fmt::Display) -> String {
    format!("{kind}[{:?}]", key.to_string())
}

/// For a resource that has the name that the manifests yield. `tie` says what else it would take.
pub(super) fn named_and(is_tied: bool, tie: &str) -> Evidence {
    match is_tied {
        true => Evidence::Proof(format!("it has kOps's name for it, and {tie}")),
        false => Evidence::Likely(format!("it has kOps's name for it, with no sign that {tie}")),
    }
}

/// Evidence for something with kOps's mark of the cluster, which the manifests have no place for.
pub(super) fn unaccounted() -> Evidence {
    Evidence::Likely(
        "it is marked as the cluster's, but the manifests do not account for it".into(),
    )
}

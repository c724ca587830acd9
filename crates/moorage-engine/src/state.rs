//! The state document: the ledger and the outputs, with their secrets set apart.

use std::collections::BTreeMap;

use moorage_core::{Address, Estate, Fields, Json, Ledger, Problem, Record, ServerId, Uid};
use moorage_store::Store;
use serde::{Deserialize, Serialize};

use crate::Output;

const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// Counts the writes. Zero for a state that was never written.
    pub serial: u64,
    pub realm: Realm,
    pub ledger: Ledger,
    pub outputs: BTreeMap<String, Output>,
}

/// Where a state's resources are. The sandbox's would look deleted to a real cloud, and the
/// other way about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Realm {
    Cloud,
    Sandbox,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    format_version: u64,
    serial: u64,
    realm: Realm,
    owner: Uid,
    records: BTreeMap<Address, Record>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    estates: BTreeMap<ServerId, Estate>,
    outputs: BTreeMap<String, Output>,
    /// The name of the secret that holds the sensitive values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    secrets: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Secrets {
    applied: BTreeMap<Address, Fields>,
    #[serde(default)]
    generated: BTreeMap<Address, Fields>,
    outputs: BTreeMap<String, Json>,
}

/// Secrets that are in the store, under this name.
#[derive(Clone, Debug)]
pub(crate) struct Stored {
    pub name: String,
    pub secrets: Secrets,
}

impl State {
    pub fn new(realm: Realm) -> Self {
        let owner = Uid::new(uuid::Uuid::new_v4().simple().to_string());
        Self { serial: 0, realm, ledger: Ledger::new(owner), outputs: BTreeMap::new() }
    }

    /// Reads without locking. `None` if nothing was ever written.
    pub async fn read(store: &Store) -> Result<Option<Self>, Problem> {
        let Some(bytes) = store.read().await.map_err(problem)? else { return Ok(None) };
        Ok(Some(Self::parse(store, &bytes).await?.0))
    }

    /// This state for a run in `realm`. An empty one may change realm.
    pub fn for_realm(self, realm: Realm, store: &Store) -> Result<Self, Problem> {
        if self.realm == realm || self.ledger.is_empty() {
            return Ok(Self { realm, ..self });
        }
        Err(match self.realm {
            Realm::Sandbox => Problem::new(format!("the state at {store} belongs to a sandbox"))
                .hint(
                    "add --sandbox; for a real cloud, destroy there first or give another --state",
                ),
            Realm::Cloud => Problem::new(format!("the state at {store} belongs to a real cloud"))
                .hint("give the sandbox a state of its own with --state"),
        })
    }

    pub(crate) async fn parse(
        store: &Store,
        bytes: &[u8],
    ) -> Result<(Self, Option<Stored>), Problem> {
        let corrupt = |cause: &dyn std::fmt::Display| {
            Problem::new(format!("the state at {store} is corrupt: {cause}")).hint(
                "nothing was changed; put back an earlier revision from `revisions/` beside it",
            )
        };
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u64,
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let Versioned { format_version } =
            serde_json::from_slice(bytes).map_err(|e| corrupt(&e))?;
        if format_version > FORMAT_VERSION {
            return Err(Problem::new(format!(
                "the state at {store} has format {format_version}, which a newer moorage wrote; \
                 this one reads up to {FORMAT_VERSION}"
            ))
            .hint("upgrade moorage"));
        }
        let document: Document = serde_json::from_slice(bytes).map_err(|e| corrupt(&e))?;
        let Document { serial, realm, owner, records, estates, outputs, secrets, .. } = document;
        let mut state = Self { serial, realm, ledger: Ledger { owner, records, estates }, outputs };
        let Some(name) = secrets else { return Ok((state, None)) };

        let bytes = store.secret(&name).await.map_err(problem)?;
        let bytes = bytes.ok_or_else(|| corrupt(&format_args!("its secret {name} is missing")))?;
        // The parser's own message may quote the secret.
        let secrets: Secrets = serde_json::from_slice(&bytes)
            .map_err(|_| corrupt(&format_args!("its secret {name} cannot be parsed")))?;
        state.restore(secrets.clone());
        Ok((state, Some(Stored { name, secrets })))
    }

    /// Takes the sensitive values out.
    pub(crate) fn take_secrets(&mut self) -> Option<Secrets> {
        let mut secrets = Secrets::default();
        for (address, Record { applied, generated, sensitive, .. }) in &mut self.ledger.records {
            if !generated.is_empty() {
                secrets.generated.insert(address.clone(), std::mem::take(generated));
            }
            let taken: Fields = sensitive.iter().filter_map(|p| applied.remove_entry(p)).collect();
            if !taken.is_empty() {
                secrets.applied.insert(address.clone(), taken);
            }
        }
        for (name, output) in self.outputs.iter_mut().filter(|(_, output)| output.sensitive) {
            secrets.outputs.insert(name.clone(), output.value.take());
        }
        (secrets != Secrets::default()).then_some(secrets)
    }

    fn restore(&mut self, secrets: Secrets) {
        for (address, values) in secrets.applied {
            if let Some(record) = self.ledger.records.get_mut(&address) {
                record.applied.extend(values);
            }
        }
        for (address, values) in secrets.generated {
            self.ledger.records.entry(address).and_modify(|record| record.generated = values);
        }
        for (name, value) in secrets.outputs {
            if let Some(output) = self.outputs.get_mut(&name) {
                output.value = value;
            }
        }
    }

    pub(crate) fn into_bytes(self, secrets: Option<String>) -> Vec<u8> {
        let Self { serial, realm, ledger: Ledger { owner, records, estates }, outputs } = self;
        let format_version = FORMAT_VERSION;
        to_bytes(&Document {
            format_version,
            serial,
            realm,
            owner,
            records,
            estates,
            outputs,
            secrets,
        })
    }
}

pub(crate) fn to_bytes(document: &impl Serialize) -> Vec<u8> {
    let mut bytes = serde_json::to_vec_pretty(document).expect("every map has text for keys");
    bytes.push(b'\n');
    bytes
}

pub(crate) fn problem(error: moorage_store::Error) -> Problem {
    Problem::new(error.to_string())
}

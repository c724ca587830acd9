//! The state document: the ledger and the outputs, with their secrets set apart.

use std::{collections::BTreeMap, fmt, marker::PhantomData};

use moorage_core::{Address, Estate, Fields, Json, Ledger, Problem, Record, ServerId, Uid};
use moorage_store::Store;
use serde::{Deserialize, Deserializer, Serialize, de};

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
    #[serde(deserialize_with = "each_key_once")]
    records: BTreeMap<Address, Record>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[serde(deserialize_with = "each_key_once")]
    estates: BTreeMap<ServerId, Estate>,
    outputs: BTreeMap<String, Output>,
    /// The name of the secret that holds the sensitive values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    secrets: Option<String>,
}

/// A merge by hand can leave two records at one address. To keep the last would abandon a resource.
fn each_key_once<'de, D, K, V>(deserializer: D) -> Result<BTreeMap<K, V>, D::Error>
where
    D: Deserializer<'de>,
    K: Deserialize<'de> + Ord + fmt::Display,
    V: Deserialize<'de>,
{
    struct Entries<K, V>(PhantomData<(K, V)>);

    impl<'de, K, V> de::Visitor<'de> for Entries<K, V>
    where
        K: Deserialize<'de> + Ord + fmt::Display,
        V: Deserialize<'de>,
    {
        type Value = BTreeMap<K, V>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a map")
        }

        fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut entries = BTreeMap::new();
            while let Some(key) = map.next_key()? {
                if entries.contains_key(&key) {
                    return Err(de::Error::custom(format_args!("it has {key} twice")));
                }
                entries.insert(key, map.next_value()?);
            }
            Ok(entries)
        }
    }
    deserializer.deserialize_map(Entries(PhantomData))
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
        let corrupt = |cause: &dyn fmt::Display| {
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
        // Counting on from there would come round to zero, which means "never written".
        if serial > u64::MAX / 2 {
            return Err(corrupt(&"its serial is out of range"));
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    async fn parse(serial: u64, records: &str) -> Result<State, String> {
        let document = format!(
            r#"{{"format_version": 1, "serial": {serial}, "realm": "cloud", "owner": "o",
                "outputs": {{}}, "records": {{{records}}}}}"#
        );
        let parsed = State::parse(&Store::in_memory(), document.as_bytes()).await;
        parsed.map(|(state, _)| state).map_err(|problem| problem.message)
    }

    #[tokio::test]
    async fn two_records_at_one_address_or_a_serial_with_no_next_are_corrupt() {
        let record = r#""a.b": {"kind": "k", "id": "i", "connection": "c", "claim": "shared", "applied": {}}"#;
        assert_eq!(parse(1, record).await.unwrap().ledger.records.len(), 1);
        let twice = parse(1, &format!("{record},\n{record}")).await.unwrap_err();
        assert!(twice.contains("it has a.b twice at line 3"), "{twice}");
        assert!(parse(u64::MAX, record).await.unwrap_err().contains("serial is out of range"));
    }

    /// It takes serde_json's `float_roundtrip`. Without that, a plan would never come out empty.
    #[tokio::test]
    async fn a_fraction_reads_back_to_its_last_digit() {
        let mut state = State::new(Realm::Cloud);
        let value = (1..300).map(|n| f64::from(n) / 7.0).collect();
        state.outputs.insert("sevenths".to_owned(), Output { value, sensitive: false });
        let bytes = state.clone().into_bytes(None);
        assert_eq!(State::parse(&Store::in_memory(), &bytes).await.unwrap().0, state);
    }
}

//! The one document by which members agree on which etcd is the cluster's.

use moorage_store::{Companion, Store};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::Error;

const FORMAT_VERSION: u64 = 1;

/// Names one founding, and the folder of its data on every member's disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lineage(pub Uuid);

impl Lineage {
    pub fn new() -> Self {
        Self(Uuid::new_v4())
    }
}

/// etcd's own id of a cluster, which is in every reply.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ClusterId(pub String);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Charter {
    /// The etcd that has served, and that members join.
    pub current: Option<Founding>,
    /// The one that is to take its place.
    pub pending: Option<Order>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Founding {
    pub lineage: Lineage,
    pub cluster_id: ClusterId,
    /// Only a restore makes a member leave the data that it has.
    pub backup: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Order {
    pub lineage: Lineage,
    /// `None` is an empty etcd.
    pub backup: Option<String>,
    /// The one member that carries it out.
    pub founder: Option<String>,
    /// Why it gave up.
    pub failure: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Document {
    format_version: u64,
    #[serde(flatten)]
    charter: Charter,
}

impl Charter {
    /// The pending order has been carried out.
    pub fn establish(&mut self, founding: Founding) {
        *self = Self { current: Some(founding), pending: None };
    }

    /// `founding` was the cluster's all along, so no empty etcd is wanted. A restore still is.
    pub fn recall(&mut self, founding: Founding) {
        self.current = Some(founding);
        self.pending.take_if(|order| order.backup.is_none());
    }

    pub fn parse(bytes: &[u8], place: &str) -> Result<Self, Error> {
        let damaged = |error| Error::damaged(place, error);
        let json: serde_json::Value = serde_json::from_slice(bytes).map_err(damaged)?;
        match json["format_version"].as_u64() {
            Some(version) if version > FORMAT_VERSION => {
                Err(Error::Newer { place: place.into(), version })
            }
            _ => Ok(serde_json::from_value::<Document>(json).map_err(damaged)?.charter),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let document = Document { format_version: FORMAT_VERSION, charter: self.clone() };
        serde_json::to_vec_pretty(&document).expect("a charter has only text in it")
    }
}

/// A charter as it was read. One that was never written is empty.
pub(crate) struct StoredCharter {
    pub charter: Charter,
    object: Companion,
}

impl StoredCharter {
    pub async fn read(charters: &Store, cluster: &str) -> Result<Self, Error> {
        let object = charters.companion(&format!("{cluster}.json")).await?;
        let parsed = object.bytes().map(|bytes| Charter::parse(bytes, &object.to_string()));
        Ok(Self { charter: parsed.transpose()?.unwrap_or_default(), object })
    }

    /// Fails if someone else has written since it was read.
    pub async fn amend(&mut self, change: impl FnOnce(&mut Charter)) -> Result<(), Error> {
        let mut amended = self.charter.clone();
        change(&mut amended);
        self.object.write(amended.to_bytes()).await?;
        self.charter = amended;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST_FORMAT: &str = r#"{"format_version": 1,
        "current": {"lineage": "0b1e5c1c-7a43-4c55-9d0e-3f1f6f1f2a10", "cluster_id": "17", "backup": null},
        "pending": {"lineage": "6f9d2f0e-1c0b-4a55-8a77-0d8f4a1b9c22",
                    "backup": "20261225T120000Z-1a2b3c4d", "founder": "b", "failure": null}}"#;

    #[test]
    fn the_first_format_opens_whole() {
        let charter = Charter::parse(FIRST_FORMAT.as_bytes(), "main.json").unwrap();
        let json = |bytes| serde_json::from_slice::<serde_json::Value>(bytes).unwrap();
        assert_eq!(json(&charter.to_bytes()), json(FIRST_FORMAT.as_bytes()));
    }

    #[test]
    fn a_newer_or_damaged_charter_is_never_taken_for_an_empty_one() {
        let parse = |text: &str| Charter::parse(text.as_bytes(), "main.json");
        assert!(matches!(parse(r#"{"format_version": 2}"#), Err(Error::Newer { version: 2, .. })));
        for text in ["", "{}", "[]", r#"{"format_version": 1, "current": 3}"#] {
            assert!(matches!(parse(text), Err(Error::Damaged { .. })), "{text}");
        }
    }
}

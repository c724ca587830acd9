//! What a rolling update has taken on, where the cloud and the cluster would not show it.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::Problem;
use moorage_store::Store;
use serde::{Deserialize, Serialize};

use crate::{Group, Member};

const NAME: &str = "rolling-update.json";
const FORMAT_VERSION: u32 = 1;

/// Machines' ids, by their group.
type Ids = BTreeMap<String, BTreeSet<String>>;

/// It is in the store only while a rolling update is unfinished, and is written under the lock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Written before a machine is covered or cordoned. It is then replaced whatever its template.
    pub(crate) begun: Ids,
    /// What `--force` found, so that the same command goes on, and does not start afresh.
    pub(crate) forced: Ids,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format_version: u32,
    #[serde(flatten)]
    content: T,
}

impl Record {
    pub async fn read(store: &Store) -> Result<Self, Problem> {
        let bytes = store.object(NAME).await.map_err(|error| Problem::new(error.to_string()))?;
        let parsed = bytes.map_or_else(|| Ok(Self::default()), |bytes| Self::parse(&bytes));
        parsed.map_err(|Problem { message, hint, .. }| Problem {
            message: format!("cannot read {NAME} in {store}: {message}"),
            hint,
            place: None,
        })
    }

    fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let damaged = |error: serde_json::Error| {
            let hint = "delete it; machines that differ from their template are still found";
            Problem::new(error.to_string()).hint(hint)
        };
        let Versioned::<serde_json::Value> { format_version, content } =
            serde_json::from_slice(bytes).map_err(damaged)?;
        if format_version > FORMAT_VERSION {
            return Err(Problem::new("a newer moorage wrote it").hint("upgrade moorage"));
        }
        serde_json::from_value(content).map_err(damaged)
    }

    /// An empty record is removed.
    pub async fn write(&self, store: &Store) -> Result<(), Problem> {
        let failure = |cause: String| Problem::new(format!("cannot write {NAME}: {cause}"));
        let written = if *self == Self::default() {
            store.delete_object(NAME).await
        } else {
            let versioned = Versioned { format_version: FORMAT_VERSION, content: self };
            let text = serde_json::to_string_pretty(&versioned);
            store.put_object(NAME, text.map_err(|error| failure(error.to_string()))? + "\n").await
        };
        written.map_err(|error| failure(error.to_string()))
    }

    pub fn has_begun(&self, group: &Group, member: &Member) -> bool {
        has(&self.begun, group, member)
    }

    /// Whether a rolling update is to replace `member`.
    pub fn is_due(&self, group: &Group, member: &Member) -> bool {
        member.needs_update()
            || (member.remains()
                && (self.has_begun(group, member) || has(&self.forced, group, member)))
    }
}

fn has(ids: &Ids, group: &Group, member: &Member) -> bool {
    ids.get(&group.spec.name).is_some_and(|ids| ids.contains(&member.machine.id))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = include_str!("../tests/samples/rolling-update-1.json");

    #[tokio::test]
    async fn the_first_format_opens_whole_and_is_written_alike() {
        let (record, store) = (Record::parse(SAMPLE.as_bytes()).unwrap(), Store::in_memory());
        assert_eq!((record.begun["nodes"].len(), record.forced["nodes"].len()), (1, 2));
        record.write(&store).await.unwrap();
        assert_eq!(store.object(NAME).await.unwrap().unwrap(), SAMPLE.as_bytes());
        Record::default().write(&store).await.unwrap();
        assert_eq!(store.object(NAME).await.unwrap(), None);
    }

    #[test]
    fn a_newer_or_damaged_record_is_refused() {
        let refusal = |text: &str| Record::parse(text.as_bytes()).unwrap_err().hint.unwrap();
        assert_eq!(refusal(r#"{"format_version": 2, "begun": 7}"#), "upgrade moorage");
        assert!(refusal("").starts_with("delete it"));
    }
}

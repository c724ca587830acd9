//! Earlier versions of the document: one for each run that changed it.

use bytes::Bytes;
use jiff::Timestamp;

use crate::Error;
use crate::objects::Objects;
use crate::slot::{Slot, Swap};

const FOLDER: &str = "revisions";
const KEPT: usize = 100;

/// The document as some run found it, before that run's first write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    /// Counts up from 1.
    pub number: u64,
    /// When it stopped being the current document.
    pub replaced: Timestamp,
    /// In bytes.
    pub size: u64,
}

pub(crate) fn key(number: u64) -> String {
    format!("{FOLDER}/{number:08}.json")
}

pub(crate) async fn list(objects: &Objects) -> Result<Vec<Revision>, Error> {
    let listed = objects.list(FOLDER).await?.into_iter().filter_map(|entry| {
        let number = entry.name.strip_suffix(".json")?.parse::<u32>().ok()?.into();
        let named_by_us = key(number) == format!("{FOLDER}/{}", entry.name);
        named_by_us.then_some(Revision { number, replaced: entry.modified, size: entry.size })
    });
    let mut revisions: Vec<_> = listed.collect();
    revisions.sort_by_key(|revision| revision.number);
    Ok(revisions)
}

/// Adds `document` as the newest revision, and drops the oldest beyond the limit.
pub(crate) async fn keep(objects: &Objects, document: Bytes) -> Result<(), Error> {
    let earlier = list(objects).await?;
    let number = earlier.last().map_or(1, |newest| newest.number + 1);
    let mut slot = Slot::vacant(objects.clone(), key(number));
    if slot.swap(document).await? == Swap::Overtaken {
        return Err(Error::Changed { place: slot.place() });
    }
    for expired in earlier.iter().rev().skip(KEPT - 1) {
        // Housekeeping must not fail a run, as under a retention policy. The next run retries.
        if objects.delete(&key(expired.number)).await.is_err() {
            break;
        }
    }
    Ok(())
}

//! Compare-and-swap on one object, over a network that loses replies.

use bytes::Bytes;

use crate::Error;
use crate::objects::{Object, Objects};

/// Tries whose fate was unknown. Throttling and server errors are retried below this.
const ATTEMPTS: usize = 4;
const UNCONFIRMED_KEPT: usize = 16;

/// One object, and what we last knew it to hold.
pub(crate) struct Slot {
    objects: Objects,
    key: String,
    known: Option<Object>,
    /// Writes that were sent and never confirmed. Finding one of them in the store is not a
    /// conflict.
    unconfirmed: Vec<Bytes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub(crate) enum Swap {
    Done,
    /// Someone else wrote first. Nothing was changed.
    Overtaken,
}

impl Slot {
    pub(crate) async fn read(objects: Objects, key: String) -> Result<Self, Error> {
        let known = objects.get(&key).await?;
        Ok(Self { known, ..Self::vacant(objects, key) })
    }

    /// A slot that is expected to be empty.
    pub(crate) fn vacant(objects: Objects, key: String) -> Self {
        Self { objects, key, known: None, unconfirmed: Vec::new() }
    }

    pub(crate) fn bytes(&self) -> Option<&Bytes> {
        self.known.as_ref().map(|object| &object.bytes)
    }

    pub(crate) fn place(&self) -> String {
        self.objects.place(&self.key)
    }

    /// Reads the object again, and says whether it is still as we knew it or wrote it.
    pub(crate) async fn is_undisturbed(&mut self) -> Result<bool, Error> {
        let found = self.objects.get(&self.key).await?;
        let bytes = found.as_ref().map(|object| &object.bytes);
        let ours = bytes == self.bytes() || bytes.is_some_and(|b| self.unconfirmed.contains(b));
        if ours {
            self.known = found;
        }
        Ok(ours)
    }

    /// Writes `bytes` unless someone else has written since we last looked. Cancel-safe.
    pub(crate) async fn swap(&mut self, bytes: Bytes) -> Result<Swap, Error> {
        self.unconfirmed.retain(|sent| *sent != bytes);
        if self.unconfirmed.len() == UNCONFIRMED_KEPT {
            // In an outage, the writes that may have arrived are those at its start and its end.
            self.unconfirmed.remove(UNCONFIRMED_KEPT / 2);
        }
        self.unconfirmed.push(bytes.clone());

        let mut failure = None;
        for _ in 0..ATTEMPTS {
            match self.objects.put_if(&self.key, bytes.clone(), self.known.as_ref()).await {
                Ok(Some(written)) => {
                    self.known = Some(written);
                    self.unconfirmed.clear();
                    return Ok(Swap::Done);
                }
                // A refusal may be the answer to a resend of a write that went through.
                Ok(None) => {}
                Err(error @ Error::Failed { .. }) if self.objects.can_lose_replies() => {
                    failure = Some(error);
                }
                Err(error) => return Err(error),
            }
            let before = self.bytes().cloned();
            if !self.is_undisturbed().await? {
                return Ok(Swap::Overtaken);
            }
            if self.bytes() == Some(&bytes) && before.as_ref() != Some(&bytes) {
                self.unconfirmed.clear();
                return Ok(Swap::Done);
            }
        }
        Err(failure.unwrap_or_else(|| Error::Failed {
            action: "write",
            place: self.place(),
            cause: "the store keeps refusing a conditional write whose condition holds".into(),
        }))
    }
}

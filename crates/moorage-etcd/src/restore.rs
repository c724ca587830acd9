//! Ordering a restore, from anywhere that can write to the store.

use moorage_store::Store;

use crate::{
    Backup, Error,
    charter::{Lineage, Order, StoredCharter},
};

/// An order that the members carry out by themselves, whether or not anyone waits.
#[derive(Debug)]
pub struct Restore {
    charters: Store,
    cluster: String,
    lineage: Lineage,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    /// No member has seen it yet.
    Ordered,
    Claimed {
        member: String,
    },
    /// One member serves the backup's data, and the others join it.
    Done,
    /// The etcd of before goes on.
    Failed {
        cause: String,
    },
    /// Another restore was ordered.
    Superseded,
}

impl Restore {
    /// An order for the same backup that is still under way is taken up, not given again.
    pub async fn order(charters: &Store, cluster: &str, backup: &Backup) -> Result<Self, Error> {
        let mut stored = StoredCharter::read(charters, cluster).await?;
        let backup = Some(backup.name.clone());
        let is_same = |order: &&Order| order.backup == backup && order.failure.is_none();
        let lineage = match stored.charter.pending.as_ref().filter(is_same) {
            Some(order) => order.lineage,
            None => {
                let lineage = Lineage::new();
                let order = Order { lineage, backup, founder: None, failure: None };
                stored.amend(|charter| charter.pending = Some(order)).await?;
                lineage
            }
        };
        Ok(Self { charters: charters.clone(), cluster: cluster.into(), lineage })
    }

    pub async fn progress(&self) -> Result<Progress, Error> {
        let charter = StoredCharter::read(&self.charters, &self.cluster).await?.charter;
        if charter.current.is_some_and(|current| current.lineage == self.lineage) {
            return Ok(Progress::Done);
        }
        Ok(match charter.pending.filter(|order| order.lineage == self.lineage) {
            Some(Order { failure: Some(cause), .. }) => Progress::Failed { cause },
            Some(Order { founder: Some(member), .. }) => Progress::Claimed { member },
            Some(_) => Progress::Ordered,
            None => Progress::Superseded,
        })
    }
}

//! Taking a seat in a running etcd, and clearing seats that nobody will take.

use std::{collections::BTreeMap, time::Duration};

use async_trait::async_trait;
use futures::future::select_ok;
use tokio::time::Instant;

use crate::{
    Error, Member,
    charter::ClusterId,
    gateway::{Endpoint, Gateway, MemberId, Seat},
};

/// Each member's name and peer URL, as a new one must be told them.
pub(crate) type Seating = Vec<(String, String)>;

/// One cluster as its other members see it.
pub(crate) struct Quorum<'a> {
    member: &'a Member,
    endpoint: Endpoint,
}

impl<'a> Quorum<'a> {
    /// During a restore, some may still be serving the etcd of before: hence the id.
    pub async fn find(
        gateway: &Gateway,
        member: &'a Member,
        id: &ClusterId,
    ) -> Result<Self, Error> {
        let ask = |url| {
            Box::pin(async move {
                let endpoint = gateway.at(url);
                match endpoint.agreed_cluster().await? == *id {
                    true => Ok(endpoint),
                    false => Err(Error::Waiting("another etcd answered".into())),
                }
            })
        };
        let asked: Vec<_> = member.other_endpoints().map(ask).collect();
        let cause = match asked.is_empty() {
            true => "this is the only member".into(),
            false => match select_ok(asked).await {
                Ok((endpoint, _)) => return Ok(Self { member, endpoint }),
                Err(error) => error.to_string(),
            },
        };
        Err(Error::Waiting(format!(
            "no other member has a quorum ({cause}). If their data is lost too, \
             `moorage restore etcd` brings back a backup"
        )))
    }

    /// Gets a seat for a member with no data.
    pub async fn enrol(&self) -> Result<Seating, Error> {
        let own_url = self.member.peer_url();
        let mut seats = self.endpoint.seats().await?;
        // Raft trusts a member to remember what it has voted for, so a seat is never taken twice.
        let used = |seat: &Seat| self.is_own(seat) && !seat.name.is_empty();
        if let Some(seat) = seats.iter().find(|seat| used(seat)) {
            self.endpoint.remove(&seat.id).await?;
        }
        if !seats.iter().any(|seat| self.is_own(seat) && !used(seat)) {
            seats = self.endpoint.add_learner(&own_url).await?;
        }
        let name = |seat: &Seat| match &*seat.name {
            _ if self.is_own(seat) => self.member.name.clone(),
            "" => "unstarted".to_owned(),
            name => name.to_owned(),
        };
        let urls = |seat: &Seat| {
            seat.peer_urls.iter().map(|url| (name(seat), url.clone())).collect::<Vec<_>>()
        };
        Ok(seats.iter().flat_map(urls).collect())
    }

    pub async fn promote(&self, id: &MemberId) -> Result<(), Error> {
        self.endpoint.promote(id).await
    }

    pub async fn has_own_seat(&self) -> Result<bool, Error> {
        Ok(self.endpoint.seats().await?.iter().any(|seat| self.is_own(seat)))
    }

    pub async fn announce_address(&self) -> Result<(), Error> {
        announce_address(&self.endpoint, self.member).await
    }

    fn is_own(&self, seat: &Seat) -> bool {
        seat.name == self.member.name || seat.peer_urls.contains(&self.member.peer_url())
    }
}

/// A member keeps its disk when its subnet changes, and the others must then look elsewhere.
pub(crate) async fn announce_address(endpoint: &Endpoint, member: &Member) -> Result<(), Error> {
    let own_url = member.peer_url();
    let has_moved = |seat: &Seat| seat.name == member.name && !seat.peer_urls.contains(&own_url);
    match endpoint.seats().await?.into_iter().find(has_moved) {
        Some(seat) => endpoint.readdress(&seat.id, &own_url).await,
        None => Ok(()),
    }
}

/// The members that the manifest has now. A machine's own list is as old as the machine.
#[async_trait]
pub trait Roster: Send + Sync {
    /// `None` if it cannot be told.
    async fn members(&self, cluster: &str) -> Option<Vec<String>>;
}

/// The leader's watch over seats. A silent one that has left the manifest counts against the
/// quorum, and both that and a learner that never starts keep any new member out.
#[derive(Default)]
pub(crate) struct Absentees(BTreeMap<MemberId, Instant>);

impl Absentees {
    /// Removes at most one, and says which.
    pub async fn dismiss(
        &mut self,
        gateway: &Gateway,
        member: &Member,
        roster: &dyn Roster,
        patience: Duration,
    ) -> Result<Option<String>, Error> {
        let own = gateway.at(member.client_url());
        let known = std::mem::take(&mut self.0);
        for seat in own.seats().await? {
            // One that answers goes on voting until its machine is ended.
            if answers(gateway, &seat).await {
                continue;
            }
            let patience = match seat.is_learner {
                true => patience,
                false => match roster.members(&member.cluster).await {
                    Some(names) if !names.contains(&seat.name) => Duration::ZERO,
                    _ => continue,
                },
            };
            let since = known.get(&seat.id).copied().unwrap_or_else(Instant::now);
            self.0.insert(seat.id.clone(), since);
            if since.elapsed() >= patience {
                own.remove(&seat.id).await?;
                return Ok(Some(seat.peer_urls.join(", ")));
            }
        }
        Ok(None)
    }
}

async fn answers(gateway: &Gateway, seat: &Seat) -> bool {
    match seat.client_urls.first() {
        Some(url) => gateway.at(url).status().await.is_ok(),
        None => false,
    }
}

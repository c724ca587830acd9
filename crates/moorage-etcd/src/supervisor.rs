//! Keeps one member serving the etcd that the charter names.

use std::{fs, sync::Arc, time::Duration};

use jiff::Timestamp;
use moorage_store::Store;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::{
    Archive, Error, Member, Pace, Roster, Schedule,
    charter::{Founding, Lineage, Order, StoredCharter},
    course::{Course, choose},
    disk::{self, Disk},
    gateway::{Endpoint, Gateway},
    membership::{Absentees, Quorum, announce_address},
    program::{Server, Start, restore_snapshot, save_snapshot},
    retention,
};

/// A member with data starts after this long without the store.
const STORE_PATIENCE: Duration = Duration::from_secs(10);

/// What a member uses of the store.
#[derive(Clone)]
pub struct Shelves {
    /// This Kubernetes cluster's alone: no later one of the same name may find them.
    pub charters: Store,
    pub archive: Archive,
    pub roster: Arc<dyn Roster>,
}

/// Runs `member` until `stop`, and then stops etcd. Whatever fails on the way is logged to
/// standard error and tried again.
pub async fn supervise(
    member: &Member,
    shelves: &Shelves,
    pace: Pace,
    stop: &CancellationToken,
) -> Result<(), Error> {
    let mut supervisor = Supervisor {
        member,
        shelves,
        pace,
        disk: Disk(&member.disk),
        gateway: Gateway::new(&member.tls)?,
        server: None,
        absentees: Absentees::default(),
        last_backup: None,
        last_said: String::new(),
    };
    stop.run_until_cancelled(supervisor.run()).await;
    supervisor.stop().await;
    Ok(())
}

struct Supervisor<'a> {
    member: &'a Member,
    shelves: &'a Shelves,
    pace: Pace,
    disk: Disk<'a>,
    gateway: Gateway,
    server: Option<Server>,
    absentees: Absentees,
    last_backup: Option<Timestamp>,
    last_said: String,
}

impl Supervisor<'_> {
    async fn run(&mut self) {
        loop {
            match (self.turn().await, &mut self.server) {
                (Ok(()), Some(server)) => drop(timeout(self.pace.round, server.ended()).await),
                (Ok(()), None) => sleep(self.pace.retry).await,
                (Err(error), _) => {
                    self.say(error.to_string());
                    sleep(self.pace.retry).await;
                }
            }
        }
    }

    /// Each turn starts from the charter and the disk alone, so it can be cut short anywhere.
    async fn turn(&mut self) -> Result<(), Error> {
        let held = self.disk.held()?;
        let read = StoredCharter::read(&self.shelves.charters, &self.member.cluster);
        let silent = |_| Err(Error::Waiting("the store does not answer".into()));
        let mut stored = match (timeout(STORE_PATIENCE, read).await.unwrap_or_else(silent), &held) {
            (Ok(stored), _) => stored,
            (Err(error), Some(held)) => {
                self.say(error.to_string());
                return self.serve(held).await;
            }
            (Err(error), None) => return Err(error),
        };
        match choose(self.member, &stored.charter, held.as_ref()) {
            Course::Serve(founding) => {
                self.serve(&founding).await?;
                self.lead().await;
                Ok(())
            }
            Course::Recall(founding) => {
                let served = self.serve(&founding).await;
                stored.amend(|charter| charter.recall(founding)).await?;
                served
            }
            Course::Dissent(founding) => {
                self.say(format!(
                    "the charter in {} names an etcd that is not the one on this disk. This member \
                     keeps its data; `moorage restore etcd` brings all members to one",
                    self.shelves.charters
                ));
                self.serve(&founding).await
            }
            Course::Propose => {
                self.confirm_nothing_was_founded().await?;
                let lineage = Lineage::new();
                let order = Order { lineage, backup: None, founder: None, failure: None };
                self.claim(&mut stored, order).await
            }
            Course::Claim(order) => self.claim(&mut stored, order).await,
            Course::Found(order) => self.found(&mut stored, order).await,
            Course::Await { founder } => Err(Error::Waiting(format!("{founder} is founding etcd"))),
            Course::Stranded { failure } => {
                Err(Error::Waiting(format!("a restore failed ({failure}). Order another")))
            }
        }
    }

    /// A missing charter is no proof of that: someone may have deleted it.
    async fn confirm_nothing_was_founded(&self) -> Result<(), Error> {
        for url in self.member.other_endpoints() {
            if self.gateway.at(&url).status().await.is_ok() {
                return Err(Error::Waiting(format!("there is no charter, yet {url} is serving")));
            }
        }
        match self.shelves.archive.own().await?.last() {
            None => Ok(()),
            Some(backup) => Err(Error::Waiting(format!(
                "this disk is empty, yet the cluster has had data. Start a member that has it, \
                 or run `moorage restore etcd {}`",
                backup.name
            ))),
        }
    }

    /// Of members that claim at once, the store lets one write.
    async fn claim(&mut self, stored: &mut StoredCharter, order: Order) -> Result<(), Error> {
        let order = Order { founder: Some(self.member.name.clone()), ..order };
        match stored.amend(|charter| charter.pending = Some(order.clone())).await {
            Ok(()) => self.found(stored, order).await,
            Err(Error::Store(moorage_store::Error::Changed { .. })) => {
                Err(Error::Waiting("another member claimed the founding first".into()))
            }
            Err(error) => Err(error),
        }
    }

    async fn found(&mut self, stored: &mut StoredCharter, order: Order) -> Result<(), Error> {
        let Order { lineage, backup, .. } = order.clone();
        // The etcd of before serves meanwhile, so a bad backup takes nothing down.
        if let Some(backup) = &backup
            && !self.disk.has_data(lineage)?
            && let Err(error) = self.unpack(backup, lineage).await
        {
            let failed = Order { failure: Some(error.to_string()), ..order };
            stored.amend(|charter| charter.pending = Some(failed)).await?;
            return Err(error);
        }
        if !self.is_running(lineage).await {
            self.say(format!("founding etcd from {}", backup.as_deref().unwrap_or("nothing")));
            self.server = Some(Server::start(self.member, lineage, Start::Alone)?);
        }
        let cluster_id = self.own().agreed_cluster().await?;
        let founding = Founding { lineage, cluster_id, backup };
        stored.amend(|charter| charter.establish(founding.clone())).await?;
        self.disk.hold(&founding)
    }

    async fn unpack(&self, backup: &str, lineage: Lineage) -> Result<(), Error> {
        let scratch = self.disk.scratch()?;
        let (snapshot, staged) = (scratch.join("snapshot.db"), scratch.join("data"));
        self.shelves.archive.fetch(backup, &snapshot).await?;
        restore_snapshot(self.member, lineage, &snapshot, &staged).await?;
        fs::rename(&staged, self.disk.data(lineage)).map_err(Error::file("move", &staged))?;
        disk::remove(&scratch)
    }

    /// Succeeds once this member votes in a quorum of `founding`.
    async fn serve(&mut self, founding: &Founding) -> Result<(), Error> {
        let (member, gateway) = (self.member, self.gateway.clone());
        let others = || Quorum::find(&gateway, member, &founding.cluster_id);
        let lineage = founding.lineage;
        let has_failed = self.server.as_mut().is_some_and(|server| server.exit().is_some());
        if !self.is_running(lineage).await {
            // etcd exits for good when it learns that it was removed from its cluster.
            if has_failed
                && self.disk.has_data(lineage)?
                && let Ok(others) = others().await
                && !others.has_own_seat().await?
            {
                self.disk.set_aside(lineage)?;
            }
            let start = match self.disk.has_data(lineage)? {
                true => Start::from_disk(member),
                false => Start::Among(others().await?.enrol().await?),
            };
            self.server = Some(Server::start(member, lineage, start)?);
        }
        if self.disk.has_data(lineage)? {
            self.disk.hold(founding)?;
        }
        match self.own().status().await {
            Ok(status) if status.is_learner => {
                others().await?.promote(&status.header.member_id).await?;
            }
            Ok(status) if status.leader.is_some() => announce_address(&self.own(), member).await?,
            // It hears from no leader. That may be because the leader calls its old address.
            cut_off => {
                if let Ok(others) = others().await {
                    others.announce_address().await?;
                }
                cut_off?;
            }
        }
        self.own().agreed_cluster().await.map(drop)
    }

    /// Stops a server of any other lineage.
    async fn is_running(&mut self, lineage: Lineage) -> bool {
        match self.server.as_mut().map(|server| (server.exit(), server.lineage)) {
            Some((None, running)) if running == lineage => return true,
            Some((Some(status), _)) => self.say(format!("etcd ended with {status}")),
            _ => {}
        }
        self.stop().await;
        false
    }

    /// What one member does for all. A failure waits for the next round.
    async fn lead(&mut self) {
        let status = self.own().status().await;
        if !status.is_ok_and(|status| status.leader == Some(status.header.member_id)) {
            (self.absentees, self.last_backup) = Default::default();
            return;
        }
        let (roster, patience) = (&*self.shelves.roster, self.pace.patience);
        match self.absentees.dismiss(&self.gateway, self.member, roster, patience).await {
            Ok(None) => {}
            Ok(Some(url)) => self.say(format!("removed the silent member at {url}")),
            Err(error) => self.say(error.to_string()),
        }
        if let Some(schedule) = self.member.backups
            && let Err(error) = self.back_up(schedule).await
        {
            self.say(format!("a backup failed: {error}"));
        }
    }

    async fn back_up(&mut self, schedule: Schedule) -> Result<(), Error> {
        let archive = &self.shelves.archive;
        if self.last_backup.is_none() {
            self.last_backup = archive.own().await?.last().map(|backup| backup.taken);
        }
        let now = Timestamp::now();
        if self.last_backup.is_some_and(|last| retention::age(last, now) < schedule.interval) {
            return Ok(());
        }
        let scratch = self.disk.scratch()?;
        let snapshot = scratch.join("snapshot.db");
        let saved = async {
            save_snapshot(self.member, &snapshot).await?;
            archive.add(snapshot.clone(), now).await
        };
        let saved = saved.await;
        // On a full disk, half a snapshot would keep etcd from writing.
        disk::remove(&scratch)?;
        self.say(format!("stored the backup {}", saved?));
        self.last_backup = Some(now);
        archive.prune(schedule, now).await
    }

    async fn stop(&mut self) {
        if let Some(server) = self.server.take() {
            server.stop().await;
        }
    }

    fn own(&self) -> Endpoint {
        self.gateway.at(self.member.client_url())
    }

    /// A wait is told once, not at every try.
    fn say(&mut self, news: String) {
        if news != self.last_said {
            eprintln!("etcd {} member {}: {news}", self.member.cluster, self.member.name);
            self.last_said = news;
        }
    }
}

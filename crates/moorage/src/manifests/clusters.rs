//! The kOps clusters in one store.

use std::{path::Path, rc::Rc};

use moorage_core::Problem;
use moorage_hcl::closest;

use super::Stored;
use crate::{
    Result,
    arguments::Global,
    deployment::{Deployment, Venue, failure},
    home::{CLUSTERS, Root, Section},
};

pub struct Clusters {
    pub venue: Rc<Venue>,
}

impl Clusters {
    /// For a command that has no files for the store to lie beside.
    pub async fn open(global: &Global) -> Result<Self> {
        Self::at(global, Root::of_clusters(global, Path::new("."))?).await
    }

    pub async fn at(global: &Global, root: Root) -> Result<Self> {
        Ok(Self { venue: Venue::open(global, root).await? })
    }

    pub fn deployment(&self, name: &str) -> Deployment {
        Deployment::at(&self.venue, Section::Cluster(name.to_owned()))
    }

    /// Whether it exists or not.
    pub async fn read(&self, name: &str) -> Result<Stored> {
        Stored::read(self.deployment(name), name).await
    }

    pub async fn get(&self, name: &str) -> Result<Stored> {
        let stored = self.read(name).await?;
        if stored.exists() { Ok(stored) } else { Err(self.missing(&stored).await.into()) }
    }

    /// Also finds a cluster that is gone and has left data.
    pub async fn get_even_if_deleted(&self, name: &str) -> Result<Stored> {
        let stored = self.read(name).await?;
        if stored.documents.is_empty() {
            Err(self.missing(&stored).await.into())
        } else {
            Ok(stored)
        }
    }

    pub async fn all(&self) -> Result<Vec<Stored>> {
        let mut all = Vec::new();
        for name in self.venue.store.child(CLUSTERS).children().await.map_err(failure)? {
            all.extend(Some(self.read(&name).await?).filter(Stored::exists));
        }
        Ok(all)
    }

    pub async fn missing(&self, stored: &Stored) -> Problem {
        let (name, store) = (&stored.name, &self.venue.store);
        let hint = if stored.is_known_to_kops().await {
            format!("kOps has one there, which `moorage adopt --name {name}` takes up")
        } else {
            let all = self.all().await.unwrap_or_default();
            match closest(name, all.iter().map(|other| other.name.as_str())) {
                Some(meant) => format!("did you mean {meant}?"),
                None => "--state or KOPS_STATE_STORE chooses the store, \
                         and `moorage get clusters` lists it"
                    .to_owned(),
            }
        };
        Problem::new(format!("cluster {name} not found in {store}")).hint(hint)
    }
}

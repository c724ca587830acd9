//! What user data tells the agent, and what that leads to in the store.

use moorage_blueprint::{Blueprint, layout};
use moorage_core::Problem;
use moorage_pki::Keys;
use moorage_store::{Access, Location, Store};

use crate::{
    Result,
    failure::Cannot,
    system::{KEPT, SECRET, System, sha256},
};

/// Which blueprint a machine is to follow.
#[derive(Clone, Debug)]
pub struct Order {
    /// The cluster's root in the store.
    pub store: Location,
    /// The blueprint's key under that.
    pub blueprint: String,
    /// Its digest, in lower-case hex.
    pub sha256: String,
    /// The URL of the sandbox that stands for the cloud. With one, nothing leaves loopback.
    pub sandbox: Option<String>,
}

impl Order {
    /// The command line of `moorage node SUBCOMMAND` for this order.
    pub(crate) fn command(&self, subcommand: &[&str]) -> Vec<String> {
        let words = [crate::install::PROGRAM, "node"].into_iter().chain(subcommand.iter().copied());
        let flags = [
            format!("--store={}", self.store),
            format!("--blueprint={}", self.blueprint),
            format!("--sha256={}", self.sha256),
        ];
        words.map(String::from).chain(flags).collect()
    }

    pub(crate) async fn open_store(&self) -> Result<Store> {
        open(self.store.clone(), self.sandbox.as_deref()).await
    }

    /// A copy is kept, so that a reboot does not need the store.
    pub(crate) async fn blueprint(&self, system: &System) -> Result<Blueprint> {
        let copy = format!("{KEPT}/blueprint.json");
        let bytes = match system.read(&copy)?.filter(|bytes| sha256(bytes) == self.sha256) {
            Some(bytes) => bytes,
            None => self.fetch(&self.blueprint).await?,
        };
        let found = sha256(&bytes);
        if found != self.sha256 {
            let (key, wanted) = (&self.blueprint, &self.sha256);
            return Err(Problem::new(format!("{key} has the SHA-256 {found}, and not {wanted}"))
                .hint("find out who changed it, then run `moorage update cluster --yes`"));
        }
        let blueprint = Blueprint::from_json(&bytes).cannot("read the blueprint")?;
        // File assets may be secret.
        system.write(&copy, SECRET, bytes)?;
        Ok(blueprint)
    }

    /// A copy is kept, as of the blueprint.
    pub(crate) async fn keys(&self, system: &System, blueprint: &Blueprint) -> Result<Keys> {
        let copy = format!("{KEPT}/keys.json");
        let read = |bytes: &[u8]| {
            let keys = Keys::from_json(bytes).cannot("read the cluster's keys")?;
            if keys.cluster.certificate_pem().trim() != blueprint.authority.trim() {
                return Err(Problem::new("the keys in the store are not this cluster's")
                    .hint("run `moorage update cluster --yes`, which writes them again"));
            }
            Ok(keys)
        };
        if let Some(keys) = system.read(&copy)?.and_then(|bytes| read(&bytes).ok()) {
            return Ok(keys);
        }
        let bytes = self.fetch(&layout::keys(&blueprint.cluster.uid)).await?;
        let keys = read(&bytes)?;
        system.write(&copy, SECRET, bytes)?;
        Ok(keys)
    }

    async fn fetch(&self, key: &str) -> Result<Vec<u8>> {
        let (store, name) = self.open_store().await?.holder_of(key);
        store.object(name).await.cannot(format_args!("fetch {key}"))?.ok_or_else(|| {
            Problem::new(format!("{} has no {key}", self.store))
                .hint("run `moorage update cluster --yes`, and replace this machine if it is old")
        })
    }
}

pub(crate) async fn open(location: Location, sandbox: Option<&str>) -> Result<Store> {
    let access = match sandbox {
        Some(url) => Access::Sandbox { url: url.to_owned() },
        None => Access::Cloud { google: None },
    };
    Store::open(location, access).await.cannot("open the store")
}

//! What the control plane's own units run.

use std::{
    convert::Infallible,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    path::Path,
};

use async_trait::async_trait;
use moorage_blueprint::{Blueprint, layout};
use moorage_etcd::{Archive, Member, Pace, Shelves, supervise};
use moorage_join::{Machine, Service};
use moorage_pki::Keys;
use moorage_store::Store;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{Order, Result, failure::Cannot};

/// The file of `moorage node etcd`. Each boot writes it anew, for the build that reads it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Posting {
    pub store: moorage_store::Location,
    pub cluster_uid: String,
    pub member: Member,
}

/// Supervises the etcd member that `file` describes, until `stop`.
pub async fn run_etcd(file: &Path, sandbox: Option<&str>, stop: &CancellationToken) -> Result<()> {
    let action = format!("read {}", file.display());
    let Posting { store, cluster_uid, member } =
        serde_json::from_slice(&std::fs::read(file).cannot(&action)?).cannot(&action)?;
    let root = crate::order::open(store, sandbox).await?;
    let shelves = Shelves {
        charters: root.below(&layout::etcd(&cluster_uid)),
        roster: Arc::new(Enrolled { root: root.clone(), uid: cluster_uid.clone() }),
        archive: Archive::new(&root.child(layout::BACKUPS), &member.cluster, &cluster_uid),
    };
    let supervised = supervise(&member, &shelves, Pace::default(), stop).await;
    supervised.cannot(format_args!("run etcd `{}`", member.cluster))
}

/// The roster in the store.
struct Enrolled {
    root: Store,
    uid: String,
}

#[async_trait]
impl moorage_etcd::Roster for Enrolled {
    async fn members(&self, cluster: &str) -> Option<Vec<String>> {
        let key = layout::roster(&self.uid);
        let (folder, name) = self.root.holder_of(&key);
        let json = folder.object(name).await.ok()??;
        moorage_blueprint::Roster::from_json(&json).ok()?.etcd_members.remove(cluster)
    }
}

pub(crate) async fn serve_joins(
    order: &Order,
    blueprint: &Blueprint,
    machine: Machine,
    keys: Keys,
) -> Result<Infallible> {
    let (port, uid) = (blueprint.join.port, &blueprint.cluster.uid);
    // Linux takes both families at the first, unless IPv6 is turned off.
    let everywhere = [IpAddr::from(Ipv6Addr::UNSPECIFIED), Ipv4Addr::UNSPECIFIED.into()];
    let listener = TcpListener::bind(&everywhere.map(|address| (address, port).into())[..]).await;
    let listener = listener.cannot(format_args!("listen on port {port}"))?;
    let service = Service {
        machine,
        cluster_uid: uid.clone(),
        authority: keys.cluster,
        roster: order.open_store().await?.holder_of(&layout::roster(uid)).0,
        api: Some(blueprint.api.url()),
    };
    moorage_join::serve(listener, service).await.cannot("run the join service")
}

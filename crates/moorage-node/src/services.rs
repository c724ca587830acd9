//! What the control plane's own units run.

use std::{
    convert::Infallible,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    path::Path,
};

use moorage_blueprint::{Blueprint, layout};
use moorage_etcd::{Archive, Member, Pace, Shelves, supervise};
use moorage_join::{Machine, Service};
use moorage_pki::Keys;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{
    Order, Result,
    failure::Cannot,
    order::{beside, folder},
};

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
        charters: folder(&root, &layout::etcd(&cluster_uid)),
        archive: Archive::new(&root.child(layout::BACKUPS), &member.cluster, &cluster_uid),
    };
    let supervised = supervise(&member, &shelves, Pace::default(), stop).await;
    supervised.cannot(format_args!("run etcd `{}`", member.cluster))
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
        roster: beside(&order.open_store().await?, &layout::roster(uid)).0,
        api: Some(blueprint.api.url()),
    };
    moorage_join::serve(listener, service).await.cannot("run the join service")
}

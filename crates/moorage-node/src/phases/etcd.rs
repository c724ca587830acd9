//! The etcd members of this machine: their disks, their certificate and their units.

use std::time::Duration;

use moorage_blueprint::{ControlPlane, Disk, EtcdMember, Mount, paths};
use moorage_core::Problem;
use moorage_etcd::{Member, Peer, Schedule, Tls};
use moorage_pki::{Authority, Leaf, Usage};

use super::{Node, volumes::wait_for_device};
use crate::{
    Result, disk,
    failure::Cannot,
    install::PROGRAM,
    leaves::{LIFETIME, Pair},
    log,
    services::Posting,
    system::{PUBLIC, SECRET},
    systemd::{self, Service},
};

pub(crate) const CERTIFICATE: &str = "/etc/kubernetes/pki/etcd/member.crt";
const MEMBER: Pair = Pair { certificate: CERTIFICATE, key: "/etc/kubernetes/pki/etcd/member.key" };
const CLIENT: Pair =
    Pair { certificate: paths::ETCD_CLIENT_CERTIFICATE, key: paths::ETCD_CLIENT_KEY };

pub(super) async fn start(
    node: &Node<'_>,
    control_plane: &ControlPlane,
    authority: &Authority,
) -> Result<()> {
    let system = node.system;
    system.write(paths::ETCD_AUTHORITY, PUBLIC, authority.certificate_pem())?;
    let client = Leaf::new(Usage::Client, "kube-apiserver-etcd-client", LIFETIME);
    CLIENT.keep_fresh(system, authority, client)?;

    for etcd in &control_plane.etcd {
        let member = member(etcd)?;
        // etcd checks that a peer calls from an address in its certificate, and a call leaves by
        // the machine's first interface.
        let addresses = [member.address, node.machine.address, [127, 0, 0, 1].into()];
        let leaf = Leaf::new(Usage::Peer, &node.machine.name, LIFETIME).named(addresses);
        MEMBER.keep_fresh(system, authority, leaf)?;
        mount(node, etcd).await?;
        supervise(node, member)?;
    }
    Ok(())
}

fn mount_point(etcd: &EtcdMember) -> String {
    format!("/mnt/etcd-{}", etcd.cluster)
}

fn member(etcd: &EtcdMember) -> Result<Member> {
    let own = etcd.peers.iter().find(|peer| peer.name == etcd.name).ok_or_else(|| {
        Problem::new(format!("the blueprint has no address for etcd member `{}`", etcd.name))
    })?;
    let peers = etcd.peers.iter().map(|it| Peer { name: it.name.clone(), address: it.address });
    Ok(Member {
        cluster: etcd.cluster.clone(),
        name: etcd.name.clone(),
        address: own.address,
        client_port: etcd.client_port,
        peer_port: etcd.peer_port,
        serves_loopback: true,
        peers: peers.collect(),
        disk: mount_point(etcd).into(),
        programs: paths::PROGRAMS.into(),
        tls: Tls {
            authority: paths::ETCD_AUTHORITY.into(),
            certificate: MEMBER.certificate.into(),
            key: MEMBER.key.into(),
        },
        environment: etcd.environment.iter().cloned().collect(),
        flags: etcd.flags.clone(),
        backups: Some(Schedule {
            interval: Duration::from_secs(etcd.backups.interval_seconds),
            hourly: Duration::from_secs(etcd.backups.hourly_retention_seconds),
            daily: Duration::from_secs(etcd.backups.daily_retention_seconds),
        }),
    })
}

async fn mount(node: &Node<'_>, etcd: &EtcdMember) -> Result<()> {
    let (system, path) = (node.system, mount_point(etcd));
    if disk::is_mounted(system, &path)? {
        return Ok(());
    }
    let mount = Mount {
        device: device(node, &etcd.disk).await?,
        path,
        filesystem: "ext4".to_owned(),
        format_options: vec!["-m0".to_owned()],
        mount_options: vec!["noatime".to_owned()],
    };
    disk::mount(system, &mount, node.unwritten())?;
    // The disk may have grown since it was formatted. etcd runs all the same if this fails.
    if let Err(problem) = system.run("resize2fs", &[&mount.device]) {
        log(format_args!("warning: {problem}"));
    }
    Ok(())
}

async fn device(node: &Node<'_>, disk: &Disk) -> Result<String> {
    match disk {
        Disk::GceDevice(name) => {
            wait_for_device(node.system, &[&format!("/dev/disk/by-id/google-{name}")]).await
        }
        Disk::AwsVolume(id) => {
            let serial = id.replace('-', "");
            let nvme = format!("/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_{serial}");
            if node.system.has(&nvme) {
                return Ok(nvme);
            }
            // Only Xen machines show a volume under the name that it was attached by.
            let xen = (node.attachments()?.volume(id).await)
                .map_err(|error| error.into_problem(format_args!("cannot attach {id}")))?;
            wait_for_device(node.system, &[&nvme, &xen]).await
        }
    }
}

fn supervise(node: &Node, member: Member) -> Result<()> {
    let (system, cluster) = (node.system, member.cluster.clone());
    let (unit, file) =
        (format!("moorage-etcd-{cluster}.service"), format!("/etc/moorage/etcd-{cluster}.json"));
    Service {
        name: &unit,
        description: &format!("etcd ({cluster})"),
        // Without its disk, the member would start afresh on the root volume.
        ordering: &format!(
            "AssertPathIsMountPoint={disk}\nRequiresMountsFor={disk}\nAfter=network.target\n",
            disk = member.disk.display()
        ),
        command: [PROGRAM, "node", "etcd", &file].map(String::from).into(),
        settings: "Restart=always\nRestartSec=2\nKillMode=mixed\nTimeoutStopSec=60\n\
                   LimitNOFILE=65536\nOOMScoreAdjust=-999\n",
    }
    .write(system)?;
    let (store, cluster_uid) = (node.order.store.clone(), node.blueprint.cluster.uid.clone());
    let posting = serde_json::to_vec_pretty(&Posting { store, cluster_uid, member });
    system.write(&file, SECRET, posting.cannot(format_args!("write {file}"))?)?;
    systemd::reload(system)?;
    systemd::keep_running(system, &unit, &[&file, MEMBER.certificate])
}

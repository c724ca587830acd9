//! A boot, one phase to a file.

pub(crate) mod address;
mod cluster;
mod containerd;
pub(crate) mod downloads;
pub(crate) mod etcd;
pub(crate) mod files;
pub(crate) mod hooks;
mod join_service;
pub(crate) mod kernel;
pub(crate) mod kube_proxy;
pub(crate) mod kubeadm;
pub(crate) mod kubelet;
pub(crate) mod os;
pub(crate) mod packages;
mod volumes;

use std::path::Path;

use moorage_aws::{Attachments, Target};
use moorage_blueprint::{Blueprint, Cloud, Role};
use moorage_join::Machine;

use crate::{Order, Result, disk::Unwritten, system::System, systemd};

/// What every phase works from.
pub(crate) struct Node<'a> {
    pub system: &'a System,
    pub order: &'a Order,
    pub blueprint: Blueprint,
    pub machine: Machine,
}

pub(crate) async fn run(node: &Node<'_>) -> Result<()> {
    let (system, blueprint) = (node.system, &node.blueprint);
    let host = &blueprint.host;
    // apt may need a file, and a volume a package. A volume would hide a file that came before it.
    let (on_volumes, others): (Vec<_>, Vec<_>) = (host.files.iter())
        .partition(|file| host.mounts.iter().any(|it| Path::new(&file.path).starts_with(&it.path)));
    files::write(system, &others)?;
    files::name_api(system, &blueprint.api)?;
    packages::install(system, &host.packages)?;
    volumes::mount(system, &host.mounts, node.unwritten()).await?;
    files::write(system, &on_volumes)?;
    kernel::load_modules(system, &host.modules)?;
    kernel::set(system, &host.sysctls)?;
    kernel::stop_swapping(system, &blueprint.kubelet)?;
    for download in &blueprint.downloads {
        downloads::install(system, download, node.order.sandbox.is_some()).await?;
    }

    // A hook may name either service, so both are known to systemd before one starts.
    containerd::write(system, blueprint)?;
    kubelet::write(node)?;
    hooks::write(system, &host.hooks)?;
    systemd::reload(system)?;
    containerd::stop_if_stale(system)?;
    hooks::start(system, &host.hooks)?;
    containerd::start(system)?;

    let Some(control_plane) = &blueprint.control_plane else {
        kubelet::obtain_certificates(node, None).await?;
        return kubelet::start(system);
    };
    let keys = node.order.keys(system, blueprint).await?;
    address::take(node, control_plane).await?;
    etcd::start(node, control_plane, &keys.etcd).await?;
    kubeadm::write_control_plane(node, &keys)?;
    kubelet::obtain_certificates(node, Some(&keys.cluster)).await?;
    kubelet::start(system)?;
    if blueprint.role == Role::ControlPlane {
        join_service::start(node)?;
    }
    cluster::configure(system, blueprint, &node.machine.name).await
}

impl Node<'_> {
    /// The machine, as a blueprint's documents name it.
    fn identity(&self) -> moorage_blueprint::Machine {
        moorage_blueprint::Machine {
            node_name: self.machine.name.clone(),
            address: self.machine.address,
            provider_id: self.machine.provider_id.clone(),
        }
    }

    fn attachments(&self) -> Result<Attachments> {
        let target =
            self.order.sandbox.clone().map_or(Target::Cloud, |url| Target::Sandbox { url });
        Attachments::new(&target, &self.blueprint.cluster.region, &self.machine.id)
            .map_err(|error| error.into_problem("cannot reach EC2"))
    }

    fn unwritten(&self) -> Unwritten {
        match self.blueprint.cluster.cloud {
            Cloud::Aws => Unwritten::ZerosOrNoise,
            Cloud::Gce => Unwritten::Zeros,
        }
    }
}

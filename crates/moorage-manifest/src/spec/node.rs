//! How a group's machines are set up as nodes: the group's settings over the cluster's.

use std::{collections::BTreeMap, fmt, time::Duration};

use serde_json::Value;

use super::{Component, Taint};
use crate::Written;

/// A bastion's is never used.
#[derive(Clone, Debug)]
pub struct NodeSetup {
    pub kubelet: Component,
    /// `nodeLabels`, over those of each `kubelet` block.
    pub labels: BTreeMap<String, String>,
    /// `taints`, and those of each `kubelet` block. No two have the same key and effect.
    pub taints: Vec<Taint>,
    pub containerd: Containerd,
    /// Those for the group's role, each path once.
    pub files: Vec<FileAsset>,
    /// Those for the group's role, each name once.
    pub hooks: Vec<Hook>,
    pub sysctls: BTreeMap<String, String>,
    pub packages: Vec<String>,
    pub mounts: Vec<VolumeMount>,
    /// `updatePolicy: automatic`.
    pub updates_itself: bool,
}

/// A user's content, which may hold keys or tokens. `Debug` shows only its length.
#[derive(Clone, PartialEq, Eq)]
pub struct Private<T>(pub T);

impl<T: AsRef<[u8]>> fmt::Debug for Private<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Private({} bytes)", self.0.as_ref().len())
    }
}

#[derive(Clone, Debug)]
pub struct Containerd {
    /// False with `skipInstall`: the image has containerd and runc, and their configuration.
    pub is_installed: bool,
    pub release: Release,
    pub runc: Release,
    pub socket: Option<String>,
    pub root: Option<String>,
    pub state: Option<String>,
    pub log_level: Option<String>,
    pub sandbox_image: Option<String>,
    pub enables_selinux: bool,
    pub nri: Nri,
    /// URLs by registry, where `*` is any.
    pub registry_mirrors: BTreeMap<String, Vec<String>>,
    pub uses_ecr_credentials_for_mirrors: bool,
    /// `configAdditions`, by the keys that lead to each. As in kOps, `true` and `false` are booleans.
    pub additions: Additions,
    /// `configOverride`: the whole file.
    pub configuration: Option<Private<String>>,
}

#[derive(Clone, Default)]
pub struct Additions(pub BTreeMap<Vec<String>, Value>);

// A registry's password may be among them.
impl fmt::Debug for Additions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// Which build of a program to install.
#[derive(Clone, Debug, Default)]
pub struct Release {
    /// `MAJOR.MINOR.PATCH`, without a `v`.
    pub version: Option<String>,
    pub amd64: Package,
    pub arm64: Package,
}

#[derive(Clone, Debug, Default)]
pub struct Package {
    pub url: Option<String>,
    /// In lower-case hex.
    pub sha256: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Nri {
    pub is_enabled: Option<bool>,
    pub registration_timeout: Option<String>,
    pub request_timeout: Option<String>,
}

#[derive(Clone, Debug)]
pub struct FileAsset {
    /// Absolute, and without `..`.
    pub path: String,
    pub mode: u32,
    pub content: Private<Vec<u8>>,
}

#[derive(Clone, Debug)]
pub struct Hook {
    /// A systemd unit's name, with its suffix.
    pub name: String,
    pub before: Vec<String>,
    pub requires: Vec<String>,
    pub action: HookAction,
}

#[derive(Clone, Debug)]
pub enum HookAction {
    /// The unit is the image's own, and is not to run.
    Disable,
    /// The unit's `[Service]` section.
    Service(Private<String>),
    /// `useRawManifest`: the whole unit.
    Unit(Private<String>),
    Container {
        image: String,
        command: Vec<Private<String>>,
        environment: BTreeMap<String, Private<String>>,
    },
}

#[derive(Clone, Debug)]
pub struct VolumeMount {
    pub device: String,
    pub path: String,
    /// `ext4`, `xfs` or `btrfs`.
    pub filesystem: String,
    pub format_options: Vec<String>,
    pub mount_options: Vec<String>,
}

/// `rollingUpdate`: the group's settings over the cluster's.
#[derive(Clone, Debug)]
pub struct RollingUpdate {
    pub drain_and_terminate: Written<bool>,
    pub max_surge: Option<Written<Share>>,
    pub max_unavailable: Option<Written<Share>>,
}

/// A part of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    Machines(u32),
    Percent(u32),
}

/// How the members of an etcd cluster run.
#[derive(Clone, Debug)]
pub struct EtcdSettings {
    /// `MAJOR.MINOR.PATCH`, from 3.4. All of a cluster's etcd clusters run that of `main`.
    pub version: Option<Written<String>>,
    pub backup_interval: Duration,
    pub hourly_retention: Duration,
    pub daily_retention: Duration,
    /// etcd's flags by name, without dashes.
    pub flags: BTreeMap<&'static str, String>,
    /// `ETCD_…` variables. None stands for one of the flags, or for what moorage decides.
    pub environment: BTreeMap<String, Private<String>>,
}

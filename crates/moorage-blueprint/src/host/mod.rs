//! What is done to the operating system, before Kubernetes starts.

pub(crate) mod containerd;
mod hooks;
mod kubenet;
mod system;
mod toml;

use std::{collections::BTreeMap, fmt};

use base64::{Engine, engine::general_purpose::STANDARD};
use moorage_manifest::{InstanceGroup, Manifests, VolumeMount};
use serde::{Deserialize, Serialize};

use crate::Version;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Host {
    /// Debian packages, each as `apt-get install` takes it.
    pub packages: Vec<String>,
    pub modules: Vec<String>,
    pub sysctls: BTreeMap<String, String>,
    pub mounts: Vec<Mount>,
    /// The configuration of containerd, of the clock and of updates, kubeadm's patches, and the
    /// manifest's file assets. No path is there twice.
    pub files: Vec<File>,
    pub hooks: Vec<Hook>,
    /// The socket of containerd.
    pub runtime_socket: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mount {
    pub device: String,
    pub path: String,
    /// What to format it with, if it holds nothing.
    pub filesystem: String,
    pub format_options: Vec<String>,
    pub mount_options: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    /// Absolute, and without `..`.
    pub path: String,
    pub mode: u32,
    #[serde(flatten)]
    content: Content,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Content {
    Text(String),
    Base64(Binary),
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Binary(Vec<u8>);

/// A systemd unit.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hook {
    /// With its suffix, such as `.service`.
    pub name: String,
    /// The unit's file. If absent, the unit is the image's own, and is to be stopped and masked.
    pub unit: Option<String>,
}

impl Host {
    /// `files` are those of the control plane. A file asset replaces any file at its path.
    pub(crate) fn of(
        manifests: &Manifests,
        group: &InstanceGroup,
        version: &Version,
        mut files: Vec<File>,
    ) -> Self {
        let (node, socket) = (&group.node, containerd::socket(group));
        let mut hooks: Vec<_> = node.hooks.iter().map(|hook| hooks::unit(hook, socket)).collect();
        files.extend(containerd::files(manifests, group, version));
        files.extend(system::clock(manifests).into_iter().chain([system::updates(node)]));
        if kubenet::is_used(manifests) {
            files.push(kubenet::template());
            let is_free = |ours: &Hook| node.hooks.iter().all(|hook| hook.name != ours.name);
            hooks.extend(kubenet::masquerade(manifests).filter(is_free));
        }
        files
            .extend(node.files.iter().map(|it| File::new(&it.path, it.mode, it.content.0.clone())));
        let files: BTreeMap<_, _> = files.into_iter().map(|it| (it.path.clone(), it)).collect();
        Self {
            packages: system::packages(node),
            modules: system::MODULES.map(String::from).into(),
            sysctls: system::sysctls(manifests, node),
            mounts: node.mounts.iter().cloned().map(Mount::from).collect(),
            files: files.into_values().collect(),
            hooks,
            runtime_socket: socket.to_owned(),
        }
    }
}

impl From<VolumeMount> for Mount {
    fn from(mount: VolumeMount) -> Self {
        let VolumeMount { device, path, filesystem, format_options, mount_options } = mount;
        Self { device, path, filesystem, format_options, mount_options }
    }
}

impl File {
    pub fn new(path: impl Into<String>, mode: u32, content: impl Into<Vec<u8>>) -> Self {
        let content = String::from_utf8(content.into())
            .map_or_else(|error| Content::Base64(Binary(error.into_bytes())), Content::Text);
        Self { path: path.into(), mode, content }
    }

    pub fn content(&self) -> &[u8] {
        match &self.content {
            Content::Text(text) => text.as_bytes(),
            Content::Base64(Binary(bytes)) => bytes,
        }
    }
}

// People put keys in files, and tokens in units.
impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("File").field("path", &self.path).finish_non_exhaustive()
    }
}

impl fmt::Debug for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hook").field("name", &self.name).finish_non_exhaustive()
    }
}

impl TryFrom<String> for Binary {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        STANDARD.decode(text).map(Self)
    }
}

impl From<Binary> for String {
    fn from(Binary(bytes): Binary) -> Self {
        STANDARD.encode(bytes)
    }
}

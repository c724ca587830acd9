//! The programs that a machine installs, and where their makers publish them.

use std::fmt;

use moorage_manifest::{Cloud, InstanceGroup, Manifests};
use serde::{Deserialize, Serialize};

use crate::{Role, Version, etcd, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Architecture {
    Amd64,
    Arm64,
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Amd64 => "amd64",
            Self::Arm64 => "arm64",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Download {
    pub program: Program,
    /// Its makers', or the mirror's. With a mirror, nothing is fetched from anywhere else.
    pub url: String,
    /// In lower-case hex. Without one, it must not be installed.
    pub sha256: Option<String>,
    /// Where its checksum may be published, to be tried in turn. Not stored.
    #[serde(skip)]
    pub checksum_urls: Vec<String>,
    pub packaging: Packaging,
    /// The folder that it is installed in.
    pub folder: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Program {
    Containerd,
    Runc,
    CniPlugins,
    Crictl,
    Kubelet,
    Kubeadm,
    Kubectl,
    Etcd,
    EcrCredentialProvider,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Packaging {
    /// The program itself, to be given this name.
    Executable(String),
    /// A gzipped tar file. Each executable file in it is installed, by its last name.
    Archive,
}

impl Download {
    /// Its checksum, from the text at one of its `checksum_urls`: one digest alone, or lines as
    /// `sha256sum` writes them.
    pub fn checksum_in(&self, published: &str) -> Option<String> {
        let last_name = |path: &'_ str| path.rsplit(['/', '*']).next().map(String::from);
        let published = published.trim_start_matches('\u{feff}').trim();
        let digest = published.lines().find_map(|line| {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [digest] if digest == published => Some(digest),
                [digest, name] if last_name(name) == last_name(&self.url) => Some(digest),
                _ => None,
            }
        })?;
        let is_digest = digest.len() == 64 && digest.bytes().all(|it| it.is_ascii_hexdigit());
        is_digest.then(|| digest.to_ascii_lowercase())
    }
}

/// What a group's machines install. A checksum is there only if the manifest gives it.
pub fn downloads(
    manifests: &Manifests,
    group: &InstanceGroup,
    version: &Version,
    architecture: Architecture,
) -> Vec<Download> {
    use Program::*;
    let Some(role) = Role::of(group) else { return Vec::new() };
    let mut programs = vec![Containerd, Runc, CniPlugins, Crictl, Kubelet];
    programs.extend((role != Role::Worker).then_some([Kubeadm, Kubectl]).into_iter().flatten());
    programs.extend((role == Role::ControlPlane).then_some(Etcd));
    programs.extend((*manifests.cluster.cloud == Cloud::Aws).then_some(EcrCredentialProvider));
    let release = |program| match program {
        Containerd => "2.3.4".to_owned(),
        Runc => "1.4.3".to_owned(),
        CniPlugins => "1.7.1".to_owned(),
        Crictl => format!("1.{}.0", version.minor),
        Kubelet | Kubeadm | Kubectl => version.to_string(),
        Etcd => etcd::version(manifests, version),
        EcrCredentialProvider => "1.31.7".to_owned(),
    };
    programs.into_iter().map(|it| upstream(it, &release(it), architecture)).collect()
}

fn upstream(program: Program, version: &str, cpu: Architecture) -> Download {
    let github = |project| format!("https://github.com/{project}/releases/download/v{version}");
    let kubernetes = |name: &'static str| {
        (
            format!("https://dl.k8s.io/release/v{version}/bin/linux/{cpu}"),
            name.to_owned(),
            Some(name),
        )
    };
    let (folder, file, executable) = match program {
        Program::Containerd => (
            github("containerd/containerd"),
            format!("containerd-{version}-linux-{cpu}.tar.gz"),
            None,
        ),
        Program::Runc => (github("opencontainers/runc"), format!("runc.{cpu}"), Some("runc")),
        Program::CniPlugins => (
            github("containernetworking/plugins"),
            format!("cni-plugins-linux-{cpu}-v{version}.tgz"),
            None,
        ),
        Program::Crictl => (
            github("kubernetes-sigs/cri-tools"),
            format!("crictl-v{version}-linux-{cpu}.tar.gz"),
            None,
        ),
        Program::Kubelet => kubernetes("kubelet"),
        Program::Kubeadm => kubernetes("kubeadm"),
        Program::Kubectl => kubernetes("kubectl"),
        Program::Etcd => {
            (github("etcd-io/etcd"), format!("etcd-v{version}-linux-{cpu}.tar.gz"), None)
        }
        Program::EcrCredentialProvider => (
            format!("https://artifacts.k8s.io/binaries/cloud-provider-aws/v{version}/linux/{cpu}"),
            format!("ecr-credential-provider-linux-{cpu}"),
            Some("ecr-credential-provider"),
        ),
    };
    let checksums = match program {
        Program::Containerd => format!("{file}.sha256sum"),
        Program::Runc => "runc.sha256sum".to_owned(),
        Program::Etcd => "SHA256SUMS".to_owned(),
        _ => format!("{file}.sha256"),
    };
    Download {
        program,
        url: format!("{folder}/{file}"),
        sha256: None,
        checksum_urls: vec![format!("{folder}/{checksums}")],
        packaging: executable.map_or(Packaging::Archive, |name| Packaging::Executable(name.into())),
        folder: match program {
            Program::CniPlugins => paths::CNI_PLUGINS,
            Program::EcrCredentialProvider => paths::CREDENTIAL_PROVIDERS,
            _ => paths::PROGRAMS,
        }
        .to_owned(),
    }
}

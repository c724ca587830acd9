//! The programs that a machine installs, and where their makers publish them.

use std::fmt;

use moorage_manifest::{Cloud, Containerd, InstanceGroup, Manifests, Release};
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

    fn with_written(mut self, release: &Release, architecture: Architecture) -> Self {
        let package = match architecture {
            Architecture::Amd64 => &release.amd64,
            Architecture::Arm64 => &release.arm64,
        };
        if let Some(url) = &package.url {
            self.checksum_urls = ["sha256", "sha256sum"].map(|end| format!("{url}.{end}")).into();
            self.url = url.clone();
        }
        Self { sha256: package.sha256.clone(), ..self }
    }

    /// A mirror has each file under its upstream path. One that kOps filled has `.sha256` beside it.
    fn moved_to(self, mirror: &str) -> Self {
        let moved = |url: &String| format!("{mirror}/{}", url.splitn(4, '/').nth(3).unwrap_or(""));
        let url = moved(&self.url);
        let mut checksum_urls = vec![format!("{url}.sha256")];
        checksum_urls.extend(self.checksum_urls.iter().map(moved));
        checksum_urls.dedup();
        Self { url, checksum_urls, ..self }
    }
}

/// What a group's machines install. A checksum is there only if the manifest gives it.
pub fn downloads(
    manifests: &Manifests,
    group: &InstanceGroup,
    version: &Version,
    architecture: Architecture,
) -> Vec<Download> {
    let Some(role) = Role::of(group) else { return Vec::new() };
    let (runtime, minor) = (&group.node.containerd, version.minor);
    let standard = |program, version: &str| upstream(program, version, architecture);
    let mut downloads = Vec::new();
    if runtime.is_installed {
        let containerd = standard(Program::Containerd, containerd_version(runtime, version));
        let runc = standard(Program::Runc, runtime.runc.version.as_deref().unwrap_or("1.3.5"));
        downloads.push(containerd.with_written(&runtime.release, architecture));
        downloads.push(runc.with_written(&runtime.runc, architecture));
    }
    let plugins = match minor {
        ..=33 => "1.6.2",
        34 => "1.7.1",
        35 => "1.8.0",
        36.. => "1.9.1",
    };
    downloads.push(standard(Program::CniPlugins, plugins));
    // crictl is released after Kubernetes, so a pre-release takes the one before.
    let crictl = minor - u32::from(version.pre_release.is_some());
    downloads.push(standard(Program::Crictl, &format!("1.{crictl}.0")));
    let kubernetes = |program| standard(program, &version.to_string());
    downloads.push(kubernetes(Program::Kubelet));
    if role != Role::Worker {
        downloads.extend([Program::Kubeadm, Program::Kubectl].map(kubernetes));
    }
    if role == Role::ControlPlane {
        downloads.push(standard(Program::Etcd, &etcd::version(manifests, version)));
    }
    if *manifests.cluster.cloud == Cloud::Aws {
        downloads.push(standard(Program::EcrCredentialProvider, "1.31.7"));
    }
    match &manifests.cluster.components.file_repository {
        Some(mirror) => downloads.into_iter().map(|download| download.moved_to(mirror)).collect(),
        None => downloads,
    }
}

pub(crate) fn containerd_version<'a>(written: &'a Containerd, kubernetes: &Version) -> &'a str {
    let default = if kubernetes.minor < 32 { "1.7.32" } else { "2.3.4" };
    written.release.version.as_deref().unwrap_or(default)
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

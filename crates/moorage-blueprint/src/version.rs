//! Releases of Kubernetes.

use std::{cmp::Ordering, fmt, ops::RangeInclusive, str::FromStr};

use moorage_core::Problem;
use moorage_manifest::{KubernetesVersion, Manifests};
use serde::{Deserialize, Serialize};

/// The newest patch release that this moorage knows of each supported minor version.
const NEWEST_PATCHES: [(u32, u32); 9] =
    [(28, 15), (29, 15), (30, 14), (31, 14), (32, 13), (33, 13), (34, 10), (35, 7), (36, 3)];
/// The minor version that a cluster is made with, and moved towards, unless it is told another.
const RECOMMENDED: u32 = 35;

/// A release of Kubernetes 1, shown as `1.34.3`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Version {
    pub minor: u32,
    pub patch: u32,
    pub pre_release: Option<String>,
}

impl Version {
    /// The minor versions that machines can be set up with.
    pub const SUPPORTED: RangeInclusive<u32> = 28..=36;

    /// The manifest's version. The error says why machines cannot be set up as nodes, and is a
    /// warning: their cloud resources can still be made.
    pub fn of(manifests: &Manifests) -> Result<Self, Problem> {
        let (oldest, newest) = Self::SUPPORTED.into_inner();
        let hint = format!("write a `kubernetesVersion` from 1.{oldest} to 1.{newest}");
        let outcome = "so machines are not set up as Kubernetes nodes";
        let Some(written) = &manifests.cluster.kubernetes_version else {
            let problem = Problem::new(format!("`kubernetesVersion` is missing, {outcome}"));
            return Err(problem.hint(hint).at(&manifests.cluster.place));
        };
        Self::written(written).filter(|it| Self::SUPPORTED.contains(&it.minor)).ok_or_else(|| {
            let message = format!("Kubernetes {written} is not supported, {outcome}");
            Problem::new(message).hint(hint).at(&written.place)
        })
    }

    pub fn recommended() -> Self {
        Self::newest_known(RECOMMENDED).expect("the recommended version is supported")
    }

    /// `None` if the minor version is not supported.
    pub fn newest_known(minor: u32) -> Option<Self> {
        let (_, patch) = NEWEST_PATCHES.into_iter().find(|(known, _)| *known == minor)?;
        Some(Self { minor, patch, pre_release: None })
    }

    /// One step towards the recommended version. It is this one if no step is known.
    pub fn next(&self) -> Self {
        let minor = if self.minor < RECOMMENDED { self.minor + 1 } else { self.minor };
        Self::newest_known(minor).filter(|next| next > self).unwrap_or_else(|| self.clone())
    }

    /// A manifest's version, supported or not. `1.34` is `1.34.0`.
    pub fn written(written: &KubernetesVersion) -> Option<Self> {
        (written.major == 1).then(|| Self {
            minor: written.minor,
            patch: written.patch.unwrap_or(0),
            pre_release: written.pre_release.clone(),
        })
    }

    /// As semantic versions are ordered: `rc.2`, then `rc.10`, then the release.
    fn rank(&self) -> impl Ord + '_ {
        let parts = self.pre_release.iter().flat_map(|label| label.split('.'));
        let parts: Vec<_> = parts.map(|part| (part.parse::<u64>().map_err(|_| ()), part)).collect();
        (self.minor, self.patch, self.pre_release.is_none(), parts)
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank().cmp(&other.rank())
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}.{}", self.minor, self.patch)?;
        self.pre_release.iter().try_for_each(|label| write!(f, "-{label}"))
    }
}

impl FromStr for Version {
    type Err = String;

    /// Takes `1.34.3`, with or without a `v` before it and build metadata after it.
    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let rest = text.strip_prefix('v').unwrap_or(text).split('+').next()?;
            let (numbers, label) = rest.split_once('-').map_or((rest, None), |(a, b)| (a, Some(b)));
            let (minor, patch) = numbers.strip_prefix("1.")?.split_once('.')?;
            let is_word = |label: &str| {
                !label.is_empty()
                    && label.chars().all(|it| it.is_ascii_alphanumeric() || ".-".contains(it))
            };
            label.is_none_or(is_word).then_some(Self {
                minor: minor.parse().ok()?,
                patch: patch.parse().ok()?,
                pre_release: label.map(String::from),
            })
        };
        parse().ok_or_else(|| format!("{text:?} is not a release of Kubernetes, such as 1.34.3"))
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

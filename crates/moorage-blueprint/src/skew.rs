//! Kubernetes's version skew policy, held against what machines really run.

use moorage_core::Problem;

use crate::Version;

/// How many minor versions a kubelet may be behind an API server.
const KUBELET_LAG: u32 = 3;

/// The versions that a cluster's machines booted with, in any order. Empty for a new cluster.
#[derive(Clone, Debug, Default)]
pub struct Running {
    /// Of the machines that run an API server.
    pub control_plane: Vec<Version>,
    pub workers: Vec<Version>,
}

impl Running {
    /// Whether the control plane may be given `wanted`. The caller places the problem.
    pub fn check(&self, wanted: &Version) -> Result<(), Problem> {
        let refuse = |why: String, hint: String| {
            Err(Problem::new(format!("Kubernetes cannot go to {wanted}: {why}")).hint(hint))
        };
        let newest = self.control_plane.iter().chain(&self.workers).max();
        if let Some(newest) = newest.filter(|newest| newest.minor > wanted.minor) {
            return refuse(
                format!("the cluster runs {newest}, and cannot go back a minor version"),
                format!("write {newest} or later"),
            );
        }
        let oldest = self.control_plane.iter().min();
        if let Some(oldest) = oldest.filter(|oldest| wanted.minor - oldest.minor > 1) {
            return refuse(
                format!("the control plane runs {oldest}, and moves one minor version at a time"),
                format!(
                    "go to 1.{} first, and finish with `moorage rolling-update cluster --yes`",
                    oldest.minor + 1
                ),
            );
        }
        let oldest = self.workers.iter().min();
        if let Some(oldest) = oldest.filter(|oldest| wanted.minor - oldest.minor > KUBELET_LAG) {
            return refuse(
                format!("a worker runs {oldest}, and may be {KUBELET_LAG} minor versions behind"),
                "replace the workers first, with `moorage rolling-update cluster --yes`".into(),
            );
        }
        Ok(())
    }

    /// What workers and addons may be given: `wanted`, but nothing newer than any API server.
    pub fn allowed_behind_control_plane(&self, wanted: &Version) -> Version {
        self.control_plane.iter().fold(wanted, Ord::min).clone()
    }
}

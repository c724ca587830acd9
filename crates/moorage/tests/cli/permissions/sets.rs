//! The sets of permissions that are published, and which one a call goes in.

use super::calls::Call;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cloud {
    Google,
    Aws,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Deployment {
    Gke,
    Gce,
    Aws,
}

/// Commands that share a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Job {
    Plan,
    Destroy,
    Apply,
    Adopt,
    Roll,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Set {
    Of(Deployment, Job),
    Audit,
    Sweep,
    StateRead,
    StateWrite,
    /// Letting machines read the state's bucket.
    StateGrant,
}

impl Cloud {
    pub fn name(self) -> &'static str {
        match self {
            Self::Google => "google",
            Self::Aws => "aws",
        }
    }

    pub fn sets(self) -> Vec<Set> {
        let jobs = [Job::Plan, Job::Destroy, Job::Apply, Job::Adopt, Job::Roll];
        let of = |deployment| jobs.map(|job| Set::Of(deployment, job));
        let shared = [Set::Audit, Set::Sweep, Set::StateRead, Set::StateWrite];
        let mut sets = match self {
            Self::Google => {
                [&of(Deployment::Gke)[..], &of(Deployment::Gce), &shared, &[Set::StateGrant]]
                    .concat()
            }
            Self::Aws => [&of(Deployment::Aws)[..], &shared].concat(),
        };
        // GKE replaces its own nodes.
        sets.retain(|set| *set != Set::Of(Deployment::Gke, Job::Roll));
        sets
    }
}

impl Set {
    /// Where a call goes that one of this set's commands sent.
    ///
    /// Every read of a deployment is the plan's: the plan after a killed run may have to repeat it.
    pub fn home_of(self, call: &Call) -> Self {
        match self {
            _ if call.is_to_state() && call.is_read() => Self::StateRead,
            _ if call.as_str() == "storage.buckets.setIamPolicy" => Self::StateGrant,
            _ if call.is_to_state() => Self::StateWrite,
            Self::Of(deployment, _) if call.is_read() => Self::Of(deployment, Job::Plan),
            _ => self,
        }
    }

    pub fn only_reads(self) -> bool {
        matches!(self, Self::Of(_, Job::Plan) | Self::Audit | Self::StateRead)
    }

    /// The sets that are granted with this one, whose permissions it leaves out.
    pub fn bases(self) -> Vec<Self> {
        match self {
            Self::Of(it, Job::Apply) => vec![Self::Of(it, Job::Plan), Self::Of(it, Job::Destroy)],
            Self::Of(it, Job::Destroy | Job::Adopt | Job::Roll) => vec![Self::Of(it, Job::Plan)],
            Self::Sweep => vec![Self::Audit],
            Self::StateWrite | Self::StateGrant => vec![Self::StateRead],
            Self::Of(_, Job::Plan) | Self::Audit | Self::StateRead => Vec::new(),
        }
    }

    pub fn name(self) -> String {
        let (prefix, name) = match self {
            Self::Of(deployment, job) => (deployment.prefix(), job.name()),
            Self::Audit => ("", "audit"),
            Self::Sweep => ("", "sweep"),
            Self::StateRead => ("state-", "read"),
            Self::StateWrite => ("state-", "write"),
            Self::StateGrant => ("state-", "grant"),
        };
        format!("{prefix}{name}")
    }
}

impl Deployment {
    fn prefix(self) -> &'static str {
        match self {
            Self::Gke => "gke-",
            Self::Gce => "gce-",
            Self::Aws => "",
        }
    }
}

impl Job {
    fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Destroy => "destroy",
            Self::Apply => "apply",
            Self::Adopt => "adopt",
            Self::Roll => "roll",
        }
    }
}

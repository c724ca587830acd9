//! How many of a group's machines may be added, and how many may be out of service.

use moorage_manifest::{InstanceGroup, Role, Share};

use crate::Group;

/// A group's `rollingUpdate`, as written.
#[derive(Clone, Copy)]
pub struct Policy {
    pub max_surge: Option<Share>,
    pub max_unavailable: Option<Share>,
    pub drain_and_terminate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Limits {
    pub surge: usize,
    pub unavailable: usize,
}

impl Policy {
    pub(crate) fn of(group: &InstanceGroup) -> Self {
        let written = &group.rolling_update;
        Self {
            max_surge: written.max_surge.as_deref().copied(),
            max_unavailable: written.max_unavailable.as_deref().copied(),
            drain_and_terminate: *written.drain_and_terminate,
        }
    }

    fn limits(self, size: usize) -> Limits {
        let surge = match self.max_surge {
            // Where no machine is ended, a surge would stay, so it has to be asked for.
            None => usize::from(self.drain_and_terminate),
            Some(Share::Machines(count)) => count as usize,
            Some(Share::Percent(part)) => size.saturating_mul(part as usize).div_ceil(100),
        };
        let unavailable = match self.max_unavailable {
            None => usize::from(surge == 0),
            Some(Share::Machines(count)) => count as usize,
            Some(Share::Percent(part)) => (size.saturating_mul(part as usize) / 100).max(1),
        };
        Limits { surge, unavailable }
    }
}

impl Group {
    pub(crate) fn limits(&self) -> Limits {
        match self.spec.role {
            // Its replacement needs its disks and its address.
            Role::ControlPlane => Limits { surge: 0, unavailable: 1 },
            _ => self.spec.policy.limits(self.target.unwrap_or(0)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_rounds_up_for_a_surge_and_down_to_at_least_one_for_the_unavailable() {
        let (count, percent) = (|n| Some(Share::Machines(n)), |n| Some(Share::Percent(n)));
        for (max_surge, max_unavailable, surge, unavailable) in [
            (None, None, 1, 0),
            (count(0), None, 0, 1),
            (percent(0), None, 0, 1),
            (None, count(3), 1, 3),
            (percent(25), percent(25), 3, 2),
            (percent(1), percent(1), 1, 1),
        ] {
            let policy = Policy { max_surge, max_unavailable, drain_and_terminate: true };
            assert_eq!(policy.limits(10), Limits { surge, unavailable });
        }
    }
}

//! The ids of networks and subnets, in either cloud.

use moorage_core::ResourceId;

pub(crate) fn is_network(id: &ResourceId) -> bool {
    matches!(collection(id), "networks" | "vpc")
}

pub(crate) fn is_subnet(id: &ResourceId) -> bool {
    matches!(collection(id), "subnetworks" | "subnet")
}

/// What comes before the name: `firewalls`, or `security-group`.
pub(crate) fn collection(id: &ResourceId) -> &str {
    let parent = id.as_str().rsplit_once('/').map_or("", |(parent, _)| parent);
    parent.rsplit(['/', ':']).next().unwrap_or_default()
}

pub(crate) fn last_segment(id: &ResourceId) -> &str {
    id.as_str().rsplit('/').next().unwrap_or_default()
}

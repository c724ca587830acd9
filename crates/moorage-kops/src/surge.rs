//! What a plan says of the machines that a rolling update has added and not yet taken back.

use moorage_core::Problem;
use moorage_manifest::InstanceGroup;

pub(crate) fn warning(group: &InstanceGroup) -> Problem {
    let message = format!(
        "the group {} has more machines than its size, as it does during a rolling update",
        group.name
    );
    Problem::new(message).hint("`moorage rolling-update cluster` finishes that").at(&group.place)
}

//! A regional health check that tries a TCP port.

use moorage_core::{Field, Fields, Json, Succession};

use super::{Change, Compute, PATCH, Stamp, Table};
use crate::{
    names::{Collection, Scope},
    rows::{between, number, one_of},
};

pub(super) static HEALTH_CHECK: Compute<HealthCheck> = Compute::new();

pub(super) const HEALTH_CHECKS: Collection =
    Collection { name: "healthChecks", scope: Scope::Regional };

pub(super) struct HealthCheck;

impl Table for HealthCheck {
    const KIND: &'static str = "gcp.compute.health_check";
    const COLLECTION: Collection = HEALTH_CHECKS;
    const STAMP: Stamp = Stamp::Description;
    const CAN_BE_HELD: bool = true;

    fn rows() -> Vec<Field> {
        vec![
            one_of("type", &["TCP"]).required(),
            number("tcp_health_check.port").in_place(PATCH).check(between::<1, 65535>),
        ]
    }

    fn succession(_: &Fields) -> Succession {
        Succession::CreateFirst
    }

    fn bodies(mut change: Change<'_>) -> Vec<Json> {
        // A check's settings are not valid without its type.
        change.body["type"] = change.after["type"].clone();
        vec![change.body]
    }
}

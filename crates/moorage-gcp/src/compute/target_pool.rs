//! The older form of an external load balancer, which kOps gives a public API. Moorage makes none:
//! it reads and deletes those of a cluster that it adopted.

use moorage_core::{Field, Type};

use super::{Compute, Link, Table};
use crate::{
    names::{Collection, Scope},
    rows::reference,
};

pub(super) static TARGET_POOL: Compute<TargetPool> = Compute::new();
pub(super) static HTTP_HEALTH_CHECK: Compute<HttpHealthCheck> = Compute::new();

const HTTP_CHECKS: Collection = Collection { name: "httpHealthChecks", scope: Scope::Global };

pub(super) struct TargetPool;

impl Table for TargetPool {
    const KIND: &'static str = "gcp.compute.target_pool";
    const COLLECTION: Collection = Collection { name: "targetPools", scope: Scope::Regional };
    const CAN_BE_HELD: bool = true;
    const LINKS: &'static [Link] = &[Link("health_checks", HTTP_CHECKS)];

    fn rows() -> Vec<Field> {
        vec![reference("health_checks", Type::text_set())]
    }
}

pub(super) struct HttpHealthCheck;

impl Table for HttpHealthCheck {
    const KIND: &'static str = "gcp.compute.http_health_check";
    const COLLECTION: Collection = HTTP_CHECKS;
    const CAN_BE_HELD: bool = true;

    fn rows() -> Vec<Field> {
        Vec::new()
    }
}

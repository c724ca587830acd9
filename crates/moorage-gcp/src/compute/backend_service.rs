//! The regional backend service of a passthrough load balancer, in front of managed groups.

use moorage_core::{Field, Fields, Json, Order, Reference, Tie, Type, Value};

use super::{
    Change, Compute, Link, PATCH, Stamp, Table, group_manager, health_check::HEALTH_CHECKS,
};
use crate::{
    names::{Collection, Scope},
    rows::{one_of, optional, reference},
};

pub(super) static BACKEND_SERVICE: Compute<BackendService> = Compute::new();

pub(super) const BACKEND_SERVICES: Collection =
    Collection { name: "backendServices", scope: Scope::Regional };

pub(super) const SCHEMES: &[&str] = &["INTERNAL", "EXTERNAL"];

pub(super) struct BackendService;

impl Table for BackendService {
    const KIND: &'static str = "gcp.compute.backend_service";
    const COLLECTION: Collection = BACKEND_SERVICES;
    const STAMP: Stamp = Stamp::Description;
    const CAN_BE_HELD: bool = true;
    const LINKS: &'static [Link] = &[Link("health_checks", HEALTH_CHECKS)];

    fn rows() -> Vec<Field> {
        let backend = vec![
            reference("group", Type::Text).required(),
            one_of("balancing_mode", &["CONNECTION"]),
        ];
        vec![
            one_of("load_balancing_scheme", SCHEMES).required(),
            one_of("protocol", &["TCP"]).required(),
            reference("health_checks", Type::text_set()).required().in_place(PATCH),
            optional(Field::new("backends", Type::blocks(Order::Unordered, backend)), PATCH),
        ]
    }

    fn references(fields: &Fields) -> Vec<Reference> {
        let backends = fields.list("backends").iter().filter_map(Value::as_map);
        let managers = backends.filter_map(|b| b.text("group")).map(group_manager::of_group);
        managers.map(|id| Reference { id, tie: Tie::Holds }).collect()
    }

    fn bodies(mut change: Change<'_>) -> Vec<Json> {
        // What backends and checks are valid depends on these.
        for key in ["loadBalancingScheme", "protocol"] {
            change.body[key] = change.after[key].clone();
        }
        vec![change.body]
    }
}

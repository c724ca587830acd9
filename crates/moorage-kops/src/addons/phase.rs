//! The order in which an addon's objects go in. They come out in the reverse.

use std::collections::BTreeSet;

use moorage_core::Json;
use moorage_kube::ObjectId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    /// Namespaces and custom resource definitions.
    Ground,
    /// Certificates, secrets, settings and services: whatever is none of the others.
    Supplies,
    Permissions,
    Workloads,
    /// What makes the API server call the workloads. It must never point at one that is not there.
    Webhooks,
    /// What needs the addon to work: objects of its own definitions, which its webhooks admit and
    /// its controllers finalize, and the Jobs that a chart runs after an install or upgrade.
    Users,
}

/// The group and kind of each definition among `objects`.
pub(super) fn defined_by<'a>(
    objects: impl IntoIterator<Item = &'a Json>,
) -> BTreeSet<(String, String)> {
    let defined = objects.into_iter().filter(|object| object["kind"] == "CustomResourceDefinition");
    let defined = defined.filter_map(|definition| {
        let spec = &definition["spec"];
        Some((spec["group"].as_str()?.to_owned(), spec["names"]["kind"].as_str()?.to_owned()))
    });
    defined.collect()
}

impl Phase {
    pub fn of(id: &ObjectId, defined: &BTreeSet<(String, String)>) -> Self {
        match (id.group.as_str(), id.kind.as_str()) {
            ("", "Namespace") | ("apiextensions.k8s.io", _) => Self::Ground,
            ("", "ServiceAccount") | ("rbac.authorization.k8s.io", _) => Self::Permissions,
            ("", "Pod" | "ReplicationController") | ("apps" | "batch", _) => Self::Workloads,
            ("admissionregistration.k8s.io" | "apiregistration.k8s.io", _) => Self::Webhooks,
            _ if defined.contains(&(id.group.clone(), id.kind.clone())) => Self::Users,
            _ => Self::Supplies,
        }
    }
}

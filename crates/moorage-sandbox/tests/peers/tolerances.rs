//! Every way in which the sandbox may differ from the recordings, and why.

use std::mem::discriminant;

use serde_json::Value;

#[derive(PartialEq)]
pub enum Difference {
    /// Both have the field, with values of one type.
    Value,
    Type,
    OnlyRecorded,
    OnlyAnswered,
}

impl Difference {
    pub fn between(recorded: Option<&Value>, answered: Option<&Value>) -> Option<Self> {
        match (recorded, answered) {
            _ if recorded == answered => None,
            (Some(a), Some(b)) if discriminant(a) == discriminant(b) => Some(Self::Value),
            (Some(_), Some(_)) => Some(Self::Type),
            (Some(_), None) => Some(Self::OnlyRecorded),
            (None, _) => Some(Self::OnlyAnswered),
        }
    }
}

pub struct Tolerance {
    pub difference: Difference,
    /// A regular expression, matched against `RECORDING COLLECTION .FIELD.PATH`.
    pub place: &'static str,
    pub because: &'static str,
}

const fn value(place: &'static str, because: &'static str) -> Tolerance {
    Tolerance { difference: Difference::Value, place, because }
}

const fn only_recorded(place: &'static str, because: &'static str) -> Tolerance {
    Tolerance { difference: Difference::OnlyRecorded, place, because }
}

const fn only_answered(place: &'static str, because: &'static str) -> Tolerance {
    Tolerance { difference: Difference::OnlyAnswered, place, because }
}

pub const TOLERANCES: &[Tolerance] = &[
    value(r" \.(creationTimestamp|createTime|insertTime|startTime|endTime)$", "times are masked"),
    value(r" \.(id|targetId|selfLinkWithId)$", "ids that the server assigns are masked"),
    value(r"\.(etag|fingerprint|labelFingerprint|resourceVersion)$", "opaque tokens"),
    value(r" \.(address|gatewayAddress)$", "these addresses are masked"),
    value(
        r"\.(endpoint|privateEndpoint|publicEndpoint)$",
        "the sandbox's endpoints are on loopback",
    ),
    value(
        r"\.(clusterIpv4Cidr|clusterIpv4CidrBlock|podIpv4CidrBlock|internalIpv6Range)$",
        "the server picks any free range",
    ),
    value(r"\.clusterCaCertificate$", "each cluster has its own"),
    value(
        r"\.(currentMasterVersion|currentNodeVersion|initialClusterVersion|version)$",
        "the default patch release moved between recordings",
    ),
    value(
        r"configupdateignored clusters .*\.(locations|instanceGroupUrls)\.\d$",
        "GKE lists a region's zones in no fixed order",
    ),
    value(
        r"^container\S+ operations \.status$",
        "GKE starts some pool operations as PENDING and others of the same type as RUNNING",
    ),
    value(
        r"\.currentNodeCount$",
        "GKE's count lags, and includes nodes that an upgrade has already removed",
    ),
    value(
        r"nodepool-kubeletconfig .*\.maxParallelImagePulls$",
        "GKE's default was 2 on create and 3 after an update; the rule is unknown",
    ),
    only_recorded(
        r"operations \.progress\.metrics\.",
        "the stages of an operation are not simulated",
    ),
    only_recorded(
        r"\.nodeImageConfig\.|\.kubeletCertInfo\.|RangeUtilization$",
        "machines are not simulated",
    ),
    value(
        r"instanceGroupManagers .*\.(instanceGroup|instanceTemplate)$",
        "recorded from the beta API, with only some links rewritten to v1",
    ),
    only_recorded(
        r"instanceGroupManagers .*\.(satisfiesPzs|isStateful|minReadySec)$",
        "recorded from the beta API",
    ),
    value(
        r"routers \.(network|region|nats\..*\.(natIps\.\d|name|sourceNat\w+\.\d))$",
        "after a patch the recordings echo a reference as it was sent; everywhere else Compute returns a full URL",
    ),
    only_answered(
        r"^computerouter networks \.routingConfig\.",
        "every other recorded network has it",
    ),
    value(
        r"^computerouter networks \.subnetworks\.",
        "recorded before asia-southeast3, which another recording has",
    ),
    only_answered(r"^computerouter networks \.subnetworks\.41$", "the same"),
    only_answered(
        r"^computerouternat subnetworks \.(allowSubnetCidrRoutesOverlap|enableFlowLogs)$",
        "two recordings answer one request differently; the sandbox follows computerouternatprivate",
    ),
    only_recorded(r"^computerouternat subnetworks \.state$", "the same"),
    only_answered(
        r"^computerouternat operations \.(operationType|region|targetId|targetLink|user)$",
        "the recorded setLabels operation lacks what every other operation has",
    ),
    value(
        r"^computerouternat operations \.(selfLink|status)$",
        "that operation is also global, for a regional address, and done from the start",
    ),
];

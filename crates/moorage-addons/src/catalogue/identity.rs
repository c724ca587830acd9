//! How an addon's pods are known to the cloud.
//!
//! With a role of their own they are given its token directly, so that none waits for the pod
//! identity webhook or fails with it. Without one they run on the control plane, as its machine.

use moorage_core::Json;
use serde_json::json;

use super::site::Site;

/// One that the cluster's OpenID Connect provider accepts.
pub(super) const AUDIENCE: &str = "amazonaws.com";
pub(super) const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";
const TOKEN_FOLDER: &str = "/var/run/secrets/amazonaws.com";

/// Parts of a pod's `spec`. Those that are not needed are empty.
pub(super) struct Identity {
    /// A map.
    pub variables: Json,
    pub volumes: Vec<Json>,
    pub mounts: Vec<Json>,
    pub node_selector: Json,
    pub tolerations: Json,
    /// The metadata service may answer nothing further than one hop away.
    pub host_network: bool,
    /// Two, unless the control plane is a single machine.
    pub replicas: usize,
}

impl Identity {
    pub fn of(site: &Site, addon: &str) -> Self {
        let Some(role) = site.context.roles.get(addon) else { return Self::of_control_plane(site) };
        let token = json!({"audience": AUDIENCE, "expirationSeconds": 86400, "path": "token"});
        let projected = json!({"sources": [{"serviceAccountToken": token}]});
        Self {
            variables: json!({
                "AWS_ROLE_ARN": role,
                "AWS_STS_REGIONAL_ENDPOINTS": "regional",
                "AWS_WEB_IDENTITY_TOKEN_FILE": format!("{TOKEN_FOLDER}/token"),
            }),
            volumes: vec![json!({"name": "aws-token", "projected": projected})],
            mounts: vec![json!({"name": "aws-token", "mountPath": TOKEN_FOLDER, "readOnly": true})],
            node_selector: json!({}),
            // There may be no other node until this very addon has made one.
            tolerations: control_plane_tolerations(),
            host_network: false,
            replicas: control_plane_size(site).min(2),
        }
    }

    fn of_control_plane(site: &Site) -> Self {
        Self {
            variables: json!({}),
            volumes: Vec::new(),
            mounts: Vec::new(),
            node_selector: json!({CONTROL_PLANE: ""}),
            tolerations: control_plane_tolerations(),
            host_network: true,
            replicas: control_plane_size(site).min(2),
        }
    }

    /// For an SDK that does not take the region from the chart's values.
    pub fn with_region(mut self, site: &Site) -> Self {
        self.variables["AWS_REGION"] = site.cluster.region.as_str().into();
        self
    }
}

pub(super) fn control_plane_tolerations() -> Json {
    json!([
        {"key": CONTROL_PLANE, "operator": "Exists"},
        {"key": "CriticalAddonsOnly", "operator": "Exists"},
    ])
}

/// So that a new pod is not left waiting for the port that an old one holds.
pub(super) fn old_pod_goes_first() -> Json {
    json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}})
}

fn control_plane_size(site: &Site) -> usize {
    site.cluster.etcd_clusters.first().map_or(1, |etcd| etcd.members.len())
}

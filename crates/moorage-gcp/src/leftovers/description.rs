//! What the controllers write in a description.

use moorage_core::Json;

#[derive(Debug, PartialEq)]
pub(super) enum Description {
    Empty,
    /// With its `namespace/name`, as are the next two.
    Service(String),
    Ingress(String),
    Endpoints {
        service: String,
        kube_system_uid: String,
    },
    /// A part that all of a cluster's Services use.
    Shared,
    IngressCheck,
    IngressFirewall,
    ManagedGroup,
    NodeRoute,
    Volume {
        name: String,
        claim: String,
    },
    /// Someone's own words.
    Other,
}

impl Description {
    pub fn parse(text: &str) -> Self {
        match text {
            "" => Self::Empty,
            "GCE L7 firewall rule" => Self::IngressFirewall,
            "k8s-node-route" => Self::NodeRoute,
            _ if text.starts_with("This instance group is controlled by ") => Self::ManagedGroup,
            _ if is_of_ingress_check(text) => Self::IngressCheck,
            _ => serde_json::from_str(text).ok().and_then(Self::from_json).unwrap_or(Self::Other),
        }
    }

    fn from_json(json: Json) -> Option<Self> {
        let get = |key: &str| json[key].as_str().filter(|text| !text.is_empty()).map(String::from);
        let pair = |namespace, name| Some(format!("{}/{}", get(namespace)?, get(name)?));
        let endpoints = || {
            let service = pair("namespace", "service-name")?;
            Some(Self::Endpoints { service, kube_system_uid: get("cluster-uid")? })
        };
        let volume = || {
            let claim = pair(
                "kubernetes.io/created-for/pvc/namespace",
                "kubernetes.io/created-for/pvc/name",
            )?;
            Some(Self::Volume { name: get("kubernetes.io/created-for/pv/name")?, claim })
        };
        let service = get("kubernetes.io/service-name").or(get("networking.gke.io/service-name"));
        let shared =
            get("kubernetes.io/cluster-id").or(get("networking.gke.io/resource-description"));
        (service.map(Self::Service))
            .or(shared.map(|_| Self::Shared))
            .or(get("kubernetes.io/ingress-name").map(Self::Ingress))
            .or(get("k8sCluster").and(get("k8sResource")).map(|_| Self::IngressCheck))
            .or_else(endpoints)
            .or_else(volume)
    }
}

/// The Ingress controller has one sentence for each way of setting a check up.
fn is_of_ingress_check(text: &str) -> bool {
    let starts = ["Default kubernetes L7 ", "Kubernetes L7 "];
    starts.iter().any(|start| text.starts_with(start)) && text.contains("health check")
}

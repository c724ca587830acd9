//! What stands behind a cluster that was created through the API, and no API shows.

use std::net::IpAddr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::authority::Authority;
use crate::document::Document;
use crate::google::controllers::Books;
use crate::google::error::{ApiError, Result};

pub const HTTPS_PORT: u16 = 443;

const ADDRESS_FIELDS: [&str; 5] = [
    "controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpoint",
    "controlPlaneEndpointsConfig.ipEndpointsConfig.publicEndpoint",
    "endpoint",
    "privateClusterConfig.privateEndpoint",
    "privateClusterConfig.publicEndpoint",
];

#[derive(Clone, Serialize, Deserialize)]
pub struct ControlPlane {
    /// The cluster's `id`, which a later cluster of its name does not share.
    pub unique: String,
    pub authority: Authority,
    /// Where its Kubernetes API listens. A cluster that was created without Kubernetes has none.
    pub port: Option<u16>,
    /// Whether that API has come up once.
    pub started: bool,
    pub books: Books,
}

impl ControlPlane {
    /// Gives a new cluster its certificate authority.
    pub fn found(cluster: &mut Value, port: Option<u16>) -> Result<Self> {
        let unique = cluster.text("id").to_owned();
        let authority = Authority::new(&unique)
            .map_err(|error| ApiError::rpc(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
        cluster.set("masterAuth.clusterCaCertificate", STANDARD.encode(&authority.certificate));
        Ok(Self { unique, authority, port, started: false, books: Books::default() })
    }

    pub fn is_starting(&self) -> bool {
        self.port.is_some() && !self.started
    }

    /// GKE's endpoints have no port. Ours show one where the usual port could not be had.
    pub fn show_port(&self, cluster: &mut Value) {
        let Some(port) = self.port.filter(|&port| port != HTTPS_PORT) else { return };
        for field in ADDRESS_FIELDS {
            if let Ok(address) = cluster.text(field).parse::<IpAddr>() {
                cluster.set(field, format!("{address}:{port}"));
            }
        }
    }
}

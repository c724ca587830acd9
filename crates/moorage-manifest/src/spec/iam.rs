//! What machines and service accounts may do on AWS.

use std::collections::BTreeMap;

use moorage_core::Place;

use super::{BucketPath, Role};
use crate::Written;

/// The statements of a policy: JSON objects, each with an `Effect`.
pub type Statements = Vec<serde_json::Value>;

#[derive(Clone, Debug)]
pub struct Iam {
    pub allow_container_registry: Written<bool>,
    /// `containerd.useECRCredentialsForMirrors`.
    pub use_ecr_credentials_for_mirrors: Written<bool>,
    pub permissions_boundary: Option<Written<String>>,
    /// Whether addons get roles of their own, not the control plane's.
    pub use_service_account_external_permissions: Written<bool>,
    /// `serviceAccountExternalPermissions`.
    pub service_accounts: Vec<ServiceAccountPermissions>,
    pub additional_policies: BTreeMap<Role, Written<Statements>>,
    /// The ARNs of managed policies.
    pub external_policies: BTreeMap<Role, Vec<Written<String>>>,
    /// `serviceAccountIssuerDiscovery`, if it names a store.
    pub issuer_discovery: Option<IssuerDiscovery>,
    /// `kubeAPIServer.serviceAccountIssuer`, which overrides the store's URL.
    pub service_account_issuer: Option<Written<String>>,
}

#[derive(Clone, Debug)]
pub struct ServiceAccountPermissions {
    pub place: Place,
    /// May hold `*`.
    pub name: Written<String>,
    /// May hold `*`.
    pub namespace: Written<String>,
    /// Empty beside an inline policy, and never without one.
    pub policy_arns: Vec<Written<String>>,
    pub inline_policy: Option<Written<Statements>>,
}

#[derive(Clone, Debug)]
pub struct IssuerDiscovery {
    pub place: Place,
    pub store: Written<BucketPath>,
    pub enable_aws_oidc_provider: Written<bool>,
    pub additional_audiences: Vec<Written<String>>,
}

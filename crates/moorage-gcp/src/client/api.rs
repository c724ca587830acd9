//! The APIs that the client speaks, and where each is served.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Api {
    Compute,
    Container,
    Dns,
    Iam,
    Kms,
    PubSub,
    ResourceManager,
    ServiceUsage,
    Storage,
}

impl Api {
    pub const ALL: [Self; 9] = [
        Self::Compute,
        Self::Container,
        Self::Dns,
        Self::Iam,
        Self::Kms,
        Self::PubSub,
        Self::ResourceManager,
        Self::ServiceUsage,
        Self::Storage,
    ];

    /// The first label of its host name.
    pub fn service(self) -> &'static str {
        match self {
            Self::Compute => "compute",
            Self::Container => "container",
            Self::Dns => "dns",
            Self::Iam => "iam",
            Self::Kms => "cloudkms",
            Self::PubSub => "pubsub",
            Self::ResourceManager => "cloudresourcemanager",
            Self::ServiceUsage => "serviceusage",
            Self::Storage => "storage",
        }
    }

    /// Also the name by which a project enables it.
    pub fn host(self) -> String {
        format!("{}.googleapis.com", self.service())
    }

    /// The setting that aims it elsewhere.
    pub fn endpoint_setting(self) -> &'static str {
        match self {
            Self::Compute => "compute_custom_endpoint",
            Self::Container => "container_custom_endpoint",
            Self::Dns => "dns_custom_endpoint",
            // The provider's `iam_custom_endpoint` serves roles and keys, not service accounts.
            Self::Iam => "iam_beta_custom_endpoint",
            Self::Kms => "kms_custom_endpoint",
            Self::PubSub => "pubsub_custom_endpoint",
            Self::ResourceManager => "resource_manager_custom_endpoint",
            Self::ServiceUsage => "service_usage_custom_endpoint",
            Self::Storage => "storage_custom_endpoint",
        }
    }

    /// Only GKE's tables have rows that the stable version lacks.
    pub fn version(self, is_beta: bool) -> &'static str {
        if is_beta && self == Self::Container { "v1beta1" } else { "v1" }
    }

    pub fn public_endpoint(self, version: &str) -> String {
        match self {
            Self::Compute | Self::Dns | Self::Storage => {
                format!("https://{0}.googleapis.com/{0}/{version}/", self.service())
            }
            _ => format!("https://{}.googleapis.com/{version}/", self.service()),
        }
    }
}

//! The APIs that the client speaks, and where each is served.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Api {
    Compute,
    Container,
    Iam,
    ResourceManager,
    ServiceUsage,
}

impl Api {
    pub const ALL: [Self; 5] =
        [Self::Compute, Self::Container, Self::Iam, Self::ResourceManager, Self::ServiceUsage];

    /// The first label of its host name.
    pub fn service(self) -> &'static str {
        match self {
            Self::Compute => "compute",
            Self::Container => "container",
            Self::Iam => "iam",
            Self::ResourceManager => "cloudresourcemanager",
            Self::ServiceUsage => "serviceusage",
        }
    }

    /// The setting that aims it elsewhere.
    pub fn endpoint_setting(self) -> &'static str {
        match self {
            Self::Compute => "compute_custom_endpoint",
            Self::Container => "container_custom_endpoint",
            // The provider's `iam_custom_endpoint` serves roles and keys, not service accounts.
            Self::Iam => "iam_beta_custom_endpoint",
            Self::ResourceManager => "resource_manager_custom_endpoint",
            Self::ServiceUsage => "service_usage_custom_endpoint",
        }
    }

    pub fn public_endpoint(self) -> String {
        match self {
            Self::Compute => "https://compute.googleapis.com/compute/v1/".to_owned(),
            _ => format!("https://{}.googleapis.com/v1/", self.service()),
        }
    }
}

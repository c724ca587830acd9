//! The settings of Kubernetes's own programs.

use std::{fmt, net::IpAddr};

use serde_json::Value;

use crate::Written;

/// What a `Cluster` says of its control plane, and of all its nodes alike.
#[derive(Clone, Debug)]
pub struct Components {
    pub api_server: Component,
    pub controller_manager: Component,
    pub scheduler: Component,
    /// Absent if the cluster runs no kube-proxy.
    pub proxy: Option<Component>,
    /// `additionalSans`: more names and addresses for the API server's certificate.
    pub additional_names: Vec<Written<String>>,
    /// `clusterDNSDomain`.
    pub dns_domain: Written<String>,
    /// `kubeDNS.serverIP`, or the tenth address of the service range.
    pub dns_address: Option<IpAddr>,
    /// `assets.fileRepository`: a URL without a final slash.
    pub file_repository: Option<Written<String>>,
    /// `assets.containerRegistry` or `containerProxy`, which stands in for `registry.k8s.io`.
    pub image_repository: Option<Written<String>>,
    /// `ntp.managed`.
    pub manages_clock: Written<bool>,
}

/// What is written for one program, under that program's own names.
#[derive(Clone, Debug, Default)]
pub struct Component {
    /// Where two have one target, the later wins.
    pub settings: Vec<Setting>,
}

#[derive(Clone)]
pub struct Setting {
    pub target: Target,
    pub value: Written<Value>,
    pub usage: Usage,
    /// The first minor version of Kubernetes that has it.
    pub since_minor: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// A flag's name, without dashes.
    Flag(&'static str),
    /// A dotted path in the program's configuration file.
    Configuration(&'static str),
    /// A dotted path in the container that it runs in.
    Container(&'static str),
}

/// What else must be known to pass a value on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Each entry is a flag of its own, after any that the program is given anyway.
    pub is_repeated: bool,
    /// It names files on the machine that the program reads.
    pub reads: bool,
    /// It names a file on the machine that the program writes.
    pub writes: bool,
}

impl Component {
    /// The settings that this minor version of Kubernetes has.
    pub fn known_to(&self, minor: u32) -> impl Iterator<Item = &Setting> {
        self.settings.iter().filter(move |setting| setting.since_minor <= minor)
    }

    pub fn get(&self, target: Target) -> Option<&Written<Value>> {
        self.settings.iter().rfind(|setting| setting.target == target).map(|it| &it.value)
    }

    /// Whether an API server that is told nothing of anonymous requests can take them at its health
    /// checks alone. That takes a configuration file, which rules out any other and the OIDC flags.
    pub fn can_confine_anonymous_requests(&self, minor: u32) -> bool {
        let is_rival = |setting: &Setting| {
            matches!(setting.target, Target::Flag(name)
                if name.starts_with("oidc-") || name == "authentication-config")
        };
        minor >= 32 && !self.settings.iter().any(is_rival)
    }
}

// People put credentials in a container's environment.
impl fmt::Debug for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.target {
            Target::Container("env") => f.write_str("Setting(env)"),
            target => write!(f, "Setting({target:?}, {})", self.value.value),
        }
    }
}

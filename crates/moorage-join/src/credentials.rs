//! A kubelet's two certificates.

use std::net::IpAddr;
use std::time::Duration;

use moorage_pki::{Authority, Issued, Leaf, Usage};

use crate::{Error, Machine};

/// Longer than a Kubernetes release is supported, so an upgrade replaces the machine first.
const LIFETIME: Duration = Duration::from_hours(455 * 24);

#[derive(Clone, Debug)]
pub struct Credentials {
    /// For the kubelet as a client of the API.
    pub client: Issued,
    /// For the kubelet's own server.
    pub serving: Issued,
}

impl Credentials {
    /// For a machine that holds the authority itself, and so need not ask.
    pub fn issue(authority: &Authority, machine: &Machine) -> Result<Self, Error> {
        let node = Node {
            name: machine.name.clone(),
            addresses: vec![machine.address],
            dns_name: Some(machine.dns_name.clone()),
        };
        Ok(Self {
            client: authority.issue(node.client())?,
            serving: authority.issue(node.server())?,
        })
    }
}

/// All that a node's certificates say. None of it comes from the machine that asks for them.
pub(crate) struct Node {
    pub name: String,
    pub addresses: Vec<IpAddr>,
    pub dns_name: Option<String>,
}

impl Node {
    pub fn client(&self) -> Leaf {
        self.leaf(Usage::Client)
    }

    pub fn server(&self) -> Leaf {
        self.leaf(Usage::Server).named([&self.name]).named(&self.dns_name).named(&self.addresses)
    }

    fn leaf(&self, usage: Usage) -> Leaf {
        Leaf::new(usage, format!("system:node:{}", self.name), LIFETIME).in_group("system:nodes")
    }
}

//! Where a cluster is, and what its things are called there.

use std::collections::BTreeMap;

use moorage_core::Address;
use moorage_manifest::{Cluster, InstanceGroup, Manager, Manifests, Role};

use crate::{
    graph::{Block, CLUSTER, Graph},
    names,
    term::Term,
};

pub(super) type Tags = BTreeMap<String, Term>;

pub(super) struct Site<'a> {
    pub manifests: &'a Manifests,
    pub cluster: &'a Cluster,
    pub name: &'a str,
    pub partition: &'static str,
    pub account: String,
    pub region: &'a str,
}

impl<'a> Site<'a> {
    pub fn find(graph: &mut Graph, manifests: &'a Manifests) -> Option<Self> {
        let cluster = &manifests.cluster;
        let caller = Block::new("aws.sts.caller_identity", "the AWS account", &cluster.cloud.place);
        let caller = graph.look_up(caller);
        // Until AWS answers, the account on record lets the other look-ups go out beside this one.
        let on_record = || graph.world.last_applied(&Address::new(CLUSTER));
        let account = caller.as_ref().or_else(on_record)?.text("account")?.to_owned();
        let (name, region) = (cluster.name.as_str(), cluster.region.as_str());
        let partition = moorage_aws::partition_of(region);
        graph.assume("partition", partition);
        graph.assume("account", account.as_str());
        Some(Self { manifests, cluster, name, partition, account, region })
    }

    /// The groups that have machines of their own. Karpenter makes those of the others.
    pub fn cloud_groups(&self) -> impl Iterator<Item = &'a InstanceGroup> + use<'a> {
        self.manifests.groups.iter().filter(|group| *group.manager == Manager::CloudGroup)
    }

    pub fn groups_with(&self, role: Role) -> impl Iterator<Item = &'a InstanceGroup> + use<'a> {
        self.manifests.groups.iter().filter(move |group| *group.role == role)
    }

    /// `PART.CLUSTER`.
    pub fn named(&self, part: impl std::fmt::Display) -> String {
        format!("{part}.{}", self.name)
    }

    /// The name of a load balancer or target group, which may hold no dot.
    pub fn short_name(&self, part: &str) -> String {
        let spelling = format!("{part}-{}", names::dashed(self.name));
        names::with_hash(&spelling, &self.named(part), 32)
    }

    /// The tags of something that is ours, by which the cluster's controllers find it.
    pub fn tags(&self, name: &str) -> Tags {
        let labels = self.cluster.cloud_labels.iter();
        let mut tags: Tags = labels.map(|(key, value)| (key.clone(), value.into())).collect();
        tags.insert("Name".to_owned(), names::fit(name, 256).into());
        tags.insert("KubernetesCluster".to_owned(), self.name.into());
        tags.insert(self.cluster_tag(), "owned".into());
        tags
    }

    pub fn cluster_tag(&self) -> String {
        format!("kubernetes.io/cluster/{}", self.name)
    }

    /// The ARN of something of this account in this region.
    pub fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:{}:{service}:{}:{}:{resource}", self.partition, self.region, self.account)
    }

    /// The host name of a service, as policies and URLs spell it.
    pub fn domain(&self, service: &str) -> String {
        let suffix = if self.partition == "aws-cn" { ".cn" } else { "" };
        format!("{service}.amazonaws.com{suffix}")
    }
}

impl From<Tags> for Term {
    fn from(tags: Tags) -> Self {
        Self::entries(tags)
    }
}

/// What kOps calls the machines of a role in the names of their security group and IAM role.
pub(super) fn plural(role: Role) -> &'static str {
    match role {
        Role::ControlPlane => "masters",
        Role::ApiServer => "apiservers",
        Role::Node => "nodes",
        Role::Bastion => "bastions",
    }
}

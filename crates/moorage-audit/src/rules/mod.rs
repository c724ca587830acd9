//! One rule to a file.

pub(crate) mod addon_off;
pub(crate) mod blocker;
pub(crate) mod kops_claim;
pub(crate) mod kubelet_port;
pub(crate) mod leftover;
pub(crate) mod unseen;

use crate::{
    Finding, Remedy, Rule,
    judgement::{At, Judgement},
};

impl Judgement<'_> {
    fn finding(&self, rule: Rule, at: At, evidence: Vec<String>, remedy: Remedy) -> Finding {
        let finding = Finding::new(rule, self.id(at).clone(), evidence, remedy);
        let cluster = self.cluster(at).map(|cluster| cluster.label().to_owned());
        Finding { cluster, ..finding.since(self.entries[at].created.as_deref()) }
    }

    /// A clause on whose it is.
    pub(crate) fn whose(&self, at: At) -> String {
        match (self.cluster(at), &self.entries[at].sighting.signature) {
            (Some(cluster), Some(purpose)) => format!("{cluster} made it {purpose}"),
            (Some(cluster), None) => format!("it belongs to {cluster}"),
            (None, Some(purpose)) => format!("some cluster made it {purpose}"),
            (None, None) => "nothing says that a cluster made it".to_owned(),
        }
    }
}

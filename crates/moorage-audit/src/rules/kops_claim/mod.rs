//! What `kops delete cluster` would delete although it is not the cluster's. kOps keeps no ledger,
//! and takes some kinds by their name alone.

mod aws;
mod gce;

use std::collections::BTreeMap;

use crate::{
    Finding, Options, Remedy, Rule,
    judgement::{At, ClusterId, Judgement},
};

const RULE: Rule = Rule { name: "kops-would-delete", title: "kOps would delete it by mistake" };

struct Claim {
    at: At,
    cluster: ClusterId,
    /// Follows "because".
    reason: String,
}

pub(crate) fn findings(judgement: &Judgement, options: &Options) -> Vec<Finding> {
    let name_of = |id: ClusterId| judgement.clusters[id].label();
    // The loss of a leftover is none.
    let is_wrong = |claim: &Claim| {
        judgement.cluster_id(claim.at).map(name_of) != Some(name_of(claim.cluster))
            && !judgement.is_leftover(claim.at)
    };
    let mut claims: BTreeMap<At, Vec<Claim>> = BTreeMap::new();
    for claim in gce::claims(judgement).into_iter().chain(aws::claims(judgement)).filter(is_wrong) {
        claims.entry(claim.at).or_default().push(claim);
    }
    let finding = |(at, claims): (At, Vec<Claim>)| {
        let clause = |Claim { cluster, reason, .. }: &Claim| {
            format!("kOps would delete it with the cluster {}, because {reason}", name_of(*cluster))
        };
        let evidence = claims.iter().map(clause).chain([judgement.whose(at)]).collect();
        let cluster = name_of(claims[0].cluster);
        let advice = "do not run `kops delete cluster`; moorage deletes only what it can prove, \
                      once it has adopted the cluster";
        let remedy = Remedy::new(advice, options.moorage("adopt").flag("--name", cluster));
        Finding {
            cluster: Some(cluster.to_owned()),
            ..judgement.finding(RULE, at, evidence, remedy)
        }
    };
    claims.into_iter().map(finding).collect()
}

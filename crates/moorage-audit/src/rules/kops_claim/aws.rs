//! On AWS kOps takes queues, rules and key pairs by how their names begin, and reads no tag.

use std::collections::HashMap;

use moorage_core::names::{dashed, fit};

use super::Claim;
use crate::judgement::Judgement;

struct Prefix {
    kind: &'static str,
    of_cluster: fn(&str) -> String,
    /// Whether kOps itself puts this after the prefix.
    is_own_ending: fn(&str) -> bool,
}

const EVENTS: [&str; 5] = [
    "-ASGLifecycle",
    "-InstanceScheduledChange",
    "-InstanceStateChange",
    "-RebalanceRecommendation",
    "-SpotInterruption",
];

const PREFIXES: [Prefix; 3] = [
    Prefix { kind: "aws.sqs.queue", of_cluster: dashed, is_own_ending: |end| end == "-nth" },
    Prefix {
        kind: "aws.events.rule",
        of_cluster: |name| fit(name, 40),
        is_own_ending: |end| EVENTS.contains(&end),
    },
    Prefix {
        kind: "aws.ec2.key_pair",
        of_cluster: |name| format!("kubernetes.{name}-"),
        is_own_ending: |end| end.chars().all(|c| c == ':' || c.is_ascii_hexdigit()),
    },
];

pub(super) fn claims(judgement: &Judgement) -> Vec<Claim> {
    let mut claims = Vec::new();
    for Prefix { kind, of_cluster, is_own_ending } in PREFIXES {
        let clusters: HashMap<_, _> =
            judgement.clusters.of_kops().map(|(id, name)| (of_cluster(name), id)).collect();
        for at in judgement.all().filter(|at| judgement.kind(*at) == kind) {
            let name = &judgement.entries[at].name;
            for (start, end) in (1..=name.len()).filter_map(|at| name.split_at_checked(at)) {
                // Older releases tagged none of these.
                let is_own = judgement.cluster(at).is_none() && is_own_ending(end);
                if let Some(&cluster) = clusters.get(start).filter(|_| !is_own) {
                    claims.push(Claim {
                        at,
                        cluster,
                        reason: format!("its name begins with {start}"),
                    });
                }
            }
        }
    }
    claims
}

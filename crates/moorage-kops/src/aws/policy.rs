//! IAM policy documents, put together from what each component needs.

use std::collections::BTreeSet;

use moorage_core::Json;
use serde_json::json;

/// The tag that the cluster's controllers put on all that they make.
const CLUSTER_TAG: &str = "KubernetesCluster";

/// What one component may do. Each entry is a service and its actions: `"sqs: A B"`.
#[derive(Clone, Copy)]
pub(super) struct Grant {
    /// Reads, and the few writes that take no condition.
    pub anywhere: &'static [&'static str],
    /// Only on what has the cluster's tag.
    pub on_ours: &'static [&'static str],
    /// Only if what is made gets the cluster's tag.
    pub making_ours: &'static [&'static str],
}

impl Grant {
    pub const NONE: Self = Self { anywhere: &[], on_ours: &[], making_ours: &[] };
}

#[derive(Clone, Default)]
pub(super) struct Policy {
    anywhere: BTreeSet<String>,
    on_ours: BTreeSet<String>,
    making_ours: BTreeSet<String>,
    statements: Vec<Json>,
}

impl Policy {
    pub fn with(mut self, grant: Grant) -> Self {
        self.anywhere.extend(actions(grant.anywhere));
        self.on_ours.extend(actions(grant.on_ours));
        self.making_ours.extend(actions(grant.making_ours));
        self
    }

    pub fn with_if(self, is_needed: bool, grant: Grant) -> Self {
        if is_needed { self.with(grant) } else { self }
    }

    pub fn on(self, resources: impl Into<Json>, allowed: &[&str]) -> Self {
        self.statement(allow(allowed, resources))
    }

    pub fn on_if(self, resources: impl Into<Json>, allowed: &[&str], condition: Json) -> Self {
        let mut statement = allow(allowed, resources);
        statement["Condition"] = condition;
        self.statement(statement)
    }

    pub fn and(mut self, other: Self) -> Self {
        self.anywhere.extend(other.anywhere);
        self.on_ours.extend(other.on_ours);
        self.making_ours.extend(other.making_ours);
        other.statements.into_iter().fold(self, Self::statement)
    }

    /// `None` if it allows nothing, since IAM takes no empty policy.
    pub fn document(&self, cluster: &str) -> Option<String> {
        let tagged = |key: &str| json!({"StringEquals": {format!("{key}/{CLUSTER_TAG}"): cluster}});
        let sets = [
            (&self.anywhere, None),
            (&self.on_ours, Some(tagged("aws:ResourceTag"))),
            (&self.making_ours, Some(tagged("aws:RequestTag"))),
        ];
        let mut statements = Vec::new();
        for (actions, condition) in sets.into_iter().filter(|(actions, _)| !actions.is_empty()) {
            let mut statement = json!({"Effect": "Allow", "Action": actions, "Resource": "*"});
            condition.into_iter().for_each(|condition| statement["Condition"] = condition);
            statements.push(statement);
        }
        statements.extend(self.statements.iter().cloned());
        (!statements.is_empty()).then(|| document(&statements))
    }

    fn statement(mut self, statement: Json) -> Self {
        if !self.statements.contains(&statement) {
            self.statements.push(statement);
        }
        self
    }
}

pub(super) fn document(statements: &[Json]) -> String {
    json!({"Version": "2012-10-17", "Statement": statements}).to_string()
}

fn allow(allowed: &[&str], resources: impl Into<Json>) -> Json {
    let actions: Vec<_> = actions(allowed).collect();
    json!({"Effect": "Allow", "Action": actions, "Resource": resources.into()})
}

fn actions<'a>(entries: &'a [&str]) -> impl Iterator<Item = String> + 'a {
    let entries = entries.iter().filter_map(|entry| entry.split_once(':'));
    entries.flat_map(|(service, actions)| {
        actions.split_whitespace().map(move |action| format!("{service}:{action}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_are_bound_to_the_clusters_tag_and_repeats_are_merged() {
        let grant = Grant { anywhere: &["ec2: B A"], on_ours: &["ec2: C"], ..Grant::NONE };
        let policy = Policy::default().with(grant).on("arn:q", &["sqs: D"]);
        let written: Json =
            policy.clone().and(policy).document("a.example").unwrap().parse().unwrap();
        let ours = json!({"StringEquals": {"aws:ResourceTag/KubernetesCluster": "a.example"}});
        let expected = json!([
            {"Effect": "Allow", "Action": ["ec2:A", "ec2:B"], "Resource": "*"},
            {"Effect": "Allow", "Action": ["ec2:C"], "Resource": "*", "Condition": ours},
            {"Effect": "Allow", "Action": ["sqs:D"], "Resource": "arn:q"},
        ]);
        assert_eq!(written["Statement"], expected);
        assert_eq!(Policy::default().document("a.example"), None);
    }
}

//! The queue from which the node termination handler learns that a machine is about to end.

use moorage_manifest::NodeTerminationHandler;
use serde_json::json;

use super::{policy, site::Site};
use crate::{
    graph::{Block, Graph, Handle, keyed},
    names,
};

pub(super) const ADDON: &str = "node-termination-handler";

/// The time that the handler has to drain a machine. An older message is of no use.
pub(super) const NOTICE_SECONDS: u32 = 300;

pub(super) struct Queue {
    pub arn: String,
}

pub(super) fn handler<'a>(site: &Site<'a>) -> Option<&'a NodeTerminationHandler> {
    site.cluster.addons.node_termination_handler.as_ref().filter(|handler| *handler.queue_mode)
}

pub(super) fn declare(graph: &mut Graph, site: &Site) -> Option<Queue> {
    let handler = handler(site)?;
    let (addon, place) = (keyed("addon", ADDON), &handler.place);
    let of_ec2 = |what| json!({"source": ["aws.ec2"], "detail-type": [what]});
    let wants_rebalancing = *handler.rebalance_draining || *handler.rebalance_monitoring;
    let events = [
        (
            "ASGLifecycle",
            json!({"source": ["aws.autoscaling"], "detail-type": ["EC2 Instance-terminate Lifecycle Action"]}),
        ),
        ("SpotInterruption", of_ec2("EC2 Spot Instance Interruption Warning")),
        ("InstanceStateChange", of_ec2("EC2 Instance State-change Notification")),
        (
            "InstanceScheduledChange",
            json!({
                "source": ["aws.health"],
                "detail-type": ["AWS Health Event"],
                "detail": {"service": ["EC2"], "eventTypeCategory": ["scheduledChange"]},
            }),
        ),
    ];
    let rebalancing = ("RebalanceRecommendation", of_ec2("EC2 Instance Rebalance Recommendation"));
    let rules: Vec<Handle> = (events.into_iter().chain(wants_rebalancing.then_some(rebalancing)))
        .map(|(event, pattern)| {
            let name = format!("{}-{event}", names::fit(site.name, 40));
            let rule = Block::new("aws.events.rule", keyed(&format!("{addon}.rule"), event), place)
                .set("name", &name)
                .set("event_pattern", pattern.to_string())
                .set("tags", site.tags(&name));
            graph.resource(rule)
        })
        .collect();

    let name = queue_name(site.name);
    let arn = site.arn("sqs", &name);
    let senders: Vec<_> =
        rules.iter().filter_map(|rule| Some(rule.id.as_ref()?.as_str())).collect();
    let may_send = json!({
        "Effect": "Allow",
        "Principal": {"Service": "events.amazonaws.com"},
        "Action": "sqs:SendMessage",
        "Resource": arn,
        "Condition": {"ArnEquals": {"aws:SourceArn": senders}},
    });
    let queue = Block::new("aws.sqs.queue", format!("{addon}.queue"), place)
        .set("name", &name)
        .set("policy", policy::document(&[may_send]))
        .set("message_retention_seconds", NOTICE_SECONDS)
        .set("sqs_managed_sse_enabled", true)
        .set("tags", site.tags(&name));
    let queue = graph.resource(queue);
    for rule in &rules {
        let target = Block::new("aws.events.target", format!("{}.target", rule.address), place)
            .set("rule_arn", rule.get("arn"))
            .set("target_id", "queue")
            .set("target_arn", queue.get("arn"));
        graph.resource(target);
    }
    Some(Queue { arn })
}

/// A queue's name may hold no dot, and with dashes for dots `a-b.c` would take that of `a.b-c`.
fn queue_name(cluster: &str) -> String {
    const LONGEST: usize = 75;
    let dashed = names::dashed(cluster);
    let is_plain = !cluster.contains('-') && dashed.len() <= LONGEST;
    format!("{}-nth", if is_plain { dashed } else { names::with_hash(&dashed, cluster, LONGEST) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clusters_that_differ_only_in_dots_and_dashes_have_queues_of_their_own() {
        assert_eq!(queue_name("web.example.com"), "web-example-com-nth");
        let names = ["a.b.c", "a-b.c", "a.b-c"].map(queue_name);
        assert_eq!(std::collections::BTreeSet::from(names).len(), 3);
        assert_eq!(queue_name(&"a.".repeat(60)).len(), 79);
    }
}

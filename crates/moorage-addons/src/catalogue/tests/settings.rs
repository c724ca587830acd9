//! No setting of an addon is accepted and ignored.

use moorage_core::Json;
use moorage_manifest::{Kind, Shape};
use serde_json::json;

use super::{Sample, aws, gce};
use crate::catalogue::wanted;

/// Each field of text takes one of them.
const TEXTS: &str = "1 2 1m 2m 10.0.0.1 10.0.0.2 A=true A=false ipv4 ipv6 most-pods priority \
    vxlan udp geneve ipip Always Never Enable Disable ipsec wireguard crd eni Managed none \
    external-dns";
/// Fields that take one value alone, or that are for the cloud's model.
const UNSEEN: [&str; 6] = [
    "certManager.hostedZoneIDs",
    "cloudConfig.awsEBSCSIDriver.enabled",
    "cloudConfig.gceServiceAccount",
    "cloudConfig.useIPBasedNodeNames",
    "cloudControllerManager.cloudProvider",
    "kubeDNS.provider",
];

#[test]
fn each_setting_changes_a_recipe_or_is_named() {
    let on_both = "certManager clusterAutoscaler metricsServer snapshotController";
    let on_aws = aws().enabling(on_both).enabling("awsLoadBalancerController podIdentityWebhook");
    let always = "cloudConfig cloudControllerManager kubeDNS";
    let table = [
        (on_aws, format!("{on_both} {always} awsLoadBalancerController podIdentityWebhook")),
        (gce().enabling(on_both), format!("{on_both} {always}")),
        (aws(), "nodeTerminationHandler".to_owned()),
        (aws().with("externalDns.provider", "external-dns"), "externalDns".to_owned()),
        (
            aws().with("iam.useServiceAccountExternalPermissions", true).enabling("karpenter"),
            "karpenter".to_owned(),
        ),
    ];
    let networks = ["amazonvpc", "calico", "cilium", "flannel"].map(|name| {
        let block = format!("networking.{name}");
        (aws().with(&block, json!({})), block)
    });
    let mut ignored = Vec::new();
    for (sample, blocks) in table.into_iter().chain(networks) {
        for block in blocks.split(' ') {
            let spec = Shape::of(Kind::Cluster).field("spec");
            let shape = block.split('.').fold(spec, |shape, name| shape?.field(name));
            find_ignored(&sample, block, shape.unwrap(), &mut ignored);
        }
    }
    assert_eq!(ignored, [""; 0]);
}

fn find_ignored(sample: &Sample, path: &str, shape: &Shape, ignored: &mut Vec<String>) {
    if let Shape::Block(fields) = shape {
        for (name, shape) in fields {
            find_ignored(sample, &format!("{path}.{name}"), shape, ignored);
        }
        return;
    }
    let before = outcome(sample).unwrap();
    let changes = |value| match outcome(&sample.clone().with(path, value)) {
        Ok(after) => after != before,
        Err(message) => {
            message.contains("is not supported") || message.contains("needs cert-manager")
        }
    };
    // The handler takes these only when it reads no queue.
    let changes_alone = |value| {
        let sample =
            sample.clone().with("nodeTerminationHandler.enableSQSTerminationDraining", false);
        outcome(&sample.clone().with(path, value)).is_ok_and(|after| Ok(after) != outcome(&sample))
    };
    let tried = candidates(shape);
    if !(UNSEEN.contains(&path)
        || tried.iter().cloned().any(changes)
        || tried.into_iter().any(changes_alone))
    {
        ignored.push(path.to_owned());
    }
}

/// The recipes, and how many warnings there are.
fn outcome(sample: &Sample) -> Result<(Vec<String>, usize), String> {
    let manifests = sample.read().map_err(|errors| errors[0].message.clone())?;
    let addons = wanted(&manifests, &sample.context).addons;
    Ok((addons.iter().map(|addon| addon.recipe.to_text()).collect(), manifests.warnings.len()))
}

fn candidates(shape: &Shape) -> Vec<Json> {
    match shape {
        Shape::Bool => vec![true.into(), false.into()],
        Shape::Int | Shape::Amount => vec![7.into()],
        Shape::Text | Shape::Secret => TEXTS.split_whitespace().map(Json::from).collect(),
        Shape::Any => vec![json!({"a": 1})],
        Shape::List(item) => candidates(item).into_iter().map(|item| json!([item])).collect(),
        Shape::Map(item) => candidates(item).into_iter().map(|item| json!({"1": item})).collect(),
        Shape::Block(fields) => {
            vec![fields.iter().map(|(name, shape)| (*name, candidates(shape).remove(0))).collect()]
        }
    }
}

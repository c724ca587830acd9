//! `--set` and `--unset`.

use moorage_core::{Json, Problem};
use moorage_hcl::closest;
use moorage_manifest::{Kind, Shape};
use serde_json::json;

use crate::{Result, arguments::kops::Settings};

/// kOps takes paths as its own types have them, some of which a manifest spells otherwise.
const RESPELLED: &[(Kind, &str, &str)] = &[
    (Kind::Cluster, "api.access", "kubernetesApiAccess"),
    (Kind::Cluster, "api.additionalSANs", "additionalSans"),
    (Kind::Cluster, "api.publicName", "masterPublicName"),
    (Kind::Cluster, "cloudProvider.gce.project", "project"),
    (Kind::Cluster, "cloudProvider.gce.serviceAccount", "cloudConfig.gceServiceAccount"),
    (Kind::Cluster, "cloudProvider.aws.ebsCSIDriver", "cloudConfig.awsEBSCSIDriver"),
    (Kind::Cluster, "cloudProvider.aws.loadBalancerController", "awsLoadBalancerController"),
    (Kind::Cluster, "cloudProvider.aws.nodeTerminationHandler", "nodeTerminationHandler"),
    (Kind::Cluster, "cloudProvider.aws.podIdentityWebhook", "podIdentityWebhook"),
    (Kind::Cluster, "cloudProvider.aws.warmPool", "warmPool"),
    (Kind::Cluster, "configStore.base", "configBase"),
    (Kind::Cluster, "controlPlaneKubelet", "masterKubelet"),
    (Kind::Cluster, "externalDNS", "externalDns"),
    (Kind::Cluster, "networking.additionalNetworkCIDRs", "additionalNetworkCIDRs"),
    (Kind::Cluster, "networking.amazonVPC", "networking.amazonvpc"),
    (Kind::Cluster, "networking.networkCIDR", "networkCIDR"),
    (Kind::Cluster, "networking.networkID", "networkID"),
    (Kind::Cluster, "networking.nonMasqueradeCIDR", "nonMasqueradeCIDR"),
    (Kind::Cluster, "networking.podCIDR", "podCIDR"),
    (Kind::Cluster, "networking.serviceClusterIPRange", "serviceClusterIPRange"),
    (Kind::Cluster, "networking.subnets", "subnets"),
    (Kind::Cluster, "networking.topology.dns", "topology.dns.type"),
    (Kind::Cluster, "networking.topology", "topology"),
    (Kind::InstanceGroup, "associatePublicIP", "associatePublicIp"),
    (Kind::InstanceGroup, "rootVolume.encryption", "rootVolumeEncryption"),
    (Kind::InstanceGroup, "rootVolume.encryptionKey", "rootVolumeEncryptionKey"),
    (Kind::InstanceGroup, "rootVolume.iops", "rootVolumeIops"),
    (Kind::InstanceGroup, "rootVolume.optimization", "rootVolumeOptimization"),
    (Kind::InstanceGroup, "rootVolume.size", "rootVolumeSize"),
    (Kind::InstanceGroup, "rootVolume.throughput", "rootVolumeThroughput"),
    (Kind::InstanceGroup, "rootVolume.type", "rootVolumeType"),
];

const STARTS: [&str; 4] = ["spec.", "metadata.", "cluster.", "instancegroup."];

#[derive(Clone, Copy)]
enum Step<'a> {
    Field(&'a str),
    Item(usize),
    EveryItem,
}

/// The error is the cause alone. The caller says which flag it was.
type Attempt<T> = std::result::Result<T, String>;

pub fn change_fields(kind: Kind, object: &mut Json, settings: &Settings) -> Result<()> {
    let mut errors = Vec::new();
    for path in &settings.unset {
        let done = unset(kind, object, &respell(kind, path));
        errors.extend(done.err().map(|cause| format!("--unset {path}: {cause}")));
    }
    for assignment in settings.set.iter().flat_map(|text| assignments(text)) {
        let (path, value) = assignment.split_once('=').unzip();
        let path = path.unwrap_or(assignment);
        let value = value.ok_or_else(|| "write it as PATH=VALUE".to_owned());
        let done = value.and_then(|value| set(kind, object, &respell(kind, path), value));
        errors.extend(done.err().map(|cause| format!("--set {path}: {cause}")));
    }
    if errors.is_empty() { Ok(()) } else { Err(errors.into_iter().map(Problem::new).collect()) }
}

/// A comma begins another assignment only if a path follows it.
fn assignments(text: &str) -> impl Iterator<Item = &str> {
    let starts_path = |rest: &str| STARTS.iter().any(|start| rest.starts_with(start));
    let commas = text.match_indices(',').map(|(at, _)| at);
    let ends = commas.filter(move |at| starts_path(&text[at + 1..])).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end]))
}

fn respell(kind: Kind, path: &str) -> String {
    let path = path.strip_prefix(&format!("{}.", kind.as_str().to_lowercase())).unwrap_or(path);
    let respelled =
        RESPELLED.iter().filter(|row| row.0 == kind).find_map(|(_, theirs, written)| {
            let rest = path.strip_prefix("spec.")?.strip_prefix(theirs)?;
            (rest.is_empty() || rest.starts_with(['.', '[']))
                .then(|| format!("spec.{written}{rest}"))
        });
    respelled.unwrap_or_else(|| path.to_owned())
}

/// `spec.subnets[0].egress`, `spec.subnets[*].egress`, or `spec.cloudLabels[example.com/team]`.
fn steps(path: &str) -> Attempt<Vec<Step<'_>>> {
    let (mut steps, mut rest) = (Vec::new(), path);
    while !rest.is_empty() {
        let step;
        (step, rest) = match rest.strip_prefix('[') {
            Some(inside) => match inside.split_once(']').ok_or("a `[` is not closed")? {
                ("*", rest) => (Step::EveryItem, rest),
                (key, rest) => (key.parse().map_or(Step::Field(key), Step::Item), rest),
            },
            None => {
                let (name, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
                (Step::Field(name), rest)
            }
        };
        steps.push(step);
        rest = rest.strip_prefix('.').unwrap_or(rest);
    }
    use Step::Field;
    match steps[..] {
        [Field("spec"), _, ..] | [Field("metadata"), Field("labels" | "annotations"), ..] => {
            Ok(steps)
        }
        _ => Err("a path starts with `spec.`, `metadata.labels` or `metadata.annotations`".into()),
    }
}

/// Does `change` to each value that `steps` lead to, making objects and items on the way.
fn reach(
    value: &mut Json,
    steps: &[Step],
    change: &impl Fn(&mut Json) -> Attempt<()>,
) -> Attempt<()> {
    let Some((step, rest)) = steps.split_first() else { return change(value) };
    if value.is_null() {
        *value = if matches!(step, Step::Field(_)) { json!({}) } else { json!([]) };
    }
    match (*step, value) {
        (Step::Field(name), Json::Object(fields)) => {
            reach(fields.entry(name).or_insert(Json::Null), rest, change)
        }
        (Step::Item(index), Json::Array(items)) => {
            let count = items.len();
            items.extend((index == count).then_some(Json::Null));
            let item = items.get_mut(index);
            reach(item.ok_or(format!("the list's next new item would be [{count}]"))?, rest, change)
        }
        (Step::EveryItem, Json::Array(items)) if items.is_empty() => {
            Err("the list is empty".into())
        }
        (Step::EveryItem, Json::Array(items)) => {
            items.iter_mut().try_for_each(|item| reach(item, rest, change))
        }
        _ => Err("the manifest has something else in its place".into()),
    }
}

fn set(kind: Kind, object: &mut Json, path: &str, text: &str) -> Attempt<()> {
    let steps = steps(path)?;
    let shape = shape_at(kind, &steps)?;
    reach(object, &steps, &|value| assign(value, shape, text))
}

fn unset(kind: Kind, object: &mut Json, path: &str) -> Attempt<()> {
    let steps = steps(path)?;
    // A field that kOps does not know can still be taken out of a manifest that has it.
    if !remove(object, &steps) {
        shape_at(kind, &steps)?;
    }
    Ok(())
}

/// Whether there was anything to remove.
fn remove(value: &mut Json, steps: &[Step]) -> bool {
    match (steps, value) {
        ([Step::Field(name)], Json::Object(fields)) => fields.remove(*name).is_some(),
        ([Step::Item(index)], Json::Array(items)) if *index < items.len() => {
            items.remove(*index);
            true
        }
        ([Step::EveryItem], Json::Array(items)) => !std::mem::take(items).is_empty(),
        ([Step::EveryItem, rest @ ..], Json::Array(items)) => {
            items.iter_mut().map(|item| remove(item, rest)).filter(|&was| was).count() > 0
        }
        ([Step::Field(name), rest @ ..], value) => {
            value.get_mut(*name).is_some_and(|inner| remove(inner, rest))
        }
        ([Step::Item(index), rest @ ..], value) => {
            value.get_mut(*index).is_some_and(|inner| remove(inner, rest))
        }
        _ => false,
    }
}

fn shape_at(kind: Kind, steps: &[Step]) -> Attempt<&'static Shape> {
    steps.iter().try_fold(Shape::of(kind), |shape, step| match (shape, step) {
        (Shape::Any, _) => Ok(shape),
        (Shape::List(inner), Step::Item(_) | Step::EveryItem)
        | (Shape::Map(inner), Step::Field(_)) => Ok(&**inner),
        (Shape::Block(fields), Step::Field(name)) => {
            shape.field(name).ok_or_else(|| {
                match closest(name, fields.iter().map(|(name, _)| *name)) {
                    Some(meant) => format!("there is no field `{name}`; did you mean `{meant}`?"),
                    None => format!("there is no field `{name}`"),
                }
            })
        }
        (Shape::List(_), Step::Field(name)) => {
            Err(format!("a list comes before `{name}`; choose its items with [0] or [*]"))
        }
        _ => Err("the path goes on past a value that has no such part".into()),
    })
}

/// As in kOps, a list is added to, and a map takes `KEY=VALUE`.
fn assign(value: &mut Json, shape: &Shape, text: &str) -> Attempt<()> {
    let number = || text.parse::<i64>().map(Json::from);
    *value =
        match shape {
            Shape::Text | Shape::Secret => text.into(),
            Shape::Bool => match text.to_lowercase().as_str() {
                "true" | "t" | "1" => true.into(),
                "false" | "f" | "0" => false.into(),
                _ => return Err(format!("{text:?} is not true or false")),
            },
            Shape::Int => number().map_err(|_| format!("{text:?} is not a whole number"))?,
            Shape::Amount | Shape::Any => number().unwrap_or_else(|_| text.into()),
            Shape::List(item) => {
                return text.split(',').try_for_each(|text| {
                    let end = Step::Item(value.as_array().map_or(0, Vec::len));
                    reach(value, &[end], &|new| assign(new, item, text))
                });
            }
            Shape::Map(_) | Shape::Block(_) if text.is_empty() || text == "{}" => {
                if value.is_null() { json!({}) } else { value.take() }
            }
            Shape::Map(inner) => {
                let (key, text) = text.split_once('=').unwrap_or((text, ""));
                return reach(value, &[Step::Field(key)], &|entry| assign(entry, inner, text));
            }
            Shape::Block(_) => return Err("it has fields of its own; set those".into()),
        };
    Ok(())
}

//! What addons are told of the cloud that they run in.

use moorage_addons::{Context, ScalingGroup};
use moorage_core::{Address, Problem};
use moorage_gcp::kops::{CLUSTER_LABEL, ROLE_INFIX};
use moorage_manifest::{Cloud, Cluster, InstanceGroup, Manifests, Role};

use super::address_of_addon;
use crate::graph::{CLUSTER, Graph, Handle, keyed};

/// `None`, with the apply stopped, while a value that an addon needs is about to change.
pub(super) fn context(graph: &mut Graph, manifests: &Manifests) -> Option<Context> {
    let context = match *manifests.cluster.cloud {
        Cloud::Aws => on_aws(graph, manifests),
        Cloud::Gce => on_gce(graph, manifests),
    };
    let Some(mut context) = context else {
        let problem = Problem::new("addons need to know a network or role that is yet to be made");
        graph.cannot_apply(problem.hint("apply with --cloud-only first"));
        return None;
    };
    context.cluster_uid = graph.cluster_uid();
    // The key is the same on both clouds.
    context.tags.insert(CLUSTER_LABEL.to_owned(), graph.cluster_uid());
    Some(context)
}

fn on_aws(graph: &Graph, Manifests { cluster, groups, .. }: &Manifests) -> Option<Context> {
    let mut context = Context { network: network(graph, cluster, "id")?, ..Context::default() };
    context.tags.extend(cluster.cloud_labels.iter().map(|(key, it)| (key.clone(), it.to_string())));
    context.tags.insert("KubernetesCluster".to_owned(), cluster.name.to_string());
    context.tags.insert(format!("kubernetes.io/cluster/{}", cluster.name), "owned".to_owned());

    for addon in moorage_manifest::CATALOGUE {
        if let Some(role) = graph.handle(&format!("{}.role", address_of_addon(addon))) {
            context.roles.insert(addon.to_owned(), text(&role, "arn")?);
        }
    }
    for account in &cluster.iam.service_accounts {
        let name = format!("{}/{}", account.namespace, account.name);
        if let Some(role) = graph.handle(&format!("{}.role", keyed("service_account", &name))) {
            context.service_account_roles.insert(name, text(&role, "arn")?);
        }
    }
    let queue = graph.handle(&format!("{}.queue", address_of_addon("node-termination-handler")));
    if let Some(queue) = queue {
        context.queue_url = Some(queue_url(&text(&queue, "arn")?)?);
    }
    context.zone = first_within(graph, "record", "zone_id");
    for group in groups {
        let name = graph.handle(&keyed("group", &group.name)).and_then(|it| text(&it, "name"));
        context.scaling_groups.extend(name.map(|name| share(group, name, 0, 1)));
    }
    Some(context)
}

fn on_gce(graph: &Graph, Manifests { cluster, groups, .. }: &Manifests) -> Option<Context> {
    let mut context = Context { network: network(graph, cluster, "name")?, ..Context::default() };
    let labels = crate::gce::labels::of_cluster(cluster);
    let labels =
        labels.iter().filter_map(|(key, it)| Some((key.clone(), it.as_text()?.to_owned())));
    context.tags.extend(labels);

    let tag_prefix = text(&graph.handle(CLUSTER)?, "node_tag_prefix")?;
    context.node_tag = Some(format!("{tag_prefix}{ROLE_INFIX}node"));
    let control_plane = groups.iter().find(|group| *group.role == Role::ControlPlane);
    let subnet = control_plane.and_then(|group| cluster.subnet(group.subnets.first()?));
    context.subnetwork = subnet.and_then(|subnet| match &subnet.id {
        Some(shared) => Some(shared.to_string()),
        None => text(&graph.handle(&keyed("subnet", &subnet.name))?, "name"),
    });
    context.zone = first_within(graph, "dns", "managed_zone");
    for group in groups {
        for (index, zone) in (0..).zip(&group.zones) {
            let address = format!("{}.{}", keyed("group", &group.name), keyed("zone", zone));
            let (project, name) =
                (cluster.project.as_ref()?, text(&graph.handle(&address)?, "name")?);
            let url = format!(
                "https://www.googleapis.com/compute/v1/projects/{project}/zones/{zone}/instanceGroups/{name}"
            );
            context.scaling_groups.push(share(
                group,
                url,
                index,
                group.zones.len().try_into().ok()?,
            ));
        }
    }
    Some(context)
}

fn text(resource: &Handle, path: &str) -> Option<String> {
    resource.get(path).text().map(str::to_owned)
}

fn first_within(graph: &Graph, whole: &str, path: &str) -> Option<String> {
    graph.handles_within(&Address::new(whole)).iter().find_map(|part| text(part, path))
}

fn network(graph: &Graph, cluster: &Cluster, path: &str) -> Option<String> {
    match &cluster.network.id {
        Some(shared) => Some(shared.to_string()),
        None => text(&graph.handle("network")?, path),
    }
}

/// Known before the queue is made, so that one plan can hold both it and its reader.
fn queue_url(arn: &str) -> Option<String> {
    let [_, partition, _, region, account, name] = arn.split(':').collect::<Vec<_>>()[..] else {
        return None;
    };
    let suffix = if partition == "aws-cn" { ".cn" } else { "" };
    Some(format!("https://sqs.{region}.amazonaws.com{suffix}/{account}/{name}"))
}

/// One of `count` parts of a group, whose bounds add up to the group's.
fn share(group: &InstanceGroup, id: String, index: u32, count: u32) -> ScalingGroup {
    let part = |size: u32| size / count + u32::from(index < size % count);
    let (min_size, max_size) = (part(*group.min_size), part(*group.max_size));
    ScalingGroup { group: group.name.to_string(), id, min_size, max_size }
}

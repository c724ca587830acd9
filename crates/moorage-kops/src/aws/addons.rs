//! What each addon may do in AWS. It gets a role of its own if the manifest says so, and otherwise
//! a policy of its own on the control plane's role. Either way, that goes when the addon does.

use moorage_core::{Place, Problem};
use moorage_manifest::{CertManager, DnsProvider, Networking, Role};
use serde_json::json;

use super::{
    facts::Facts,
    grants,
    interruptions::{self, Queue},
    issuer::Issuer,
    policy::Policy,
    roles::{self, Roles},
    site::Site,
};
use crate::graph::{Graph, keyed};

const NAMESPACE: &str = "kube-system";

/// An addon that calls AWS.
struct Client<'a> {
    addon: &'static str,
    service_account: &'static str,
    place: &'a Place,
    policy: Policy,
}

pub(super) fn declare(
    graph: &mut Graph,
    site: &Site,
    facts: &Facts,
    machines: &Roles,
    issuer: Option<&Issuer>,
    queue: Option<&Queue>,
) {
    let has_own_roles = &site.cluster.iam.use_service_account_external_permissions;
    for Client { addon, service_account, place, policy } in clients(site, facts, machines, queue) {
        let owner = keyed("addon", addon);
        let (role, name) = match (**has_own_roles, issuer, machines.get(&Role::ControlPlane)) {
            (true, Some(issuer), _) => {
                let role = roles::for_service_account(
                    graph,
                    site,
                    issuer,
                    &owner,
                    place,
                    (NAMESPACE, service_account),
                );
                (role, roles::service_account_role(site, NAMESPACE, service_account))
            }
            (true, None, _) => return graph.error(roles::no_issuer(&has_own_roles.place)),
            (false, _, Some(control_plane)) => (control_plane.role.clone(), addon.to_owned()),
            (false, _, None) => {
                let profile = site
                    .groups_with(Role::ControlPlane)
                    .find_map(|group| group.aws.instance_profile.as_ref());
                let message = "addons act as this profile's role, to which moorage grants nothing";
                let hint =
                    "grant it what they need, or set iam.useServiceAccountExternalPermissions";
                return profile
                    .into_iter()
                    .for_each(|it| graph.warn(Problem::new(message).hint(hint).at(&it.place)));
            }
        };
        // A policy that moves to another role is another resource, made before the old one goes.
        let address = format!("{owner}.{}", if **has_own_roles { "role.policy" } else { "policy" });
        roles::grant(graph, site, &address, place, &role, &name, &policy);
    }
}

fn clients<'a>(
    site: &Site<'a>,
    facts: &Facts,
    machines: &Roles,
    queue: Option<&Queue>,
) -> Vec<Client<'a>> {
    let (cluster, addons) = (site.cluster, &site.cluster.addons);
    let mut clients = Vec::new();
    let mut add = |addon, service_account, place, policy| {
        clients.push(Client { addon, service_account, place, policy })
    };

    let cloud_controller = balancing(site)
        .with(grants::CLOUD_CONTROLLER)
        .with_if(*cluster.networking == Networking::Kubenet, grants::CLOUD_ROUTES)
        .with_if(
            *cluster.cloud_config.manages_nlb_security_groups,
            grants::BALANCER_SECURITY_GROUPS,
        );
    add(
        "aws-cloud-controller-manager",
        "aws-cloud-controller-manager",
        &cluster.cloud.place,
        cloud_controller,
    );

    if *addons.ebs_csi_driver {
        let policy = tagging_on(&["CreateSnapshot", "CreateVolume"])
            .with(grants::DISK_DRIVER)
            .with_if(*addons.snapshot_controller, grants::SNAPSHOTS)
            .and(roles::keys_of_volumes(site));
        add("aws-ebs-csi-driver", "ebs-csi-controller-sa", &addons.ebs_csi_driver.place, policy);
    }
    if let Some(settings) = &addons.load_balancer_controller {
        let policy = balancing(site)
            .with(grants::LOAD_BALANCER_CONTROLLER)
            .with_if(*settings.waf, grants::WAF)
            .with_if(*settings.waf_v2, grants::WAF_V2)
            .with_if(*settings.shield, grants::SHIELD);
        add(
            "aws-load-balancer-controller",
            "aws-load-balancer-controller",
            &settings.place,
            policy,
        );
    }
    if *addons.cluster_autoscaler {
        let policy = Policy::default().with(grants::AUTOSCALER);
        add("cluster-autoscaler", "cluster-autoscaler", &addons.cluster_autoscaler.place, policy);
    }
    if let Some((handler, queue)) = interruptions::handler(site).zip(queue) {
        let policy = Policy::default()
            .with(grants::TERMINATION_HANDLER)
            .on(queue.arn.as_str(), &["sqs: DeleteMessage ReceiveMessage"]);
        add(interruptions::ADDON, "aws-node-termination-handler", &handler.place, policy);
    }
    if let Some(settings) = addons.cert_manager.as_ref().filter(|it| !it.hosted_zone_ids.is_empty())
    {
        add("cert-manager", "cert-manager", &settings.place, dns_challenges(site, settings));
    }
    if let Some((provider, zone)) = addons.external_dns.as_ref().zip(facts.zone.as_ref())
        && **provider == DnsProvider::ExternalDns
    {
        let policy = Policy::default()
            .on(
                zone_arn(site, &zone.id),
                &["route53: ChangeResourceRecordSets ListResourceRecordSets ListTagsForResources"],
            )
            .on("*", &["route53: ListHostedZones"]);
        add("external-dns", "external-dns", &provider.place, policy);
    }
    if *addons.karpenter {
        add("karpenter", "karpenter", &addons.karpenter.place, karpenter(site, machines));
    }
    clients
}

/// What any maker of load balancers needs besides its own calls.
fn balancing(site: &Site) -> Policy {
    let for_balancers =
        json!({"StringEquals": {"iam:AWSServiceName": "elasticloadbalancing.amazonaws.com"}});
    tagging_on(&["CreateSecurityGroup"])
        .on(site.arn("ec2", "vpc/*"), &["ec2: CreateSecurityGroup"])
        .on_if("*", &["iam: CreateServiceLinkedRole"], for_balancers)
}

/// Tagging only as part of a create, or the cluster's tag could be put on anything.
fn tagging_on(creates: &[&str]) -> Policy {
    Policy::default().on_if(
        "*",
        &["ec2: CreateTags"],
        json!({"StringEquals": {"ec2:CreateAction": creates}}),
    )
}

fn zone_arn(site: &Site, id: &str) -> String {
    format!("arn:{}:route53:::hostedzone/{id}", site.partition)
}

fn dns_challenges(site: &Site, settings: &CertManager) -> Policy {
    let zones: Vec<_> = settings.hosted_zone_ids.iter().map(|id| zone_arn(site, id)).collect();
    let challenges_only = json!({
        "ForAllValues:StringLike": {"route53:ChangeResourceRecordSetsNormalizedRecordNames": "_acme-challenge.*"},
        "ForAllValues:StringEquals": {"route53:ChangeResourceRecordSetsRecordTypes": "TXT"},
    });
    Policy::default()
        .on_if(zones.clone(), &["route53: ChangeResourceRecordSets"], challenges_only)
        .on(zones, &["route53: ListResourceRecordSets"])
        .on("*", &["route53: GetChange ListHostedZonesByName"])
}

fn karpenter(site: &Site, machines: &Roles) -> Policy {
    let partition = site.partition;
    let launched_from = [
        "image",
        "snapshot",
        "security-group",
        "subnet",
        "capacity-reservation",
        "launch-template",
    ]
    .map(|what| format!("arn:{partition}:ec2:{}:*:{what}/*", site.region));
    let its_own = json!({
        "StringEquals": {"aws:ResourceTag/KubernetesCluster": site.name},
        "StringLike": {"aws:ResourceTag/karpenter.sh/nodepool": "*"},
    });
    let policy = tagging_on(&["CreateFleet", "CreateLaunchTemplate", "RunInstances"])
        .with(grants::KARPENTER)
        .on(launched_from.to_vec(), &["ec2: CreateFleet RunInstances"])
        .on_if("*", &["ec2: CreateTags DeleteLaunchTemplate TerminateInstances"], its_own)
        .on(
            format!("arn:{partition}:ssm:{}::parameter/aws/service/*", site.region),
            &["ssm: GetParameter"],
        );
    let Some(nodes) = machines.get(&Role::Node).and_then(|nodes| nodes.role.id.as_ref()) else {
        return policy;
    };
    let to_ec2 = json!({"StringEquals": {"iam:PassedToService": site.domain("ec2")}});
    policy.on_if(nodes.as_str(), &["iam: PassRole"], to_ec2)
}

//! IAM roles: one for the machines of each role, and one for each service account that needs any.

use std::collections::BTreeMap;

use moorage_core::{Address, Place, Problem};
use moorage_manifest::{Networking, Role, Statements, Written};
use serde_json::json;

use super::{
    grants,
    issuer::Issuer,
    policy::{self, Policy},
    site::{Site, Tags, plural},
    store::Store,
};
use crate::{
    graph::{Block, Graph, Handle, keyed},
    names,
    term::Term,
};

const LONGEST_NAME: usize = 64;
const ROLES: [Role; 4] = [Role::ControlPlane, Role::ApiServer, Role::Node, Role::Bastion];

/// Only of those roles that have a group with no profile of its own.
pub(super) type Roles = BTreeMap<Role, MachineRole>;

pub(super) struct MachineRole {
    pub role: Handle,
    pub profile: Handle,
    /// What must be in place before a machine starts, and stay until it has ended.
    pub policies: Vec<Handle>,
}

pub(super) fn declare(graph: &mut Graph, site: &Site, store: Option<&Store>) -> Roles {
    let iam = &site.cluster.iam;
    let mut roles = Roles::new();
    for role in ROLES {
        let (additional, external) =
            (iam.additional_policies.get(&role), iam.external_policies.get(&role));
        let external = external.map_or(&[][..], Vec::as_slice);
        let Some(group) = site.groups_with(role).find(|group| group.aws.instance_profile.is_none())
        else {
            let written = additional
                .map(|it| &it.place)
                .into_iter()
                .chain(external.first().map(|it| &it.place));
            for place in written {
                let message = format!(
                    "this policy is not granted: no {role} group has a role of moorage's making"
                );
                graph.warn(Problem::new(message).at(place));
            }
            check_profile_is_unused(graph, site, role);
            continue;
        };
        let (address, place) = (keyed("role", plural(role)), &group.place);
        let name = names::fit(&site.named(plural(role)), LONGEST_NAME);
        let trust = json!({"Effect": "Allow", "Principal": {"Service": site.domain("ec2")}, "Action": "sts:AssumeRole"});
        let block = role_block(site, &address, place, &name, site.tags(&name));
        let made = graph.resource(block.set("assume_role_policy", policy::document(&[trust])));

        let mut policies =
            grant_written(graph, &made, &format!("additional.{name}"), additional, external);
        let own =
            of_machines(site, role).and(store.map(|it| it.policy(site, role)).unwrap_or_default());
        policies.extend(grant(
            graph,
            site,
            &format!("{address}.policy"),
            place,
            &made,
            &name,
            &own,
        ));
        let profile = Block::new("aws.iam.instance_profile", format!("{address}.profile"), place)
            .set("name", &name)
            .set("role", made.get("arn"))
            .set("tags", site.tags(&name));
        roles.insert(role, MachineRole { profile: graph.resource(profile), role: made, policies });
    }
    roles
}

/// AWS lets a profile be deleted while a template names it, and no machine starts after that.
fn check_profile_is_unused(graph: &mut Graph, site: &Site, role: Role) {
    let address = Address::new(format!("{}.profile", keyed("role", plural(role))));
    let Some(name) = graph.world.found_at(&address).and_then(|ours| ours.fields.text("name"))
    else {
        return;
    };
    let written = site.manifests.groups.iter().filter_map(|it| it.aws.instance_profile.as_ref());
    for arn in written.filter(|arn| arn.rsplit('/').next() == Some(name)) {
        let message = format!(
            "the instance profile {name} is moorage's, and would be deleted: \
             no {role} group is without `iam.profile`"
        );
        let hint = "remove `iam.profile`, or name a profile that you made";
        graph.cannot_apply(Problem::new(message).hint(hint).at(&arn.place));
    }
}

pub(super) fn declare_for_service_accounts(
    graph: &mut Graph,
    site: &Site,
    issuer: Option<&Issuer>,
) {
    for account in &site.cluster.iam.service_accounts {
        let (namespace, name) = (account.namespace.as_str(), account.name.as_str());
        let Some(issuer) = issuer else {
            graph.error(no_issuer(&account.place));
            continue;
        };
        let address = keyed("service_account", format_args!("{namespace}/{name}"));
        let role =
            for_service_account(graph, site, issuer, &address, &account.place, (namespace, name));
        let inline = account.inline_policy.as_ref();
        grant_written(
            graph,
            &role,
            &service_account_role(site, namespace, name),
            inline,
            &account.policy_arns,
        );
    }
}

pub(super) fn no_issuer(place: &Place) -> Problem {
    Problem::new("a role for a service account needs an issuer of tokens that IAM can check")
        .hint("set serviceAccountIssuerDiscovery.discoveryStore and enableAWSOIDCProvider")
        .at(place)
}

/// A role that only the pods of one service account can assume.
pub(super) fn for_service_account(
    graph: &mut Graph,
    site: &Site,
    issuer: &Issuer,
    owner: &str,
    place: &Place,
    (namespace, name): (&str, &str),
) -> Handle {
    let subject = format!("system:serviceaccount:{namespace}:{name}");
    let test = if subject.contains('*') { "StringLike" } else { "StringEquals" };
    let trust = json!({
        "Effect": "Allow",
        "Principal": {"Federated": issuer.provider_arn},
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Condition": {test: {format!("{}:sub", issuer.host_and_path()): subject}},
    });
    let role_name = service_account_role(site, namespace, name);
    let mut tags = site.tags(&role_name);
    for (key, value) in [("name", name), ("namespace", namespace)] {
        tags.insert(format!("service-account.kops.k8s.io/{key}"), without_stars(value).into());
    }
    let role =
        role_block(site, &format!("{owner}.role"), place, &role_name, tags).after(&issuer.provider);
    graph.resource(role.set("assume_role_policy", policy::document(&[trust])))
}

pub(super) fn service_account_role(site: &Site, namespace: &str, name: &str) -> String {
    names::fit(&without_stars(&site.named(format_args!("{name}.{namespace}.sa"))), LONGEST_NAME)
}

fn without_stars(name: &str) -> String {
    name.replace('*', "wildcard")
}

fn role_block(site: &Site, address: &str, place: &Place, name: &str, tags: Tags) -> Block {
    Block::new("aws.iam.role", address, place)
        .set("name", name)
        .set_some("permissions_boundary", site.cluster.iam.permissions_boundary.as_ref())
        .set("tags", tags)
}

/// An inline policy called `name`, unless it would allow nothing.
pub(super) fn grant(
    graph: &mut Graph,
    site: &Site,
    address: &str,
    place: &Place,
    role: &Handle,
    name: &str,
    policy: &Policy,
) -> Option<Handle> {
    Some(inline(graph, address, place, role, name, policy.document(site.name)?.into()))
}

fn inline(
    graph: &mut Graph,
    address: &str,
    place: &Place,
    role: &Handle,
    name: &str,
    document: Term,
) -> Handle {
    let block = Block::new("aws.iam.role_policy", address, place).set("role", role.get("arn"));
    graph.resource(block.set("name", name).set("policy", document))
}

/// What the manifest itself grants a role.
fn grant_written(
    graph: &mut Graph,
    role: &Handle,
    name: &str,
    statements: Option<&Written<Statements>>,
    managed: &[Written<String>],
) -> Vec<Handle> {
    let mut granted = Vec::new();
    if let Some(statements) = statements.filter(|statements| !statements.is_empty()) {
        let document = Term::from(&statements.map(|statements| policy::document(statements)));
        let address = format!("{}.written_policy", role.address);
        granted.push(inline(graph, &address, &statements.place, role, name, document));
    }
    let managed: BTreeMap<_, _> = managed.iter().map(|arn| (arn.as_str(), arn)).collect();
    for arn in managed.into_values() {
        let address = keyed(&format!("{}.attachment", role.address), arn);
        let block = Block::new("aws.iam.role_policy_attachment", address, &arn.place);
        granted.push(graph.resource(block.set("role", role.get("arn")).set("policy_arn", arn)));
    }
    granted
}

/// What the machines themselves need. Addons bring policies of their own.
fn of_machines(site: &Site, role: Role) -> Policy {
    if role == Role::Bastion {
        return Policy::default();
    }
    let cluster = site.cluster;
    let (attaches_interfaces, routes_pods) = match *cluster.networking {
        Networking::AmazonVpc => (true, false),
        // Cilium's operator does it for all, from the control plane.
        Networking::Cilium { eni, .. } => (eni && role.runs_api_server(), false),
        Networking::Calico { changes_source_check } => {
            (false, changes_source_check && !cluster.is_ipv6_only())
        }
        Networking::Kindnet | Networking::KubeRouter => (false, true),
        _ => (false, false),
    };
    let mut pools = site.groups_with(role).filter_map(|group| group.aws.warm_pool.as_ref());
    let policy = Policy::default()
        .with_if(role == Role::ControlPlane, grants::CONTROL_PLANE)
        .with_if(pools.any(|pool| *pool.enable_lifecycle_hook), grants::WARM_POOL)
        .with_if(cluster.is_ipv6_only(), grants::IPV6_PODS)
        .with_if(*cluster.iam.allow_container_registry, grants::REGISTRY)
        .with_if(*cluster.iam.use_ecr_credentials_for_mirrors, grants::REGISTRY_MIRRORS)
        .with_if(routes_pods, grants::SOURCE_CHECK);
    let mut members = cluster.etcd_clusters.iter().flat_map(|etcd| &etcd.members);
    let has_own_keys =
        role == Role::ControlPlane && members.any(|member| member.volume.key.is_some());
    let policy = if has_own_keys { policy.and(keys_of_volumes(site)) } else { policy };
    if !attaches_interfaces {
        return policy;
    }
    policy
        .with(grants::POD_INTERFACES)
        .on(site.arn("ec2", "network-interface/*"), &["ec2: CreateTags"])
}

/// The use of KMS keys through EC2 alone, which attaching an encrypted volume takes.
pub(super) fn keys_of_volumes(site: &Site) -> Policy {
    let through_ec2 =
        json!({"StringEquals": {"kms:ViaService": format!("ec2.{}.amazonaws.com", site.region)}});
    let actions =
        ["kms: CreateGrant Decrypt DescribeKey GenerateDataKeyWithoutPlaintext ReEncrypt*"];
    Policy::default().on_if("*", &actions, through_ec2)
}

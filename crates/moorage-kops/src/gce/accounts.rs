//! The service accounts that machines run as. Only the control plane's has roles in the project.

use std::collections::BTreeMap;

use moorage_core::{Address, Place, Value};
use moorage_manifest::{Networking, Role};

use super::{Site, names::word, network::Network, template};
use crate::{
    graph::{Block, Graph, Handle, keyed},
    term::Term,
};

/// For the cloud controller's load balancers, and for the disk driver and the autoscaler.
const IN_THE_PROJECT: [&str; 2] =
    ["roles/compute.instanceAdmin.v1", "roles/compute.loadBalancerAdmin"];
/// The narrowest of Google's roles that can make a load balancer's firewall rules.
const FOR_FIREWALLS: &str = "roles/compute.securityAdmin";
const FOR_ROUTES: &str = "roles/compute.networkAdmin";
/// To put an internal load balancer in another project's subnetwork.
const FOR_A_HOSTS_NETWORK: &str = "roles/compute.networkUser";
/// To attach a disk to a machine takes leave to act as the machine's account.
const ON_MACHINES_ACCOUNTS: &str = "roles/iam.serviceAccountUser";

pub(super) struct Accounts {
    emails: BTreeMap<Role, Term>,
    /// Those that moorage makes.
    pub own: BTreeMap<Role, Handle>,
    pub grants: Vec<Handle>,
}

impl Accounts {
    pub fn email(&self, role: Role) -> Term {
        self.emails.get(&holder(role)).cloned().unwrap_or_else(Term::unknown)
    }
}

/// The role whose account the machines in `role` run as.
fn holder(role: Role) -> Role {
    if role == Role::ApiServer { Role::ControlPlane } else { role }
}

pub(super) fn declare(graph: &mut Graph, site: &Site, network: &Network) -> Accounts {
    let given = site.cluster.cloud_config.gce_service_account.as_ref();
    let mut own = BTreeMap::new();
    let mut accounts =
        Accounts { emails: BTreeMap::new(), own: BTreeMap::new(), grants: Vec::new() };
    for role in [Role::ControlPlane, Role::Node, Role::Bastion] {
        let group = site.manifests.groups.iter().find(|group| holder(*group.role) == role);
        let address = keyed("account", word(role));
        if (given.is_none() && group.is_some()) || is_still_run_as(graph, site, &address) {
            let place = group.map_or(&site.cluster.place, |group| &group.role.place);
            let account = Block::new("gcp.iam.service_account", address, place)
                .set("account_id", site.names.account(role))
                .set("display_name", word(role))
                .set("description", format!("The {} machines of a cluster.", word(role)));
            own.insert(role, graph.resource(account));
        }
        let email = given.map(Term::from).or_else(|| Some(own.get(&role)?.get("email")));
        accounts.emails.extend(email.map(|email| (role, email)));
    }
    if let Some(control) = own.get(&Role::ControlPlane) {
        accounts.grants = grant(graph, site, network, control, &own);
    }
    Accounts { own, ..accounts }
}

/// Whether machines that have yet to be updated run as the account at `address`.
fn is_still_run_as(graph: &Graph, site: &Site, address: &str) -> bool {
    let live = graph.world.live_at(&Address::new(address));
    let Some(email) = live.and_then(|account| account.fields.text("email")) else { return false };
    let templates = site.manifests.groups.iter().flat_map(|group| template::in_use(graph, group));
    let mut accounts = templates.flat_map(|(_, template)| template.list("service_accounts"));
    accounts.any(|account| Value::texts(account).contains(&email))
}

fn grant(
    graph: &mut Graph,
    site: &Site,
    network: &Network,
    control: &Handle,
    own: &BTreeMap<Role, Handle>,
) -> Vec<Handle> {
    let (cluster, project) = (site.cluster, &Term::from(site.project));
    let binding = |kind, name: String, role: &str, place: &Place| {
        let address = format!("{}.{}", control.address, keyed("grant", name));
        Block::new(kind, address, place).set("role", role).set("member", control.get("member"))
    };
    let mut roles = Vec::from(IN_THE_PROJECT.map(|role| (role, project, &cluster.place)));
    roles.push((FOR_FIREWALLS, &network.project, &cluster.place));
    if *cluster.networking == Networking::Kubenet {
        roles.push((FOR_ROUTES, &network.project, &cluster.networking.place));
    }
    if let Some(host) = cluster.network.project.as_ref().filter(|host| ***host != **site.project) {
        roles.push((FOR_A_HOSTS_NETWORK, &network.project, &host.place));
    }
    let in_projects = roles.into_iter().map(|(role, project, place)| {
        binding("gcp.resourcemanager.project_iam_member", role.to_owned(), role, place)
            .set("project", project)
    });
    let on_accounts =
        own.iter().filter(|(role, _)| **role != Role::Bastion).map(|(role, account)| {
            let name = format!("act as {}", word(*role));
            binding(
                "gcp.iam.service_account_iam_member",
                name,
                ON_MACHINES_ACCOUNTS,
                &cluster.place,
            )
            .set("service_account_id", account.reference())
        });
    in_projects.chain(on_accounts).map(|grant| graph.resource(grant)).collect()
}

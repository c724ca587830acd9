//! Roles, with their policies and profiles.

use moorage_core::Problem;
use moorage_kops::{
    address_of_addon,
    adopted::{ADDONS, fit},
};
use moorage_manifest::Role;

use super::{Listed, Site};
use crate::{
    Evidence,
    kops::search::{Search, Sighted, keyed, named_and, unaccounted},
};

pub(super) const ROLE: &str = "aws.iam.role";
pub(super) const PROFILE: &str = "aws.iam.instance_profile";

const LIMIT: usize = 64;
const SYSTEM: &str = "kube-system";

/// A role that the manifests account for, or that an addon has if it is installed.
struct Wanted<'a> {
    name: String,
    address: String,
    /// The ARNs of the managed policies that the manifests give it.
    policies: Vec<&'a str>,
    /// The namespace and name of its service account, which kOps also puts in its tags.
    account: Option<(&'a str, &'a str)>,
}

impl Wanted<'_> {
    /// A long name is cut and hashed, and older versions of kOps cut it otherwise.
    fn is(&self, listed: &Listed) -> bool {
        let tag = |key| listed.tags.get(&format!("service-account.kops.k8s.io/{key}"));
        let account = tag("namespace").map(String::as_str).zip(tag("name").map(String::as_str));
        listed.name == self.name || (account.is_some() && account == self.account)
    }
}

pub(super) async fn search(
    search: &mut Search,
    site: &Site<'_>,
    listed: &[&Listed],
) -> Result<(), Problem> {
    let tagged: Vec<_> = listed.iter().filter(|role| site.is_tagged(&role.tags)).collect();
    for wanted in wanted(site) {
        let by_name = || site.arn("iam", &format!("role/{}", wanted.name));
        let id = tagged.iter().find(|it| wanted.is(it)).map_or_else(by_name, |it| it.id.clone());
        let Some(role) = site.reader.read(ROLE, id).await? else { continue };
        if let Some(address) =
            search.consider(site.reader, &wanted.address, &role, site.evidence(&role))
        {
            parts(search, site, address.as_str(), &role, &wanted.policies).await?;
        }
    }
    for other in tagged {
        if !search.has_seen(&other.id)
            && let Some(role) = site.reader.read(ROLE, &other.id).await?
            && let Some(address) =
                search.consider(site.reader, keyed("other", &other.name), &role, unaccounted())
        {
            parts(search, site, address.as_str(), &role, &[]).await?;
        }
    }
    Ok(())
}

fn wanted<'a>(site: &Site<'a>) -> Vec<Wanted<'a>> {
    let iam = &site.cluster.iam;
    let of_machines = [
        (Role::ApiServer, "apiservers"),
        (Role::Bastion, "bastions"),
        (Role::ControlPlane, "masters"),
        (Role::Node, "nodes"),
    ];
    let of_machines = of_machines.map(|(role, plural)| Wanted {
        name: fit(&site.named(plural), LIMIT),
        address: keyed("role", plural),
        policies: iam
            .external_policies
            .get(&role)
            .into_iter()
            .flatten()
            .map(|it| it.as_str())
            .collect(),
        account: None,
    });
    let of_account = |owner: String, namespace: &'a str, name: &'a str, policies| Wanted {
        name: fit(
            &site.named(format_args!("{name}.{}.sa", namespace.replace('*', "wildcard"))),
            LIMIT,
        ),
        address: format!("{owner}.role"),
        policies,
        account: Some((namespace, name)),
    };
    let owner =
        |namespace: &str, name: &str| keyed("service_account", format_args!("{namespace}/{name}"));
    // A role that the manifests ask for by name is not an addon's, to go when that does.
    let is_written = |name: &str| {
        iam.service_accounts.iter().any(|it| *it.name == name && *it.namespace == SYSTEM)
    };
    let of_addons = ADDONS.iter().filter_map(|addon| {
        let name = addon.service_account.filter(|name| !is_written(name))?;
        Some(of_account(address_of_addon(addon.name).to_string(), SYSTEM, name, Vec::new()))
    });
    let of_kops = ["dns-controller", "kube-router"].into_iter().filter(|name| !is_written(name));
    let of_kops = of_kops.map(|name| of_account(owner(SYSTEM, name), SYSTEM, name, Vec::new()));
    let written = iam.service_accounts.iter().map(|it| {
        let policies = it.policy_arns.iter().map(|arn| arn.as_str()).collect();
        of_account(owner(&it.namespace, &it.name), &it.namespace, &it.name, policies)
    });
    of_machines.into_iter().chain(of_addons).chain(of_kops).chain(written).collect()
}

/// What is on a role holds it, so what someone else put there blocks its deletion.
async fn parts(
    search: &mut Search,
    site: &Site<'_>,
    address: &str,
    role: &Sighted,
    policies: &[&str],
) -> Result<(), Problem> {
    let name = role.text("name");
    let stranger =
        || Evidence::Likely("it is on the cluster's role, but kOps would not put it there".into());
    for id in role.live.holders.iter().map(|id| id.as_str()) {
        let entry = id
            .strip_prefix(role.id.as_str())
            .and_then(|rest| rest.strip_prefix('/')?.split_once('/'));
        let kind = match entry {
            Some(("inline-policy", _)) => "aws.iam.role_policy",
            Some(_) => "aws.iam.role_policy_attachment",
            None => PROFILE,
        };
        let Some(found) = site.reader.read(kind, id).await? else { continue };
        let (part, evidence) = match entry {
            Some(("inline-policy", policy)) => {
                let is_by_kops = policy.strip_prefix("additional.").unwrap_or(policy) == name;
                (
                    keyed("policy", policy),
                    is_by_kops.then(|| named_and(true, "it is on the cluster's role")),
                )
            }
            Some((_, arn)) => {
                let because = "the manifests attach it to the cluster's role";
                (
                    keyed("attachment", arn),
                    policies.contains(&arn).then(|| Evidence::Proof(because.into())),
                )
            }
            None => {
                let is_namesake = found.text("name") == name;
                (
                    "profile".to_owned(),
                    is_namesake.then(|| named_and(true, "it has the cluster's role")),
                )
            }
        };
        search.consider(
            site.reader,
            format!("{address}.{part}"),
            &found,
            evidence.unwrap_or_else(stranger),
        );
    }
    Ok(())
}

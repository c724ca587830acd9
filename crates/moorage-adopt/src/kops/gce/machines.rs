//! Templates, managed groups, etcd's disks, and the accounts that machines run as.

use moorage_core::{Fields, Problem, Value};
use moorage_kops::adopted::fit;
use moorage_manifest::{InstanceGroup, Role};

use super::{LIMIT, MANAGER, Site, TEMPLATE, links};
use crate::{
    Evidence,
    kops::search::{Search, Sighted, keyed, named_and, unaccounted},
};

/// How much of a template's name comes before the time at which it was made.
const TEMPLATE_STEM: usize = 32;
const ACCOUNT_LIMIT: usize = 30;

/// Returns the addresses of the cluster's machines.
pub(super) async fn search(search: &mut Search, site: &Site<'_>) -> Result<Vec<String>, Problem> {
    let arguments =
        Fields::new().with("project", site.project).with("cluster", &**site.cluster.name);
    let listed = site.reader.ask("gcp.kops.machines", "the cluster's machines", arguments).await?;
    let texts = |path| listed.list(path).iter().filter_map(Value::as_text);

    for id in texts("templates") {
        if let Some(found) = site.reader.read(TEMPLATE, id).await? {
            template(search, site, &found);
        }
    }
    for group in &site.manifests.groups {
        for zone in &group.zones {
            manager(search, site, group, zone).await?;
        }
    }
    for id in texts("managers") {
        if !search.has_seen(id)
            && let Some(found) = site.reader.read(MANAGER, id).await?
        {
            search.consider(site.reader, keyed("other", found.text("name")), &found, unaccounted());
        }
    }
    disks(search, site).await?;
    accounts(search, site).await?;
    Ok(texts("addresses").map(String::from).collect())
}

fn metadata<'f>(template: &'f Sighted, key: &str) -> Option<&'f str> {
    template.live.fields.get("metadata")?.as_map()?.text(key)
}

/// kOps makes a new one at each change, and leaves the old.
fn template(search: &mut Search, site: &Site, found: &Sighted) {
    let name = found.text("name");
    let is_its = |group: &&InstanceGroup| {
        let stem = fit(&format!("{}-{}", group.name.replace('.', "-"), site.dashed), TEMPLATE_STEM);
        let time = name.strip_prefix(&stem).and_then(|rest| rest.strip_prefix('-'));
        time.is_some_and(|time| time.chars().all(|c| c.is_ascii_alphanumeric()))
            && metadata(found, "kops-k8s-io-instance-group-name").is_none_or(|it| it == *group.name)
    };
    let (address, evidence) = match site.manifests.groups.iter().find(is_its) {
        Some(group) => (
            format!("{}.{}", keyed("group", &group.name), keyed("template", name)),
            named_and(true, "the cluster's name is in its metadata"),
        ),
        None => (keyed("other", name), unaccounted()),
    };
    search.consider(site.reader, address, found, evidence);
}

async fn manager(
    search: &mut Search,
    site: &Site<'_>,
    group: &InstanceGroup,
    zone: &str,
) -> Result<(), Problem> {
    let letter = zone.rsplit('-').next().unwrap_or(zone);
    let name = fit(&format!("{letter}-{}-{}", group.name.replace('.', "-"), site.dashed), LIMIT);
    let address = format!("{}.{}", keyed("group", &group.name), keyed("zone", zone));
    let id = format!("projects/{}/zones/{zone}/instanceGroupManagers/{name}", site.project);
    let Some(found) = site.reader.read(MANAGER, id).await? else {
        search.miss(&address, &name);
        return Ok(());
    };
    let link = links(&found.live.body, "/instanceTemplate").pop().unwrap_or_default();
    let is_global = link.contains("/global/");
    let template = if is_global { site.reader.read(TEMPLATE, link).await? } else { None };
    let evidence = match template.as_ref().and_then(|it| metadata(it, "cluster-name")) {
        Some(other) if other != *site.cluster.name => {
            Evidence::Against(format!("its template is of the cluster {other}"))
        }
        _ => named_and(search.owns(link), "its template is the cluster's"),
    };
    let Some(address) = search.consider(site.reader, address, &found, evidence) else {
        return Ok(());
    };
    search.note(&address, "_stateful", *group.role == Role::ControlPlane);
    let Some(template) = template else { return Ok(()) };
    if let Some(subnetwork) =
        links(&template.live.body, "/properties/networkInterfaces/0/subnetwork").pop()
    {
        search.note(&address, "_subnetwork", subnetwork);
    }
    let machine_type = template.text("machine_type").rsplit('/').next().unwrap_or_default();
    search.warnings.extend(crate::kops::takeover::unapplied_machine_type(group, machine_type));
    Ok(())
}

async fn disks(search: &mut Search, site: &Site<'_>) -> Result<(), Problem> {
    const DISK: &str = "gcp.compute.disk";
    for etcd in &site.cluster.etcd_clusters {
        for member in &etcd.members {
            let group = site.manifests.group(&member.instance_group);
            let Some(zone) = group.and_then(|group| group.zones.first()) else { continue };
            let thing = format!("{}-etcd-{}", member.name, etcd.name).replace('.', "-");
            let starts_a_name = thing.starts_with(|c: char| c.is_ascii_alphabetic());
            let name = site.name(&if starts_a_name { thing } else { format!("d{thing}") });
            let address =
                format!("{}.{}", keyed("etcd", &etcd.name), keyed("member", &member.name));
            let id = format!("projects/{}/zones/{zone}/disks/{name}", site.project);
            match site.reader.read(DISK, id).await? {
                Some(found) => {
                    let evidence = site.by_label(search, &found);
                    let evidence =
                        evidence.unwrap_or(named_and(false, "it has the cluster's label"));
                    search.consider(site.reader, address, &found, evidence);
                }
                None => search.miss(&address, &name),
            }
        }
    }
    Ok(())
}

async fn accounts(search: &mut Search, site: &Site<'_>) -> Result<(), Problem> {
    if site.cluster.cloud_config.gce_service_account.is_some() {
        return Ok(());
    }
    for role in ["bastion", "control-plane", "node"] {
        let fields = Fields::new().with("project", site.project);
        let account = fields.clone().with("account_id", site.name_within(role, ACCOUNT_LIMIT));
        let found = search.read_as(site.reader, "gcp.iam.service_account", &account).await?;
        let Some(found) = found else { continue };
        let email = found.text("email");
        let is_run_as = search.of_kind(TEMPLATE).any(|template| {
            template.live.body["properties"]["serviceAccounts"][0]["email"] == email
        });
        let (address, evidence) =
            (keyed("account", role), named_and(is_run_as, "the cluster's machines run as it"));
        if search.consider(site.reader, &address, &found, evidence).is_none()
            || role != "control-plane"
        {
            continue;
        }
        const AGENT: &str = "roles/container.serviceAgent";
        let grant = fields.with("role", AGENT).with("member", format!("serviceAccount:{email}"));
        let kind = "gcp.resourcemanager.project_iam_member";
        if let Some(grant) = search.read_as(site.reader, kind, &grant).await? {
            let evidence = Evidence::Proof("it is the role that kOps grants that account".into());
            search.consider(
                site.reader,
                format!("{address}.{}", keyed("grant", AGENT)),
                &grant,
                evidence,
            );
        }
    }
    Ok(())
}

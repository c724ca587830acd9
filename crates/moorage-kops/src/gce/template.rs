//! Instance templates. One cannot change, so its name holds a digest of its content:
//! an edit declares another, and the old one stays declared while any machine is made from it.

use std::collections::BTreeSet;

use moorage_core::{Address, Fields, Problem, Value};
use moorage_manifest::{InstanceGroup, ProvisioningModel, Role, Volume};
use sha2::{Digest, Sha256};

use super::{Ground, Site, address_of, block, group, image::Image, labels};
use crate::{
    boot,
    graph::{Block, Graph, keyed},
    term::Term,
    user_data::user_data,
};

const KIND: &str = "gcp.compute.instance_template";

/// A template with a higher number is recovered as an earlier one, and gets a successor.
const MOST_RECOVERED: u32 = 200;

/// Google's guest agent runs it at every boot, on images with and without cloud-init.
pub(super) const SCRIPT: &str = "startup-script";

/// The series whose machines come with GPUs, and so cannot be migrated.
const GPU_SERIES: [&str; 6] = ["a2", "a3", "a4", "a4x", "g2", "g4"];

/// Leaves it to the account's roles what a machine may do.
const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

/// Returns the id of the template that new machines are to be made from.
pub(super) fn declare(
    graph: &mut Graph,
    site: &Site,
    ground: &Ground,
    group: &InstanceGroup,
) -> Term {
    let script = boot::script(graph, &ground.supplies, group, Image::architecture(group));
    let Some(image) = Image::of(graph, site, group) else { return Term::unknown() };
    let metadata = metadata(graph, site, group, &image, script);
    let content = content(site, ground, group, &image, metadata);
    let (address, name) = identify(graph, site, group, content.fields());
    let current =
        graph.resource(content.addressed(address).set("name", name).set("_image", &image.asked));
    for (address, applied) in in_use(graph, group) {
        if *address != current.address {
            let mut applied = applied.clone();
            // Only the current template pins an image.
            applied.remove("_image");
            let block = Block::as_recorded(KIND, address, &applied, &group.place);
            graph.resource(hiding_user_data(block));
        }
    }
    Term::at(&group.place, current.reference())
}

/// The address and name of the template with this content.
///
/// A plan needs the address, so content that is unknown until the apply is addressed by a number,
/// and keeps it. The number is part of its digest, since the content may prove to be no news.
fn identify(graph: &Graph, site: &Site, group: &InstanceGroup, content: &Fields) -> (String, Term) {
    let (world, series) = (graph.world, format!("{}.template", address_of(group)));
    let number_in = |address: &Address| {
        let key = address.as_str().strip_prefix(&series)?;
        key.strip_prefix('[')?.strip_suffix(']')?.parse::<u32>().ok()
    };
    let next = recorded(graph, group).filter_map(|(it, _)| number_in(it)).max().unwrap_or(0) + 1;
    let numbered = Address::new(format!("{series}[{next}]"));
    if !content.is_known() {
        return (numbered.to_string(), Term::unknown());
    }
    let text = Value::from(content.clone()).to_json().to_string();
    let digest = |number: Option<u32>| {
        let number = number.map(|number| number.to_string()).unwrap_or_default();
        hex::encode(&Sha256::digest(format!("{text}{number}"))[..4])
    };
    let name_at = |address: &Address| site.names.template(&group.name, &digest(number_in(address)));
    let same = recorded(graph, group).filter(|(address, applied)| {
        number_in(address).is_some() && applied.text("name") == Some(&name_at(address))
    });
    // After a state was lost, only the name of the template in service tells its number.
    let unrecorded = || {
        let managers = group.zones.iter().filter_map(|zone| group::live(graph, group, zone));
        let link = managers.filter_map(|live| live.fields.text("instance_template")).next()?;
        let name = link.rsplit('/').next()?;
        if recorded(graph, group).any(|(_, applied)| applied.text("name") == Some(name)) {
            return None;
        }
        let mut numbers = (1..=MOST_RECOVERED).map(|it| Address::new(format!("{series}[{it}]")));
        numbers.find(|address| name_at(address) == name)
    };
    let address = match same.map(|(address, _)| address).max_by_key(|it| number_in(it)) {
        _ if world.is_changing(&numbered) || world.found_at(&numbered).is_some() => numbered,
        Some(address) => address.clone(),
        None => unrecorded().unwrap_or_else(|| Address::new(keyed(&series, digest(None)))),
    };
    (address.to_string(), name_at(&address).into())
}

/// The group's templates in the ledger.
pub(super) fn recorded<'w>(
    graph: &Graph<'w>,
    group: &InstanceGroup,
) -> impl Iterator<Item = (&'w Address, &'w Fields)> + use<'w> {
    let templates = Address::new(format!("{}.template", address_of(group)));
    graph.world.recorded().filter(move |(address, _)| address.is_within(&templates))
}

/// Those of them that exist, and that machines which are to stay are made from.
pub(super) fn in_use<'w>(
    graph: &Graph<'w>,
    group: &InstanceGroup,
) -> Vec<(&'w Address, &'w Fields)> {
    let managers = group.zones.iter().filter_map(|zone| group::live(graph, group, zone));
    let machines = managers.flat_map(|live| live.fields.list("machines")).filter_map(Value::as_map);
    let links = machines.filter_map(|machine| machine.text("template"));
    let names: BTreeSet<_> = links.filter_map(|link| link.rsplit('/').next()).collect();
    let is_in_use = |(address, _): &(&Address, &Fields)| {
        let name = graph.world.live_at(address).and_then(|live| live.fields.text("name"));
        name.is_some_and(|name| names.contains(name))
    };
    recorded(graph, group).filter(is_in_use).collect()
}

/// The `n2` of `n2-standard-4`.
pub(super) fn series(group: &InstanceGroup) -> &str {
    group.machine_type.split('-').next().unwrap_or_default()
}

fn content(
    site: &Site,
    ground: &Ground,
    group: &InstanceGroup,
    image: &Image,
    metadata: Term,
) -> Block {
    let (role, gce) = (*group.role, &group.gce);
    let subnet = ground.network.subnet_of(group);
    let mask = site.cluster.network.node_cidr_mask_size.map(|size| format!("/{size}"));
    // A bastion runs no pods.
    let forwards = role != Role::Bastion && subnet.pod_range.is_none();
    let alias = (subnet.pod_range.filter(|_| role != Role::Bastion))
        .map(|name| block([("subnetwork_range_name", name), ("ip_cidr_range", (&mask).into())]));
    let public = group.associate_public_ip.then(|| block([("type", "ONE_TO_ONE_NAT".into())]));
    let interface = block([
        ("network", ground.network.id.clone()),
        ("subnetwork", subnet.id),
        ("access_configs", Term::list(public)),
        ("alias_ip_ranges", Term::list(alias)),
    ]);

    let scopes = Term::list((role != Role::Bastion).then_some(SCOPE));
    let account = block([("email", ground.accounts.email(role)), ("scopes", scopes)]);
    let accelerators = gce.accelerators.iter().map(|card| {
        block([
            ("accelerator_type", (&card.kind).into()),
            ("accelerator_count", (&card.count).into()),
        ])
    });
    let is_spot = gce.provisioning_model.map(|model| *model == ProvisioningModel::Spot);
    let migrates = !*is_spot && gce.accelerators.is_empty() && !GPU_SERIES.contains(&series(group));
    let labels = labels::of_machines(site, group);
    let shielded = image.is_uefi.then_some(true);

    let template = Block::new(KIND, address_of(group), &group.place)
        .set("machine_type", &group.machine_type)
        .set("can_ip_forward", forwards)
        .set("tags", vec![site.names.tag(role)])
        .set("machine_labels", labels.clone())
        .set("metadata", metadata)
        .set("disks", disks(group, image, &labels))
        .set("network_interfaces", vec![interface])
        .set("service_accounts", vec![account])
        .set("guest_accelerators", Term::list(accelerators))
        .set("scheduling.provisioning_model", Term::spelt(&gce.provisioning_model))
        .set("scheduling.preemptible", &is_spot)
        .set("scheduling.automatic_restart", !*is_spot)
        .set("scheduling.on_host_maintenance", if migrates { "MIGRATE" } else { "TERMINATE" })
        .set_some("shielded_instance_config.enable_vtpm", shielded)
        .set_some("shielded_instance_config.enable_integrity_monitoring", shielded);
    hiding_user_data(template)
}

fn disks(group: &InstanceGroup, image: &Image, labels: &Fields) -> Term {
    let mut boot = disk("persistent-disks-0", &group.root_volume, true.into());
    boot.extend([("boot", true.into()), ("source_image", Term::at(&image.asked.place, &image.id))]);
    let others = group.gce.volumes.iter().map(|extra| {
        disk(
            &super::names::device(&extra.device),
            &extra.volume,
            (&extra.delete_on_termination).into(),
        )
    });
    let labelled =
        |disk: Vec<_>| Term::entries(disk.into_iter().chain([("labels", labels.clone().into())]));
    Term::list([boot].into_iter().chain(others).map(labelled))
}

fn disk(device: &str, volume: &Volume, goes_with_machine: Term) -> Vec<(&'static str, Term)> {
    let mut fields = vec![
        ("type", "PERSISTENT".into()),
        ("device_name", device.into()),
        ("auto_delete", goes_with_machine),
        ("disk_type", (&volume.kind).into()),
        ("disk_size_gb", (&volume.size_gb).into()),
    ];
    fields.extend(volume.iops.iter().map(|iops| ("provisioned_iops", iops.into())));
    fields.extend(volume.throughput.iter().map(|rate| ("provisioned_throughput", rate.into())));
    fields
}

fn metadata(
    graph: &mut Graph,
    site: &Site,
    group: &InstanceGroup,
    image: &Image,
    script: Option<Term>,
) -> Term {
    let mut entries: Vec<(_, Term)> = vec![
        ("cluster-name", (&site.cluster.name).into()),
        ("kops-k8s-io-instance-group-name", (&group.name).into()),
    ];
    entries.extend(script.map(|text| (SCRIPT, text)));
    entries.extend(user_data(graph, group, None).map(|text| ("user-data", text)));
    if let Some(part) = group.additional_user_data.first()
        && image.id.starts_with("projects/debian-cloud/")
    {
        let problem =
            Problem::new("additionalUserData is not run: Debian's images have no cloud-init");
        graph.warn(problem.hint("use Ubuntu, or hooks and fileAssets").at(&part.name.place));
    }
    if *group.role == Role::Node {
        entries.push(("kube-env", for_the_autoscaler(group, image).into()));
    }
    let user = if image.id.contains("/images/ubuntu") { "ubuntu" } else { "admin" };
    let keys = site.manifests.ssh_keys.iter().map(|key| format!("{user}:{}", key.public_key));
    let keys: BTreeSet<_> = keys.collect();
    if !keys.is_empty() {
        entries.push(("ssh-keys", Vec::from_iter(keys).join("\n").into()));
    }
    Term::entries(entries)
}

/// What the cluster autoscaler reads to picture a node of a group that has none.
fn for_the_autoscaler(group: &InstanceGroup, image: &Image) -> String {
    let system = if image.id.starts_with("projects/cos-cloud/") { "cos" } else { "ubuntu" };
    let architecture = Image::architecture(group);
    let mut text =
        format!("AUTOSCALER_ENV_VARS: os_distribution={system};arch={architecture};os=linux");
    let labels = group.node_labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let taints: Vec<_> = group.taints.iter().map(ToString::to_string).collect();
    for (name, items) in [("node_labels", labels), ("node_taints", taints)] {
        if !items.is_empty() {
            text += &format!(";{name}={}", items.join(","));
        }
    }
    text
}

/// People put tokens in their scripts, and ours would bury the rest of a plan.
fn hiding_user_data(block: Block) -> Block {
    let metadata = block.fields().get("metadata").and_then(|metadata| metadata.as_map());
    if metadata.is_some_and(|it| it.contains_key("user-data") || it.contains_key(SCRIPT)) {
        block.hiding("metadata")
    } else {
        block
    }
}

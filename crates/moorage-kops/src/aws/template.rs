//! What a group's machines are like.

use md5::{Digest, Md5};
use moorage_core::Problem;
use moorage_manifest::{InstanceGroup, SshKey, Volume};

use super::{
    groups::Surroundings,
    image::{self, Image},
    site::{Site, Tags},
};
use crate::{
    boot,
    graph::{Block, Graph, Handle, keyed},
    names,
    term::Term,
    user_data::user_data,
};

const SPOT: &str = "instance_market_options.spot_options";

pub(super) fn address(group: &InstanceGroup) -> String {
    format!("{}.template", keyed("group", &group.name))
}

/// The name of the key pair that machines let in.
pub(super) fn key_pair(graph: &mut Graph, site: &Site) -> Option<Term> {
    let (setting, credentials) = (&site.cluster.ssh_key, &site.manifests.ssh_keys);
    let used = usize::from(**setting == SshKey::Credential);
    for unused in credentials.iter().skip(used) {
        let why = if used == 0 { "sshKeyName is set" } else { "a machine takes one key pair" };
        graph.warn(Problem::new(format!("this key is not installed: {why}")).at(&unused.place));
    }
    let credential = match &**setting {
        SshKey::None => return None,
        SshKey::Named(name) => return Some(Term::at(&setting.place, name)),
        SshKey::Credential => credentials.first()?,
    };
    let fingerprint: Vec<_> =
        Md5::digest(&credential.blob).iter().map(|b| format!("{b:02x}")).collect();
    let fingerprint = fingerprint.join(":");
    let key = Block::new("aws.ec2.key_pair", keyed("key_pair", &fingerprint), &credential.place)
        .set("key_name", format!("kubernetes.{}-{fingerprint}", names::fit(site.name, 190)))
        .set("public_key", &credential.public_key)
        .set("tags", site.tags(site.name));
    Some(graph.resource(key).get("key_name"))
}

pub(super) fn declare(
    graph: &mut Graph,
    site: &Site,
    around: &Surroundings,
    group: &InstanceGroup,
    name: &str,
    tags: &Tags,
) -> Handle {
    let (aws, image) = (&group.aws, &around.facts.images[group.name.as_str()]);
    let subnets = || site.manifests.subnets_of(group).map(|subnet| around.network.subnet(subnet));
    let (has_ipv4, has_ipv6) = (subnets().all(|it| it.has_ipv4), subnets().all(|it| it.has_ipv6));
    // The cloud controller finds a node by a host name that is its instance's id.
    let names_by_id = !has_ipv4 || !*site.cluster.cloud_config.use_ip_based_node_names;
    let mut own_tags = site.tags(name);
    own_tags.extend(
        image
            .choice
            .iter()
            .map(|choice| (image::CHOICE_TAG.to_owned(), image::tag_value(choice).into())),
    );
    let specifications = ["instance", "volume", "network-interface"].map(|what| {
        Term::entries([("resource_type", what.into()), ("tags", Term::from(tags.clone()))])
    });

    let script = boot::script(graph, around.supplies, group, image.architecture);
    let block = Block::new("aws.ec2.launch_template", address(group), &group.place)
        .set("name", names::fit(name, 128))
        .set("image_id", &image.id)
        .set("instance_type", &group.machine_type)
        .set_some("key_name", around.key)
        .set_some("ebs_optimized", aws.ebs_optimized.as_ref())
        .set("metadata_options.http_endpoint", "enabled")
        .set("metadata_options.http_tokens", Term::spelt(&aws.http_tokens))
        .set("metadata_options.http_put_response_hop_limit", &aws.http_put_response_hop_limit)
        .set_some("metadata_options.http_protocol_ipv6", has_ipv6.then_some("enabled"))
        .set("monitoring.enabled", &aws.detailed_monitoring)
        .set_some("credit_specification.cpu_credits", aws.cpu_credits.as_ref().map(Term::spelt))
        .set_some("placement.tenancy", aws.tenancy.as_ref().map(Term::spelt))
        .set(
            "private_dns_name_options.hostname_type",
            if names_by_id { "resource-name" } else { "ip-name" },
        )
        .set("private_dns_name_options.enable_resource_name_dns_a_record", names_by_id && has_ipv4)
        .set(
            "private_dns_name_options.enable_resource_name_dns_aaaa_record",
            names_by_id && has_ipv6,
        )
        .set_some("user_data", user_data(graph, group, script))
        .hiding("user_data")
        .set("network_interfaces", vec![interface(site, around, group, has_ipv6)])
        .set("block_device_mappings", devices(group, image))
        .set("tag_specifications", Term::list(specifications))
        .set("tags", own_tags);
    let block = match (&aws.instance_profile, around.roles.get(&group.role)) {
        (Some(arn), _) => block.set("iam_instance_profile.arn", arn),
        (None, role) => {
            block.set_some("iam_instance_profile.name", role.map(|role| role.profile.get("name")))
        }
    };
    let block = with_market(graph, block, group);
    graph.resource(block)
}

fn interface(site: &Site, around: &Surroundings, group: &InstanceGroup, has_ipv6: bool) -> Term {
    let of_role = around.firewall.of(group).map(|side| side.id.clone());
    let api = site.cluster.api.load_balancer.as_ref().filter(|_| group.role.runs_api_server());
    let mut more: Vec<_> = api.iter().flat_map(|api| &api.additional_security_groups).collect();
    more.extend(&group.aws.additional_security_groups);
    more.sort_by_key(|id| id.as_str());
    more.dedup_by_key(|id| id.as_str());
    let fields = [
        ("device_index", 0.into()),
        ("delete_on_termination", true.into()),
        ("associate_public_ip_address", Term::from(&group.associate_public_ip)),
        (
            "security_groups",
            Term::list(of_role.into_iter().chain(more.into_iter().map(Term::from))),
        ),
    ];
    Term::entries(fields.into_iter().chain(has_ipv6.then(|| ("ipv6_address_count", 1.into()))))
}

/// The root volume comes first, which is how a later plan finds its device.
fn devices(group: &InstanceGroup, image: &Image) -> Term {
    let root = device(image.root_device.as_str().into(), true.into(), &group.root_volume);
    let more = group.aws.volumes.iter();
    let more =
        more.map(|it| device((&it.device).into(), (&it.delete_on_termination).into(), &it.volume));
    Term::list([root].into_iter().chain(more))
}

fn device(name: Term, goes_with_machine: Term, volume: &Volume) -> Term {
    let fields = [
        ("device_name", Some(name)),
        ("ebs.delete_on_termination", Some(goes_with_machine)),
        ("ebs.volume_size", Some((&volume.size_gb).into())),
        ("ebs.volume_type", Some((&volume.kind).into())),
        ("ebs.iops", volume.iops.as_ref().map(Term::from)),
        ("ebs.throughput", volume.throughput.as_ref().map(Term::from)),
        ("ebs.encrypted", Some((&volume.encrypted).into())),
        ("ebs.kms_key_id", volume.key.as_ref().map(Term::from)),
    ];
    Term::entries(fields.into_iter().filter_map(|(path, term)| Some((path, term?))))
}

/// With a mixed instances policy, it is the group that asks for spot machines.
fn with_market(graph: &mut Graph, block: Block, group: &InstanceGroup) -> Block {
    let aws = &group.aws;
    let Some(price) = aws.max_price.as_ref().filter(|_| aws.mixed_instances.is_none()) else {
        let duration =
            aws.spot_duration_minutes.as_ref().map(|it| ("spotDurationInMinutes", &it.place));
        let behavior = aws
            .interruption_behavior
            .as_ref()
            .map(|it| ("instanceInterruptionBehavior", &it.place));
        for (field, place) in duration.into_iter().chain(behavior) {
            let message =
                format!("{field} has no effect: it needs maxPrice, and no mixedInstancesPolicy");
            graph.warn(Problem::new(message).at(place));
        }
        return block;
    };
    block
        .set("instance_market_options.market_type", Term::at(&price.place, "spot"))
        .set_some(&format!("{SPOT}.max_price"), Some(price).filter(|price| !price.is_empty()))
        .set_some(&format!("{SPOT}.block_duration_minutes"), aws.spot_duration_minutes.as_ref())
        .set_some(
            &format!("{SPOT}.instance_interruption_behavior"),
            aws.interruption_behavior.as_ref().map(Term::spelt),
        )
}

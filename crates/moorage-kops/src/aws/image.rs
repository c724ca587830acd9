//! The image that a group's machines start from.

use moorage_blueprint::Architecture;
use moorage_core::{Address, Fields, Problem};
use moorage_manifest::{InstanceGroup, Written};

use super::{site::Site, template};
use crate::{
    graph::{Block, Graph},
    term::Term,
};

/// On a launch template whose image moorage chose, the pattern that it was chosen by.
pub(super) const CHOICE_TAG: &str = "moorage-default-image";

/// The publishers that kOps knows by a word.
const OWNERS: [(&[&str], &str); 5] = [
    (&["amazon", "amazon.com"], "137112412989"),
    (&["debian", "debian10", "debian11", "debian12", "debian13"], "136693071363"),
    (&["flatcar"], "075585003325"),
    (&["redhat", "redhat.com"], "309956199498"),
    (&["rocky", "rockylinux"], "792107900819"),
];

pub(super) struct Image {
    pub id: Term,
    pub root_device: String,
    /// That of the machine type.
    pub architecture: Architecture,
    /// The pattern, if the manifest names no image.
    pub choice: Option<String>,
}

pub(super) fn find(graph: &mut Graph, site: &Site, group: &InstanceGroup) -> Option<Image> {
    let machine = &group.machine_type;
    let about = Block::new("aws.ec2.instance_type", format!("the type {machine}"), &machine.place);
    let about = graph.look_up(about.set("instance_type", machine));
    let runs = |architecture: &str| {
        about.as_ref().map(|about| about.list("architectures").contains(&architecture.into()))
    };
    let of_machine =
        || Some(if runs("x86_64")? { Architecture::Amd64 } else { Architecture::Arm64 });

    let (written, choice) = match &group.image {
        Some(written) => (written.clone(), None),
        None => {
            let architecture = of_machine()?;
            let pattern =
                format!("ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-{architecture}-server-*");
            if let Some(image) = chosen_before(graph, group, &pattern, architecture) {
                return Some(image);
            }
            let place = group.place.clone();
            (Written { value: pattern.clone(), place, is_default: true }, Some(pattern))
        }
    };
    let found = look_up(graph, site, &written)?;
    let architecture = found.text("architecture")?;
    if !runs(architecture)? {
        let message =
            format!("the image {written} is for {architecture}, which a {machine} is not");
        let problem = Problem::new(message).hint("choose an image and a machineType that match");
        graph.cannot_apply(problem.at(&written.place));
    }
    let id = Term::from(&written.with(found.text("id")?));
    let root_device = found.text("root_device_name")?.to_owned();
    Some(Image { id, root_device, architecture: of_machine()?, choice })
}

/// A default is chosen once, so that a publisher's new image changes nothing unasked.
fn chosen_before(
    graph: &Graph,
    group: &InstanceGroup,
    pattern: &str,
    architecture: Architecture,
) -> Option<Image> {
    let applied = graph.world.last_applied(&Address::new(template::address(group)))?;
    let choice = applied.get("tags")?.as_map()?.text(CHOICE_TAG)?;
    let root = applied.list("block_device_mappings").first()?.as_map()?;
    let (id, root_device) = (Term::default(applied.text("image_id")?), root.text("device_name")?);
    (choice == tag_value(pattern)).then(|| Image {
        id,
        root_device: root_device.to_owned(),
        architecture,
        choice: Some(pattern.to_owned()),
    })
}

pub(super) fn tag_value(pattern: &str) -> &str {
    pattern.trim_end_matches("-*")
}

/// `ami-ID`, `ssm:PARAMETER`, `OWNER/NAME`, or the name of one of the account's own.
fn look_up(graph: &mut Graph, site: &Site, written: &Written<String>) -> Option<Fields> {
    let image = Block::new("aws.ec2.image", format!("the image {written}"), &written.place);
    if let Some(name) = written.strip_prefix("ssm:") {
        let about = format!("the parameter {name}");
        let parameter = Block::new("aws.ssm.parameter", about, &written.place).set("name", name);
        let id = graph.look_up(parameter)?.text("value")?.to_owned();
        return graph.look_up(image.set("id", id));
    }
    let (owner, name) = match written.split_once('/') {
        None if written.starts_with("ami-") => return graph.look_up(image.set("id", written)),
        None => ("self", written.as_str()),
        // Canonical's names begin with the word that stands for it.
        Some(("ubuntu", rest)) if rest.starts_with("images") => (canonical(site), written.as_str()),
        Some(("ubuntu", name)) => (canonical(site), name),
        Some((owner, name)) => {
            let known = OWNERS.iter().find(|(words, _)| words.contains(&owner));
            (known.map_or(owner, |(_, account)| account), name)
        }
    };
    graph.look_up(image.set("owner", owner).set("name", name))
}

fn canonical(site: &Site) -> &'static str {
    match site.partition {
        "aws-cn" => "837727238323",
        "aws-us-gov" => "513442679011",
        _ => "099720109477",
    }
}

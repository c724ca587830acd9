//! A group's image. It is looked up once and then kept, so a new image in a family rolls nothing.

use moorage_blueprint::Architecture;
use moorage_core::{Fields, Problem, Value};
use moorage_manifest::{InstanceGroup, Written};

use super::{Site, address_of, template};
use crate::graph::{Block, Graph};

const DEFAULT_FAMILY: &str = "ubuntu-os-cloud/family/ubuntu-2404-lts";
const ARM_SERIES: [&str; 4] = ["a4x", "c4a", "n4a", "t2a"];

pub(super) struct Image {
    /// What the manifest asks for.
    pub asked: Written<String>,
    pub id: String,
    /// Whether it can boot a Shielded VM.
    pub is_uefi: bool,
}

impl Image {
    pub fn architecture(group: &InstanceGroup) -> Architecture {
        let is_arm = ARM_SERIES.contains(&template::series(group));
        if is_arm { Architecture::Arm64 } else { Architecture::Amd64 }
    }

    /// `None` until it is known.
    pub fn of(graph: &mut Graph, site: &Site, group: &InstanceGroup) -> Option<Self> {
        let asked = group.image.clone().unwrap_or_else(|| {
            let architecture = Self::architecture(group);
            group.name.with(format!("{DEFAULT_FAMILY}-{architecture}"))
        });
        let mut templates = template::recorded(graph, group).map(|(_, fields)| fields);
        if let Some(pinned) = templates.find(|fields| fields.text("_image") == Some(&asked)) {
            let boot_disk = pinned.list("disks").first().and_then(Value::as_map);
            let is_uefi = pinned.has_block("shielded_instance_config");
            return Some(Self { asked, id: boot_disk?.text("source_image")?.to_owned(), is_uefi });
        }

        let Some((project, by, name)) = parse(&asked, site.project) else {
            let problem = Problem::new(format!("{:?} is not the name of an image", *asked));
            graph.error(
                problem.hint("write PROJECT/NAME or PROJECT/family/FAMILY").at(&asked.place),
            );
            return None;
        };
        let address = format!("{}.image", address_of(group));
        let question = Block::new("gcp.compute.image", address, &asked.place);
        let found: Fields = graph.look_up(question.set("project", project).set(by, name))?;
        Some(Self { asked, id: found.text("id")?.to_owned(), is_uefi: found.bool("is_uefi")? })
    }
}

/// The project, whether the image goes by its `name` or its `family`, and that.
fn parse<'a>(text: &'a str, own_project: &'a str) -> Option<(&'a str, &'static str, &'a str)> {
    let text = text.split_once("/compute/v1/").map_or(text, |(_, relative)| relative);
    match text.split('/').collect::<Vec<_>>()[..] {
        [name] => Some((own_project, "name", name)),
        ["family", family] => Some((own_project, "family", family)),
        [project, name] | ["projects", project, "global", "images", name] => {
            Some((project, "name", name))
        }
        [project, "family", family]
        | ["projects", project, "global", "images", "family", family] => {
            Some((project, "family", family))
        }
        _ => None,
    }
}

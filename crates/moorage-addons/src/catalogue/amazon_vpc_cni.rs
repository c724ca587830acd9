//! The pod network that gives pods addresses of the VPC. It acts as each node's role.

use moorage_core::Json;
use moorage_manifest::Networking;
use serde_json::json;

use super::{
    Entry, Layer, probe,
    site::{Site, chart},
};
use crate::Addon;

const NAME: &str = "amazon-vpc-cni";
const VERSION: &str = "1.22.4";

pub(super) const ENTRY: Entry =
    Entry { name: NAME, layer: Layer::PodNetwork, addon, dependents: &[probe::PODS] };

fn addon(site: &Site) -> Option<Addon> {
    let networking = Some(&site.cluster.networking).filter(|it| ***it == Networking::AmazonVpc)?;
    let mut variables = json!({"CLUSTER_NAME": *site.cluster.name});
    let mut tags = serde_json::Map::new();
    for variable in site.settings.list("networking.amazonvpc.env") {
        let Some(name) = variable["name"].as_str() else { continue };
        let value = variable["value"].as_str().unwrap_or_default();
        match name {
            "ADDITIONAL_ENI_TAGS" => tags = serde_json::from_str(value).unwrap_or_default(),
            _ => variables[name] = value.into(),
        }
    }
    tags.extend(site.context.tags.iter().map(|(key, value)| (key.clone(), value.as_str().into())));
    variables["ADDITIONAL_ENI_TAGS"] = Json::from(tags).to_string().into();
    let values = site.values("networking.amazonvpc", json!({"env": variables})).pass(&[
        ("imageName", "image.override"),
        ("initImageName", "init.image.override"),
        ("networkPolicyAgentImage", "nodeAgent.image.override"),
    ]);
    let origin = chart("https://aws.github.io/eks-charts", "aws-vpc-cni");
    Some(site.addon(NAME, &networking.place, VERSION, origin).values(values))
}

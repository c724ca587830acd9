//! What makes two resources namesakes. Most of EC2's have no name but a tag, which any number can
//! share, so a first apply looks for the name together with the cluster's tag.

use moorage_core::{Fields, Invalid, Json, Value};
use moorage_engine::Freshness;

use super::{
    collection::{Collection, tags_of},
    wire::filter,
};
use crate::{
    client::{ApiError, Client, Reply},
    tags,
};

const CLUSTER_TAG: &str = "kubernetes.io/cluster/";
const OWNED: &str = "owned";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    /// `CLUSTER/NAME`, from its tags.
    ByTag,
    /// `VPC/NAME`: a security group.
    InVpc,
    /// `NAME`: a launch template.
    InRegion,
    /// Its name is what its ARN ends with: a key pair.
    AsId,
}

impl Naming {
    pub fn check(self, fields: &Fields) -> Vec<Invalid> {
        let is_named = match fields.get("tags") {
            Some(Value::Map(tags)) => tags.contains_key("Name"),
            other => other.is_some(),
        };
        match self == Self::ByTag && !is_named {
            true => vec![Invalid::new("tags", "must have a Name")],
            false => Vec::new(),
        }
    }

    pub fn name(self, fields: &Fields) -> Option<String> {
        Some(match self {
            Self::ByTag => {
                let tags = tags::of(fields.get("tags"));
                let mut owners = tags.iter().filter(|(_, value)| *value == OWNED);
                let cluster = owners.find_map(|(key, _)| key.strip_prefix(CLUSTER_TAG));
                format!("{}/{}", cluster.unwrap_or_default(), tags.get("Name")?)
            }
            Self::InVpc => format!("{}/{}", fields.text("vpc_id")?, fields.text("name")?),
            Self::InRegion => fields.text("name")?.to_owned(),
            Self::AsId => fields.text("key_name")?.to_owned(),
        })
    }

    /// Everything that goes by what [`name`](Self::name) gave.
    pub async fn namesakes(
        self,
        client: &Client,
        collection: &Collection,
        name: &str,
        freshness: Freshness,
    ) -> Result<Vec<Json>, ApiError> {
        let (outer, inner) = name.split_once('/').unwrap_or(("", name));
        let cluster_tag = format!("{CLUSTER_TAG}{outer}");
        let narrowing = match self {
            // All of a cluster's searches then ask the same, and share the answer.
            Self::ByTag if !outer.is_empty() && freshness == Freshness::Survey => {
                filter(&format!("tag:{cluster_tag}"), OWNED)
            }
            Self::ByTag => filter("tag:Name", inner),
            Self::InVpc => filter("group-name", inner),
            Self::InRegion => filter("launch-template-name", name),
            Self::AsId => filter("key-name", name),
        };
        let is_namesake = |item: &&Json| match self {
            Self::ByTag => {
                let tags = tags_of(item);
                let has = |key: &str, value| tags.get(key).is_some_and(|found| found == value);
                has("Name", inner) && (outer.is_empty() || has(&cluster_tag, OWNED))
            }
            Self::InVpc => {
                (item.text("vpcId"), item.text("groupName")) == (Some(outer), Some(inner))
            }
            Self::InRegion => item.text("launchTemplateName") == Some(name),
            Self::AsId => item.text("keyName") == Some(name),
        };
        let items = collection.including(client, vec![narrowing], freshness).await?;
        Ok(items.iter().filter(is_namesake).cloned().collect())
    }
}

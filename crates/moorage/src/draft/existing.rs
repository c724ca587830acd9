//! What a new cluster on AWS must know of the VPC and subnets that it is to share.

use std::collections::BTreeMap;

use moorage_core::{ConnectionName, Fields, KindName, Problem};
use moorage_engine::Connector;
use moorage_manifest::Cloud;

use super::Draft;
use crate::{Result, arguments::Global, manifests::Clusters};

#[derive(Default)]
pub struct Existing {
    pub network_id: Option<String>,
    pub network_cidr: Option<String>,
    /// By id.
    pub subnets: BTreeMap<String, ExistingSubnet>,
}

pub struct ExistingSubnet {
    pub zone: String,
    pub cidr: Option<String>,
}

impl Existing {
    /// Calls the cloud only for what the flags leave open.
    pub async fn look_up(draft: &Draft<'_>, global: &Global) -> Result<Self> {
        let flags = &draft.flags.network;
        let mut found = Self { network_id: flags.network_id.clone(), ..Self::default() };
        let lacks_range = flags.network_id.is_some() && flags.network_cidr.is_empty();
        if draft.cloud != Cloud::Aws || (flags.subnets.is_empty() && !lacks_range) {
            return Ok(found);
        }
        // Held, since a sandbox in this process ends with it.
        let deployment = Clusters::open(global).await?.deployment(draft.name);
        let clouds = deployment.clouds().await?;
        let settings = Fields::new().with("region", draft.region());
        let aws = clouds.aws.connect(&ConnectionName::new("aws"), &settings).await;
        let aws = aws.map_err(|error| error.into_problem("cannot reach AWS"))?;
        let look_up = async |kind: &str, id: &str| {
            let answer = aws.look_up(&KindName::new(kind), &settings.clone().with("id", id)).await;
            answer.map_err(|error| error.into_problem(format_args!("cannot look up {id}")))
        };
        let text = |fields: &Fields, path| fields.text(path).map(String::from);

        for id in flags.subnets.iter().chain(&flags.utility_subnets) {
            let subnet = look_up("aws.ec2.subnet", id).await?;
            let its = text(&subnet, "vpc_id").unwrap_or_default();
            let ours = found.network_id.get_or_insert_with(|| its.clone());
            if its != *ours {
                return Err(Problem::new(format!("{id} is in {its}, not in {ours}")).into());
            }
            let zone = text(&subnet, "availability_zone").unwrap_or_default();
            let cidr = text(&subnet, "cidr_block").filter(|cidr| !cidr.is_empty());
            found.subnets.insert(id.clone(), ExistingSubnet { zone, cidr });
        }
        if let Some(id) = found.network_id.as_ref().filter(|_| flags.network_cidr.is_empty()) {
            found.network_cidr = text(&look_up("aws.ec2.vpc", id).await?, "cidr_block");
        }
        Ok(found)
    }
}

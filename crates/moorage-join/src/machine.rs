//! Who this machine is.

use std::net::IpAddr;

use serde::Deserialize;

use crate::metadata::{Metadata, unexpected};
use crate::{Cloud, Endpoints, Error};

/// This machine, as its metadata service describes it.
#[derive(Clone, Debug)]
pub struct Machine {
    /// Its node's name: the instance's id on AWS, and its name on GCE.
    pub name: String,
    /// The instance's id.
    pub id: String,
    /// The private address of its first interface.
    pub address: IpAddr,
    pub zone: String,
    pub region: String,
    /// The AWS account, or the Google project's id.
    pub account: String,
    pub provider_id: String,
    pub(crate) dns_name: String,
    pub(crate) cloud: Cloud,
    pub(crate) endpoints: Endpoints,
}

impl Machine {
    pub async fn discover(cloud: Cloud, endpoints: &Endpoints) -> Result<Self, Error> {
        let metadata = Metadata::open(cloud, endpoints).await?;
        match cloud {
            Cloud::Aws => Self::on_aws(&metadata, endpoints.clone()).await,
            Cloud::Gce => Self::on_gce(&metadata, endpoints.clone()).await,
        }
    }

    async fn on_aws(metadata: &Metadata, endpoints: Endpoints) -> Result<Self, Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Document {
            account_id: String,
            availability_zone: String,
            instance_id: String,
            private_ip: Option<IpAddr>,
            region: String,
        }

        let document: Document = metadata.json("dynamic/instance-identity/document").await?;
        let address = match document.private_ip {
            Some(address) => address,
            None => address_at(metadata, "meta-data/ipv6").await?,
        };
        // A VPC with several domain names gives a name in each.
        let names = metadata.text("meta-data/local-hostname").await?;
        Ok(Self {
            provider_id: format!("aws:///{}/{}", document.availability_zone, document.instance_id),
            name: document.instance_id.clone(),
            id: document.instance_id,
            address,
            zone: document.availability_zone,
            region: document.region,
            account: document.account_id,
            dns_name: names.split(' ').next().unwrap_or_default().to_owned(),
            cloud: Cloud::Aws,
            endpoints,
        })
    }

    async fn on_gce(metadata: &Metadata, endpoints: Endpoints) -> Result<Self, Error> {
        let name = metadata.text("instance/name").await?;
        let project = metadata.text("project/project-id").await?;
        let path = metadata.text("instance/zone").await?;
        let zone = path.rsplit('/').next().unwrap_or_default();
        let (region, _) = zone.rsplit_once('-').ok_or_else(|| unexpected("instance/zone"))?;
        Ok(Self {
            provider_id: format!("gce://{project}/{zone}/{name}"),
            name,
            id: metadata.text("instance/id").await?,
            address: address_at(metadata, "instance/network-interfaces/0/ip").await?,
            zone: zone.to_owned(),
            region: region.to_owned(),
            account: project,
            dns_name: metadata.text("instance/hostname").await?,
            cloud: Cloud::Gce,
            endpoints,
        })
    }

    pub(crate) async fn metadata(&self) -> Result<Metadata, Error> {
        Metadata::open(self.cloud, &self.endpoints).await
    }
}

async fn address_at(metadata: &Metadata, path: &str) -> Result<IpAddr, Error> {
    metadata.text(path).await?.parse().map_err(|_| unexpected(path))
}

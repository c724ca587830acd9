//! What a control-plane machine attaches to itself: the volumes and the interface of its member.
//!
//! Nothing is ever taken from another machine. While the member's last one holds it, that is an
//! error, and the caller tries again.

use moorage_core::Json;
use moorage_engine::{CloudError, Fate};
use serde_json::json;

use crate::{
    Target,
    client::{Client, Patience, Reply, Request, Service, Transport},
};

/// One instance's attachments, made with its own credentials.
pub struct Attachments {
    client: Client,
    instance: String,
}

impl Attachments {
    pub fn new(target: &Target, region: &str, instance: &str) -> Result<Self, CloudError> {
        let wait = std::time::Duration::from_secs(10);
        let transport = Transport::new(target, Patience { lag: wait, release: wait })?;
        Ok(Self { client: Client::new(transport.into(), region)?, instance: instance.to_owned() })
    }

    /// Attaches it unless it is attached, and returns its device name, such as `/dev/xvdu`.
    pub async fn volume(&self, id: &str) -> Result<String, CloudError> {
        let volumes = self.send("DescribeVolumes", json!({"VolumeId": [id]})).await?;
        let held = volumes.items("volumeSet").iter().flat_map(|it| it.items("attachmentSet"));
        if let Some(attachment) = held.into_iter().find(|it| is_live(it)) {
            self.check_holder(id, attachment)?;
            return Ok(attachment.required("device")?.to_owned());
        }
        let instance = self.describe().await?;
        let taken = instance.texts("blockDeviceMapping", "deviceName");
        // EC2 counts /dev/sdu and /dev/xvdu as one.
        let is_free = |letter: &char| !taken.iter().any(|name| name.ends_with(*letter));
        let letter = ('u'..='z').chain('f'..='t').find(is_free).ok_or_else(|| {
            CloudError::new(Fate::Refused, format!("{} has no free device name", self.instance))
        })?;
        let device = format!("/dev/xvd{letter}");
        let request = json!({"VolumeId": id, "InstanceId": self.instance, "Device": device});
        self.send("AttachVolume", request).await?;
        Ok(device)
    }

    /// Attaches it unless it is attached, and returns its MAC address.
    pub async fn interface(&self, id: &str) -> Result<String, CloudError> {
        let found = json!({"NetworkInterfaceId": [id]});
        let found = self.send("DescribeNetworkInterfaces", found).await?;
        let interface = found.items("networkInterfaceSet").first().unwrap_or(&Json::Null);
        let address = interface.required("macAddress")?.to_owned();
        if let Some(attachment) = interface.get("attachment").filter(|it| is_live(it)) {
            self.check_holder(id, attachment)?;
            return Ok(address);
        }
        let instance = self.describe().await?;
        let taken = instance.items("networkInterfaceSet").iter();
        let last = taken.filter_map(|it| it.number("attachment.deviceIndex")).max().unwrap_or(0);
        let request =
            json!({"NetworkInterfaceId": id, "InstanceId": self.instance, "DeviceIndex": last + 1});
        self.send("AttachNetworkInterface", request).await?;
        Ok(address)
    }

    fn check_holder(&self, id: &str, attachment: &Json) -> Result<(), CloudError> {
        match attachment.text("instanceId").unwrap_or("another machine") {
            holder if holder == self.instance => Ok(()),
            holder => Err(CloudError::new(Fate::Refused, format!("{id} is attached to {holder}"))
                .hint("it comes free when that machine has ended")),
        }
    }

    async fn describe(&self) -> Result<Json, CloudError> {
        let reply = self.send("DescribeInstances", json!({"InstanceId": [self.instance]})).await?;
        let mut found =
            reply.items("reservationSet").iter().flat_map(|it| it.items("instancesSet"));
        found.next().cloned().ok_or_else(|| {
            CloudError::new(Fate::Refused, format!("EC2 does not list {} yet", self.instance))
        })
    }

    async fn send(&self, action: &'static str, parameters: Json) -> Result<Json, CloudError> {
        Ok(self.client.send(&Request::new(Service::Ec2, action, parameters)).await?)
    }
}

fn is_live(attachment: &Json) -> bool {
    attachment.text("status").is_some_and(|status| status != "detached")
}

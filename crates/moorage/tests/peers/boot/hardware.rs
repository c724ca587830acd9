//! What the clouds would do for a machine: give it the disks and links that the sandbox says it has.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    net::Ipv4Addr,
    path::{Path, PathBuf},
};

use moorage_testbed::{Machine, Network, blank_disk};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Cloud, Resource};

/// What the image has installed, as far as the agent asks. No archive can be reached.
const PACKAGES: &str = "apparmor conntrack iptables nfs-common unattended-upgrades";

pub struct Instance {
    pub machine: Machine,
    pub node_name: String,
    pub address: String,
    /// Of its metadata service.
    pub port: u16,
    /// The volumes and interfaces that have been plugged in since it was switched on.
    plugged: RefCell<BTreeSet<String>>,
}

impl Instance {
    /// The sandbox's one instance of `group`. The images of its disks are kept in `disks`.
    pub fn start(cloud: &Cloud, group: &str, network: &Network, disks: &Path) -> Self {
        let is_it = |it: &Resource| {
            tag(&it.body, "kops.k8s.io/instancegroup") == Some(group)
                && it.body["State"]["Name"] == "running"
                || it.body["labels"]["k8s-io-instance-group"] == group
                    && it.kind == "gcp.compute.instance"
        };
        let Resource { id, body, .. } = cloud.resources().into_iter().find(is_it).unwrap();
        let node_name = id.rsplit('/').next().unwrap().to_owned();
        let on_gce = body["networkInterfaces"][0]["networkIP"].as_str();
        let address = on_gce.or(body["PrivateIpAddress"].as_str()).unwrap().to_owned();
        let metadata = cloud.call(Method::POST, "_sandbox/metadata", Some(json!({"id": id})));

        let devices = match on_gce {
            Some(_) => gce_devices(&body),
            None if group == "control" => ebs_devices(cloud),
            None => vec!["/dev/xvdd".to_owned()],
        };
        let with_image = |device: String| {
            let image: PathBuf = disks.join(device.rsplit('/').next().unwrap());
            if !image.exists() {
                blank_disk(&image, 2).unwrap();
            }
            (device, image)
        };
        let disks: Vec<_> = devices.into_iter().map(with_image).collect();
        let machine = Machine::start(&node_name, network, &disks).unwrap();
        let stanza =
            "Package: %s\\nStatus: install ok installed\\nVersion: 1\\nArchitecture: all\\n\\n";
        let image =
            format!("mkdir -p /var/lib/dpkg; printf '{stanza}' {PACKAGES} >/var/lib/dpkg/status");
        machine.run(&image).unwrap();
        let port = port_of(metadata["url"].as_str().unwrap());
        Self { machine, node_name, address, port, plugged: RefCell::default() }
    }

    /// Does what DHCP would, and lends it its metadata service and `ports`.
    pub fn connect(&self, network: &Network, router: Ipv4Addr, ports: &[u16]) {
        self.plugged.take();
        network.plug(&self.machine, "eth0", None).unwrap();
        self.run(&format!(
            "ip link set eth0 up; ip address add {}/24 dev eth0; ip route add default via {router}",
            self.address
        ));
        for port in ports.iter().chain([&self.port]) {
            network.lend_port(&self.machine, *port).unwrap();
        }
    }

    /// On AWS a volume or an interface shows only once the machine has attached it.
    pub fn plug_attachments(&self, cloud: &Cloud, network: &Network) {
        for Resource { id, kind, body } in cloud.resources() {
            let name = id.rsplit('/').next().unwrap();
            let is_new = |attachment: &Value| {
                attachment["InstanceId"] == *self.node_name
                    && attachment["DeleteOnTermination"] == false
                    && self.plugged.borrow_mut().insert(id.clone())
            };
            if kind == "aws.ec2.network_interface" && is_new(&body["Attachment"]) {
                network.plug(&self.machine, "eth1", body["MacAddress"].as_str()).unwrap();
            } else if kind == "aws.ec2.volume" && is_new(&body["Attachments"][0]) {
                let nvme = format!("nvme-Amazon_Elastic_Block_Store_{}", name.replace('-', ""));
                self.run(&format!(
                    "mkdir -p /dev/disk/by-id; ln -s /dev/unattached/{name} /dev/disk/by-id/{nvme}"
                ));
            }
        }
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        self.machine.run(script).unwrap().trim().to_owned()
    }
}

fn gce_devices(instance: &Value) -> Vec<String> {
    let disks = instance["disks"].as_array().unwrap().iter().filter(|disk| disk["boot"] == false);
    disks
        .map(|disk| format!("/dev/disk/by-id/google-{}", disk["deviceName"].as_str().unwrap()))
        .collect()
}

fn ebs_devices(cloud: &Cloud) -> Vec<String> {
    let is_etcds = |it: &Resource| {
        it.kind == "aws.ec2.volume" && tag(&it.body, "Name").is_some_and(|it| it.contains(".etcd-"))
    };
    let volumes = cloud.resources().into_iter().filter(is_etcds);
    volumes.map(|it| format!("/dev/unattached/{}", it.body["VolumeId"].as_str().unwrap())).collect()
}

fn tag<'a>(body: &'a Value, key: &str) -> Option<&'a str> {
    body["Tags"].as_array()?.iter().find(|tag| tag["Key"] == key)?["Value"].as_str()
}

pub fn port_of(url: &str) -> u16 {
    url.trim_end_matches('/').rsplit(':').next().unwrap().parse().unwrap()
}

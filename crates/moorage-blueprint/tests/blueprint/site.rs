//! Blueprints of manifests, with made-up facts.

use moorage_blueprint::{Architecture, Blueprint, Disk, Facts, Machine, MemberFacts, Version};
use moorage_manifest::{File, Manifests, Role};

pub const SAMPLE: &str = include_str!("samples/cluster.yaml");

#[track_caller]
pub fn read(text: &str) -> Manifests {
    Manifests::read(&[File::new("cluster.yaml", text)]).unwrap()
}

#[track_caller]
pub fn blueprint(manifests: &Manifests, group: &str, version: Version) -> Blueprint {
    let members = manifests.groups.iter().filter(|group| *group.role == Role::ControlPlane);
    let members = members.zip(10..).map(|(group, number)| {
        let etcds = manifests.cluster.etcd_clusters.iter();
        let disks =
            etcds.map(|it| (it.name.to_string(), Disk::AwsVolume(format!("vol-{}", it.name))));
        let (address, interface) = ([10, 60, 64, number].into(), Some(format!("eni-{number}")));
        (group.name.to_string(), MemberFacts { address, interface, disks: disks.collect() })
    });
    let facts = Facts {
        uid: "7c9e6679-7425-40de-944b-e07fc1f90ae7".into(),
        version,
        architecture: Architecture::Amd64,
        build: "b".repeat(64),
        authority: "the authority's certificate".into(),
        checksums: [(
            "https://dl.k8s.io/release/v1.34.3/bin/linux/amd64/kubelet".into(),
            "c".repeat(64),
        )]
        .into(),
        api_addresses: Vec::new(),
        join_hosts: Vec::new(),
        api_names: vec!["api-web.elb.eu-west-1.amazonaws.com".into()],
        issuer: None,
        members: members.collect(),
    };
    Blueprint::of(manifests, manifests.group(group).unwrap(), &facts).unwrap()
}

pub fn machine() -> Machine {
    Machine {
        node_name: "i-0a1b2c3d4e5f60718".into(),
        address: [10, 60, 64, 10].into(),
        provider_id: "aws:///eu-west-1a/i-0a1b2c3d4e5f60718".into(),
    }
}

//! What is read where little is written.

use std::time::Duration;

use moorage_manifest::*;

use crate::sample::{Sample, aws, gce};

const KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f me";

pub fn credential(name: &str) -> String {
    let head = "apiVersion: kops.k8s.io/v1alpha2\nkind: SSHCredential";
    format!("{head}\nmetadata: {{name: {name}}}\nspec:\n  publicKey: |\n    {KEY}")
}

fn subnet_ranges(sample: &Sample) -> Vec<String> {
    sample.read().cluster.subnets.iter().map(|it| it.cidr.as_ref().unwrap().to_string()).collect()
}

fn pod_and_service_ranges(sample: &Sample) -> String {
    let network = sample.read().cluster.network;
    format!("{} {}", network.pod_cidr.unwrap(), network.service_cidr)
}

fn disk(volume: &Volume) -> (u32, &str, Option<u32>, Option<u32>, bool) {
    let (iops, rate) = (volume.iops.as_deref().copied(), volume.throughput.as_deref().copied());
    (*volume.size_gb, &volume.kind, iops, rate, *volume.encrypted)
}

#[test]
fn a_bare_cluster_on_aws_has_kops_s_defaults() {
    let manifests = aws().read();
    let (cluster, workers) = (&manifests.cluster, manifests.group("workers").unwrap());
    assert_eq!(manifests.warnings, []);
    assert_eq!(
        (&**cluster.region, &**cluster.api.public_name),
        ("eu-west-1", "api.web.example.com")
    );
    assert_eq!((*cluster.networking, *cluster.dns.kind), (Networking::Kubenet, DnsKind::Public));
    assert_eq!(pod_and_service_ranges(&aws()), "100.96.0.0/11 100.64.0.0/13");
    assert_eq!(*cluster.node_port_range, 30000..=32767);
    assert!(*cluster.addons.node_termination_handler.as_ref().unwrap().queue_mode);
    assert!(*cluster.addons.ebs_csi_driver && !*cluster.addons.pd_csi_driver);
    let etcd = &cluster.etcd_clusters[0].members[0].volume;
    assert_eq!(disk(etcd), (20, "gp3", Some(3000), Some(125), false));
    assert_eq!(disk(&workers.root_volume), (128, "gp3", Some(3000), Some(125), true));
    assert_eq!(
        (*workers.min_size, *workers.max_size, &**workers.machine_type),
        (2, 2, "t3.medium")
    );
    assert_eq!(manifests.subnets_of(workers).map(|it| &**it.name).collect::<Vec<_>>(), ["inner"]);
    assert_eq!((&**workers.zones[0], *workers.associate_public_ip), ("eu-west-1a", false));
    assert_eq!(*workers.aws.http_tokens, HttpTokens::Required);
}

#[test]
fn a_bare_cluster_on_gce_has_kops_s_defaults() {
    let manifests = gce().read();
    let (cluster, control) = (&manifests.cluster, manifests.group("control").unwrap());
    assert_eq!(subnet_ranges(&gce()), ["10.0.16.0/20"]);
    assert!(cluster.addons.node_termination_handler.is_none() && *cluster.addons.pd_csi_driver);
    assert_eq!(disk(&cluster.etcd_clusters[0].members[0].volume), (20, "pd-ssd", None, None, true));
    assert_eq!(disk(&control.root_volume), (64, "pd-standard", None, None, true));
    assert_eq!(
        (*control.min_size, *control.max_size, &**control.machine_type),
        (1, 1, "e2-medium")
    );
    assert!(*control.associate_public_ip);
}

#[test]
fn a_default_is_placed_at_the_block_around_it() {
    let group = aws().workers("minSize: 5").read_workers();
    assert_eq!((group.min_size.is_default, group.min_size.place.line), (false, 38));
    assert_eq!(
        (group.max_size.is_default, group.max_size.place.line, *group.max_size),
        (true, 36, 5)
    );
}

#[test]
fn aws_subnets_are_cut_from_the_vpc_in_order_of_zone() {
    let sample = aws()
        .replace("  networkCIDR: 10.60.0.0/16\n", "")
        .replace(", cidr: 10.60.64.0/18", "")
        .replace(", cidr: 10.60.0.0/21", "")
        .replace("subnets:\n", "subnets:\n  - {name: b, zone: eu-west-1b, type: Private}\n");
    assert_eq!(subnet_ranges(&sample), ["172.20.128.0/18", "172.20.64.0/18", "172.20.0.0/21"]);
}

#[test]
fn assigned_ranges_avoid_written_ones() {
    let sample = aws().replace(", cidr: 10.60.0.0/21", "");
    assert_eq!(subnet_ranges(&sample), ["10.60.64.0/18", "10.60.128.0/20"]);
    let aliased = gce().cluster("networking: {gce: {}}");
    assert_eq!(subnet_ranges(&aliased), ["10.0.32.0/19"]);
    assert_eq!(pod_and_service_ranges(&aliased), "10.4.0.0/14 10.1.0.0/16");
    let partly = aliased.cluster("podCIDR: 10.0.0.0/14");
    assert_eq!(pod_and_service_ranges(&partly), "10.0.0.0/14 10.4.0.0/16");
    assert_eq!(subnet_ranges(&partly), ["10.5.0.0/19"]);
}

#[test]
fn a_shared_subnet_may_leave_its_range_and_zone_to_the_cloud() {
    let sample = aws()
        .replace("networkCIDR: 10.60.0.0/16", "networkID: vpc-1")
        .replace("cidr: 10.60.64.0/18", "id: subnet-1")
        .replace(
            "zone: eu-west-1a, type: Utility, cidr: 10.60.0.0/21",
            "type: Utility, id: subnet-2",
        );
    let cluster = sample.read().cluster;
    assert!(cluster.network.cidr.is_none() && cluster.subnets.iter().all(|it| it.cidr.is_none()));
    assert!(cluster.subnets[1].zone.is_none());
}

#[test]
fn an_ipv6_part_is_numbered_in_hexadecimal() {
    let sample = aws()
        .replace("cidr: 10.60.64.0/18", "ipv6CIDR: '/64#1a'")
        .cluster("nonMasqueradeCIDR: ::/0\nnetworking: {cni: {}}");
    let cluster = sample.read().cluster;
    let part = **cluster.subnets[0].ipv6_cidr.as_ref().unwrap();
    let within = |vpc: &str| part.within(vpc.parse().unwrap()).map(|range| range.to_string());
    assert_eq!(within("2001:db8:0:100::/56").as_deref(), Some("2001:db8:0:11a::/64"));
    assert_eq!(within("2001:db8:0:100::/60"), None);
    assert!(cluster.is_ipv6_only() && cluster.subnets[0].cidr.is_none());
    assert_eq!(cluster.network.service_cidr.to_string(), "fd00:5e4f:ce::/108");
}

#[test]
fn one_warning_names_every_line_that_it_is_about() {
    let volume = |device| format!("- {{device: {device}, size: 9, type: pd-ssd, iops: 3000}}");
    let volumes = ["/dev/sdb", "/dev/sdc", "/dev/sdd"].map(volume).join("\n");
    let warnings = gce().workers(&format!("volumes:\n{volumes}")).read().warnings;
    let [warning] = &warnings[..] else { panic!("{warnings:#?}") };
    let first = warning.place.as_ref().unwrap().line;
    let others = format!("takes none (also on lines {}, {})", first + 1, first + 2);
    assert!(warning.message.ends_with(&others), "{warning:?}");
}

#[test]
fn a_figure_that_the_disk_does_not_take_is_dropped_with_a_warning() {
    let sample = gce().workers("rootVolumeType: pd-balanced\nrootVolumeIops: 3000");
    sample.warns("rootVolumeIops", "is not sent: a `pd-balanced` disk takes none");
    assert!(sample.read_workers().root_volume.iops.is_none());
    let hyper = sample.replace("pd-balanced", "hyperdisk-balanced").read_workers();
    assert_eq!(disk(&hyper.root_volume), (128, "hyperdisk-balanced", Some(3000), None, true));
}

#[test]
fn a_group_s_warm_pool_lies_over_the_cluster_s() {
    let sample = aws().cluster("warmPool: {maxSize: 4, enableLifecycleHook: true}");
    let pool =
        sample.clone().workers("warmPool: {minSize: 1}").read_workers().aws.warm_pool.unwrap();
    assert_eq!(
        (*pool.min_size, *pool.max_size.unwrap(), *pool.enable_lifecycle_hook),
        (1, 4, true)
    );
    assert!(sample.read().group("control").unwrap().aws.warm_pool.is_none());
    assert!(sample.workers("warmPool: {maxSize: 0}").read_workers().aws.warm_pool.is_none());
}

#[test]
fn durations_and_amounts_are_understood() {
    let needs = "mixedInstancesPolicy: {instanceRequirements: {cpu: {min: 2}, memory: {max: 4Gi}}}";
    let group = aws().workers("maxInstanceLifetime: 48h20m").workers(needs).read_workers().aws;
    assert_eq!(*group.max_instance_lifetime.unwrap(), Duration::from_secs(174_000));
    let needs = group.mixed_instances.unwrap().requirements.unwrap();
    assert_eq!((*needs.min_cpus, *needs.max_memory_mib.unwrap()), (2, 4096));
}

#[test]
fn an_empty_key_name_is_not_a_missing_one() {
    let key = |lines| aws().cluster(lines).read().cluster.ssh_key.value;
    assert_eq!(key(""), SshKey::Credential);
    assert_eq!(key("sshKeyName: ''"), SshKey::None);
    assert_eq!(key("sshKeyName: my key"), SshKey::Named("my key".into()));
}

#[test]
fn a_credential_is_decoded() {
    let key = aws().and(&credential("admin")).read().ssh_keys.remove(0);
    assert_eq!((&**key.public_key, key.blob.len()), (KEY, 51));
}

#[test]
fn a_gossip_name_has_no_dns() {
    let sample = gce().replace("shop.example.com", "shop.k8s.local");
    sample.warns("spec:", "is taken as `None`");
    let cluster = sample.read().cluster;
    assert!(*cluster.dns.kind == DnsKind::None && cluster.addons.external_dns.is_none());
}

#[test]
fn a_label_is_made_fit_for_gce_with_a_warning() {
    let sample = gce().workers("cloudLabels: {Cost/Centre: R&D}");
    sample.warns("Cost/Centre", "sent as `cost-centre=r-d`");
    assert_eq!(*sample.read_workers().cloud_labels["cost-centre"], "r-d");
}

#[test]
fn a_taint_with_no_known_effect_is_dropped_with_a_warning() {
    let tainted = gce().workers("taints: ['a=b:c']");
    assert!(tainted.read().warnings.iter().any(|it| it.message.contains("taint `a` is left out")));
    assert!(tainted.read_workers().taints.is_empty());
}

#[test]
fn karpenter_takes_the_termination_handler_s_place() {
    let lines = "karpenter: {enabled: true}\niam: {useServiceAccountExternalPermissions: true}";
    let addons = aws().cluster(lines).read().cluster.addons;
    assert!(*addons.karpenter && addons.node_termination_handler.is_none());
}

//! What is refused. Each mistake gives one error, at its own line.

use moorage_manifest::{File, Manifests};

use crate::{
    defaults::credential,
    sample::{Sample, aws, gce},
};

const MEMBER: &str = "    - {name: a, instanceGroup: control}\n";

/// Each row is a line to add, ` => `, and words of the error.
fn refuses_each(add: impl Fn(&str) -> Sample, rows: &str) {
    for row in rows.lines().map(str::trim).filter(|row| !row.is_empty()) {
        let (line, words) = row.split_once(" => ").unwrap();
        add(line).is_refused(line, words);
    }
}

#[test]
fn every_error_is_reported_at_once_in_order() {
    let sample = aws()
        .replace("type: Public", "type: public")
        .replace("198.51.100.7/32", "198.51.100.7")
        .cluster("sshKeyName: a\nsshKeyName: b")
        .workers("minSize: two\nsubnets: [nowhere]");
    let lines: Vec<_> = sample.errors().iter().map(|it| it.place.as_ref().unwrap().line).collect();
    assert_eq!(lines, [10, 11, 17, 40, 41]);
}

#[test]
fn a_cluster_s_mistakes_on_aws() {
    refuses_each(
        |line| aws().cluster(line),
        r#"
        nodePortAccess: 10.0.0.0/8 => takes a list here, not text
        nodePortAccess: [10.0.0.1/8] => `10.0.0.0/8`, or the one address, `10.0.0.1/32`
        nodePortAccess: [010.0.0.0/8] => write a range such as
        nodePortAccess: [""] => has an empty entry
        kubelet: {maxPods: "50"} => takes a whole number here, not quoted text
        kubelet: {maxPods: 050} => leading zeros
        certManager: {enabled: "true"} => takes true or false
        kubernetesVersion: latest => such as `1.34.3`
        configBase: s3://bucket/* => without `*`
        networkID: vpc-1&Action=Delete => starts with `vpc-`
        additionalNetworkCIDRs: [10.60.128.0/17] => overlaps `networkCIDR`
        nonMasqueradeCIDR: 10.60.128.0/17 => overlaps `networkCIDR`
        podCIDR: 192.168.0.0/16 => is outside `nonMasqueradeCIDR` (100.64.0.0/10, by default)
        kubeAPIServer: {serviceNodePortRange: 9-1} => range of ports
        networking: {calico: {}, cilium: {}} => keep one
        networking: {weave: {}} => not supported
        networking: {gce: {}} => not supported on AWS
        networking: {cilium: {etcdManaged: true}} => named `cilium`
        egressProxy: {httpProxy: {host: proxy}} => machines would bypass the proxy
        iam: {legacy: true} => set it to false
        iam: {permissionsBoundary: boundary} => write an ARN
        iam: {serviceAccountExternalPermissions: [{name: a, namespace: b}]} => grants nothing
        additionalPolicies: {node: "[{"} => is not JSON
        additionalPolicies: {node: '[{"Action": "*"}]'} => no `Effect`
        externalPolicies: {nodes: []} => did you mean `node`?
        serviceAccountIssuerDiscovery: {enableAWSOIDCProvider: true} => needs a bucket
        serviceAccountIssuerDiscovery: {discoveryStore: "s3://a.b/c"} => no dot
        awsLoadBalancerController: {enabled: true} => needs cert-manager
        karpenter: {enabled: true} => needs a role
        cloudConfig: {awsEBSCSIDriver: {enabled: false}} => cannot be false
        cloudConfig: {spotinstProduct: Linux} => Spotinst is not supported
        cloudLabels: {kubernetes.io/cluster/other: owned} => says whose a resource is
        cloudLabels: {moorage-cluster: other} => says whose a resource is
        sysctlParameters: [fs.pipe-user-pages-soft] => `NAME=VALUE`
        hooks: [{name: a}] => `hooks.manifest` is missing
        containerRuntime: docker => write `containerd`
        warmPool: {minSize: 3, maxSize: 2} => less than `minSize`
        "#,
    );
}

#[test]
fn a_load_balancer_s_mistakes() {
    refuses_each(
        |line| aws().replace("type: Public", line),
        "
        class: Classic => classic load balancers are not made
        type: internal => did you mean `Internal`?
        sslPolicy: strict => needs an `sslCertificate`
        subnets: [{name: outter}] => did you mean `outer`?
        subnets: [{name: outer, privateIPv4Address: 10.60.0.9}] => only an internal
        securityGroupOverride: default => starts with `sg-`
        accessLog: {bucketPrefix: logs} => `api.loadBalancer.accessLog.bucket` is missing
        ",
    );
}

#[test]
fn a_subnet_s_mistakes() {
    refuses_each(
        |line| aws().replace("  etcdClusters:", &format!("  - {line}\n  etcdClusters:")),
        "
        {name: c, zone: eu-west-1b, type: Utility, cidr: 10.60.4.0/24} => overlaps the subnet `outer`
        {name: c, zone: eu-west-1b, type: Utility, cidr: 10.61.0.0/24} => is outside `networkCIDR`
        {name: c, zone: us-east-1b, type: Utility} => one region
        {name: c, type: Utility} => `subnets.zone` is missing
        {name: outer, zone: eu-west-1b, type: Utility} => declared twice
        {name: c, zone: eu-west-1b, type: DualStack} => for IPv6 clusters
        {name: c, zone: eu-west-1b, type: Utility, egress: nat-1} => is for private subnets
        {name: c, zone: eu-west-1b, type: Private, egress: vpn-1} => write `External`, or an id
        {name: c, zone: eu-west-1b, type: Utility, ipv6CIDR: '/200#1'} => write an IPv6 range
        ",
    );
    let twice = aws()
        .replace("/18}", "/18, ipv6CIDR: '/60#1'}")
        .replace("/21}", "/21, ipv6CIDR: '/64#1f'}");
    twice.is_refused("outer", "overlaps that of the subnet `inner`");
}

#[test]
fn a_group_s_mistakes_on_aws() {
    refuses_each(
        |line| aws().workers(line),
        r#"
        subnets: [iner] => the cluster has no subnet `iner` (did you mean `inner`?)
        subnets: [inner, outer] => mixes public and private
        zones: [eu-west-1b] => those of its `subnets`
        minSize: -1 => from 0 to
        rootVolumeType: st1 => write `gp3`
        rootVolumeThroughput: 900 => at most 750
        volumes: [{device: /dev/xvdd}] => `volumes.size` is missing
        volumes: [{device: d, size: 1, encrypted: false, key: k}] => not encrypted
        maxPrice: cheap => dollars an hour
        maxInstanceLifetime: 1h => from `24h`
        instanceMetadata: {httpPutResponseHopLimit: 65} => from 1 to 64
        mixedInstancesPolicy: {onDemandAboveBase: 101} => from 0 to 100
        suspendProcesses: [AzRebalance] => did you mean `AZRebalance`?
        iam: {profile: nodes} => instance-profile/NAME
        manager: Karpenter => which is off
        volumeMounts: [{device: /d, path: /data, filesystem: fat32}] => `ext4`
        nodeLabels: {a/b/c: d} => `DOMAIN/NAME`
        taints: ["a b:NoSchedule"] => `DOMAIN/NAME`
        additionalUserData: [{name: 'a"', type: text/cloud-config, content: b}] => no quote
        "#,
    );
    aws().workers("minSize: 3\nmaxSize: 2").is_refused("maxSize", "less than `minSize`");
    aws().workers("warmPool: {}\nmaxPrice: '1'").is_refused("maxPrice", "warm pool");
    aws().replace("Master", "Master\n  maxSize: 3").is_refused("maxSize", "must be 1");
    aws().replace("kops.k8s.io/cluster", "spotinst.io/hybrid").is_refused("spotinst", "Spotinst");
}

#[test]
fn mistakes_on_gce() {
    refuses_each(
        |line| gce().cluster(line),
        "
        sshAccess: [pl-1] => prefix lists are for AWS
        topology: {bastion: {loadBalancer: {type: Internal}}} => has no load balancer
        networkID: a/b/c => `PROJECT/NETWORK`
        networking: {amazonvpc: {}} => not supported on GCE
        api: {loadBalancer: {sslCertificate: x}} => not supported on GCE
        cloudLabels: {team: a, Team: b} => spells the same
        cloudLabels: {K8s.io/cluster-name: other} => says whose a resource is
        ",
    );
    gce().replace("  project: acme-prod\n", "").is_refused("spec:", "`project` is missing");
    gce().replace("acme-prod", "acme/../other").is_refused("project", "the project's id");
    gce().replace("europe-west4-b", "us-east1-b").is_refused("us-east1-b", "the cluster's region");
    gce().replace("west4-a]", "west4-a, europe-west4-b]").is_refused("west4-a", "spans zones");
    gce().workers("tenancy: dedicated").is_refused("tenancy", "not supported on GCE");
    gce().replace("gce", "azure").is_refused("azure", "`aws` and `gce` alone");
    let aliased = gce().cluster("networking: {gce: {}}\npodCIDR: 10.80.0.0/17");
    aliased
        .clone()
        .cluster("serviceClusterIPRange: 10.80.1.0/24")
        .is_refused("service", "`podCIDR`");
    aliased
        .replace("Public}", "Public, cidr: 10.80.0.0/24}")
        .is_refused("/24", "overlaps `podCIDR`");
}

#[test]
fn etcd_needs_an_odd_number_of_members_one_in_each_control_plane_group() {
    let second = "apiVersion: kops.k8s.io/v1alpha2\nkind: InstanceGroup\n\
                  metadata: {name: second}\nspec: {role: Master, subnets: [inner]}";
    let two = format!("{MEMBER}    - {{name: b, instanceGroup: second}}\n");
    aws().and(second).replace(MEMBER, &two).is_refused("etcdMembers", "has 2 members");
    aws().and(second).is_refused("second", "no member of the etcd cluster `main`");
    aws().replace("Group: control", "Group: contorl").is_refused("contorl", "mean `control`?");
    aws().replace("Group: control", "Group: workers").is_refused("workers", "cannot run in");
    aws().replace("name: main", "name: events").is_refused("etcdClusters", "named `main`");
}

#[test]
fn objects_are_of_one_cluster_and_each_is_there_once() {
    aws().replace("cluster: web", "cluster: other").is_refused("other", "labelled for the cluster");
    let parts: Vec<_> = aws().0.split("---\n").map(str::to_owned).collect();
    aws().and(&parts[1]).is_refused("control", "declared twice: also at cluster.yaml:24");
    let unlabelled = parts[1].replace("control", "workers").replace("Master", "Node");
    aws().and(&unlabelled).is_refused("workers", "declared twice");
    aws().and(&parts[0].replace("web.", "other.")).is_refused("other", "a second cluster");
    aws().replace("v1alpha2", "v1alpha3").is_refused("v1alpha3", "cannot be read");
    aws().replace("kind: InstanceGroup", "kind: Instancegroup").is_refused("kind", "did you mean");
}

#[test]
fn a_cluster_without_its_groups_is_only_partial() {
    let alone = Sample(aws().0.split("---\n").next().unwrap().to_owned());
    alone.is_refused("web.example.com", "has no instance groups");
    assert!(Manifests::read_partial(&[alone.file()]).unwrap().groups.is_empty());
    let faulty = aws().workers("subnets: [nowhere]");
    assert_eq!(Manifests::read_partial(&[faulty.file()]).unwrap_err(), faulty.errors());
}

#[test]
fn errors_name_their_own_files() {
    let errors = Manifests::read(&[File::new("b", "]"), File::new("a", "\n]")]).unwrap_err();
    let places: Vec<_> = errors.iter().map(|it| it.place.as_ref().unwrap().to_string()).collect();
    assert_eq!(places, ["a:2", "b:1"]);
}

#[test]
fn a_key_must_be_public_whole_and_the_only_one() {
    let with_key = aws().and(&credential("admin"));
    with_key.clone().replace("HR4f me", "me").is_refused("spec:", "not an SSH public key");
    let private = with_key.clone().replace("ssh-ed25519", "-----BEGIN hunter2");
    assert!(!format!("{:?}", private.errors()).contains("hunter2"));
    with_key.clone().and(&credential("spare")).is_refused("spare", "takes one SSH key");
    with_key.cluster("sshKeyName: mine").warns("admin", "`sshKeyName` at");
}

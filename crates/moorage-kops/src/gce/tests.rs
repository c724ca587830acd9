//! What the model declares before anything is known of the cloud.

use moorage_core::{Desired, Value};
use moorage_engine::{Evaluation, Goal, Source, World};
use moorage_manifest::{File, Manifests};

use crate::Kops;

const CLUSTER: &str = "
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: lab.k8s.local}
spec:
  cloudProvider: gce
  project: acme
  kubernetesVersion: 1.34.3
  api: {dns: {}}
  networking: {cni: {}}
  subnets: [{name: main, type: Public, region: europe-west4, cidr: 10.1.0.0/20}]
  etcdClusters: [{name: main, etcdMembers: [{name: a, instanceGroup: control}]}]
";

fn group(name: &str, role: &str) -> String {
    format!(
        "---\napiVersion: kops.k8s.io/v1alpha2\nkind: InstanceGroup\n\
         metadata: {{name: {name}, labels: {{kops.k8s.io/cluster: lab.k8s.local}}}}\n\
         spec: {{role: {role}, subnets: [main], zones: [europe-west4-a]}}\n"
    )
}

struct Model(Evaluation);

impl Model {
    /// Each edit replaces a piece of the cluster's text.
    fn of(edits: &[(&str, &str)], more_groups: &[(&str, &str)]) -> Self {
        let mut text = edits.iter().fold(CLUSTER.to_owned(), |text, (from, to)| {
            assert!(text.contains(from), "{from}");
            text.replace(from, to)
        });
        let groups = [("control", "Master"), ("nodes", "Node")].iter().chain(more_groups);
        text.extend(groups.map(|(name, role)| group(name, role)));
        let manifests = Manifests::read(&[File::new("lab.yaml", text)]).unwrap();
        let evaluation = Kops::new(manifests).evaluate(&World::default(), Goal::Everything);
        assert_eq!(evaluation.errors, []);
        Self(evaluation)
    }

    /// With more lines in the cluster's `spec`.
    fn with(lines: &str) -> Self {
        Self::of(&[("project: acme", &format!("project: acme\n  {lines}"))], &[])
    }

    fn addresses(&self, start: &str) -> Vec<&str> {
        let all = self.0.desired.iter().map(|desired| desired.address.as_str());
        let mut matching: Vec<_> = all.filter(|address| address.starts_with(start)).collect();
        matching.sort_unstable();
        matching
    }

    #[track_caller]
    fn at(&self, address: &str) -> &Desired {
        let found = self.0.desired.iter().find(|desired| desired.address.as_str() == address);
        found.unwrap_or_else(|| panic!("no {address} in {:#?}", self.addresses("")))
    }

    #[track_caller]
    fn texts(&self, address: &str, path: &str) -> Vec<&str> {
        self.at(address).declared.fields.get(path).map(Value::texts).unwrap_or_default()
    }
}

#[test]
fn an_empty_access_list_opens_nothing() {
    let model = Model::with("sshAccess: []\n  kubernetesApiAccess: []");
    for rule in model.addresses("firewall") {
        assert_eq!(model.texts(rule, "source_ranges"), [""; 0], "{rule}");
        assert_ne!(model.texts(rule, "source_tags"), [""; 0], "{rule}");
        assert_ne!(model.texts(rule, "target_tags"), [""; 0], "{rule}");
    }
}

#[test]
fn each_family_of_addresses_has_a_rule_of_its_own_that_cites_its_line() {
    let model = Model::with("sshAccess:\n  - 192.0.2.0/24\n  - 2001:db8::/32");
    let [v4, v6] =
        [r#"firewall["ssh-external-to-node"]"#, r#"firewall["ssh-external-to-node-ipv6"]"#];
    assert_eq!(model.texts(v4, "source_ranges"), ["192.0.2.0/24"]);
    assert_eq!(model.texts(v6, "source_ranges"), ["2001:db8::/32"]);
    assert!(model.at(v6).place_of("source_ranges").to_string().starts_with("lab.yaml:10"));
}

#[test]
fn workers_reach_the_api_and_the_join_service_and_only_members_reach_etcd() {
    let model = Model::of(&[], &[]);
    let open = model.texts(r#"firewall["node-to-master"]"#, "allow");
    let ports = ["443", "3988", "4001", "2380", "4002", "2381"];
    assert_eq!(ports.map(|port| open.contains(&port)), [true, true, false, false, false, false]);
    let among_members = model.texts(r#"firewall["master-to-master"]"#, "allow");
    assert_eq!(among_members, ["tcp", "udp", "icmp", "esp", "ah", "sctp"]);
}

#[test]
fn a_bastion_is_the_only_way_in_by_ssh() {
    let access = ("project: acme", "project: acme\n  sshAccess: [192.0.2.0/24]");
    let model = Model::of(&[access], &[("door", "Bastion")]);
    assert_eq!(model.addresses(r#"firewall["ssh"#), [r#"firewall["ssh-external-to-bastion"]"#]);
    assert_eq!(model.addresses(r#"firewall["bastion"#).len(), 2);
}

#[test]
fn only_the_control_plane_is_granted_anything() {
    let model = Model::of(&[], &[("door", "Bastion")]);
    let grants =
        model.0.desired.iter().filter(|desired| desired.kind.as_str().ends_with("_member"));
    let members: Vec<_> = grants.filter_map(|grant| grant.declared.fields.text("member")).collect();
    assert_eq!(
        members,
        ["serviceAccount:control-plane-lab-k8s-local@acme.iam.gserviceaccount.com"; 5]
    );
}

#[test]
fn a_given_account_is_used_as_it_is() {
    let model = Model::with("cloudConfig: {gceServiceAccount: default}");
    assert_eq!(model.addresses("account"), [""; 0]);
}

#[test]
fn a_private_subnet_gets_a_nat_unless_its_egress_is_external() {
    let routers = |kind| Model::of(&[("type: Public", kind)], &[]).addresses("router").len();
    assert_eq!(
        ["type: Public", "type: Private", "type: Private, egress: External"].map(routers),
        [0, 2, 0]
    );
}

#[test]
fn what_belongs_to_a_hosts_network_is_made_in_the_hosts_project() {
    let model = Model::with("networkID: host-project/net");
    assert_eq!(model.addresses("network"), [""; 0]);
    let project = |address| model.texts(address, "project");
    assert_eq!(project(r#"subnet["main"]"#), ["host-project"]);
    assert_eq!(project(r#"firewall["node-to-node"]"#), ["host-project"]);
    assert_eq!(project(r#"group["control"].internal_address"#), ["acme"]);
}

#[test]
fn api_servers_of_their_own_alone_face_outwards() {
    let model =
        Model::of(&[("{dns: {}}", "{loadBalancer: {type: Public}}")], &[("front", "APIServer")]);
    let groups = |service| {
        let links = model.texts(service, "backends").into_iter();
        links
            .filter_map(|link| link.split_once("/instanceGroups/a-")?.1.split('-').next())
            .collect::<Vec<_>>()
    };
    assert_eq!(groups("api.public.backend_service"), ["front"]);
    assert_eq!(groups("api.internal.backend_service"), ["control", "front"]);
    assert_eq!(groups("api.join.backend_service"), ["control"]);
}

#[test]
fn a_disk_is_sent_only_the_figures_that_its_type_takes() {
    let iops = |kind: &str| {
        let member = format!("instanceGroup: control, volumeType: {kind}, volumeIops: 3000");
        let model = Model::of(&[("instanceGroup: control", &member)], &[]);
        model.at(r#"etcd["main"].member["a"]"#).declared.fields.int("provisioned_iops")
    };
    assert_eq!(["pd-balanced", "hyperdisk-balanced"].map(iops), [None, Some(3000)]);
}

#[test]
fn labels_cite_the_line_of_cloud_labels() {
    let model = Model::with("cloudLabels: {team: shop}");
    for address in [r#"etcd["main"].member["a"]"#, r#"group["control"].internal_address"#] {
        assert_eq!(model.at(address).place_of("labels").line, 8, "{address}");
    }
}

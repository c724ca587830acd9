//! Clusters of a hundred resources each, to plant in a sandbox. Every other one is gone.

use serde_json::{Value, json};

const PER_CLUSTER: usize = 100;

pub struct Crowd {
    pub cloud: &'static str,
    pub audit: [&'static str; 2],
    /// Each resource of the cluster with this number, which lives or not.
    cluster: fn(usize, bool) -> Vec<(String, Value)>,
}

pub const GOOGLE: Crowd =
    Crowd { cloud: "Google Cloud", audit: ["audit", "--project=crowd"], cluster: on_gke };
pub const AWS: Crowd =
    Crowd { cloud: "AWS", audit: ["audit", "--region=eu-west-1"], cluster: on_aws };

impl Crowd {
    /// As the sandbox takes them, and how many are leftovers.
    pub fn of_size(&self, size: usize) -> (Value, usize) {
        let clusters = size / PER_CLUSTER;
        let all = (0..clusters).flat_map(|number| (self.cluster)(number, number % 2 == 0));
        (
            all.map(|(id, body)| json!({"id": id, "body": body})).collect(),
            clusters / 2 * PER_CLUSTER,
        )
    }
}

/// Twenty load balancers of four parts each, and twenty disks, less one for the cluster itself.
fn on_gke(number: usize, lives: bool) -> Vec<(String, Value)> {
    let id = |path: String| format!("projects/crowd/{path}");
    let link = |path: String| format!("https://www.googleapis.com/compute/v1/{}", id(path));
    let (name, short_id) = (format!("cluster-{number}"), format!("{number:08x}"));
    let network = link("global/networks/default".to_owned());
    let mut all = Vec::new();
    for service in 0..20 {
        let balancer = format!("a{number:015x}{service:016x}");
        let description = json!({"kubernetes.io/service-name": format!("default/web-{service}")});
        let regional = |collection| format!("regions/europe-west4/{collection}/{balancer}");
        let check = format!("global/httpHealthChecks/{balancer}");
        let targets = [format!("gke-{name}-{short_id}-node")];
        let parts = [
            (regional("forwardingRules"), json!({"target": link(regional("targetPools"))})),
            (regional("targetPools"), json!({"healthChecks": [link(check.clone())]})),
            (check, json!({})),
            (
                format!("global/firewalls/k8s-fw-{balancer}"),
                json!({"network": network, "targetTags": targets}),
            ),
        ];
        all.extend(parts.map(|(path, mut body)| {
            body["description"] = description.to_string().into();
            (id(path), body)
        }));

        let volume = format!("pvc-{number}-{service}");
        let description = json!({
            "kubernetes.io/created-for/pv/name": volume,
            "kubernetes.io/created-for/pvc/name": format!("data-{service}"),
            "kubernetes.io/created-for/pvc/namespace": "default",
        });
        let labels =
            json!({"goog-k8s-cluster-name": name, "goog-k8s-cluster-location": "europe-west4"});
        let disk = json!({"description": description.to_string(), "labels": labels});
        all.push((id(format!("zones/europe-west4-a/disks/{volume}")), disk));
    }
    if lives {
        let cluster =
            json!({"id": format!("{short_id:0<64}"), "networkConfig": {"network": network}});
        all[PER_CLUSTER - 1] = (id(format!("locations/europe-west4/clusters/{name}")), cluster);
    }
    all
}

/// Ten security groups, and volumes and snapshots. In a living cluster, one is a machine.
fn on_aws(number: usize, lives: bool) -> Vec<(String, Value)> {
    let name = format!("cluster-{number}.example.com");
    let resource = |index: usize| {
        let (sort, prefix, mut body, tag) = match index {
            0..10 => {
                let group = json!({"GroupName": format!("k8s-elb-a{number:015x}{index:016x}")});
                ("security-group", "sg", group, "Name")
            }
            10 if lives => ("instance", "i", json!({}), "kops.k8s.io/instancegroup"),
            _ if index < 70 => {
                ("volume", "vol", json!({"Size": 8}), "kubernetes.io/created-for/pv/name")
            }
            _ => ("snapshot", "snap", json!({}), "CSIVolumeSnapshotName"),
        };
        body["Tags"] = json!([
            {"Key": "KubernetesCluster", "Value": name},
            {"Key": format!("kubernetes.io/cluster/{name}"), "Value": "owned"},
            {"Key": tag, "Value": format!("web-{index}")},
        ]);
        let account = if sort == "snapshot" { "" } else { "123456789012" };
        (format!("arn:aws:ec2:eu-west-1:{account}:{sort}/{prefix}-{number:09x}{index:08x}"), body)
    };
    (0..PER_CLUSTER).map(resource).collect()
}

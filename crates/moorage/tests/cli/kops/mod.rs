//! kOps manifests, given to `apply` and its kin or kept in the store by kOps's commands.

mod backups;
mod cycle;
mod deleting;
mod drafting;
mod editing;
mod exporting;
mod files;
mod sharing;
mod storing;

use crate::harness::{Run, Site};

/// The cluster of the GCE example.
const NAME: &str = "harbour.k8s.local";
const STORED: &str = ".moorage/_moorage/harbour.k8s.local/manifests.json";

const SSH_KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g me@desk";

const SPARE_GROUP: &str = "\
# For busy days.
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: spare
  labels:
    kops.k8s.io/cluster: harbour.k8s.local
spec:
  role: Node
  image: ubuntu-os-cloud/ubuntu-2404-noble-amd64-v20260615
  minSize: 1
  maxSize: 1
  subnets: [main]
  zones: [europe-west4-b]
";

/// The GCE example in the store, and not yet in the cloud.
fn stored() -> Site {
    let site = Site::manifest("gce");
    site.write("spare.txt", SPARE_GROUP);
    site.run("create -f cluster.yaml").succeeds().writes_nothing();
    site
}

/// Runs a command with the GCE example's cluster named by the environment.
fn kops(site: &Site, line: &str) -> Run {
    site.moorage(line).env("KOPS_CLUSTER_NAME", NAME).run()
}

#[track_caller]
fn assert_up_to_date(site: &Site) {
    assert_eq!(kops(site, "update cluster --json").succeeds().changes(), [""; 0]);
}

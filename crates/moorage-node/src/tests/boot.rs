//! Whole boots of a member of the control plane, on GCE.

use std::{collections::BTreeSet, fs, sync::LazyLock, time::Duration};

use axum::{Router, http::Uri};
use moorage_blueprint::{Architecture, Blueprint, Cloud, Disk, Facts, MemberFacts, layout, paths};
use moorage_join::{Endpoints, Machine};
use moorage_manifest::{File, Manifests};
use moorage_pki::{Keys, Leaf, Usage};

use super::{Fake, order, serve};
use crate::{
    Order, Result, leaves,
    phases::{self, Node, etcd, kubeadm, kubelet},
    system::{THIS_BOOT, sha256},
};

static KEYS: LazyLock<Keys> = LazyLock::new(|| Keys::generate().unwrap());

fn blueprint() -> Blueprint {
    let text = include_str!("../../../../examples/kops/gce.yaml");
    let manifests = Manifests::read(&[File::new("gce.yaml", text)]).unwrap();
    let disk = |name: &str| (name.to_owned(), Disk::GceDevice(format!("etcd-{name}")));
    let disks = ["main", "events"].map(disk).into();
    let member = MemberFacts { address: [10, 20, 0, 2].into(), interface: None, disks };
    let facts = Facts {
        uid: "uid".into(),
        version: "1.35.7".parse().unwrap(),
        architecture: Architecture::Amd64,
        build: sha256(""),
        authority: KEYS.cluster.certificate_pem().into(),
        checksums: [].into(),
        api_addresses: Vec::new(),
        join_hosts: Vec::new(),
        api_names: Vec::new(),
        issuer: None,
        members: [("control".to_owned(), member)].into(),
    };
    let mut blueprint =
        Blueprint::of(&manifests, manifests.group("control").unwrap(), &facts).unwrap();
    blueprint.downloads.clear();
    blueprint.host.packages.clear();
    blueprint
}

fn certificate(lifetime: Duration) -> String {
    KEYS.cluster.issue(Leaf::new(Usage::Server, "any", lifetime)).unwrap().certificate
}

struct Member {
    fake: Fake,
    order: Order,
    machine: Machine,
}

impl Member {
    async fn new() -> Self {
        let fake = Fake::new();
        let bytes = blueprint().to_json();
        let order = order(fake.path("/store").to_str().unwrap(), &sha256(&bytes));
        fake.put(&format!("/store/{}", order.blueprint), bytes);
        fake.put(&format!("/store/{}", layout::keys("uid")), KEYS.to_json());
        for name in ["main", "events"] {
            fake.put(&format!("/dev/disk/by-id/google-etcd-{name}"), "");
        }
        fake.put("/proc/self/mountinfo", "");
        fake.put("/issued.crt", certificate(leaves::LIFETIME));
        fake.acts("blkid", "echo TYPE=ext4; echo USAGE=filesystem");
        fake.acts("mount", r#"echo "1 1 0:0 / $7 rw" >>"$root/proc/self/mountinfo""#);
        fake.acts("kubectl", "echo '{}'");
        let serving = kubeadm::SERVING_CERTIFICATE;
        fake.acts(
            "kubeadm",
            &format!(r#"[ $3 != certs ] || cp "$root/issued.crt" "$root{serving}""#),
        );

        let metadata = serve(Router::new().fallback(async |uri: Uri| {
            match uri.path().rsplit('/').next().unwrap() {
                "zone" => "projects/1/zones/europe-west4-a",
                "ip" => "10.20.0.2",
                _ => "control",
            }
        }));
        let metadata = metadata.await;
        let endpoints = Endpoints::sandbox(&metadata, &metadata).unwrap();
        Self { fake, order, machine: Machine::discover(Cloud::Gce, &endpoints).await.unwrap() }
    }

    async fn try_boot(&self) -> Result<()> {
        let (system, order) = (&*self.fake, &self.order);
        let blueprint = order.blueprint(system).await?;
        phases::run(&Node { system, order, blueprint, machine: self.machine.clone() }).await
    }

    async fn boot(&self) -> Vec<String> {
        self.try_boot().await.unwrap();
        self.changes()
    }

    /// The calls that start something anew, mount, or run kubeadm, in short.
    fn changes(&self) -> Vec<String> {
        let shorten = |call: String| match call.split(' ').collect::<Vec<_>>()[..] {
            ["systemctl", "restart" | "stop", .., unit] => Some(unit.to_owned()),
            ["mount", .., path] => Some(path.to_owned()),
            ["kubeadm", "init", "phase", phase, part, ..] => Some(format!("{phase} {part}")),
            _ => None,
        };
        self.fake.calls().into_iter().filter_map(shorten).collect()
    }

    fn reboot(&self) {
        fs::remove_dir_all(self.fake.path(THIS_BOOT)).unwrap();
        self.fake.put("/proc/self/mountinfo", "");
    }
}

const SERVICES_BEFORE_KUBEADM: [&str; 5] = [
    "containerd.service",
    "/mnt/etcd-events",
    "moorage-etcd-events.service",
    "/mnt/etcd-main",
    "moorage-etcd-main.service",
];
const KUBEADM: [&str; 6] = [
    "certs all",
    "kubeconfig admin",
    "kubeconfig super-admin",
    "kubeconfig controller-manager",
    "kubeconfig scheduler",
    "control-plane all",
];
const SERVICES_AFTER_KUBEADM: [&str; 2] = ["kubelet.service", "moorage-join.service"];

fn first_boot() -> Vec<&'static str> {
    let through_the_api = ["upload-config all", "addon kube-proxy"];
    [&SERVICES_BEFORE_KUBEADM[..], &KUBEADM, &SERVICES_AFTER_KUBEADM, &through_the_api].concat()
}

#[tokio::test]
async fn a_second_run_changes_nothing_and_a_reboot_needs_no_store() {
    let member = Member::new().await;
    assert_eq!(member.boot().await, first_boot());
    assert_eq!(member.boot().await, [""; 0]);

    member.reboot();
    fs::remove_dir_all(member.fake.path("/store")).unwrap();
    assert_eq!(
        member.boot().await,
        [&SERVICES_BEFORE_KUBEADM[..], &SERVICES_AFTER_KUBEADM].concat()
    );
}

#[tokio::test]
async fn a_boot_that_dies_at_every_step_in_turn_still_does_them_all() {
    let member = Member::new().await;
    let mut done = BTreeSet::new();
    for step in 1.. {
        member.fake.put("/fails-at", step.to_string());
        let outcome = member.try_boot().await;
        let mut calls = member.fake.calls();
        if step <= calls.len() {
            calls.remove(step - 1);
        }
        member.fake.put("/calls", calls.join("\n"));
        done.extend(member.changes());
        if outcome.is_ok() && calls.len() < step {
            break;
        }
    }
    assert_eq!(done, first_boot().into_iter().map(String::from).collect());
    member.fake.remove("/fails-at").unwrap();
    assert_eq!(member.boot().await, [""; 0]);
}

#[tokio::test]
async fn a_certificate_near_its_end_is_renewed_and_only_its_user_starts_anew() {
    let member = Member::new().await;
    member.boot().await;
    for (path, changes) in [
        (kubeadm::SERVING_CERTIFICATE, &KUBEADM[..]),
        (etcd::CERTIFICATE, &["moorage-etcd-events.service", "moorage-etcd-main.service"]),
        (paths::ETCD_CLIENT_CERTIFICATE, &[]),
        (paths::KUBELET_SERVING_CERTIFICATE, &["kubelet.service"]),
    ] {
        member.fake.put(path, certificate(Duration::from_hours(29 * 24)));
        assert!(leaves::any_due(&member.fake).unwrap(), "{path}");
        assert_eq!(member.boot().await, changes, "{path}");
        assert!(!leaves::any_due(&member.fake).unwrap(), "{path}");
    }
}

#[tokio::test]
async fn the_kubelets_client_certificate_is_its_own_to_renew_until_it_lapses() {
    let member = Member::new().await;
    member.boot().await;
    member.fake.put(kubelet::CURRENT_CLIENT, certificate(Duration::from_hours(24)));
    assert!(!leaves::any_due(&member.fake).unwrap());

    member.fake.put(kubelet::CURRENT_CLIENT, certificate(Duration::ZERO));
    assert!(leaves::any_due(&member.fake).unwrap());
    assert_eq!(member.boot().await, ["kubelet.service"]);
    assert!(member.fake.path(kubelet::CURRENT_CLIENT).is_symlink());
}

#[tokio::test]
async fn every_file_with_a_private_key_is_for_root_alone() {
    let member = Member::new().await;
    member.boot().await;
    let mut pending = vec![member.fake.path("/etc"), member.fake.path("/var")];
    let mut modes = Vec::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if fs::read_to_string(&path).is_ok_and(|text| text.contains("PRIVATE KEY")) {
            let path = path.strip_prefix(member.fake.path("")).unwrap();
            modes.push(member.fake.mode(path.to_str().unwrap()));
        }
    }
    assert_eq!(modes, [0o600; 9]);
}

#[tokio::test]
async fn a_changed_blueprint_and_another_clusters_keys_are_refused() {
    let member = Member::new().await;
    let others = Keys::with_service_account(KEYS.service_account.clone()).unwrap();
    member.fake.put(&format!("/store/{}", layout::keys("uid")), others.to_json());
    let message = member.try_boot().await.unwrap_err().message;
    assert_eq!(message, "the keys in the store are not this cluster's");

    let member = Member::new().await;
    member.fake.put(&format!("/store/{}", member.order.blueprint), "{}");
    let message = member.try_boot().await.unwrap_err().message;
    assert!(message.starts_with("machines/uid/blueprint.json has the SHA-256 "), "{message}");
    assert_eq!(member.fake.calls(), [""; 0]);
}

//! kOps's state store, and the commands that are run against it.

use std::sync::LazyLock;

use base64::{Engine, prelude::BASE64_STANDARD};
use moorage_manifest::{File, Kind, Manifests, documents};
use moorage_pki::Keys;
use moorage_store::{Access, Location, Store};
use serde_json::{Value, json};

use crate::harness::{Moorage, Run, Site};

pub const BUCKET: &str = "s3://clusters";
const SSH_KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f admin";

static KEYS: LazyLock<Keys> = LazyLock::new(|| Keys::generate().unwrap());

/// One cluster in the store.
pub struct Kept<'a> {
    pub site: &'a Site,
    pub manifests: Manifests,
    pub keys: &'static Keys,
    pub name: String,
}

impl<'a> Kept<'a> {
    /// Stores `text` as kOps does, with keysets under their old names and a backup.
    pub fn store(site: &'a Site, text: &str) -> Self {
        let files = [File::new("cluster.yaml", text)];
        let manifests = Manifests::read(&files).unwrap();
        let (name, keys) = (manifests.cluster.name.to_string(), &*KEYS);
        let kept = Self { site, manifests, keys, name };
        if !site.cloud.ids().iter().any(|id| id == "arn:aws:s3:::clusters") {
            site.cloud.put("arn:aws:s3:::clusters", json!({}));
        }
        for document in documents(&files[0]).unwrap().documents {
            match document.kind {
                Kind::Cluster => kept.put("config", &document.to_yaml()),
                _ => kept.put(&format!("instancegroup/{}", document.name), &document.to_yaml()),
            }
        }
        let Keys { cluster, service_account, .. } = kept.keys;
        kept.put(
            "pki/private/ca/keyset.yaml",
            &keyset(cluster.certificate_pem(), cluster.key_pem()),
        );
        kept.put("pki/private/master/keyset.yaml", &keyset("", service_account.pem()));
        kept.put("pki/ssh/public/admin/0a1b", SSH_KEY);
        kept.put("backups/etcd/main/2026-01-01T00:00:00Z-000001/etcd.backup.gz", "backup");
        kept
    }

    pub fn put(&self, path: &str, text: &str) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let access = Access::Sandbox { url: self.site.cloud.url().to_owned() };
        let root = runtime.block_on(Store::open(Location::parse(BUCKET).unwrap(), access)).unwrap();
        let path = format!("{}/{path}", self.name);
        let (folders, name) = path.rsplit_once('/').unwrap();
        let folder = folders.split('/').fold(root, |store, segment| store.child(segment));
        runtime.block_on(folder.put_object(name, text)).unwrap();
    }

    pub fn moorage(&self, line: &str) -> Moorage<'a> {
        self.site.moorage(&format!("{line} --state {BUCKET} --name {}", self.name))
    }

    /// Whatever it does, it writes nothing to the bucket but under `_moorage/`.
    #[track_caller]
    pub fn run(&self, line: &str) -> Run {
        let mut run = self.moorage(line).run();
        let is_to_store = |path: &str| path.starts_with("/clusters/");
        for write in run.requests.iter().filter(|it| it.mutating && is_to_store(&it.path)) {
            assert!(write.path.starts_with("/clusters/_moorage/"), "{write:?}");
        }
        run.requests.retain(|request| !is_to_store(&request.path));
        run
    }

    #[track_caller]
    pub fn adopt(&self) -> Run {
        let run = self.run("adopt --yes --json").succeeds().writes_nothing();
        self.assert_settled();
        run
    }

    #[track_caller]
    pub fn assert_settled(&self) {
        self.run("plan --detailed-exitcode").succeeds().writes_nothing();
    }

    /// Stores an edit and applies it.
    #[track_caller]
    pub fn change(&self, edit: &str) -> Run {
        self.run(&format!("edit {edit}")).succeeds();
        self.run("update cluster --yes --json")
    }
}

/// An older key comes first, as after a rotation.
fn keyset(certificate: &str, key: &str) -> String {
    let [certificate, key] = [certificate, key].map(|pem| BASE64_STANDARD.encode(pem));
    format!(
        "apiVersion: kops.k8s.io/v1alpha2
kind: Keyset
spec:
  keys:
  - id: \"999\"
    privateMaterial: b2xk
    publicMaterial: b2xk
  - id: \"6977087239379944522\"
    privateMaterial: {key}
    publicMaterial: \"{certificate}\"
  type: Keypair
"
    )
}

/// The ids that an adoption's JSON lists with this standing.
pub fn standing(run: &Run, standing: &str) -> Vec<String> {
    let document = run.json();
    let all = document["resources"].as_array().unwrap().iter();
    let id = |entry: &Value| Some(entry["id"].as_str()?.to_owned());
    all.filter(|entry| entry["standing"] == standing).filter_map(id).collect()
}

/// All that is in the clouds, less the store and the machines' image.
pub fn stock(site: &Site) -> Vec<crate::harness::Resource> {
    let mut resources = site.cloud.resources();
    resources
        .retain(|it| !it.id.starts_with("arn:aws:s3:::clusters") && !it.id.contains(":image/"));
    resources
}

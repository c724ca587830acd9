//! A cluster in the sandbox, kubectl as somebody else, and as much of the engine as a kind needs.

use std::{process::Stdio, sync::Arc, time::Duration};

use moorage_core::{
    Claim, ConnectionName, Difference, Fields, Json, Ledger, Live, Model, Proof, ResourceId, Token,
    Uid, Value, compare, judge, unmet,
};
use moorage_engine::{
    Cloud, CloudError, ClusterAccess, Connector, Create, Delete, Freshness, Read, Update,
};
use moorage_gcp::{ControlPlaneEndpoint, Google, Target, kubeconfig_entry};
use moorage_kube::{Kubernetes, Reach, merge_kubeconfig};
use moorage_sandbox::{Options, Sandbox};
use moorage_testbed::Kubectl;
use serde_json::json;
use tempfile::TempDir;
use tokio::{io::AsyncWriteExt, process::Command};

pub const ACCESS: ClusterAccess = ClusterAccess { allowed: true, warn: &|why| panic!("{why}") };

pub struct Site {
    _sandbox: Sandbox,
    _home: TempDir,
    kubectl: Kubectl,
    pub kubernetes: Arc<dyn Cloud>,
    pub cluster: Declared,
}

impl Site {
    pub async fn start() -> Self {
        let programs = moorage_testbed::kubernetes_bin().unwrap();
        let sandbox = Sandbox::start(Options::default().with_kubernetes(programs)).await.unwrap();
        let (target, name) =
            (Target::Sandbox { url: sandbox.url().into() }, ConnectionName::new(""));
        let google = Google::new(target.clone()).connect(&name, &Fields::new()).await.unwrap();
        let written = json!({"name": "lab", "initial_node_count": 1, "identity_service_config.enabled": true});
        let cluster = Declared::new(google, "google_container_cluster", written);
        let live = cluster.create().await.unwrap();

        let home = tempfile::tempdir().unwrap();
        let path = home.path().join("config");
        let entry = kubeconfig_entry(&live, &cluster.id, ControlPlaneEndpoint::Usual, &target);
        merge_kubeconfig(&path, &entry.unwrap()).unwrap();
        let settings = Fields::new().with("config_path", path.to_str().unwrap());
        let kubernetes = Kubernetes::new(Reach::LoopbackOnly).connect(&name, &settings).await;
        let kubectl = Kubectl::with_kubeconfig(&path).unwrap();
        Self { _sandbox: sandbox, _home: home, kubectl, kubernetes: kubernetes.unwrap(), cluster }
    }

    pub fn declare(&self, kind: &str, written: Json) -> Declared {
        let is_inside = kind.starts_with("kubernetes_");
        let cloud = if is_inside { &self.kubernetes } else { &self.cluster.cloud };
        Declared::new(cloud.clone(), kind, written)
    }

    /// `arguments` are split at spaces.
    pub async fn kubectl(&self, arguments: &str) -> String {
        self.kubectl_with(arguments, "").await
    }

    pub async fn make(&self, object: Json) {
        self.kubectl_with("create -f -", &object.to_string()).await;
    }

    pub async fn get(&self, what: &str) -> Json {
        let printed = self.kubectl(&format!("get {what} --ignore-not-found -o json")).await;
        serde_json::from_str(&printed).unwrap_or_default()
    }

    pub async fn get_once(&self, what: &str, is_ready: impl Fn(&Json) -> bool) -> Json {
        for _ in 0..300 {
            let object = self.get(what).await;
            if is_ready(&object) {
                return object;
            }
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        panic!("{what} did not get ready: {}", self.get(what).await);
    }

    async fn kubectl_with(&self, arguments: &str, input: &str) -> String {
        let mut child = Command::from(self.kubectl.command(arguments.split(' ')))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
        let output = child.wait_with_output().await.unwrap();
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }
}

/// A resource as a file declares it.
pub struct Declared {
    pub cloud: Arc<dyn Cloud>,
    pub model: &'static dyn Model,
    pub id: ResourceId,
    pub fields: Fields,
}

pub fn owner() -> Uid {
    Uid::new("0b1f6c1e-5f0e-4d7a-9c53-7a4be1f0a111")
}

impl Declared {
    fn new(cloud: Arc<dyn Cloud>, kind: &str, written: Json) -> Self {
        let mut models = moorage_kube::resources().iter().chain(moorage_gcp::resources());
        let model = models.find(|(name, _)| *name == kind).unwrap().1;
        let mut fields = Value::from_json(&written).unwrap().as_map().unwrap().clone();
        let settings = Fields::new().with("project", "acme").with("zone", "europe-west4-a");
        assert_eq!(model.complete(&mut fields, &settings), []);
        Self { cloud, model, id: model.identify(&fields).unwrap(), fields }
    }

    pub async fn read_as(&self, recorded: Option<&Fields>) -> Option<Live> {
        let (kind, id, freshness) = (&self.model.kind(), &self.id, Freshness::Fresh);
        self.cloud.read(&Read { kind, id, token: None, recorded, freshness }).await.unwrap()
    }

    pub async fn read(&self) -> Option<Live> {
        self.read_as(Some(&self.fields)).await
    }

    /// Creates it, and checks that every declared value took.
    pub async fn create(&self) -> Result<Live, CloudError> {
        let (kind, id, fields) = (&self.model.kind(), &self.id, &self.fields);
        let (owner, token) = (&owner(), &Token::new("unused"));
        self.cloud.create(&Create { kind, id, fields, owner, token, parts: &[] }).await?;
        let live = self.read().await.unwrap();
        assert_eq!(unmet(self.model.schema(), fields, &live.fields), []);
        Ok(live)
    }

    pub fn plan(&self, applied: &Self, live: &Live) -> Vec<Difference> {
        let declared = self.fields.clone().into();
        compare(self.model.schema(), &declared, &applied.fields, &live.fields).updates
    }

    /// Goes from what was `applied` to this, and checks that nothing differs afterwards.
    pub async fn update(&self, applied: &Self) -> Result<(), CloudError> {
        self.update_from(applied, &applied.read().await.unwrap()).await
    }

    pub async fn update_from(&self, applied: &Self, live: &Live) -> Result<(), CloudError> {
        let (kind, proof, owner) = (&self.model.kind(), &self.proof(live), &owner());
        let (fields, updates) = (&self.fields, &self.plan(applied, live));
        assert_ne!(*updates, []);
        self.cloud.update(&Update { kind, proof, live, fields, updates, owner }).await?;
        assert_eq!(self.plan(applied, &self.read().await.unwrap()), []);
        Ok(())
    }

    pub async fn delete(&self) {
        self.delete_from(&self.read().await.unwrap(), None).await.unwrap();
    }

    pub async fn delete_from(
        &self,
        live: &Live,
        successor: Option<&ResourceId>,
    ) -> Result<(), CloudError> {
        let (kind, proof, fields) = (&self.model.kind(), &self.proof(live), &self.fields);
        self.cloud
            .delete(&Delete {
                delete_data: false,
                kind,
                proof,
                live,
                fields,
                successor,
                access: ACCESS,
            })
            .await
    }

    pub fn proof(&self, live: &Live) -> Proof {
        let (kind, claim) = (self.model.kind(), Claim::Owned(live.server_id.clone()));
        let record =
            json!({"kind": kind, "id": self.id, "connection": "", "claim": claim, "applied": {}});
        let record = serde_json::from_value(record).unwrap();
        let verdict = judge(&Ledger::new(owner()), Some(&record), self.model.marking(), live);
        verdict.proof().unwrap().clone()
    }
}

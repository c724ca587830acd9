//! A sandbox, and as much of the engine as it takes to drive a kind against it.

use std::sync::Arc;

use moorage_core::{
    Claim, ConnectionName, Difference, KindName, Ledger, Live, Proof, Record, Token, judge, unmet,
};
use moorage_engine::{Cloud, CloudError, Connector, Create, Delete, Freshness, Part, Read, Update};
use moorage_sandbox::{Options, Sandbox};

use super::*;
use crate::{Google, Target};

pub(super) struct World {
    sandbox: Sandbox,
    http: reqwest::Client,
    cloud: Arc<dyn Cloud>,
}

impl World {
    pub async fn new() -> Self {
        Self::start(Options::default()).await
    }

    /// One that is reached through `v1beta1`, which has every row.
    pub async fn beta() -> Self {
        Self::connect(Options::default(), &Fields::new().with("beta", true)).await
    }

    pub async fn start(options: Options) -> Self {
        Self::connect(options, &Fields::new()).await
    }

    async fn connect(options: Options, settings: &Fields) -> Self {
        let sandbox = Sandbox::start(options).await.unwrap();
        let google = Google::new(Target::Sandbox { url: sandbox.url().into() });
        let cloud = google.connect(&ConnectionName::new("google"), settings).await.unwrap();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { sandbox, http, cloud }
    }

    /// A world that holds the cluster `main`, with the pool `work` inline.
    pub async fn with(cluster: Json, pool: Json) -> (Self, Fields, Fields) {
        Self::new().await.holding(cluster, pool).await
    }

    pub async fn holding(self, cluster: Json, mut pool: Json) -> (Self, Fields, Fields) {
        pool["initial_node_count"] = 1.into();
        let (cluster, pool) = (declare(&Cluster, cluster), declare(&NodePool, pool));
        self.create(&Cluster, &cluster, &[Part { fields: &pool, implied: false }]).await.unwrap();
        (self, cluster, pool)
    }

    pub async fn versions(&self) -> Fields {
        let kind = KindName::new("gcp.container.engine_versions");
        let arguments = Fields::new().with("project", ID.project).with("location", ID.location);
        self.cloud.look_up(&kind, &arguments).await.unwrap()
    }

    pub async fn create(
        &self,
        model: &dyn Model,
        fields: &Fields,
        parts: &[Part<'_>],
    ) -> Result<(), CloudError> {
        let (kind, id) = (&model.kind(), &model.identify(fields).unwrap());
        let (owner, token) = (&owner(), &Token::new("unused"));
        self.cloud.create(&Create { kind, id, fields, owner, token, parts }).await
    }

    pub async fn find(
        &self,
        model: &dyn Model,
        fields: &Fields,
        freshness: Freshness,
    ) -> Option<Live> {
        let (kind, id) = (&model.kind(), &model.identify(fields).unwrap());
        self.cloud.read(&Read { kind, id, token: None, recorded: None, freshness }).await.unwrap()
    }

    pub async fn read(&self, model: &dyn Model, fields: &Fields) -> Live {
        self.find(model, fields, Freshness::Fresh).await.unwrap()
    }

    pub async fn unmet(&self, model: &dyn Model, fields: &Fields) -> Vec<Difference> {
        unmet(model.schema(), fields, &self.read(model, fields).await.fields)
    }

    /// Sends what differs between `fields` and `live`, and returns it.
    pub async fn update_from(
        &self,
        model: &dyn Model,
        live: &Live,
        fields: &Fields,
    ) -> Result<Vec<Difference>, CloudError> {
        let updates = compare(model.schema(), &fields.clone().into(), fields, &live.fields).updates;
        let (kind, proof, owner) = (&model.kind(), &proof(model, fields, live), &owner());
        self.cloud.update(&Update { kind, proof, live, fields, updates: &updates, owner }).await?;
        Ok(updates)
    }

    pub async fn update(
        &self,
        model: &dyn Model,
        fields: &Fields,
    ) -> Result<Vec<Difference>, CloudError> {
        self.update_from(model, &self.read(model, fields).await, fields).await
    }

    pub async fn delete(
        &self,
        model: &dyn Model,
        live: &Live,
        fields: &Fields,
    ) -> Result<(), CloudError> {
        let (kind, proof) = (&model.kind(), &proof(model, fields, live));
        let access = moorage_engine::ClusterAccess::NONE;
        self.cloud
            .delete(&Delete {
                delete_data: false,
                kind,
                proof,
                live,
                fields,
                successor: None,
                access,
            })
            .await
    }

    /// Sends a request of the test's own to the sandbox.
    pub async fn post(&self, path: &str, body: Json) {
        let reply =
            self.http.post(self.url(path)).bearer_auth("any").json(&body).send().await.unwrap();
        assert!(reply.status().is_success(), "{}", reply.text().await.unwrap());
    }

    /// The requests so far whose path ends with `end`, and that do or do not write.
    pub async fn requests(&self, mutating: bool, end: &str) -> Vec<Json> {
        let reply = self.http.get(self.url("_sandbox/requests")).send().await.unwrap();
        let mut all: Vec<Json> = reply.json().await.unwrap();
        all.retain(|r| r["mutating"] == mutating && r["path"].as_str().unwrap().ends_with(end));
        all
    }

    fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.sandbox.url())
    }
}

fn proof(model: &dyn Model, fields: &Fields, live: &Live) -> Proof {
    let record = json!({
        "kind": model.kind(),
        "id": model.identify(fields),
        "connection": "google",
        "claim": Claim::Owned(live.server_id.clone()),
        "applied": {},
    });
    let record: Record = serde_json::from_value(record).unwrap();
    judge(&Ledger::new(owner()), Some(&record), model.marking(), live).proof().unwrap().clone()
}

//! A connection to a server on loopback, driven as the engine drives it.

use std::{collections::BTreeMap, sync::Arc};

use moorage_core::{
    Claim, Comparison, ConnectionName, Fields, Json, Ledger, Live, Model, Proof, Record,
    ResourceId, Schema, Token, Uid, Value, compare, judge, unmet,
};
use moorage_engine::{
    Cloud, CloudError, ClusterAccess, Connector, Create, Delete, Freshness, Read, Update,
};
use moorage_gcp::{Google, Target};
use moorage_sandbox::{Options, Sandbox};
use serde_json::json;

pub const OWNER: &str = "6f1c1a52-7c0e-4b0f-9d57-3f0a8f1f4c11";

pub fn settings() -> Fields {
    Fields::new().with("project", "acme-prod").with("region", "europe-west4")
}

/// Fields from a JSON object whose keys are dotted paths. `null` is an unknown value.
pub fn fields(json: Json) -> Fields {
    serde_json::from_value(json).unwrap()
}

pub fn model(type_name: &str) -> &'static dyn Model {
    moorage_gcp::resources().iter().find(|(name, _)| *name == type_name).unwrap().1
}

/// What a front end hands to `complete`: the written fields, and the defaults of their blocks.
pub fn with_defaults(schema: &Schema, written: Json) -> Fields {
    let mut fields = fields(written);
    for row in schema.rows() {
        if let Some(default) = &row.default
            && row.block().is_none_or(|block| fields.has_block(block))
        {
            fields.entry(row.path.clone()).or_insert(default.clone());
        }
    }
    fields
}

#[derive(Clone)]
pub struct Resource {
    pub model: &'static dyn Model,
    pub id: ResourceId,
    pub fields: Fields,
    pub token: Token,
}

impl Resource {
    pub fn new(type_name: &str, written: Json) -> Self {
        Self::of(model(type_name), written)
    }

    pub fn of(model: &'static dyn Model, written: Json) -> Self {
        let mut fields = with_defaults(model.schema(), written);
        let problems = model.complete(&mut fields, &settings());
        assert!(problems.iter().all(|problem| problem.is_warning), "{problems:?}");
        let token = Token::new(uuid::Uuid::new_v4().to_string());
        Self { model, id: model.identify(&fields).unwrap(), fields, token }
    }

    /// How `written` differs from this, once this is applied and `live`.
    pub fn compare(&self, written: Json, live: &Live) -> (Self, Comparison) {
        let next = Self::of(self.model, written);
        let declared = next.fields.clone().into();
        (next, compare(self.model.schema(), &declared, &self.fields, &live.fields))
    }

    pub fn proof(&self, live: &Live) -> Proof {
        let record = json!({
            "kind": self.model.kind(),
            "id": self.id,
            "connection": "google",
            "claim": Claim::Owned(live.server_id.clone()),
            "applied": self.fields,
        });
        let record: Record = serde_json::from_value(record).unwrap();
        let ledger = Ledger::new(Uid::new(OWNER));
        judge(&ledger, Some(&record), self.model.marking(), live).proof().unwrap().clone()
    }
}

pub struct Bench {
    pub cloud: Arc<dyn Cloud>,
    url: String,
    http: reqwest::Client,
    _sandbox: Option<Sandbox>,
}

impl Bench {
    pub async fn start() -> Self {
        Self::with(Options::default()).await
    }

    pub async fn with(options: Options) -> Self {
        let sandbox = Sandbox::start(options).await.unwrap();
        let bench = Self::at(sandbox.url(), &settings()).await;
        Self { _sandbox: Some(sandbox), ..bench }
    }

    pub async fn at(url: &str, settings: &Fields) -> Self {
        let google = Google::new(Target::Sandbox { url: url.into() });
        let cloud = google.connect(&ConnectionName::new("google"), settings).await.unwrap();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { cloud, url: url.into(), http, _sandbox: None }
    }

    /// The same server, as another process sees it.
    pub async fn rival(&self) -> Self {
        Self::at(&self.url, &settings()).await
    }

    pub async fn try_read(
        &self,
        resource: &Resource,
        token: Option<&Token>,
        freshness: Freshness,
    ) -> Result<Option<Live>, CloudError> {
        let kind = resource.model.kind();
        let read = Read { kind: &kind, id: &resource.id, token, recorded: None, freshness };
        self.cloud.read(&read).await
    }

    pub async fn read(&self, resource: &Resource) -> Option<Live> {
        self.try_read(resource, None, Freshness::Fresh).await.unwrap()
    }

    pub async fn live(&self, resource: &Resource) -> Live {
        self.read(resource).await.unwrap()
    }

    pub async fn try_create(&self, resource: &Resource) -> Result<(), CloudError> {
        let Resource { model, id, fields, token } = resource;
        let (kind, owner) = (&model.kind(), &Uid::new(OWNER));
        self.cloud.create(&Create { kind, id, fields, owner, token, parts: &[] }).await
    }

    /// Creates it, and checks that what was written or predicted is what is read back.
    pub async fn create(&self, type_name: &str, written: Json) -> Resource {
        let resource = Resource::new(type_name, written);
        assert!(self.read(&resource).await.is_none());
        self.try_create(&resource).await.unwrap();
        let live = self.live(&resource).await;
        assert_eq!(unmet(resource.model.schema(), &resource.fields, &live.fields), []);
        for (path, predicted) in resource.model.predict(&resource.fields) {
            assert_eq!(live.fields.get(&path), Some(&predicted), "{path}");
        }
        resource
    }

    pub async fn network(&self) -> Resource {
        let written = json!({"name": "net", "auto_create_subnetworks": false});
        self.create("google_compute_network", written).await
    }

    pub async fn subnetwork(&self) -> Resource {
        let written = json!({"name": "nodes", "network": "net", "ip_cidr_range": "10.0.0.0/20"});
        self.create("google_compute_subnetwork", written).await
    }

    pub async fn try_update(
        &self,
        resource: &Resource,
        live: &Live,
        comparison: &Comparison,
    ) -> Result<(), CloudError> {
        let (kind, proof, owner) =
            (&resource.model.kind(), &resource.proof(live), &Uid::new(OWNER));
        let (fields, updates) = (&resource.fields, &comparison.updates);
        self.cloud.update(&Update { kind, proof, live, fields, updates, owner }).await
    }

    /// Changes it in place, checks that nothing is then left to do, and returns the bodies sent.
    pub async fn update(&self, resource: &mut Resource, written: Json) -> Vec<Json> {
        let live = self.live(resource).await;
        let (next, comparison) = resource.compare(written.clone(), &live);
        assert_eq!((&comparison.causes[..], &comparison.drift[..]), (&[][..], &[][..]));
        let earlier = self.writes().await.len();
        self.try_update(&next, &live, &comparison).await.unwrap();

        let live = self.live(resource).await;
        let sent = comparison.updates.into_iter().map(|update| (update.path, update.to)).collect();
        assert_eq!(unmet(resource.model.schema(), &sent, &live.fields), []);
        assert_eq!(resource.compare(written, &live).1.updates, []);
        *resource = next;
        self.writes().await.split_off(earlier)
    }

    pub async fn try_delete(&self, resource: &Resource, live: &Live) -> Result<(), CloudError> {
        let (kind, proof) = (&resource.model.kind(), &resource.proof(live));
        let (fields, access) = (&resource.fields, ClusterAccess::NONE);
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

    /// Deletes it, and again, since something already gone is no error.
    pub async fn delete(&self, resource: &Resource) {
        let live = self.live(resource).await;
        self.try_delete(resource, &live).await.unwrap();
        assert!(self.read(resource).await.is_none());
        self.try_delete(resource, &live).await.unwrap();
    }

    pub async fn look_up(&self, type_name: &str, written: Json) -> Result<Fields, CloudError> {
        let sources = BTreeMap::from_iter(moorage_gcp::data_sources().iter().copied());
        let mut arguments = fields(written);
        assert_eq!(sources[type_name].complete(&mut arguments, &settings()), []);
        self.cloud.look_up(&sources[type_name].kind(), &arguments).await
    }

    /// A request that bypasses the client under test.
    pub async fn call(&self, method: &str, path: &str, body: Option<Json>) -> Json {
        let mut request =
            self.http.request(method.parse().unwrap(), format!("{}/{path}", self.url));
        if let Some(body) = body {
            request = request.json(&body);
        }
        let reply = request.bearer_auth("someone-else").send().await.unwrap();
        let (status, text) = (reply.status(), reply.text().await.unwrap());
        assert!(status.is_success(), "{text}");
        serde_json::from_str(&text).unwrap_or_default()
    }

    pub async fn fault(&self, fault: Json) {
        self.call("POST", "_sandbox/faults", Some(fault)).await;
    }

    pub async fn requests(&self) -> Vec<Json> {
        serde_json::from_value(self.call("GET", "_sandbox/requests", None).await).unwrap()
    }

    /// The body of each write so far, without its fingerprint.
    pub async fn writes(&self) -> Vec<Json> {
        let writes = self.requests().await.into_iter().filter(|r| r["mutating"] == true);
        let body = |mut request: Json| {
            if let Some(body) = request["body"].as_object_mut() {
                body.retain(|key, _| key != "fingerprint" && key != "labelFingerprint");
            }
            request["body"].take()
        };
        writes.map(body).collect()
    }
}

/// `base` with the keys of `more`.
pub fn and(base: &Json, more: Json) -> Json {
    let entries = [base, &more].into_iter().flat_map(|json| json.as_object().unwrap().clone());
    Json::Object(entries.collect())
}

pub fn text(value: &str) -> Value {
    value.into()
}

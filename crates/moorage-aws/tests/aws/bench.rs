//! A connection to a server on loopback, driven as the engine drives it.

use std::{sync::Arc, time::Duration};

use moorage_aws::{Aws, Target};
use moorage_core::{
    Claim, Comparison, ConnectionName, Difference, Fields, Invalid, Json, Ledger, Live, Model,
    Phase, Proof, Record, ResourceId, Token, Uid, compare, judge, unmet,
};
use moorage_engine::{
    Cloud, CloudError, ClusterAccess, Connector, Create, Delete, Freshness, Read, Update,
};
use moorage_sandbox::{Options, Sandbox};
use serde_json::json;

pub const OWNER: &str = "6f1c1a527c0e4b0f9d573f0a8f1f4c11";
pub const REGION: &str = "eu-west-1";

/// Fields from a JSON object whose keys are dotted paths. `null` is an unknown value.
pub fn fields(json: Json) -> Fields {
    serde_json::from_value(json).unwrap()
}

/// `base` with the keys of `more`.
pub fn and(base: &Json, more: Json) -> Json {
    let entries = [base, &more].into_iter().flat_map(|json| json.as_object().unwrap().clone());
    Json::Object(entries.collect())
}

/// The tags that a cluster gives what it owns.
pub fn named(name: &str) -> Json {
    json!({"Name": name, "kubernetes.io/cluster/lab.example.com": "owned"})
}

pub fn model(kind: &str) -> &'static dyn Model {
    *moorage_aws::resources().iter().find(|model| model.kind().as_str() == kind).unwrap()
}

/// What a front end makes of `written`, and what it finds wrong.
pub fn completed(model: &dyn Model, written: Json, settings: &Fields) -> (Fields, Vec<Invalid>) {
    let (mut fields, mut faults) = (fields(written), Vec::new());
    assert!(fields.keys().all(|path| model.schema().row(path).is_some()), "{fields:?}");
    for row in model.schema().rows() {
        let is_in_use = row.block().is_none_or(|block| fields.has_block(block));
        match (fields.get(&row.path), &row.default) {
            (Some(value), _) => {
                let items = value.as_list().unwrap_or(std::slice::from_ref(value));
                let wrong = items.iter().filter_map(|item| row.check?(item));
                faults.extend(wrong.map(|message| Invalid::new(&row.path, message)));
            }
            (None, Some(default)) if is_in_use => fields.set(&row.path, default.clone()),
            (None, _) => {}
        }
    }
    faults.extend(model.complete(&mut fields, settings));
    (fields, faults)
}

#[derive(Clone)]
pub struct Resource {
    pub model: &'static dyn Model,
    /// Provisional until it is made, if the server chooses it.
    pub id: ResourceId,
    pub fields: Fields,
    pub token: Token,
    /// As last read by the bench.
    pub seen: Fields,
}

impl Resource {
    /// A field as last read, such as `id` or `arn`.
    pub fn get(&self, path: &str) -> &str {
        self.seen.text(path).unwrap_or_else(|| panic!("no {path} in {:?}", self.seen))
    }

    pub fn proof(&self, live: &Live) -> Proof {
        let record = json!({
            "kind": self.model.kind(),
            "id": self.id,
            "connection": "aws",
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
    pub settings: Fields,
    pub url: String,
    _sandbox: Option<Sandbox>,
}

impl Bench {
    pub async fn start() -> Self {
        Self::with(Options::default()).await
    }

    pub async fn with(options: Options) -> Self {
        let sandbox = Sandbox::start(options).await.unwrap();
        let bench = Self::at(sandbox.url()).await;
        Self { _sandbox: Some(sandbox), ..bench }
    }

    /// As a new process would see the server at `url`.
    pub async fn at(url: &str) -> Self {
        Self::through(Aws::new(Target::Sandbox { url: url.into() }), url).await
    }

    /// As [`at`](Self::at), for a test in which waiting would be in vain.
    pub async fn impatient(url: &str) -> Self {
        let aws = Aws::new(Target::Sandbox { url: url.into() });
        Self::through(aws.with_patience(Duration::ZERO, Duration::ZERO), url).await
    }

    async fn through(aws: Aws, url: &str) -> Self {
        let settings = Fields::new().with("region", REGION);
        let cloud = aws.connect(&ConnectionName::new("aws"), &settings).await.unwrap();
        let mut bench = Self { cloud, settings, url: url.into(), _sandbox: None };
        let caller = bench.look_up("aws.sts.caller_identity", json!({})).await.unwrap();
        bench.settings.set("account", caller["account"].clone());
        bench
    }

    pub fn declare(&self, kind: &str, written: Json) -> Resource {
        let model = model(kind);
        let (fields, faults) = completed(model, written, &self.settings);
        assert!(faults.iter().all(|fault| fault.is_warning), "{faults:?}");
        let (id, token) = (model.identify(&fields).unwrap(), uuid::Uuid::new_v4().to_string());
        Resource { model, id, fields, token: Token::new(token), seen: Fields::new() }
    }

    /// One read, with no record behind it.
    pub async fn try_read(
        &self,
        resource: &Resource,
        freshness: Freshness,
    ) -> Result<Option<Live>, CloudError> {
        let (kind, id) = (&resource.model.kind(), &resource.id);
        self.cloud.read(&Read { kind, id, token: None, recorded: None, freshness }).await
    }

    /// Reads it once it is neither being created nor being deleted.
    async fn settled(&self, read: Read<'_>) -> Option<Live> {
        loop {
            let live = self.cloud.read(&read).await.unwrap();
            if !live.as_ref().is_some_and(|l| matches!(l.phase, Phase::Creating | Phase::Deleting))
            {
                return live;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// What its intent made, if anything.
    pub async fn recover(&self, resource: &Resource) -> Option<Live> {
        let (kind, id, token) = (&resource.model.kind(), &resource.id, Some(&resource.token));
        self.settled(Read { kind, id, token, recorded: None, freshness: Freshness::Fresh }).await
    }

    /// Reads it as something that the ledger has as made.
    pub async fn read(&self, resource: &Resource, freshness: Freshness) -> Option<Live> {
        let (kind, id, recorded) = (&resource.model.kind(), &resource.id, Some(&resource.fields));
        self.settled(Read { kind, id, token: None, recorded, freshness }).await
    }

    pub async fn live(&self, resource: &Resource) -> Live {
        self.read(resource, Freshness::Fresh).await.unwrap()
    }

    pub async fn try_create(&self, resource: &Resource) -> Result<(), CloudError> {
        let Resource { model, id, fields, token, .. } = resource;
        let (kind, owner) = (&model.kind(), &Uid::new(OWNER));
        self.cloud.create(&Create { kind, id, fields, owner, token, parts: &[] }).await
    }

    /// Creates it, and checks that what was written or predicted is what is read back.
    pub async fn create(&self, kind: &str, written: Json) -> Resource {
        let resource = self.declare(kind, written);
        assert!(self.try_read(&resource, Freshness::Fresh).await.unwrap().is_none(), "{kind}");
        self.try_create(&resource).await.unwrap();
        self.finish(resource).await
    }

    /// All that follows the create call.
    pub async fn finish(&self, mut resource: Resource) -> Resource {
        let (model, schema) = (resource.model, resource.model.schema());
        let mut live = self.recover(&resource).await.unwrap_or_else(|| panic!("{}", resource.id));
        resource.id = live.assigned.clone().unwrap_or(resource.id);
        let mut follow_ups = unmet(schema, &resource.fields, &live.fields);
        follow_ups.retain(|update| schema.row(&update.path).is_some_and(|row| row.after_create));
        if !follow_ups.is_empty() {
            self.try_update(&resource, &live, &follow_ups).await.unwrap();
            live = self.live(&resource).await;
        }
        assert_eq!(unmet(schema, &resource.fields, &live.fields), [], "{}", resource.id);
        for (path, predicted) in model.predict(&resource.fields) {
            assert_eq!(live.fields.get(&path), Some(&predicted), "{path}");
        }
        let surveyed = self.read(&resource, Freshness::Survey).await.unwrap();
        assert_eq!(unmet(schema, &resource.fields, &surveyed.fields), [], "{}", resource.id);
        Resource { seen: live.fields, ..resource }
    }

    /// How `written` differs from `resource` as it now is.
    pub async fn compare(&self, resource: &Resource, written: Json) -> Comparison {
        let declared = self.declare(resource.model.kind().as_str(), written).fields.into();
        let live = self.live(resource).await;
        compare(resource.model.schema(), &declared, &resource.fields, &live.fields)
    }

    pub async fn try_update(
        &self,
        resource: &Resource,
        live: &Live,
        updates: &[Difference],
    ) -> Result<(), CloudError> {
        let (kind, proof, owner) =
            (&resource.model.kind(), &resource.proof(live), &Uid::new(OWNER));
        let fields = &resource.fields;
        self.cloud.update(&Update { kind, proof, live, fields, updates, owner }).await
    }

    /// Changes it in place, and checks that nothing is then left to do.
    pub async fn update(&self, resource: &mut Resource, written: Json) {
        let Comparison { updates, causes, drift, .. } =
            self.compare(resource, written.clone()).await;
        assert!(!updates.is_empty(), "nothing to change in {}", resource.id);
        assert_eq!((causes, drift), (Vec::new(), Vec::new()));
        let fields = self.declare(resource.model.kind().as_str(), written.clone()).fields;
        let next = Resource { fields, ..resource.clone() };
        self.try_update(&next, &self.live(resource).await, &updates).await.unwrap();
        assert_eq!(self.compare(resource, written).await.updates, []);
        *resource = Resource { seen: self.live(&next).await.fields, ..next };
    }

    pub async fn try_delete(&self, resource: &Resource, live: &Live) -> Result<(), CloudError> {
        let (kind, proof) = (&resource.model.kind(), &resource.proof(live));
        let (fields, access) = (&resource.fields, ClusterAccess::NONE);
        let (delete_data, successor) = (false, None);
        self.cloud
            .delete(&Delete { kind, proof, live, fields, delete_data, successor, access })
            .await
    }

    /// Deletes it, and checks that it is gone.
    pub async fn delete(&self, resource: &Resource) {
        self.try_delete(resource, &self.live(resource).await).await.unwrap();
        assert!(self.read(resource, Freshness::AfterDelete).await.is_none(), "{}", resource.id);
    }

    pub async fn look_up(&self, kind: &str, written: Json) -> Result<Fields, CloudError> {
        let mut sources = moorage_aws::data_sources().iter();
        let source = sources.find(|source| source.kind().as_str() == kind).unwrap();
        let mut arguments = fields(written);
        assert_eq!(source.complete(&mut arguments, &self.settings), []);
        self.cloud.look_up(&source.kind(), &arguments).await
    }

    /// An EC2 request that bypasses the client under test. Returns the reply's XML.
    pub async fn ec2(&self, action: &str, parameters: &[(&str, &str)]) -> String {
        let mut form = url::form_urlencoded::Serializer::new(String::new());
        form.extend_pairs([("Action", action), ("Version", "2016-11-15")]).extend_pairs(parameters);
        let authorization = format!(
            "AWS4-HMAC-SHA256 Credential=AKIASOMEONEELSE/20250101/{REGION}/ec2/aws4_request, \
             SignedHeaders=host, Signature=0"
        );
        let request = http().post(&self.url).header("authorization", authorization);
        let request = request.header("content-type", "application/x-www-form-urlencoded");
        answer(request.body(form.finish())).await
    }

    /// A call of one of the sandbox's own routes, such as `faults`.
    pub async fn control(&self, method: &str, route: &str, body: Json) -> Json {
        let url = format!("{}/_sandbox/{route}", self.url);
        let request = http().request(method.parse().unwrap(), url).json(&body);
        serde_json::from_str(&answer(request).await).unwrap_or_default()
    }

    /// All that the sandbox has been sent.
    pub async fn requests(&self) -> Vec<Json> {
        serde_json::from_value(self.control("GET", "requests", Json::Null).await).unwrap()
    }
}

fn http() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

async fn answer(request: reqwest::RequestBuilder) -> String {
    let reply = request.send().await.unwrap();
    let (status, text) = (reply.status(), reply.text().await.unwrap());
    assert!(status.is_success(), "{text}");
    text
}

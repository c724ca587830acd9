//! From a connection's settings to a client, and from the engine's calls to each kind's.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use async_trait::async_trait;
use http::{HeaderMap, HeaderValue};
use moorage_core::{
    ConnectionName, Fields, KindName, Live, Proof, ResourceId, Scope, Sighting, Traits, Value,
    inventory::Inventory,
};
use moorage_engine::{
    Cloud, CloudError, Connector, Create, Delete, Fate, Freshness, Machine, MachineOrder, Muster,
    Read, RollCall, Stamp, Update, Visit,
};
use url::Url;

use crate::{
    catalogue,
    client::{Api, Billing, Client, Transport, is_for_disabled_api},
    compute::managed_instances,
    container::inside,
    credentials::Identity,
    kind::Kind,
    kops, leftovers, names,
    settings::{is_beta, parse_endpoint, parse_timeout, text},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(120);

/// The settings that only fill in fields. No request depends on them.
const FIELD_DEFAULTS: [&str; 4] = ["project", "region", "zone", "default_labels"];

/// Where requests go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Cloud,
    /// A sandbox on loopback. Credentials, proxies and custom endpoints are not used.
    Sandbox {
        url: String,
    },
}

/// Connects to Google Cloud. Make one for the whole process: its connections share sockets, a
/// bound on requests, and the locks that keep their writes apart.
pub struct Google {
    target: Target,
    transport: OnceLock<Result<Arc<Transport>, CloudError>>,
}

impl Google {
    pub fn new(target: Target) -> Self {
        Self { target, transport: OnceLock::new() }
    }

    /// Reads the project in `settings` for an audit. It fails only if nothing can be listed.
    pub async fn inventory(&self, settings: &Fields) -> Result<Inventory, CloudError> {
        let project = text(settings, "project").unwrap_or_default();
        if !names::is_segment(project) {
            return Err(refusal(format!("{project:?} is not the name of a project")));
        }
        let client = self.client(&ConnectionName::new("google"), settings).await?;
        leftovers::inventory::take(&client, &Scope::new(format!("projects/{project}"))).await
    }

    fn transport(&self) -> Result<Arc<Transport>, CloudError> {
        let build = || {
            let mut http = reqwest::Client::builder()
                .user_agent(concat!("moorage/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(CONNECT_TIMEOUT);
            if self.target != Target::Cloud {
                // Loading the system's roots takes longer than a whole plan against a sandbox.
                http = http.no_proxy().tls_certs_only([]);
            }
            let http = http.build().map_err(|e| refusal(format!("cannot set up HTTPS: {e}")))?;
            Ok(Arc::new(Transport::new(http)))
        };
        self.transport.get_or_init(build).clone()
    }

    fn endpoint(&self, api: Api, settings: &Fields) -> Result<Url, CloudError> {
        let (path, version) = (api.endpoint_setting(), api.version(is_beta(settings)));
        match &self.target {
            Target::Cloud => {
                let public = api.public_endpoint(version);
                parse_endpoint(text(settings, path).unwrap_or(&public))
                    .map_err(|why| refusal(format!("`{path}` {why}")))
            }
            Target::Sandbox { url } => {
                let endpoint =
                    format!("{}/{}/{version}/", url.trim_end_matches('/'), api.service());
                parse_endpoint(&endpoint).ok().filter(is_loopback).ok_or_else(|| {
                    refusal(format!("the sandbox's address, {url}, is not a URL on loopback"))
                        .hint("use the URL that `moorage sandbox serve` printed")
                })
            }
        }
    }

    pub(crate) async fn client(
        &self,
        name: &ConnectionName,
        settings: &Fields,
    ) -> Result<Client, CloudError> {
        let mut needed =
            settings.iter().filter(|(path, _)| !FIELD_DEFAULTS.contains(&path.as_str()));
        if let Some((path, _)) = needed.find(|(_, value)| !value.is_known()) {
            return Err(refusal(format!("`{path}` is not known until something is applied"))
                .hint("give it a value that does not depend on a resource"));
        }
        let endpoints = Api::ALL.map(|api| Ok((api, self.endpoint(api, settings)?)));
        let timeout = text(settings, "request_timeout").map_or(Ok(REQUEST_TIMEOUT), parse_timeout);
        let reason = header(settings, "request_reason")?;
        let client = Client {
            name: name.clone(),
            settings: settings.clone(),
            endpoints: endpoints.into_iter().collect::<Result<_, CloudError>>()?,
            headers: HeaderMap::from_iter(
                reason
                    .map(|reason| (http::HeaderName::from_static("x-goog-request-reason"), reason)),
            ),
            billing: billing(settings)?,
            timeout: timeout.map_err(|why| refusal(format!("`request_timeout` {why}")))?,
            transport: self.transport()?,
            identity: match self.target {
                Target::Cloud => Identity::of(settings)?,
                Target::Sandbox { .. } => Identity::for_sandbox(),
            },
        };
        // Missing credentials are then one error, and not one for each resource.
        client.identity.headers().await?;
        Ok(client)
    }
}

#[async_trait]
impl Connector for Google {
    fn serves(&self, kind: &KindName) -> bool {
        catalogue::kind(kind).is_some() || catalogue::look_up(kind).is_some()
    }

    async fn connect(
        &self,
        name: &ConnectionName,
        settings: &Fields,
    ) -> Result<Arc<dyn Cloud>, CloudError> {
        Ok(Arc::new(self.client(name, settings).await?))
    }
}

#[async_trait]
impl Cloud for Client {
    async fn read(&self, request: &Read<'_>) -> Result<Option<Live>, CloudError> {
        // Files often enable an API and use it in one apply. That excuses only what we never made
        // or meant to, and only before a plan: the read before a create is a fresh one.
        let is_new = request.freshness == Freshness::Survey
            && request.token.is_none()
            && request.recorded.is_none();
        match kind(request.kind)?.read(self, request).await {
            Err(error) if is_new && is_for_disabled_api(&error) => Ok(None),
            reading => reading,
        }
    }

    async fn read_ahead(&self, _: &KindName, id: &ResourceId, cluster: &Traits) {
        crate::container::read_ahead(self, id, cluster).await;
    }

    async fn create(&self, request: &Create<'_>) -> Result<(), CloudError> {
        kind(request.kind)?.create(self, request).await
    }

    async fn update(&self, request: &Update<'_>) -> Result<(), CloudError> {
        kind(request.kind)?.update(self, request).await
    }

    async fn delete(&self, request: &Delete<'_>) -> Result<(), CloudError> {
        kind(request.kind)?.delete(self, request).await
    }

    fn can_stamp(&self, kind: &KindName, live: &Live) -> bool {
        catalogue::kind(kind).is_some_and(|kind| kind.can_stamp(live))
    }

    async fn stamp(&self, request: &Stamp<'_>) -> Result<(), CloudError> {
        kind(request.kind)?.stamp(self, request).await
    }

    async fn look_up(&self, kind: &KindName, arguments: &Fields) -> Result<Fields, CloudError> {
        let source = catalogue::look_up(kind).ok_or_else(|| unknown(kind))?;
        let results = source.look_up(self, arguments).await?;
        Ok(arguments.clone().into_iter().chain(results).collect())
    }

    async fn generate(&self, name: &KindName, fields: &Fields) -> Result<Fields, CloudError> {
        kind(name)?.generate(self, fields).await
    }

    async fn list(&self, scope: &Scope) -> Result<Vec<Sighting>, CloudError> {
        leftovers::list(self, scope).await
    }

    async fn delete_sighted(&self, kind: &KindName, proof: &Proof) -> Result<(), CloudError> {
        leftovers::delete(self, kind, proof).await
    }

    async fn muster(&self, call: &RollCall<'_>) -> Result<Muster, CloudError> {
        Ok(managed_instances::muster(self, call).await?)
    }

    async fn order(
        &self,
        group: &Proof,
        machine: &Machine,
        order: MachineOrder,
    ) -> Result<(), CloudError> {
        Ok(managed_instances::order(self, group, machine, order).await?)
    }

    async fn identify(&self, visit: &Visit<'_>) -> Result<Traits, CloudError> {
        if kops::is_cluster(visit.kind) {
            return Ok(Traits::default());
        }
        let mut traits = inside::identify(self, to_cluster(visit)?).await?;
        traits.absorb(leftovers::traits_shown_by(visit.live));
        Ok(traits)
    }

    async fn wind_down(&self, visit: &Visit<'_>) -> Result<Traits, CloudError> {
        if kops::is_cluster(visit.kind) {
            return Ok(Traits::default());
        }
        inside::wind_down(self, to_cluster(visit)?).await
    }

    async fn review(
        &self,
        visit: &Visit<'_>,
        declared_inside: &[(&KindName, &Fields)],
    ) -> Result<Vec<String>, CloudError> {
        if kops::is_cluster(visit.kind) {
            return Ok(Vec::new());
        }
        inside::review(self, to_cluster(visit)?, declared_inside).await
    }
}

fn to_cluster<'a>(visit: &'a Visit<'a>) -> Result<&'a Visit<'a>, CloudError> {
    match visit.kind.as_str() {
        "gcp.container.cluster" => Ok(visit),
        other => Err(refusal(format!("a {other} has no API of its own"))),
    }
}

fn kind(name: &KindName) -> Result<&'static dyn Kind, CloudError> {
    catalogue::kind(name).ok_or_else(|| unknown(name))
}

fn unknown(kind: &KindName) -> CloudError {
    refusal(format!("this version of moorage does not know the kind {kind}"))
}

fn billing(settings: &Fields) -> Result<Billing, CloudError> {
    match settings.get("user_project_override") {
        None | Some(Value::Bool(false)) => Ok(Billing::Credentials),
        Some(Value::Bool(true)) => {
            Ok(header(settings, "billing_project")?.map_or(Billing::Resource, Billing::Project))
        }
        Some(other) => {
            Err(refusal(format!("USER_PROJECT_OVERRIDE is {other}, and must be true or false")))
        }
    }
}

fn header(settings: &Fields, path: &str) -> Result<Option<HeaderValue>, CloudError> {
    let value = text(settings, path).map(HeaderValue::from_str).transpose();
    value.map_err(|_| refusal(format!("`{path}` must be one line of text")))
}

fn is_loopback(url: &Url) -> bool {
    url.host_str().is_some_and(moorage_core::is_loopback)
}

fn refusal(message: String) -> CloudError {
    CloudError::new(Fate::Refused, message)
}

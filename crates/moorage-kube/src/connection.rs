//! From a connection's settings to a client, and from the engine's calls to each kind's.

use std::sync::Arc;

use async_trait::async_trait;
use moorage_core::{ConnectionName, Fields, KindName, Live, Marking};
use moorage_engine::{Cloud, CloudError, Connector, Create, Delete, Fate, Read, Stamp, Update};
use regex::Regex;

use crate::{
    ClusterApi, Reach, credentials,
    kinds::{self, Currency, Kind},
    settings::patterns,
};

/// Connects to clusters. Connecting makes no request.
pub struct Kubernetes {
    reach: Reach,
    listings: Currency,
}

impl Kubernetes {
    pub fn new(reach: Reach) -> Self {
        Self { reach, listings: Currency::Latest }
    }

    /// For a plan that is only shown. It lists addons' objects from the server's cache, which is
    /// much the cheaper, and may not have the very latest change.
    #[must_use]
    pub fn for_preview(self) -> Self {
        Self { listings: Currency::Cached, ..self }
    }

    /// A client for the cluster that a connection's settings lead to.
    pub fn api(&self, settings: &Fields) -> Result<ClusterApi, CloudError> {
        Ok(ClusterApi::with_config(credentials::of_settings(settings, self.reach)?, self.reach))
    }
}

/// One `provider "kubernetes"` block.
pub(crate) struct Connection {
    pub api: Arc<ClusterApi>,
    pub census: kinds::Census,
    pub ignored_annotations: Vec<Regex>,
    pub ignored_labels: Vec<Regex>,
}

#[async_trait]
impl Connector for Kubernetes {
    fn serves(&self, kind: &KindName) -> bool {
        kind.as_str().starts_with("kube.")
    }

    async fn connect(
        &self,
        _name: &ConnectionName,
        settings: &Fields,
    ) -> Result<Arc<dyn Cloud>, CloudError> {
        if let Some((path, _)) = settings.iter().find(|(_, value)| !value.is_known()) {
            return Err(refusal(format!("`{path}` is not known until something is applied")));
        }
        let ignored = |path| {
            let patterns = settings.get(path).map_or(Ok(Vec::new()), patterns);
            patterns.map_err(|why| refusal(format!("`{path}` {why}")))
        };
        let api = Arc::new(self.api(settings)?);
        Ok(Arc::new(Connection {
            census: kinds::Census::new(api.clone(), self.listings),
            api,
            ignored_annotations: ignored("ignore_annotations")?,
            ignored_labels: ignored("ignore_labels")?,
        }))
    }
}

#[async_trait]
impl Cloud for Connection {
    async fn read(&self, request: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let mut live = kind(request.kind)?.read(self, request).await?;
        if let (Some(live), Some(recorded)) = (&mut live, request.recorded) {
            live.fields.extend(kinds::whereabouts(recorded));
        }
        Ok(live)
    }

    fn anticipate(&self, request: &Read<'_>) {
        if let Some(kind) = kinds::named(request.kind) {
            kind.anticipate(self, request);
        }
    }

    async fn create(&self, request: &Create<'_>) -> Result<(), CloudError> {
        kind(request.kind)?.create(&self.api, request).await
    }

    async fn update(&self, request: &Update<'_>) -> Result<(), CloudError> {
        kind(request.kind)?.update(&self.api, request).await
    }

    async fn delete(&self, request: &Delete<'_>) -> Result<(), CloudError> {
        kind(request.kind)?.delete(&self.api, request).await
    }

    fn can_stamp(&self, kind: &KindName, _: &Live) -> bool {
        kinds::named(kind).is_some_and(|kind| kind.marking() == Marking::Marked)
    }

    async fn stamp(&self, request: &Stamp<'_>) -> Result<(), CloudError> {
        kind(request.kind)?.stamp(&self.api, request).await
    }

    async fn look_up(&self, kind: &KindName, arguments: &Fields) -> Result<Fields, CloudError> {
        if *kind != kinds::listing().kind() {
            return Err(unknown(kind));
        }
        kinds::list(&self.api, arguments).await
    }
}

fn kind(name: &KindName) -> Result<&'static dyn Kind, CloudError> {
    kinds::named(name).ok_or_else(|| unknown(name))
}

fn unknown(kind: &KindName) -> CloudError {
    refusal(format!("this version of moorage does not know the kind {kind}"))
}

pub(crate) fn refusal(message: String) -> CloudError {
    CloudError::new(Fate::Refused, message)
}

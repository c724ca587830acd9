//! Reads from Google Cloud, through whichever API the resource's provider uses.

use std::sync::Arc;

use futures::lock::Mutex;
use moorage_core::{ConnectionName, Fields, Live, Model, Problem, ResourceId, Scope, Sighting};
use moorage_engine::{Cloud, CloudError, Connector, Freshness, Read};

type Opened = Option<Result<Arc<dyn Cloud>, CloudError>>;

pub(crate) struct Google<'a> {
    connector: &'a dyn Connector,
    settings: &'a Fields,
    stable: Mutex<Opened>,
    beta: Mutex<Opened>,
}

impl<'a> Google<'a> {
    pub fn new(connector: &'a dyn Connector, settings: &'a Fields) -> Self {
        Self { connector, settings, stable: Mutex::default(), beta: Mutex::default() }
    }

    pub async fn read(
        &self,
        model: &dyn Model,
        id: &ResourceId,
        is_beta: bool,
    ) -> Result<Option<Live>, Problem> {
        let (kind, freshness) = (&model.kind(), Freshness::Survey);
        let read = Read { kind, id, token: None, recorded: None, freshness };
        let live = self.connect(is_beta).await?.read(&read).await;
        live.map_err(|error| error.into_problem(format_args!("cannot read {id}")))
    }

    pub async fn list(&self, scope: &Scope) -> Result<Vec<Sighting>, Problem> {
        let listing = self.connect(false).await?.list(scope).await;
        listing.map_err(|error| error.into_problem(format_args!("cannot list {scope}")))
    }

    async fn connect(&self, is_beta: bool) -> Result<Arc<dyn Cloud>, Problem> {
        let mut opened = if is_beta { &self.beta } else { &self.stable }.lock().await;
        let cloud = match opened.take() {
            Some(cloud) => cloud,
            None => {
                let settings = self.settings.clone().with("beta", is_beta);
                self.connector.connect(&ConnectionName::new("google"), &settings).await
            }
        };
        opened
            .insert(cloud)
            .clone()
            .map_err(|error| error.into_problem("cannot reach Google Cloud"))
    }
}

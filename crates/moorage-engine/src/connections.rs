//! One [`Cloud`] for each connection, made when it is first needed.

use std::{
    collections::BTreeMap,
    sync::{Arc, PoisonError, RwLock},
};

use futures::future::join_all;
use moorage_core::{ConnectionName, Fields, KindName, Problem, Scope, Sighting};
use tokio::sync::Mutex;

use crate::{Cloud, CloudError, Connector, Evaluation, Fate, Question, listings::Listings};

type Opened = Result<Arc<dyn Cloud>, CloudError>;

pub(crate) struct Connections<'a> {
    connectors: &'a [&'a dyn Connector],
    settings: RwLock<BTreeMap<ConnectionName, Fields>>,
    /// Failures are kept too, so that missing credentials are looked for once.
    open: Mutex<BTreeMap<ConnectionName, (Fields, Opened)>>,
    listings: Listings,
}

impl<'a> Connections<'a> {
    pub fn new(connectors: &'a [&'a dyn Connector]) -> Self {
        let (settings, open, listings) = Default::default();
        Self { connectors, settings, open, listings }
    }

    /// Settings can become unknown again: those of a cluster that turns out to be replaced.
    pub fn learn(&self, evaluation: &Evaluation) {
        let mut known = self.settings.write().unwrap_or_else(PoisonError::into_inner);
        for (name, settings) in &evaluation.connections {
            match settings.is_known() {
                true => known.insert(name.clone(), settings.clone()),
                false => known.remove(name),
            };
        }
    }

    pub fn is_known(&self, name: &ConnectionName) -> bool {
        self.settings.read().unwrap_or_else(PoisonError::into_inner).contains_key(name)
    }

    pub async fn get(
        &self,
        name: &ConnectionName,
        kind: &KindName,
    ) -> Result<Arc<dyn Cloud>, Problem> {
        let cloud = self.connect(name, kind).await;
        cloud.map_err(|error| error.into_problem(format_args!("cannot use the provider {name}")))
    }

    async fn connect(&self, name: &ConnectionName, kind: &KindName) -> Opened {
        let settings =
            self.settings.read().unwrap_or_else(PoisonError::into_inner).get(name).cloned();
        let Some(settings) = settings else {
            let message = "its block is gone, or its settings are not known until apply";
            let hint = "keep a provider block until what it made is deleted, and give it values \
                        that are known before the apply";
            return Err(CloudError::new(Fate::Refused, message).hint(hint));
        };
        let mut open = self.open.lock().await;
        if let Some((_, cloud)) = open.get(name).filter(|(earlier, _)| *earlier == settings) {
            return cloud.clone();
        }
        let cloud = match self.connectors.iter().find(|connector| connector.serves(kind)) {
            Some(connector) => connector.connect(name, &settings).await,
            None => Err(CloudError::new(Fate::Refused, format!("nothing serves the kind {kind}"))),
        };
        open.insert(name.clone(), (settings, cloud.clone()));
        cloud
    }

    pub async fn list(
        &self,
        scope: &Scope,
        name: &ConnectionName,
        kind: &KindName,
    ) -> Result<Vec<Sighting>, Problem> {
        let cloud = self.get(name, kind).await?;
        let list = async {
            cloud.list(scope).await.map_err(|error| {
                error.into_problem(format_args!("cannot tell what is left in {scope}"))
            })
        };
        self.listings.share(name, scope, list).await
    }

    /// A failed look-up is an answer too. The files decide whether it matters.
    pub async fn ask(
        &self,
        questions: Vec<Question>,
    ) -> Result<Vec<(Question, Result<Fields, CloudError>)>, Problem> {
        let ask = async |question: Question| {
            let cloud = self.get(&question.connection, &question.kind).await?;
            let answer = cloud.look_up(&question.kind, &question.arguments).await;
            Ok((question, answer))
        };
        join_all(questions.into_iter().map(ask)).await.into_iter().collect()
    }
}

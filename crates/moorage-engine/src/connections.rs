//! One [`Cloud`] for each connection, made when it is first needed.

use std::{collections::BTreeMap, sync::Arc};

use futures::future::join_all;
use moorage_core::{ConnectionName, Fields, Problem};
use tokio::sync::Mutex;

use crate::{Cloud, CloudError, Connector, Evaluation, Fate, Question};

pub(crate) struct Connections<'a> {
    connector: &'a dyn Connector,
    settings: BTreeMap<ConnectionName, Fields>,
    /// Failures are kept too, so that missing credentials are looked for once.
    open: Mutex<BTreeMap<ConnectionName, Result<Arc<dyn Cloud>, CloudError>>>,
}

impl<'a> Connections<'a> {
    pub fn new(connector: &'a dyn Connector) -> Self {
        Self { connector, settings: BTreeMap::new(), open: Mutex::default() }
    }

    pub fn learn(&mut self, evaluation: &Evaluation) {
        let known = evaluation.connections.iter().filter(|(_, settings)| settings.is_known());
        self.settings.extend(known.map(|(name, settings)| (name.clone(), settings.clone())));
    }

    pub fn is_known(&self, name: &ConnectionName) -> bool {
        self.settings.contains_key(name)
    }

    pub async fn get(&self, name: &ConnectionName) -> Result<Arc<dyn Cloud>, Problem> {
        let cloud = self.connect(name).await;
        cloud.map_err(|error| error.into_problem(format_args!("cannot use the provider {name}")))
    }

    async fn connect(&self, name: &ConnectionName) -> Result<Arc<dyn Cloud>, CloudError> {
        let Some(settings) = self.settings.get(name) else {
            let message = "its block is gone, or its settings are not known until apply";
            let hint = "keep a provider block until what it made is deleted, and give it values \
                        that are known before the apply";
            return Err(CloudError::new(Fate::Refused, message).hint(hint));
        };
        let mut open = self.open.lock().await;
        if let Some(cloud) = open.get(name) {
            return cloud.clone();
        }
        let cloud = self.connector.connect(name, settings).await;
        open.insert(name.clone(), cloud.clone());
        cloud
    }

    /// A failed look-up is an answer too. The files decide whether it matters.
    pub async fn ask(
        &self,
        questions: Vec<Question>,
    ) -> Result<Vec<(Question, Result<Fields, CloudError>)>, Problem> {
        let ask = async |question: Question| {
            let cloud = self.get(&question.connection).await?;
            let answer = cloud.look_up(&question.kind, &question.arguments).await;
            Ok((question, answer))
        };
        join_all(questions.into_iter().map(ask)).await.into_iter().collect()
    }
}

//! This machine, as the engine sees a cloud.

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use moorage_core::{ConnectionName, DataSource, Fields, Json, KindName, Live, ServerId};
use moorage_engine::{Cloud, CloudError, Connector, Create, Delete, Fate, Read, Update};

use crate::{catalogue, external::External, kind::Kind, time};

/// Serves the kinds whose names start with `local.`.
#[derive(Clone, Debug)]
pub struct Local {
    folder: PathBuf,
}

impl Local {
    /// Programs start in `folder`, and their relative paths start from it.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }
}

#[async_trait]
impl Connector for Local {
    fn serves(&self, kind: &KindName) -> bool {
        kind.as_str().starts_with("local.")
    }

    async fn connect(&self, _: &ConnectionName, _: &Fields) -> Result<Arc<dyn Cloud>, CloudError> {
        Ok(Arc::new(self.clone()))
    }
}

#[async_trait]
impl Cloud for Local {
    async fn read(&self, request: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let kind = kind(request.kind)?;
        Ok(request.recorded.map(|recorded| {
            let fields = recorded.clone().into_iter().chain((kind.derive)(recorded)).collect();
            Live::new(ServerId::new("recorded"), fields, Json::Null)
        }))
    }

    async fn create(&self, request: &Create<'_>) -> Result<(), CloudError> {
        time::wait(request.fields, time::CREATE_DURATION).await;
        Ok(())
    }

    async fn update(&self, _request: &Update<'_>) -> Result<(), CloudError> {
        Ok(())
    }

    async fn delete(&self, request: &Delete<'_>) -> Result<(), CloudError> {
        time::wait(request.fields, time::DESTROY_DURATION).await;
        Ok(())
    }

    async fn look_up(&self, kind: &KindName, arguments: &Fields) -> Result<Fields, CloudError> {
        if *kind != External.kind() {
            return Err(unknown(kind));
        }
        External.look_up(arguments, &self.folder).await
    }

    async fn generate(&self, name: &KindName, fields: &Fields) -> Result<Fields, CloudError> {
        let (kind, fields) = (kind(name)?, fields.clone());
        // Hashing a password is slow by design.
        let chosen = tokio::task::spawn_blocking(move || kind.generate(&fields)).await;
        chosen.unwrap_or_else(|error| Err(error.to_string())).map_err(refused)
    }
}

fn kind(name: &KindName) -> Result<&'static Kind, CloudError> {
    catalogue::kind(name).ok_or_else(|| unknown(name))
}

fn unknown(kind: &KindName) -> CloudError {
    refused(format!("this version of moorage does not know the kind {kind}"))
}

pub(crate) fn refused(message: String) -> CloudError {
    CloudError::new(Fate::Refused, message)
}

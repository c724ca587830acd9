//! What each kind of resource and each data source provides.

use async_trait::async_trait;
use moorage_core::{DataSource, Fields, Live, Model};
use moorage_engine::{CloudError, Create, Delete, Fate, Read, Update};

use crate::client::Client;

/// The half of a kind that talks to AWS. Each call keeps the promises of its namesake in
/// [`moorage_engine::Cloud`].
///
/// The client is already aimed at the region of the resource's ARN, and the caller sees to what
/// all kinds have in common: it waits for reads to catch up with writes, fills in the rows of
/// [`crate::rows`], and knows that a create refused at its second write has left something.
#[async_trait]
pub(crate) trait Kind: Send + Sync {
    /// The half that needs no network.
    fn model(&self) -> &dyn Model;

    /// One look, with no waiting.
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError>;

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError>;

    async fn update(&self, _client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let refusal = |path| CloudError::new(Fate::Refused, format!("`{path}` cannot change"));
        update.updates.first().map_or(Ok(()), |difference| Err(refusal(&difference.path)))
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError>;
}

/// The half of a data source that talks to AWS.
#[async_trait]
pub(crate) trait LookUp: DataSource {
    /// The results for `arguments`, which are complete and known. The caller adds the arguments
    /// that the results leave out.
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError>;
}

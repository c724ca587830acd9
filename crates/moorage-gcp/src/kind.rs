//! What each kind of resource and each data source provides.

use async_trait::async_trait;
pub use moorage_core::DataSource;
use moorage_core::{Difference, Fields, Live, Model};
use moorage_engine::{CloudError, Create, Delete, Fate, Read, Stamp, Update};

use crate::client::Client;

/// The half of a kind that talks to Google. Each call keeps the promises of its namesake in
/// [`moorage_engine::Cloud`].
#[async_trait]
pub(crate) trait Kind: Model {
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError>;

    async fn generate(&self, _client: &Client, _fields: &Fields) -> Result<Fields, CloudError> {
        Ok(Fields::new())
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError>;

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError>;

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError>;

    fn can_stamp(&self, _live: &Live) -> bool {
        false
    }

    async fn stamp(&self, _client: &Client, stamp: &Stamp<'_>) -> Result<(), CloudError> {
        Err(CloudError::new(Fate::Refused, format!("a {} takes no stamp", stamp.kind)))
    }
}

/// The update of a kind that has no row that changes in place.
pub(crate) fn nothing_to_send(update: &Update<'_>) -> Result<(), CloudError> {
    update.updates.first().map_or(Ok(()), |difference| Err(not_in_place(difference)))
}

pub(crate) fn not_in_place(difference: &Difference) -> CloudError {
    CloudError::new(Fate::Refused, format!("`{}` cannot change in place", difference.path))
}

/// The half of a data source that talks to Google.
#[async_trait]
pub(crate) trait LookUp: DataSource {
    /// The results for `arguments`, which are complete and known. The caller adds the arguments
    /// that the results leave out.
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError>;
}

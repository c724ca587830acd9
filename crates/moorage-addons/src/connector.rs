//! Renderings as the engine sees them: a look-up that makes one, and a record that keeps it.

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use moorage_core::{
    Call, ConnectionName, DataSource, Field, Fields, Invalid, Json, KindName, Live, Marking, Model,
    Reference, ResourceId, Schema, ServerId, Tie, Type,
};
use moorage_engine::{Cloud, CloudError, Connector, Create, Delete, Fate, Read, Update};

use crate::{Recipe, Renderer};

const KIND: &str = "addon.rendering";

struct Rendering(Schema);

/// `addon.rendering` takes a `recipe`, and gives its `objects` as a JSON list.
pub fn look_up() -> &'static dyn DataSource {
    static LOOK_UP: LazyLock<Rendering> = LazyLock::new(|| {
        Rendering(Schema::new(vec![
            text("recipe").required().secret(),
            text("objects").computed().secret(),
        ]))
    });
    &*LOOK_UP
}

/// The record is made before an addon's first object, and dropped after its last.
pub fn record() -> &'static dyn Model {
    static RECORD: LazyLock<Rendering> = LazyLock::new(|| {
        Rendering(Schema::new(vec![
            text("name").required(),
            text("version").in_place(Call("record")),
            // Charts generate keys, so it is kept with the secrets.
            text("_contents").local().secret(),
            Field::new("_object_count", Type::Int).local(),
            text("_cluster").local(),
        ]))
    });
    &*RECORD
}

fn text(path: &str) -> Field {
    Field::new(path, Type::Text)
}

impl DataSource for Rendering {
    fn kind(&self) -> KindName {
        KindName::new(KIND)
    }

    fn schema(&self) -> &Schema {
        &self.0
    }

    fn complete(&self, _: &mut Fields, _: &Fields) -> Vec<Invalid> {
        Vec::new()
    }
}

impl Model for Rendering {
    fn kind(&self) -> KindName {
        KindName::new(KIND)
    }

    fn schema(&self) -> &Schema {
        &self.0
    }

    fn marking(&self) -> Marking {
        Marking::Recorded
    }

    /// It stays for as long as the objects are out of reach.
    fn is_in_cluster(&self) -> bool {
        true
    }

    fn complete(&self, _: &mut Fields, _: &Fields) -> Vec<Invalid> {
        Vec::new()
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        Some(ResourceId::new(format!("local/addon/{}", fields.text("name")?)))
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        let cluster = fields.text("_cluster").map(ResourceId::new);
        cluster.map(|id| Reference { id, tie: Tie::Within }).into_iter().collect()
    }
}

#[async_trait]
impl Connector for Renderer {
    fn serves(&self, kind: &KindName) -> bool {
        kind.as_str() == KIND
    }

    async fn connect(&self, _: &ConnectionName, _: &Fields) -> Result<Arc<dyn Cloud>, CloudError> {
        Ok(Arc::new(self.clone()))
    }
}

#[async_trait]
impl Cloud for Renderer {
    async fn read(&self, request: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let live =
            |fields: &Fields| Live::new(ServerId::new("recorded"), fields.clone(), Json::Null);
        Ok(request.recorded.map(live))
    }

    async fn create(&self, _: &Create<'_>) -> Result<(), CloudError> {
        Ok(())
    }

    async fn update(&self, _: &Update<'_>) -> Result<(), CloudError> {
        Ok(())
    }

    async fn delete(&self, _: &Delete<'_>) -> Result<(), CloudError> {
        Ok(())
    }

    async fn look_up(&self, _: &KindName, arguments: &Fields) -> Result<Fields, CloudError> {
        let recipe: Recipe = serde_json::from_str(arguments.text("recipe").unwrap_or_default())
            .map_err(|error| CloudError::new(Fate::Refused, format!("no recipe: {error}")))?;
        Ok(Fields::new().with("objects", Json::from(self.render(&recipe).await?).to_string()))
    }
}

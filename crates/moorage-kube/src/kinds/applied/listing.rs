//! The look-up of all objects of one kind.

use std::sync::LazyLock;

use moorage_core::{DataSource, Field, Fields, Invalid, Json, KindName, Schema, Type};
use moorage_engine::CloudError;

use crate::{ClusterApi, Collection};

struct Listing(Schema);

/// `kube.objects` takes a `group`, empty for the core one, a `kind`, and perhaps a label
/// `selector`. Its `items` are a JSON list, which is empty if the server has no such kind.
pub fn listing() -> &'static dyn DataSource {
    static LISTING: LazyLock<Listing> = LazyLock::new(|| {
        let text = |path| Field::new(path, Type::Text);
        let arguments = [text("group"), text("kind").required(), text("selector")];
        Listing(Schema::new(arguments.into_iter().chain([text("items").computed()]).collect()))
    });
    &*LISTING
}

impl DataSource for Listing {
    fn kind(&self) -> KindName {
        KindName::new("kube.objects")
    }

    fn schema(&self) -> &Schema {
        &self.0
    }

    fn complete(&self, _: &mut Fields, _: &Fields) -> Vec<Invalid> {
        Vec::new()
    }
}

pub(crate) async fn list(api: &ClusterApi, arguments: &Fields) -> Result<Fields, CloudError> {
    let [group, kind] = ["group", "kind"].map(|path| arguments.text(path).unwrap_or_default());
    let mut objects = Vec::new();
    let collection = match (group, kind) {
        // Every plan of addons asks for these.
        ("", "Node") => Some(Collection::NODES),
        _ => api.discover_in_group(group, kind).await?,
    };
    if let Some(collection) = collection {
        objects = match arguments.text("selector") {
            Some(labels) => api.list_at(collection.all().query("labelSelector", labels)).await?,
            None => api.list(&collection).await?,
        };
        for object in objects.iter_mut().filter(|object| object["metadata"].is_object()) {
            object["apiVersion"] = collection.api_version.as_ref().into();
            object["kind"] = kind.into();
            object["metadata"]["managedFields"].take();
        }
    }
    Ok(Fields::new().with("items", Json::from(objects).to_string()))
}

//! A data source that shows all the fields of a kind, for one that someone else manages.

use std::sync::OnceLock;

use async_trait::async_trait;
use moorage_core::{Field, Fields, Invalid, KindName, Mutability, Schema};
use moorage_engine::{CloudError, Fate, Freshness, Read};

use crate::{
    catalogue,
    client::Client,
    kind::{DataSource, Kind, LookUp},
    rows::output,
};

pub(super) static CLUSTER: Mirror =
    Mirror::of("gcp.container.cluster", &["name", "project", "location"]);
pub(super) static KEY: Mirror = Mirror::of("gcp.kms.crypto_key", &["name", "key_ring"]);
pub(super) static RING: Mirror = Mirror::of("gcp.kms.key_ring", &["name", "project", "location"]);

pub(super) struct Mirror {
    kind: &'static str,
    /// The fields of the id.
    arguments: &'static [&'static str],
    schema: OnceLock<Schema>,
}

impl Mirror {
    const fn of(kind: &'static str, arguments: &'static [&'static str]) -> Self {
        Self { kind, arguments, schema: OnceLock::new() }
    }

    fn original(&self) -> &'static dyn Kind {
        catalogue::kind(&self.kind()).expect("a mirror is of a kind in the catalogue")
    }

    fn is_argument(&self, path: &str) -> bool {
        self.arguments.contains(&path)
    }

    fn row(&self, row: &Field) -> Option<Field> {
        match row.mutability {
            _ if self.is_argument(&row.path) => Some(row.clone()),
            Mutability::Local | Mutability::Retired { .. } => None,
            _ => Some(Field { required: false, default: None, ..row.clone() }.computed()),
        }
    }
}

impl DataSource for Mirror {
    fn kind(&self) -> KindName {
        KindName::new(self.kind)
    }

    fn schema(&self) -> &Schema {
        self.schema.get_or_init(|| {
            let rows = self.original().schema().rows().iter().filter_map(|row| self.row(row));
            Schema::new(rows.chain([output("id").by_kind()]).collect())
        })
    }

    fn complete(&self, arguments: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        let mut problems = self.original().complete(arguments, settings);
        arguments.retain(|path, _| self.is_argument(path));
        problems.retain(|problem| self.is_argument(&problem.path));
        problems
    }
}

#[async_trait]
impl LookUp for Mirror {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let refusal = |message| CloudError::new(Fate::Refused, message);
        let (original, kind) = (self.original(), &self.kind());
        let id = original.identify(arguments);
        let id = &id.ok_or_else(|| refusal("its name is not known".to_owned()))?;
        let read = Read { kind, id, token: None, recorded: None, freshness: Freshness::Survey };
        let live = original.read(client, &read).await?;
        let mut fields = live.ok_or_else(|| refusal(format!("{id} was not found")))?.fields;
        fields.retain(|path, _| self.schema().row(path).is_some());
        Ok(fields.with("id", id.as_str()))
    }
}

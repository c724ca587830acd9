//! Attributes: settings that no create takes, kept as a list of keys and texts.

use moorage_core::{Call, Field, Fields, Schema, Type, Value};
use moorage_engine::Update;

use super::Sort;
use crate::{
    client::{ApiError, Client, Reply, found},
    rows, tags,
};

/// The attributes of one sort of resource.
pub(super) struct Attributes {
    pub sort: Sort,
    pub describe: &'static str,
    pub modify: Call,
}

impl Attributes {
    pub fn row(&self, row: Field, key: &str) -> Field {
        row.api(key).by_kind().in_place(self.modify).after_create()
    }

    /// `None` if the resource has gone.
    pub async fn read(
        &self,
        client: &Client,
        schema: &Schema,
        arn: &str,
    ) -> Result<Option<Fields>, ApiError> {
        let reply = found(client.send(&self.sort.on(self.describe, arn)).await)?;
        Ok(reply.map(|reply| {
            let texts = tags::decode(reply.items("Attributes"));
            let rows = schema.rows().iter().filter(|row| row.call() == Some(self.modify));
            let field = |row: &Field| {
                let value = texts.get(&row.api).and_then(|text| parse(&row.ty, text));
                Some((row.path.clone(), value.or_else(|| row.absent_means.clone())?))
            };
            rows.filter_map(field).collect()
        }))
    }

    pub async fn update(
        &self,
        client: &Client,
        schema: &Schema,
        update: &Update<'_>,
    ) -> Result<(), ApiError> {
        let attribute = |(path, value): (String, Value)| {
            let text = value.as_text().map_or_else(|| value.to_string(), str::to_owned);
            Some((schema.row(&path)?.api.clone(), text))
        };
        let changed = rows::changed_by(schema, update, self.modify);
        if changed.is_empty() {
            return Ok(());
        }
        let attributes = tags::encode(&changed.into_iter().filter_map(attribute).collect());
        let request = self.sort.on(self.modify.0, update.proof.id().as_str());
        client.write(&request.with("Attributes", attributes).idempotent()).await
    }
}

fn parse(ty: &Type, text: &str) -> Option<Value> {
    match ty {
        Type::Bool => text.parse().ok().map(Value::Bool),
        Type::Int => text.parse().ok().map(Value::Int),
        _ => Some(text.into()),
    }
}

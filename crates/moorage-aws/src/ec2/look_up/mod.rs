//! What a cluster relies on without owning it: a shared network, an image, an instance type.

mod machine;
mod network;

use std::{marker::PhantomData, sync::LazyLock};

use async_trait::async_trait;
use moorage_core::{DataSource, Field, Fields, Invalid, KindName, Schema};
use moorage_engine::CloudError;

use crate::{
    client::{ApiError, Client},
    kind::LookUp,
    rows,
};

macro_rules! sources {
    ($($query:ty),* $(,)?) => {
        &[$({
            static SOURCE: Source<$query> = Source::new();
            &SOURCE
        }),*]
    };
}

pub(crate) const LOOK_UPS: &[&dyn LookUp] = sources![
    machine::Image,
    machine::InstanceType,
    machine::KeyPair,
    machine::TemplateVersion,
    network::Address,
    network::NatGateway,
    network::SecurityGroup,
    network::Subnet,
    network::Vpc,
];

#[async_trait]
trait Query: Send + Sync + 'static {
    const KIND: &'static str;

    /// All but `region`.
    fn rows() -> Vec<Field>;

    fn check(_arguments: &Fields) -> Vec<Invalid> {
        Vec::new()
    }

    async fn answer(
        client: &Client,
        schema: &Schema,
        arguments: &Fields,
    ) -> Result<Fields, ApiError>;
}

struct Source<Q>(LazyLock<Schema>, PhantomData<Q>);

impl<Q: Query> Source<Q> {
    const fn new() -> Self {
        let schema = || Schema::new([vec![rows::text("region").by_kind()], Q::rows()].concat());
        Self(LazyLock::new(schema), PhantomData)
    }
}

impl<Q: Query> DataSource for Source<Q> {
    fn kind(&self) -> KindName {
        KindName::new(Q::KIND)
    }

    fn schema(&self) -> &Schema {
        &self.0
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        let shared = rows::complete(self.schema(), fields, settings);
        [shared, super::missing(self.schema(), fields), Q::check(fields)].concat()
    }
}

#[async_trait]
impl<Q: Query> LookUp for Source<Q> {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let mut results = Q::answer(client, self.schema(), arguments).await?;
        results.retain(|_, value| value.as_text() != Some(""));
        Ok(results)
    }
}

fn absent(what: &str, name: &str, arguments: &Fields) -> ApiError {
    let region = arguments.text("region").unwrap_or("this region");
    ApiError::refused(format!("there is no {what} {name} in {region}"))
        .with_hint("check its spelling, the region, and the account that the credentials are for")
}

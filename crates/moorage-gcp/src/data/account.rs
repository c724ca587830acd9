//! A service account that someone else manages, or the one that a project's machines default to.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Field, Fields, Invalid, KindName, Schema};
use moorage_engine::{CloudError, Freshness};

use crate::{
    client::{Api, ApiError, Client, Request, required_text},
    iam::account_email,
    kind::{DataSource, LookUp},
    names::{self, identity_row},
    rows::{boolean, output},
};

static NAMED: LazyLock<Schema> = LazyLock::new(|| {
    schema([identity_row("account_id").required(), boolean("disabled").zero_dropped().computed()])
});
static DEFAULT: LazyLock<Schema> = LazyLock::new(|| schema([]));

fn schema(own: impl IntoIterator<Item = Field>) -> Schema {
    let read = ["name", "email", "display_name", "unique_id"].map(output);
    let others = [identity_row("project"), output("id").by_kind(), output("member").by_kind()];
    Schema::new(own.into_iter().chain(read).chain(others).collect())
}

pub(super) enum Account {
    Named,
    ComputeDefault,
}

impl Account {
    /// Its address, or its unique id.
    async fn key(&self, client: &Client, arguments: &Fields) -> Result<String, ApiError> {
        match (self, arguments.text("account_id").map(names::last_segment)) {
            (Self::Named, Some(key)) if key.contains('@') || key.parse::<u128>().is_ok() => {
                Ok(key.to_owned())
            }
            (Self::Named, _) => Ok(account_email(arguments).unwrap_or_default()),
            (Self::ComputeDefault, _) => {
                let project = arguments.text("project").unwrap_or_default();
                let request = Request::get(Api::Compute, "projects").segment(project);
                let body = client.read(request, Freshness::Survey).await?;
                required_text(&body, "defaultServiceAccount").map(str::to_owned)
            }
        }
    }
}

impl DataSource for Account {
    fn kind(&self) -> KindName {
        KindName::new(match self {
            Self::Named => "gcp.iam.service_account",
            Self::ComputeDefault => "gcp.compute.default_service_account",
        })
    }

    fn schema(&self) -> &Schema {
        match self {
            Self::Named => &NAMED,
            Self::ComputeDefault => &DEFAULT,
        }
    }

    fn complete(&self, arguments: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        // An address needs no project.
        let is_address = arguments.text("account_id").is_some_and(|id| id.contains('@'));
        Vec::from_iter(names::complete_project(arguments, settings).filter(|_| !is_address))
    }
}

#[async_trait]
impl LookUp for Account {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let key = self.key(client, arguments).await?;
        let request = Request::get(Api::Iam, "projects/-/serviceAccounts").segment(&key);
        let body = client.read(request, Freshness::Survey).await?;
        let (id, email) = (required_text(&body, "name")?, required_text(&body, "email")?);
        let mut fields = self.schema().decode(&body);
        fields.extend(names::place_in(id));
        Ok(fields.with("id", id).with("member", format!("serviceAccount:{email}")))
    }
}

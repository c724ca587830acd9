//! A service account. IAM answers a write at once, and its reads catch up later.

use std::{sync::LazyLock, time::Duration};

use async_trait::async_trait;
use moorage_core::{
    Call, Disposal, Fields, Invalid, Json, KindName, Live, Marking, Model, Reference, ResourceId,
    Schema, ServerId, Succession, Tie, Uid, unmet,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Freshness, Read, Stamp, Update};
use serde_json::json;

use crate::{
    client::{Api, ApiError, Client, Pace, Request, found, required_text},
    deletion_policy,
    kind::Kind,
    names::{self, identity_row},
    rows::{self, at_most, boolean, optional, output, text},
    stamp,
};

const DOMAIN: &str = ".iam.gserviceaccount.com";
const DESCRIPTION_LIMIT: usize = 256;

/// How long reads may lag behind a create, and behind any other write.
const CREATE_LAG: Duration = Duration::from_secs(120);
const WRITE_LAG: Duration = Duration::from_secs(10);

const PATCH: Call = Call("patch");
const SWITCH: Call = Call("enable or disable");

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    Schema::new(vec![
        identity_row("account_id").required().check(|id| names::check_label(id, 6..=30)),
        identity_row("project"),
        optional(text("display_name"), PATCH).check(at_most::<100>),
        optional(text("description"), PATCH).check(at_most::<DESCRIPTION_LIMIT>),
        optional(boolean("disabled"), SWITCH).default(false),
        boolean("create_ignore_already_exists").local().check(|value| {
            let why = "must be false: moorage never takes over an account that it did not make";
            value.as_bool()?.then(|| why.to_owned())
        }),
        deletion_policy::row(),
        output("name"),
        output("email"),
        output("unique_id"),
        text("member").by_kind().computed(),
    ])
});

pub(super) struct ServiceAccount;

/// The reference to the account with this address, if it is of the sort that files can declare.
pub(crate) fn use_of_account(email: &str) -> Option<Reference> {
    let (_, host) = email.strip_suffix(DOMAIN)?.split_once('@')?;
    let project = match host.split_once('.') {
        Some((project, domain)) => format!("{domain}:{project}"),
        None => host.to_owned(),
    };
    Some(Reference { id: id(&project, email), tie: Tie::Uses })
}

fn id(project: &str, email: &str) -> ResourceId {
    ResourceId::new(format!("projects/{project}/serviceAccounts/{email}"))
}

pub(crate) fn email(fields: &Fields) -> Option<String> {
    let (account, project) = (fields.text("account_id")?, fields.text("project")?);
    Some(match project.split_once(':') {
        Some((domain, project)) => format!("{account}@{project}.{domain}{DOMAIN}"),
        None => format!("{account}@{project}{DOMAIN}"),
    })
}

impl Model for ServiceAccount {
    fn kind(&self) -> KindName {
        KindName::new("gcp.iam.service_account")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn marking(&self) -> Marking {
        Marking::Marked
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        rows::normalise(&SCHEMA, fields);
        let mut problems = Vec::from_iter(names::complete_project(fields, settings));
        let room = DESCRIPTION_LIMIT - stamp::LENGTH;
        if fields.text("description").is_some_and(|description| description.len() > room) {
            let message = "leaves no room for moorage's stamp, so a run that is killed while it \
                           creates this account cannot prove that it did";
            let hint = format!("shorten it to {room} bytes");
            problems.push(Invalid::new("description", message).hint(hint).warning());
        }
        problems
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        Some(id(fields.text("project")?, &email(fields)?))
    }

    fn predict(&self, fields: &Fields) -> Fields {
        let Some((id, email)) = self.identify(fields).zip(email(fields)) else {
            return Fields::new();
        };
        let member = format!("serviceAccount:{email}");
        Fields::new().with("name", id.as_str()).with("email", email).with("member", member)
    }

    fn disposal(&self, fields: &Fields) -> Disposal {
        deletion_policy::disposal(fields)
    }

    fn succession(&self, _: &Fields) -> Succession {
        Succession::CreateFirst
    }
}

#[async_trait]
impl Kind for ServiceAccount {
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        Ok(get(client, read.id, read.freshness).await?)
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let mut fields = create.fields.clone();
        let disabled = fields.remove("disabled") == Some(true.into());
        fields.entry("description".into()).or_insert("".into());
        let body = json!({
            "accountId": fields.text("account_id"),
            "serviceAccount": encode(fields, create.owner),
        });
        let collection = create.id.as_str().rsplit_once('/').map_or("", |(parent, _)| parent);
        if let Err(error) = client.send(&Request::post(Api::Iam, collection, body)).await {
            // An earlier try may have made it too recently for a read to have shown it.
            let existing = match error.status {
                Some(409) => watch(client, create.id, WRITE_LAG, |live| live.is_some()).await?,
                _ => None,
            };
            if existing.and_then(|live| live.stamp).as_ref() != Some(create.owner) {
                return Err(error.into());
            }
        }

        let rest = async {
            if watch(client, create.id, CREATE_LAG, |live| live.is_some()).await?.is_none() {
                return Err(ApiError::local(Fate::Failed, "it was made, but cannot be read yet"));
            }
            client.newcomers().note_account(names::last_segment(create.id.as_str()));
            if disabled {
                switch(client, create.id, true).await?;
                read_back(client, create.id, &Fields::new().with("disabled", true)).await?;
            }
            Ok(())
        };
        // It exists now, so no later failure may pass for "nothing was done".
        rest.await.map_err(|error| CloudError { fate: Fate::Failed, ..error.into() })
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let id = update.proof.id();
        let changed: Fields = update.updates.iter().map(|d| (&d.path, d.to.clone())).collect();
        let mut patched = changed.clone();
        if let Some(disabled) = patched.remove("disabled") {
            switch(client, id, disabled == true.into()).await?;
        }
        if !patched.is_empty() {
            let mask: Vec<_> = patched.keys().filter_map(|p| Some(&*SCHEMA.row(p)?.api)).collect();
            let body = json!({
                "updateMask": mask.join(","),
                "serviceAccount": encode(patched, update.owner),
            });
            client.send(&Request::patch(Api::Iam, id.as_str(), body).repeatable()).await?;
        }
        Ok(read_back(client, id, &changed).await?)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let (id, ours) = (delete.proof.id(), delete.proof.server_id());
        client.newcomers().forget(names::last_segment(id.as_str()));
        found(client.send(&Request::delete(Api::Iam, id.as_str())).await)?;
        watch(client, id, WRITE_LAG, |live| live.is_none_or(|l| l.server_id != *ours)).await?;
        Ok(())
    }

    fn can_stamp(&self, live: &Live) -> bool {
        stamp::fits(live, DESCRIPTION_LIMIT)
    }

    async fn stamp(&self, client: &Client, request: &Stamp<'_>) -> Result<(), CloudError> {
        let description = stamp::description_for(request, DESCRIPTION_LIMIT);
        let body =
            json!({"updateMask": "description", "serviceAccount": {"description": description}});
        let patch = Request::patch(Api::Iam, request.proof.id().as_str(), body);
        Ok(client.send(&patch.repeatable()).await.map(drop)?)
    }
}

fn encode(mut fields: Fields, owner: &Uid) -> Json {
    if let Some(written) = fields.text("description") {
        fields.set("description", stamp::add_to_description(written, owner, DESCRIPTION_LIMIT));
    }
    SCHEMA.encode(&fields)
}

pub(super) async fn get(
    client: &Client,
    id: &ResourceId,
    freshness: Freshness,
) -> Result<Option<Live>, ApiError> {
    let request = Request::get(Api::Iam, id.as_str());
    let body = match client.find(request, freshness).await {
        Err(error) if error.is_denied_or_missing() && is_unlisted(client, id).await => None,
        body => body?,
    };
    let Some(body) = body else { return Ok(None) };
    let email = required_text(&body, "email")?;
    let mut fields = (SCHEMA.decode(&body))
        .with("account_id", email.split_once('@').map_or(email, |(account, _)| account))
        .with("member", format!("serviceAccount:{email}"));
    fields.extend(names::place_in(id.as_str()));
    let stamp = stamp::take_from_description(&mut fields);
    let server_id = ServerId::new(required_text(&body, "uniqueId")?);
    Ok(Some(Live { stamp, ..Live::new(server_id, fields, body) }))
}

/// IAM may deny access to an account that was deleted. Only its project's list tells that from a
/// lack of permission.
async fn is_unlisted(client: &Client, id: &ResourceId) -> bool {
    let (collection, name) = id.as_str().rsplit_once('/').unwrap_or_default();
    let request = Request::get(Api::Iam, collection).query("pageSize", "100");
    // An account is named by either.
    let is_another = |account: &Json| {
        let differs = |key| account[key].as_str().is_some_and(|it| !it.eq_ignore_ascii_case(name));
        differs("email") && differs("uniqueId")
    };
    client.list(request, "accounts").await.is_ok_and(|accounts| accounts.iter().all(is_another))
}

async fn switch(client: &Client, id: &ResourceId, disabled: bool) -> Result<(), ApiError> {
    let verb = if disabled { "disable" } else { "enable" };
    let request = Request::post(Api::Iam, id.as_str(), json!({})).verb(verb).repeatable();
    client.send(&request).await.map(drop)
}

/// Gives reads time to show what was `sent`. If they never do, the engine's read-back says so.
async fn read_back(client: &Client, id: &ResourceId, sent: &Fields) -> Result<(), ApiError> {
    let shows =
        |live: Option<&Live>| live.is_some_and(|l| unmet(&SCHEMA, sent, &l.fields).is_empty());
    watch(client, id, WRITE_LAG, shows).await.map(drop)
}

/// Reads until what it finds `is_expected` or `lag` has passed, and returns the last reading.
async fn watch(
    client: &Client,
    id: &ResourceId,
    lag: Duration,
    is_expected: impl Fn(Option<&Live>) -> bool,
) -> Result<Option<Live>, ApiError> {
    let mut pace = Pace::within(lag);
    loop {
        let reading = get(client, id, Freshness::Fresh).await;
        let is_final = match &reading {
            Ok(live) => is_expected(live.as_ref()),
            // IAM can also deny access to an account that it does not know of yet.
            Err(error) => error.status != Some(403),
        };
        if is_final || !pace.pause().await {
            // The write itself was accepted, whatever is wrong with reading.
            return reading.map_err(|error| ApiError::local(Fate::Unknown, error.message));
        }
    }
}

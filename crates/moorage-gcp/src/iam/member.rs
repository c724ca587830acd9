//! An IAM member: one entry in the policy of a project, a subnetwork, an account, a bucket or
//! a key.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{
    Field, Fields, Invalid, KindName, Live, Marking, Model, Reference, ResourceId, Schema,
    Succession, Tie, Value,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Read, Update};

use super::{
    grant::{Grant, canonical_member},
    policy::{Holder, Policy},
    use_of_account,
};
use crate::{
    client::Client,
    kind::{Kind, nothing_to_send},
    kms,
    names::{self, SUBNETWORKS, identity_row},
    rows::{self, text},
};

/// The members that are one word. All others are `SORT:NAME`.
const SPECIAL_MEMBERS: [&str; 5] =
    ["allUsers", "allAuthenticatedUsers", "projectOwners", "projectReaders", "projectWriters"];

const ACCOUNT: &str = "service_account_id";
const BUCKET: &str = "bucket";
const KEY: &str = "crypto_key_id";

static IN_ACCOUNT: LazyLock<Schema> = LazyLock::new(|| schema([identity_row(ACCOUNT).required()]));
static IN_BUCKET: LazyLock<Schema> = LazyLock::new(|| schema([identity_row(BUCKET).required()]));
static IN_KEY: LazyLock<Schema> = LazyLock::new(|| schema([identity_row(KEY).required()]));
static IN_PROJECT: LazyLock<Schema> =
    LazyLock::new(|| schema([identity_row("project").required()]));
static IN_SUBNETWORK: LazyLock<Schema> = LazyLock::new(|| {
    schema([identity_row("project"), identity_row("region"), identity_row("subnetwork").required()])
});

/// API paths start at the binding.
fn schema(place: impl IntoIterator<Item = Field>) -> Schema {
    let grant = [
        text("role").required().check(check_role),
        identity_row("member").required().check(check_member),
        text("condition.title").required().zero_dropped(),
        text("condition.description").zero_dropped(),
        text("condition.expression").required().zero_dropped(),
        text("etag").by_kind().computed(),
    ];
    Schema::new(place.into_iter().chain(grant).collect())
}

pub(super) struct Member(pub Holder);

impl Member {
    fn resource(&self, fields: &Fields) -> Option<ResourceId> {
        match self.0 {
            Holder::Account => fields.text(ACCOUNT).map(ResourceId::new),
            Holder::Bucket => {
                Some(ResourceId::new(format!("projects/_/buckets/{}", fields.text(BUCKET)?)))
            }
            Holder::Key => fields.text(KEY).map(ResourceId::new),
            Holder::Project => {
                Some(ResourceId::new(format!("projects/{}", fields.text("project")?)))
            }
            Holder::Subnetwork => SUBNETWORKS.id(fields, fields.text("subnetwork")?),
        }
    }
}

impl Model for Member {
    fn kind(&self) -> KindName {
        KindName::new(match self.0 {
            Holder::Account => "gcp.iam.service_account_iam_member",
            Holder::Bucket => "gcp.storage.bucket_iam_member",
            Holder::Key => "gcp.kms.crypto_key_iam_member",
            Holder::Project => "gcp.resourcemanager.project_iam_member",
            Holder::Subnetwork => "gcp.compute.subnetwork_iam_member",
        })
    }

    fn schema(&self) -> &Schema {
        match self.0 {
            Holder::Account => &IN_ACCOUNT,
            Holder::Bucket => &IN_BUCKET,
            Holder::Key => &IN_KEY,
            Holder::Project => &IN_PROJECT,
            Holder::Subnetwork => &IN_SUBNETWORK,
        }
    }

    fn marking(&self) -> Marking {
        Marking::Shareable
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        rows::normalise(self.schema(), fields);
        if let Some(member) = fields.text("member").map(canonical_member) {
            fields.set("member", member);
        }
        let mut problems = match self.0 {
            Holder::Account => Vec::from_iter(expand_account(fields)),
            Holder::Bucket => Vec::new(),
            Holder::Key => Vec::from_iter(kms::expand(fields, KEY, kms::TO_KEY, settings)),
            Holder::Project => Vec::from_iter(names::complete_project(fields, settings)),
            Holder::Subnetwork => SUBNETWORKS.locate(fields, "subnetwork", settings),
        };
        let is_conditional = fields.contains_key("condition.title");
        // An empty condition would otherwise grant the role with none.
        if is_conditional && fields.text("condition.expression") == Some("") {
            problems.push(Invalid::new("condition.expression", "must not be empty"));
        }
        // Deleting a condition, or its description, asks for another grant. Only a declared value
        // can be the cause of a replacement, so their absence is declared.
        let deletable =
            if is_conditional { "condition.description" } else { "condition.expression" };
        fields.entry(deletable.to_owned()).or_insert("".into());
        problems
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        Some(Grant::declared(self.resource(fields)?.to_string(), fields)?.id())
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        let tie = match self.0 {
            Holder::Account | Holder::Subnetwork => Some(Tie::Within),
            // What is left of a deleted key keeps its policy.
            Holder::Key => Some(Tie::Uses),
            Holder::Bucket | Holder::Project => None,
        };
        let account = fields.text("member").and_then(|m| m.strip_prefix("serviceAccount:"));
        let holder = self.resource(fields).zip(tie).map(|(id, tie)| Reference { id, tie });
        holder.into_iter().chain(account.and_then(use_of_account)).collect()
    }

    fn succession(&self, _: &Fields) -> Succession {
        Succession::CreateFirst
    }
}

#[async_trait]
impl Kind for Member {
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let grant = grant_at(read.id)?;
        let policy = self.0.policy(client, &grant.resource, read.freshness).await?;
        let Some(Policy { server_id, body }) = policy else { return Ok(None) };
        let Some(binding) = grant.find(&body) else { return Ok(None) };
        let mut fields = self.schema().decode(binding).with("member", grant.member.as_str());
        fields.extend(body["etag"].as_str().map(|etag| ("etag".to_owned(), etag.into())));
        let resource = grant.resource.as_str();
        fields.extend(match self.0 {
            Holder::Account => Fields::new().with(ACCOUNT, resource),
            Holder::Bucket => Fields::new().with(BUCKET, names::last_segment(resource)),
            Holder::Key => Fields::new().with(KEY, resource),
            Holder::Project => names::place_in(resource),
            Holder::Subnetwork => {
                names::place_in(resource).with("subnetwork", names::last_segment(resource))
            }
        });
        Ok(Some(Live::new(server_id, fields, binding.clone())))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let grant = grant_at(create.id)?;
        let add = |policy: &Policy| {
            grant.find(&policy.body).is_none().then(|| {
                let mut bindings = policy.bindings();
                grant.add(&mut bindings, create.fields);
                bindings
            })
        };
        match self.0.change(client, &grant.resource, add).await? {
            true => Ok(()),
            false => {
                Err(CloudError::new(Fate::Refused, format!("{} does not exist", grant.resource)))
            }
        }
    }

    async fn update(&self, _: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        nothing_to_send(update)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let grant = grant_at(delete.proof.id())?;
        let remove = |policy: &Policy| {
            let is_ours = policy.server_id == *delete.proof.server_id();
            grant.find(&policy.body).filter(|_| is_ours).map(|_| {
                let mut bindings = policy.bindings();
                grant.remove(&mut bindings);
                bindings
            })
        };
        self.0.change(client, &grant.resource, remove).await?;
        Ok(())
    }
}

/// Spells the account as its own id does, whichever project the reference gives.
fn expand_account(fields: &mut Fields) -> Option<Invalid> {
    let id = match fields.text(ACCOUNT)?.split('/').collect::<Vec<_>>()[..] {
        ["projects", project, "serviceAccounts", account]
            if names::is_segment(project) && names::is_segment(account) =>
        {
            use_of_account(account)?.id
        }
        _ => {
            let message = "must be like \"projects/P/serviceAccounts/EMAIL\"";
            return Some(Invalid::new(ACCOUNT, message).hint("use the account's `name`"));
        }
    };
    fields.set(ACCOUNT, id.as_str());
    None
}

fn grant_at(id: &ResourceId) -> Result<Grant, CloudError> {
    let error = || CloudError::new(Fate::Refused, format!("{id} is not the id of an IAM member"));
    Grant::from_id(id).ok_or_else(error)
}

fn check_role(value: &Value) -> Option<String> {
    let role = value.as_text()?;
    let segments: Vec<_> = role.split('/').collect();
    let is_valid =
        matches!(segments[..], ["roles", _] | ["projects" | "organizations", _, "roles", _])
            && segments.into_iter().all(names::is_segment)
            && !role.contains('@');
    (!is_valid).then(|| "must be like \"roles/viewer\" or \"projects/P/roles/NAME\"".to_owned())
}

fn check_member(value: &Value) -> Option<String> {
    let member = value.as_text()?;
    let why = match member.split_once(':') {
        Some(("deleted", _)) => "names a deleted principal, which cannot be granted a role",
        Some((sort, name)) if !sort.is_empty() && !name.is_empty() => return None,
        _ if SPECIAL_MEMBERS.contains(&member) => return None,
        _ => "must say what it is, like \"user:EMAIL\" or \"serviceAccount:EMAIL\"",
    };
    Some(why.to_owned())
}

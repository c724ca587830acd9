//! IAM: roles, what is on them, and the provider that lets service accounts assume them.

mod attachment;
mod found_role;
mod oidc_provider;
mod policy;
mod profile;
mod role;

use moorage_core::{Field, Fields, Json, ResourceId, Value};
use moorage_engine::Update;

use crate::{
    arn::Arn,
    client::{ApiError, Client, Request, Service},
    kind::{Kind, LookUp},
    rows::text,
    tags,
};

pub(crate) const KINDS: &[&dyn Kind] = &[
    &role::Role,
    &policy::RolePolicy,
    &attachment::Attachment,
    &profile::Profile,
    &oidc_provider::OidcProvider,
];
pub(crate) const LOOK_UPS: &[&dyn LookUp] = &[&profile::ExistingProfile];

/// The field that holds a role's ARN.
const ROLE: &str = "role";

fn call(action: &'static str, parameters: Json) -> Request {
    Request::new(Service::Iam, action, parameters)
}

fn name_row<const LONGEST: usize>(api: &str) -> Field {
    fn check<const LONGEST: usize>(value: &Value) -> Option<String> {
        let name = value.as_text()?;
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "+=,.@_-".contains(c);
        let is_valid = (1..=LONGEST).contains(&name.len()) && name.chars().all(is_allowed);
        (!is_valid).then(|| format!("must be 1 to {LONGEST} letters, digits or any of +=,.@_-"))
    }
    text("name").api(api).required().check(check::<LONGEST>)
}

fn path_row() -> Field {
    text("path").api("Path").default("/").check(|value| {
        let path = value.as_text()?;
        let is_valid = path.starts_with('/') && path.ends_with('/');
        (!is_valid).then(|| "must begin and end with a slash".to_owned())
    })
}

fn role_row() -> Field {
    text(ROLE).by_kind().check(|value| {
        let is_role =
            Arn::parse(value.as_text()?).is_some_and(|arn| arn.resource.starts_with("role/"));
        (!is_role).then(|| "must be the ARN of a role".to_owned())
    })
}

/// The ARN of a role or a profile, which holds its path.
fn arn_under_path(sort: &str, fields: &Fields) -> Option<ResourceId> {
    let path = fields.get("path").map_or(Some("/"), Value::as_text)?;
    let resource = format!("{sort}{path}{}", fields.text("name")?);
    Some(Arn::global(fields, "iam", &resource)?.id())
}

/// `subject` has the parameter that names the resource.
async fn retag(
    client: &Client,
    update: &Update<'_>,
    actions: [&'static str; 2],
    subject: &Json,
) -> Result<(), ApiError> {
    tags::send_changes(client, update, actions.map(|action| call(action, subject.clone()))).await
}

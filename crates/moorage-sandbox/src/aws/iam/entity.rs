//! What roles, managed policies and instance profiles share: a path, a name and a unique id.

use serde_json::{Value, json};

use super::{already_exists, no_such_entity, tagging};
use crate::aws::arn::{ACCOUNT, Arn, tail};
use crate::aws::call::{Call, random_hex, stable_hex};
use crate::aws::cloud::Cloud;
use crate::aws::error::{Result, require};
use crate::document::Document;

/// The age of whatever was planted without one.
pub const LONG_AGO: &str = "2020-01-01T00:00:00Z";

pub struct Entity {
    /// In an ARN.
    noun: &'static str,
    /// In the names of members, as in `RoleName` and `RoleId`.
    title: &'static str,
    id_prefix: &'static str,
}

pub const ROLE: Entity = Entity { noun: "role", title: "Role", id_prefix: "AROA" };
pub const POLICY: Entity = Entity { noun: "policy", title: "Policy", id_prefix: "ANPA" };
pub const PROFILE: Entity =
    Entity { noun: "instance-profile", title: "InstanceProfile", id_prefix: "AIPA" };

impl Entity {
    /// The beginning of the ARNs of the account's own.
    pub fn prefix(&self, call: &Call) -> String {
        call.global_arn("iam", &format!("{}/", self.noun))
    }

    fn name_in<'a>(&self, call: &'a Call) -> &'a str {
        call.input.text(&format!("{}Name", self.title))
    }

    /// The ARN and body of a new one. Names are unique whatever their path and case.
    pub fn draft(&self, cloud: &Cloud, call: &Call) -> Result<(String, Value)> {
        let (name, path) = (self.name_in(call), call.input.given("Path").unwrap_or("/"));
        check_name(name)?;
        let is_path = path.starts_with('/')
            && path.ends_with('/')
            && path.bytes().all(|byte| byte.is_ascii_graphic());
        require(is_path, "ValidationError", "The path must begin and end with /.")?;
        if cloud.list(&self.prefix(call)).any(|(arn, _)| tail(arn).eq_ignore_ascii_case(name)) {
            return Err(already_exists(format!("{} with name {name} already exists.", self.title)));
        }
        let arn = call.global_arn("iam", &format!("{}{path}{name}", self.noun));
        let mut body = json!({ "CreateDate": call.now.strftime("%FT%TZ").to_string() });
        body.set(&format!("{}Id", self.title), self.id(&random_hex(17)));
        tagging::add(&mut body, call)?;
        Ok((arn.clone(), self.complete(&arn, body)))
    }

    /// The one that the request names.
    pub fn find(&self, cloud: &Cloud, call: &Call) -> Result<(String, Value)> {
        let name = self.name_in(call);
        check_name(name)?;
        self.named(cloud, call, name).ok_or_else(|| {
            no_such_entity(format!("The {} with name {name} cannot be found.", self.noun))
        })
    }

    pub fn named(&self, cloud: &Cloud, call: &Call, name: &str) -> Option<(String, Value)> {
        let mut seen = cloud.list_seen(&self.prefix(call));
        let (arn, body) = seen.find(|(arn, _)| tail(arn).eq_ignore_ascii_case(name))?;
        Some((arn.to_owned(), self.complete(arn, body.into_owned())))
    }

    /// Those that can be seen under the request's `PathPrefix`, if it has one.
    pub fn all(&self, cloud: &Cloud, call: &Call) -> Vec<(String, Value)> {
        (cloud.list_seen(&self.prefix(call)))
            .map(|(arn, body)| (arn.to_owned(), self.complete(arn, body.into_owned())))
            .filter(|(_, body)| body.text("Path").starts_with(call.input.text("PathPrefix")))
            .collect()
    }

    /// Adds what follows from the ARN.
    pub fn complete(&self, arn: &str, mut body: Value) -> Value {
        let name = tail(arn);
        body.fill("Arn", arn);
        body.fill("Path", path(arn));
        body.fill(&format!("{}Name", self.title), name);
        body.fill(&format!("{}Id", self.title), self.id(&stable_hex(arn, 17)));
        body.fill("CreateDate", LONG_AGO);
        body
    }

    /// Whether `arn` names one of these in the account.
    pub fn is_local(&self, arn: &str) -> bool {
        Arn::parse(arn).is_some_and(|arn| arn.account == ACCOUNT && arn.noun() == self.noun)
    }

    fn id(&self, digits: &str) -> String {
        format!("{}{}", self.id_prefix, digits.to_uppercase())
    }
}

pub fn path(arn: &str) -> &str {
    arn.find('/').zip(arn.rfind('/')).map_or("/", |(first, last)| &arn[first..=last])
}

pub fn check_name(name: &str) -> Result<()> {
    let message = format!(
        "The name '{name}' is invalid. It must contain only alphanumeric characters and/or the \
         following: +=,.@_-"
    );
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "+=,.@_-".contains(c);
    require(name.chars().all(is_allowed), "ValidationError", message)
}

/// A listing leaves out much that a `Get` returns.
pub fn brief(mut body: Value) -> Value {
    for member in ["Tags", "PermissionsBoundary", "RoleLastUsed"] {
        body.unset(member);
    }
    body
}

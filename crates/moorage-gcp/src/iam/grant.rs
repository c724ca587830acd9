//! One role for one member under one condition, and its place among a policy's bindings.

use moorage_core::{Fields, Json, ResourceId, Value};
use serde_json::json;
use sha2::{Digest, Sha256};

/// Together these tell one condition from another.
const CONDITION_PARTS: [&str; 3] = ["title", "description", "expression"];

#[derive(Debug, PartialEq)]
pub(super) struct Grant {
    /// The relative name of what the policy is on.
    pub resource: String,
    pub role: String,
    pub member: String,
    /// A digest, since a condition can run to pages.
    condition: Option<String>,
}

impl Grant {
    /// `None` while any part of it is unknown.
    pub fn declared(resource: String, fields: &Fields) -> Option<Self> {
        let is_unknown = |part| fields.get(&format!("condition.{part}")) == Some(&Value::Unknown);
        if CONDITION_PARTS.into_iter().any(is_unknown) {
            return None;
        }
        Some(Self {
            resource,
            role: fields.text("role")?.to_owned(),
            member: canonical_member(fields.text("member")?),
            condition: digest(&condition_of(fields)),
        })
    }

    /// `RESOURCE ROLE MEMBER`, with `@DIGEST` after a role that has a condition. Both a role and a
    /// member can hold slashes, and neither a resource nor a role can hold a space.
    pub fn id(&self) -> ResourceId {
        let condition = self.condition.as_ref().map(|digest| format!("@{digest}"));
        let Self { resource, role, member, .. } = self;
        ResourceId::new(format!("{resource} {role}{} {member}", condition.unwrap_or_default()))
    }

    pub fn from_id(id: &ResourceId) -> Option<Self> {
        let (resource, rest) = id.as_str().split_once(' ')?;
        let (role, member) = rest.split_once(' ')?;
        let (role, condition) = match role.split_once('@') {
            Some((role, digest)) => (role, Some(digest.to_owned())),
            None => (role, None),
        };
        Some(Self {
            resource: resource.into(),
            role: role.into(),
            member: member.into(),
            condition,
        })
    }

    /// The binding of `policy` that makes this grant.
    pub fn find<'a>(&self, policy: &'a Json) -> Option<&'a Json> {
        let mut bindings = policy["bindings"].as_array()?.iter();
        bindings.find(|binding| {
            let mut members = binding["members"].as_array().into_iter().flatten();
            self.is_for(binding) && members.any(|member| self.names(member))
        })
    }

    /// `fields` are those that this grant was declared from.
    pub fn add(&self, bindings: &mut Vec<Json>, fields: &Fields) {
        let mut fitting = bindings.iter_mut().filter(|binding| self.is_for(binding));
        if let Some(members) = fitting.find_map(|b| b.get_mut("members")?.as_array_mut()) {
            members.push(self.member.as_str().into());
            return;
        }
        let mut binding = json!({"role": self.role, "members": [self.member]});
        if self.condition.is_some() {
            binding["condition"] = condition_of(fields);
        }
        bindings.push(binding);
    }

    pub fn remove(&self, bindings: &mut Vec<Json>) {
        bindings.retain_mut(|binding| {
            if self.is_for(binding)
                && let Some(members) = binding.get_mut("members").and_then(Json::as_array_mut)
            {
                members.retain(|member| !self.names(member));
                return !members.is_empty();
            }
            true
        });
    }

    fn is_for(&self, binding: &Json) -> bool {
        binding["role"] == self.role && digest(&binding["condition"]) == self.condition
    }

    fn names(&self, member: &Json) -> bool {
        member.as_str().is_some_and(|member| canonical_member(member) == self.member)
    }
}

/// Google ignores letter case in the address of an account, a group or a domain, and nowhere else.
pub(super) fn canonical_member(member: &str) -> String {
    match member.split_once(':') {
        Some((sort @ ("user" | "serviceAccount" | "group" | "domain"), address)) => {
            format!("{sort}:{}", address.to_lowercase())
        }
        _ => member.to_owned(),
    }
}

fn condition_of(fields: &Fields) -> Json {
    let parts = CONDITION_PARTS.into_iter();
    parts.filter_map(|part| Some((part, fields.text(&format!("condition.{part}"))?))).collect()
}

fn digest(condition: &Json) -> Option<String> {
    let parts = CONDITION_PARTS.map(|part| condition[part].as_str().unwrap_or_default());
    let is_condition = parts.iter().any(|part| !part.is_empty());
    is_condition.then(|| hex::encode(&Sha256::digest(json!(parts).to_string())[..8]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fields(member: &str) -> Fields {
        Fields::new().with("role", "projects/p/roles/custom").with("member", member)
    }

    fn grant(fields: &Fields) -> Grant {
        Grant::declared("projects/p".into(), fields).unwrap()
    }

    #[test]
    fn an_id_gives_back_its_grant() {
        let plain = fields("principalSet://iam.googleapis.com/pools/a/group/Site Admins@x");
        for fields in [plain.clone().with("condition.title", "t"), plain] {
            assert_eq!(Grant::from_id(&grant(&fields).id()), Some(grant(&fields)));
        }
    }

    /// Ids are stored in ledgers, so their spelling must not change.
    #[test]
    fn an_id_is_the_resource_the_role_a_digest_of_the_condition_and_the_member() {
        let fields = fields("user:Ada@Example.com")
            .with("condition.title", "t")
            .with("condition.expression", "true");
        assert_eq!(
            grant(&fields).id().as_str(),
            "projects/p projects/p/roles/custom@a2ea479d369ea965 user:ada@example.com"
        );
    }

    #[test]
    fn removing_a_grant_keeps_the_same_member_under_another_condition() {
        let role = "projects/p/roles/custom";
        let conditional =
            json!({"role": role, "members": ["user:a@x"], "condition": {"title": "t"}});
        let mut bindings = vec![
            json!({"role": role, "members": ["user:A@x", "user:b@x"]}),
            conditional.clone(),
            json!({"role": role, "members": ["user:a@x"]}),
        ];
        grant(&fields("user:a@x")).remove(&mut bindings);
        assert_eq!(bindings, [json!({"role": role, "members": ["user:b@x"]}), conditional]);
    }
}

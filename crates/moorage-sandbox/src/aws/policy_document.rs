//! Policy documents: their grammar, and how a service rewrites one. None is ever evaluated.

use std::collections::BTreeSet;

use serde_json::Value;

use super::arn::Arn;
use crate::document::{Document, each_mut, entries};

const VERSIONS: [&str; 2] = ["2008-10-17", "2012-10-17"];
const SYNTAX: &str = "Syntax errors in policy.";
const STATEMENT_FIELDS: &str =
    "Sid Effect Principal NotPrincipal Action NotAction Resource NotResource Condition";
const OPERATORS: &str = "StringEquals StringNotEquals StringEqualsIgnoreCase \
    StringNotEqualsIgnoreCase StringLike StringNotLike NumericEquals NumericNotEquals \
    NumericLessThan NumericLessThanEquals NumericGreaterThan NumericGreaterThanEquals DateEquals \
    DateNotEquals DateLessThan DateLessThanEquals DateGreaterThan DateGreaterThanEquals Bool \
    BinaryEquals IpAddress NotIpAddress ArnEquals ArnLike ArnNotEquals ArnNotLike Null";

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// What a role may do.
    Permissions,
    /// Who may assume a role.
    Trust,
    /// Who may use a resource, such as a queue.
    Resource,
}

type Checked = Result<(), String>;

/// A document that is well formed, or else why it is not.
pub fn parse(text: &str, purpose: Purpose) -> Result<Value, String> {
    let document: Value = serde_json::from_str(text).map_err(|_| SYNTAX)?;
    holds(has_only(&document, "Version Id Statement"), SYNTAX)?;
    holds(!document.has("Version") || VERSIONS.contains(&document.text("Version")), SYNTAX)?;
    let statements = one_or_many(document.at("Statement"));
    holds(!statements.is_empty(), "Policy has no statements.")?;
    let mut ids = BTreeSet::new();
    for statement in statements {
        check_statement(statement, purpose)?;
        let is_new = statement.given("Sid").is_none_or(|id| ids.insert(id));
        holds(is_new, "Statement IDs (SID) in a single policy must be unique.")?;
    }
    Ok(document)
}

fn check_statement(statement: &Value, purpose: Purpose) -> Checked {
    holds(has_only(statement, STATEMENT_FIELDS), SYNTAX)?;
    holds(matches!(statement.text("Effect"), "Allow" | "Deny"), SYNTAX)?;
    let is_plain = statement.text("Sid").chars().all(|c| c.is_ascii_alphanumeric());
    holds(is_plain || purpose == Purpose::Resource, "Statement IDs (SID) must be alpha-numeric.")?;

    let actions = either(statement, "Action")?;
    holds(!actions.is_empty(), "Policy statement must contain actions.")?;
    let is_action = |action: &&str| *action == "*" || action.split(':').count() == 2;
    holds(actions.iter().all(is_action), "Actions must be prefaced by a vendor, e.g., iam.")?;

    let resources = either(statement, "Resource")?;
    if let Some(resource) = resources.iter().find(|resource| !is_resource(resource)) {
        return Err(format!("Resource {resource} must be in ARN format or \"*\"."));
    }
    let principal = ["Principal", "NotPrincipal"].map(|name| statement.at(name));
    match (purpose, principal.into_iter().find(|it| !it.is_null())) {
        (Purpose::Permissions, None) => {
            holds(!resources.is_empty(), "Policy statement must contain resources.")?;
        }
        (Purpose::Permissions, _) => return Err("Policy should not specify a principal.".into()),
        (_, None) => return Err("Missing required field Principal".into()),
        (_, Some(principal)) => check_principal(principal)?,
    }
    holds(purpose != Purpose::Trust || resources.is_empty(), "Has prohibited field Resource")?;
    check_conditions(statement.at("Condition"))
}

/// The texts under `name` or its negation, of which a statement may have only one.
fn either<'a>(statement: &'a Value, name: &str) -> Result<Vec<&'a str>, String> {
    let (plain, negated) = (statement.at(name), statement.at(&format!("Not{name}")));
    holds(plain.is_null() || negated.is_null(), SYNTAX)?;
    let values = one_or_many(plain).iter().chain(one_or_many(negated));
    values.map(|value| value.as_str().ok_or_else(|| SYNTAX.to_owned())).collect()
}

fn is_resource(text: &str) -> bool {
    text == "*" || text.starts_with("arn:") && (text.split(':').count() >= 6 || text.ends_with('*'))
}

fn check_principal(principal: &Value) -> Checked {
    if principal == "*" {
        return Ok(());
    }
    holds(has_only(principal, "AWS Service Federated CanonicalUser"), SYNTAX)?;
    for (kind, names) in entries(principal) {
        for name in one_or_many(names) {
            let text = name.as_str().unwrap_or_default();
            let is_valid = match kind.as_str() {
                "AWS" => text == "*" || is_account(text) || Arn::parse(text).is_some(),
                "Service" => text.contains('.'),
                _ => !text.is_empty(),
            };
            holds(is_valid, &format!("Invalid principal in policy: \"{kind}\":{name}"))?;
        }
    }
    Ok(())
}

fn check_conditions(conditions: &Value) -> Checked {
    holds(conditions.is_null() || conditions.is_object(), SYNTAX)?;
    for (operator, keys) in entries(conditions) {
        let bare = operator.trim_start_matches("ForAllValues:").trim_start_matches("ForAnyValue:");
        let is_known = OPERATORS.split(' ').any(|it| it == bare.trim_end_matches("IfExists"));
        holds(is_known && keys.is_object(), SYNTAX)?;
    }
    Ok(())
}

/// A trust or resource policy as its service gives it back: with a version, a list of statements,
/// an ARN for each account, and no other list of one.
pub fn normalise(mut document: Value, partition: &str) -> Value {
    document.fill("Version", VERSIONS[0]);
    document.set("Statement", one_or_many(document.at("Statement")).to_vec());
    for principal in each_mut(&mut document, "Statement.Principal.AWS") {
        if let Some(account) = principal.as_str().filter(|text| is_account(text)) {
            *principal = format!("arn:{partition}:iam::{account}:root").into();
        }
    }
    document.items_mut("Statement").iter_mut().for_each(unwrap_lists_of_one);
    document
}

fn unwrap_lists_of_one(value: &mut Value) {
    match value {
        Value::Array(items) if items.len() == 1 => *value = items.remove(0),
        Value::Object(members) => members.values_mut().for_each(unwrap_lists_of_one),
        _ => {}
    }
}

/// A stored document as text. A planted one may be either text or JSON.
pub fn text(document: &Value) -> String {
    document.as_str().map_or_else(|| document.to_string(), str::to_owned)
}

/// As quotas count: without white space.
pub fn size(document: &Value) -> usize {
    text(document).chars().filter(|c| !c.is_whitespace()).count()
}

pub fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn is_account(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn has_only(object: &Value, names: &str) -> bool {
    object.is_object() && entries(object).all(|(key, _)| names.split(' ').any(|name| name == key))
}

fn holds(condition: bool, otherwise: &str) -> Checked {
    if condition { Ok(()) } else { Err(otherwise.to_owned()) }
}

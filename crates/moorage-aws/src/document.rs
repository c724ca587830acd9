//! JSON documents that AWS keeps as text and may spell anew: policies and event patterns.

use std::collections::BTreeSet;

use moorage_core::{Field, Json, Value};
use percent_encoding::percent_decode_str;

use crate::{arn::Arn, rows::text};

/// A policy document, which equals any other that grants the same.
pub(crate) fn policy(path: &str) -> Field {
    text(path).check(check).canonical(|value| respelt(value, canonical_policy))
}

/// A document in which only spacing and the order of keys mean nothing.
pub(crate) fn json(path: &str) -> Field {
    text(path).check(check).canonical(|value| respelt(value, |document| document))
}

/// IAM percent-encodes the documents in its replies.
pub(crate) fn unescaped(document: &str) -> String {
    match document.trim_start().starts_with('{') {
        true => document.to_owned(),
        false => percent_decode_str(document).decode_utf8_lossy().into_owned(),
    }
}

fn check(value: &Value) -> Option<String> {
    match serde_json::from_str::<Json>(value.as_text()?) {
        Ok(Json::Object(_)) => None,
        Ok(_) => Some("must be a JSON object".to_owned()),
        Err(error) => Some(format!("is not valid JSON: {error}")),
    }
}

fn respelt(value: &Value, canonical: fn(Json) -> Json) -> Value {
    let parsed = value.as_text().and_then(|text| serde_json::from_str(text).ok());
    parsed.map_or_else(|| value.clone(), |document| sorted(canonical(document)).into())
}

fn sorted(mut document: Json) -> String {
    document.sort_all_objects();
    document.to_string()
}

fn canonical_policy(mut policy: Json) -> Json {
    if let Some(statements) = policy.get_mut("Statement") {
        let each = one_or_many(statements).iter().map(|statement| sorted(sets_in(statement, "")));
        *statements = each.collect::<BTreeSet<_>>().into_iter().collect();
    }
    policy
}

/// Every leaf of a statement is a set of texts, in which one member may stand for the set.
fn sets_in(json: &Json, key: &str) -> Json {
    if let Json::Object(entries) = json {
        let meant = entries.iter().filter(|(key, json)| *key != "Sid" || **json != "");
        return meant.map(|(key, json)| (key.clone(), sets_in(json, key))).collect();
    }
    let member = |json: &Json| match (json.as_str(), key) {
        (Some(action), "Action" | "NotAction") => action.to_ascii_lowercase(),
        // AWS rewrites an account's number as the ARN of its root.
        (Some(principal), "AWS") => {
            let root = Arn::parse(principal).filter(|arn| arn.resource == "root");
            root.map_or(principal, |arn| arn.account).to_owned()
        }
        (Some(text), _) => text.to_owned(),
        (None, _) => json.to_string(),
    };
    one_or_many(json).iter().map(member).collect::<BTreeSet<_>>().into_iter().collect()
}

fn one_or_many(json: &Json) -> &[Json] {
    json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_equivalent(one: &str, other: &str) -> bool {
        let document = |statements| Value::from(format!(r#"{{"Statement": {statements}}}"#));
        policy("policy").is_met(&document(one), Some(&document(other)))
    }

    #[test]
    fn a_policy_equals_its_other_spellings() {
        for (one, other) in [
            (r#"{"Action": "s3:Get*"}"#, r#"[{"Sid": "", "Action": ["S3:get*"]}]"#),
            (
                r#"[{"Resource": ["a", "b"]}, {"Sid": "x"}]"#,
                r#"[{"Sid":"x"},{"Resource":["b","a"]}]"#,
            ),
            (
                r#"{"Condition": {"Bool": {"k": true}}}"#,
                r#"{"Condition": {"Bool": {"k": "true"}}}"#,
            ),
            (
                r#"{"Principal": {"AWS": "12"}}"#,
                r#"{"Principal": {"AWS": "arn:aws:iam::12:root"}}"#,
            ),
        ] {
            assert!(are_equivalent(one, other), "{one} and {other}");
        }
    }

    #[test]
    fn a_policy_that_grants_something_else_differs() {
        for (one, other) in [
            (r#"{"Resource": "a"}"#, r#"{"Resource": "A"}"#),
            (r#"{"Effect": "Allow"}"#, r#"{"Effect": "Deny"}"#),
            (r#"{"Action": "a"}"#, r#"{"NotAction": "a"}"#),
            (r#"[{"Action": "a"}]"#, r#"[{"Action": "a"}, {"Action": "b"}]"#),
        ] {
            assert!(!are_equivalent(one, other), "{one} and {other}");
        }
    }

    #[test]
    fn a_percent_sign_is_decoded_once() {
        assert_eq!(unescaped("%7B%22a%22%3A%22%2520%22%7D"), r#"{"a":"%20"}"#);
        assert_eq!(unescaped(r#"{"a":"%20"}"#), r#"{"a":"%20"}"#);
    }
}

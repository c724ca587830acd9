//! Requests in the query protocols: flat parameters such as `Filter.1.Value.2`.

use std::collections::{BTreeMap, BTreeSet};

use http::header::CONTENT_TYPE;
use serde_json::{Map, Value, json};
use url::form_urlencoded;

use super::check;
use crate::aws::error::{ApiError, Result, require};
use crate::aws::schema::{Action, Protocol, Schema, Type};
use crate::exchange::Request;

#[derive(Clone)]
pub struct Form(BTreeMap<String, String>);

impl Form {
    /// The parameters in the query string and, if it is a form, in the body.
    pub fn of(request: &Request) -> Self {
        let content_type = request.headers().get(CONTENT_TYPE);
        let is_form = content_type
            .is_some_and(|it| it.as_bytes().starts_with(b"application/x-www-form-urlencoded"));
        let query = request.uri().query().unwrap_or_default().as_bytes();
        let body = if is_form { &request.body()[..] } else { &[] };
        let pairs = form_urlencoded::parse(query).chain(form_urlencoded::parse(body));
        Self(pairs.map(|(name, value)| (name.into_owned(), value.into_owned())).collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn remove(&mut self, names: &[&str]) {
        self.0.retain(|name, _| !names.contains(&name.as_str()));
    }

    pub fn to_json(&self) -> Value {
        json!(self.0)
    }

    pub(super) fn action<'a>(&self, schema: &'a Schema) -> Result<&'a Action> {
        let name = self.get("Action");
        let name = name.ok_or_else(|| ApiError::new("MissingAction", "Missing Action"))?;
        let version = self.get("Version").unwrap_or("NO_VERSION_SPECIFIED");
        let message = format!("Could not find operation {name} for version {version}");
        require(version == schema.version, "InvalidAction", message)?;
        schema.actions.get(name).ok_or_else(|| {
            let message = format!("The action {name} is not valid for this web service.");
            ApiError::new("InvalidAction", message)
        })
    }

    pub(super) fn input(&self, schema: &Schema, action: &Action) -> Result<Value> {
        let mut rest = self.clone();
        rest.0.retain(|name, _| name != "Action" && name != "Version");
        let input = rest.take_shape(schema, action.input, "");
        match rest.0.keys().next() {
            Some(name) => Err(check::unknown(schema, name)),
            None => Ok(input),
        }
    }

    fn take_shape(&mut self, schema: &Schema, shape: &str, prefix: &str) -> Value {
        let taken = schema.members(shape).iter().filter_map(|member| {
            let name = format!("{prefix}{}", member.parameter);
            Some((member.name.to_owned(), self.take(schema, &member.kind, member.item, &name)?))
        });
        taken.collect::<Map<_, _>>().into()
    }

    fn take(&mut self, schema: &Schema, kind: &Type, item: &str, name: &str) -> Option<Value> {
        let inner = format!("{name}.");
        if !self.0.contains_key(name) && self.beneath(&inner).next().is_none() {
            return None;
        }
        match kind {
            Type::Shape(shape) => Some(self.take_shape(schema, shape, &inner)),
            Type::List(kind) => {
                // An empty list is sent as its bare name.
                if self.get(name) == Some("") {
                    self.0.remove(name);
                }
                let is_flat = schema.protocol == Protocol::Ec2;
                let prefix = if is_flat { inner } else { format!("{inner}{item}.") };
                let names = self.numbered(&prefix);
                Some(names.iter().filter_map(|name| self.take(schema, kind, item, name)).collect())
            }
            Type::Map(kind) => {
                let names = self.numbered(&format!("{inner}entry."));
                let pairs = names.iter().filter_map(|entry| {
                    let key = self.0.remove(&format!("{entry}.key"))?;
                    Some((key, self.take(schema, kind, item, &format!("{entry}.value"))?))
                });
                Some(pairs.collect::<Map<_, _>>().into())
            }
            Type::NotSimulated => {
                self.0.retain(|other, _| other != name && !other.starts_with(&inner));
                Some(true.into())
            }
            _ => self.0.remove(name).map(Value::from),
        }
    }

    /// What follows `prefix` in the names that begin with it.
    fn beneath<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.range(prefix.to_owned()..).map_while(move |(name, _)| name.strip_prefix(prefix))
    }

    /// `prefix1`, `prefix2` and so on, as far as they are present.
    fn numbered(&self, prefix: &str) -> Vec<String> {
        let number = |rest: &str| rest.split('.').next()?.parse::<u32>().ok().filter(|&it| it > 0);
        let numbers: BTreeSet<_> = self.beneath(prefix).filter_map(number).collect();
        numbers.iter().map(|number| format!("{prefix}{number}")).collect()
    }
}

//! An instance's metadata server.

use std::collections::BTreeMap;

use http::{HeaderValue, Method, StatusCode};
use jiff::Timestamp;
use serde_json::{Map, Value, json};
use url::form_urlencoded;

use super::cloud::Cloud;
use super::{compute, id, identity_token, projects, token};
use crate::document::{Document, entries};
use crate::exchange::{Reply, Request, percent_decode};
use crate::metadata::plain;

const FLAVOR: &str = "metadata-flavor";
const TOKEN_SECONDS: i64 = 3600;

pub fn is_machine(cloud: &Cloud, id: &str) -> bool {
    id::kind(id).is_some_and(|kind| kind == "gcp.compute.instance") && cloud.get(id).is_some()
}

pub fn serve(cloud: &Cloud, id: &str, request: &Request) -> Option<Reply> {
    let instance = compute::identified(id, cloud.get(id)?.into_owned());
    if matches!(instance.text("status"), "TERMINATED" | "SUSPENDED") {
        return None;
    }
    let machine =
        Machine { id, instance, project_number: projects::number(cloud, id::project(id)) };
    let mut reply = machine.answer(request).unwrap_or_else(plain);
    reply.response.headers_mut().insert(FLAVOR, HeaderValue::from_static("Google"));
    Some(reply)
}

struct Machine<'a> {
    id: &'a str,
    instance: Value,
    project_number: String,
}

impl Machine<'_> {
    fn answer(&self, request: &Request) -> Result<Reply, StatusCode> {
        let (headers, path) = (request.headers(), percent_decode(request.uri().path()));
        if path == "/" {
            return Ok(text("computeMetadata/\n"));
        }
        // Neither a proxy nor a program that was tricked into fetching a URL gets an answer.
        if headers.get(FLAVOR).is_none_or(|it| it != "Google")
            || headers.contains_key("x-forwarded-for")
        {
            return Err(StatusCode::FORBIDDEN);
        }
        if request.method() != Method::GET {
            return Err(StatusCode::METHOD_NOT_ALLOWED);
        }
        let path = path.strip_prefix("/computeMetadata/v1/").ok_or(StatusCode::NOT_FOUND)?;
        let path: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        let query = request.uri().query().unwrap_or_default().as_bytes();
        let query: BTreeMap<_, _> = form_urlencoded::parse(query).collect();
        let parameter = |name: &str| query.get(name).map(|value| &**value);

        let tree = self.tree();
        let find = |path: &[&str]| {
            let found = path.iter().try_fold(&tree, |node, name| match node {
                Value::Array(items) => items.get(name.parse::<usize>().ok()?),
                _ => node.get(name),
            });
            found.filter(|found| !found.is_null()).ok_or(StatusCode::NOT_FOUND)
        };
        Ok(match path[..] {
            ["instance", "service-accounts", _, "token"] => {
                find(&path[..3])?;
                Reply::json(StatusCode::OK, &access_token())
            }
            ["instance", "service-accounts", _, "identity"] => {
                let email = find(&path[..3])?.text("email");
                let audience = parameter("audience").filter(|audience| !audience.is_empty());
                let audience = audience.ok_or(StatusCode::BAD_REQUEST)?;
                let claims = self.claims(email, audience, parameter("format") == Some("full"));
                text(identity_token::sign(&claims).ok_or(StatusCode::INTERNAL_SERVER_ERROR)?)
            }
            _ if parameter("recursive") == Some("true") || parameter("alt") == Some("json") => {
                let name = path.last().copied().unwrap_or_default();
                Reply::new(
                    StatusCode::OK,
                    "application/json",
                    as_json(name, find(&path)?).to_string(),
                )
            }
            _ => text(as_text(find(&path)?)),
        })
    }

    fn tree(&self) -> Value {
        let (instance, number) = (&self.instance, &self.project_number);
        let (project, zone, name) = (id::project(self.id), id::place(self.id), id::name(self.id));
        let attributes = instance.items("metadata.items").iter();
        let attributes: Map<_, _> =
            attributes.map(|item| (item.text("key").into(), item.text("value").into())).collect();
        let interfaces = instance.items("networkInterfaces").iter().map(|interface| {
            let outside = interface.items("accessConfigs").iter();
            let outside = outside.map(|it| json!({ "external-ip": it["natIP"], "type": it["type"] }));
            let aliases = interface.items("aliasIpRanges").iter().map(|it| &it["ipCidrRange"]);
            json!({
                "access-configs": Vec::from_iter(outside),
                "ip": interface["networkIP"],
                "ip-aliases": Vec::from_iter(aliases),
                "network": format!("projects/{number}/networks/{}", id::name(interface.text("network"))),
            })
        });
        let disks = instance.items("disks").iter().enumerate().map(|(index, disk)| {
            json!({ "device-name": disk["deviceName"], "index": index, "mode": disk["mode"] })
        });
        let accounts = instance.items("serviceAccounts").iter().take(1).flat_map(|account| {
            let email = account.text("email");
            let entry = json!({ "aliases": ["default"], "email": email, "scopes": account.items("scopes") });
            [("default".to_owned(), entry.clone()), (email.to_owned(), entry)]
        });
        let machine_type = id::name(instance.text("machineType"));
        json!({
            "instance": {
                "attributes": attributes,
                "disks": Vec::from_iter(disks),
                "hostname": format!("{name}.{zone}.c.{project}.internal"),
                "id": instance.integer("id"),
                "machine-type": format!("projects/{number}/machineTypes/{machine_type}"),
                "name": name,
                "network-interfaces": Vec::from_iter(interfaces),
                "service-accounts": Map::from_iter(accounts),
                "tags": instance.items("tags.items"),
                "zone": format!("projects/{number}/zones/{zone}"),
            },
            "project": {
                "attributes": {},
                "numeric-project-id": number.parse::<u64>().ok(),
                "project-id": project,
            },
            "universe": { "universe-domain": "googleapis.com" },
        })
    }

    fn claims(&self, email: &str, audience: &str, is_full: bool) -> Value {
        let (now, subject) = (Timestamp::now().as_second(), token::numeric_id(email));
        let mut claims = json!({
            "iss": "https://accounts.google.com",
            "aud": audience,
            "azp": subject,
            "sub": subject,
            "iat": now,
            "exp": now + TOKEN_SECONDS,
        });
        if is_full {
            let created = self.instance.text("creationTimestamp").parse().map(Timestamp::as_second);
            let machine = json!({
                "instance_creation_timestamp": created.unwrap_or_default(),
                "instance_id": self.instance.integer("id").to_string(),
                "instance_name": id::name(self.id),
                "project_id": id::project(self.id),
                "project_number": self.project_number.parse::<u64>().ok(),
                "zone": id::place(self.id),
            });
            claims.set("email", email);
            claims.set("email_verified", true);
            claims.set("google.compute_engine", machine);
        }
        claims
    }
}

fn access_token() -> Value {
    let token = format!("ya29.{}", token::random_hex());
    json!({ "access_token": token, "expires_in": TOKEN_SECONDS - 1, "token_type": "Bearer" })
}

fn text(body: impl Into<String>) -> Reply {
    Reply::new(StatusCode::OK, "application/text", body.into())
}

/// A value, or a line for each thing in a folder.
fn as_text(node: &Value) -> String {
    let line = |name: &str, child: &Value| match child {
        Value::Null => String::new(),
        Value::Object(_) | Value::Array(_) => format!("{name}/\n"),
        _ => format!("{name}\n"),
    };
    let item = |(index, item): (usize, &Value)| match item {
        Value::String(text) => format!("{text}\n"),
        _ => line(&index.to_string(), item),
    };
    match node {
        Value::String(text) => text.clone(),
        Value::Object(_) => entries(node).map(|(name, child)| line(name, child)).collect(),
        Value::Array(items) => items.iter().enumerate().map(item).collect(),
        _ => node.to_string(),
    }
}

/// In JSON the server's own names are in camel case.
fn as_json(name: &str, node: &Value) -> Value {
    let camel_case = |name: &str| {
        let mut words = name.split('-');
        let first = words.next().unwrap_or_default().to_owned();
        words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
    };
    match node {
        _ if matches!(name, "attributes" | "service-accounts") => node.clone(),
        Value::Object(_) => {
            let members = entries(node).map(|(name, it)| (camel_case(name), as_json(name, it)));
            Map::from_iter(members).into()
        }
        Value::Array(items) => items.iter().map(|item| as_json("", item)).collect(),
        _ => node.clone(),
    }
}

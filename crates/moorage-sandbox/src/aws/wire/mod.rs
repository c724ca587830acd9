//! The four protocols: EC2's query, the other services' query, JSON, and REST with XML.

mod check;
mod form;
mod json;
mod rest;
mod xml;

use http::{HeaderName, HeaderValue, StatusCode};
use serde_json::{Value, json};
use uuid::Uuid;

pub use self::form::Form;
pub use self::xml::Element;
use self::xml::{element, text};
use super::error::{ApiError, Result};
use super::schema::{Action, Location, Protocol, Schema, Type};
use crate::document::Document;
use crate::exchange::{Reply, Request};

pub fn action<'a>(schema: &'a Schema, request: &Request, form: &Form) -> Result<&'a Action> {
    match schema.protocol {
        Protocol::Ec2 | Protocol::Query => form.action(schema),
        Protocol::Json { .. } => json::action(schema, request),
        Protocol::RestXml => rest::action(schema, request),
    }
}

/// A request's members, by their names in the API's reference.
pub fn input(schema: &Schema, action: &Action, request: &Request, form: &Form) -> Result<Value> {
    let mut input = match schema.protocol {
        Protocol::Ec2 | Protocol::Query => form.input(schema, action)?,
        Protocol::Json { .. } => json::input(request)?,
        Protocol::RestXml => rest::input(schema, action, request)?,
    };
    check::shape(schema, action.input, &mut input, "")?;
    Ok(input)
}

pub fn reply(schema: &Schema, action: &Action, output: &Value) -> Reply {
    let id = Uuid::new_v4().to_string();
    let members = || action.output.map(|shape| xml::members(schema, shape, output));
    let root = format!("{}Response", action.name);
    let mut reply = match schema.protocol {
        Protocol::Ec2 => {
            let members = members().unwrap_or_else(|| text("return", "true"));
            xml::reply(schema, &root, &(text("requestId", &id) + &members))
        }
        Protocol::Query => {
            let result = members().map(|it| element(&format!("{}Result", action.name), &it));
            let metadata = element("ResponseMetadata", &text("RequestId", &id));
            xml::reply(schema, &root, &(result.unwrap_or_default() + &metadata))
        }
        Protocol::Json { content_type } => {
            let body = action.output.map(|shape| json::encode(schema, &Type::Shape(shape), output));
            Reply::new(StatusCode::OK, content_type, body.unwrap_or_else(|| json!({})).to_string())
        }
        Protocol::RestXml => xml::reply(schema, &root, &members().unwrap_or_default()),
    };
    if let Some(status) = action.route.as_ref().and_then(|it| StatusCode::from_u16(it.status).ok())
    {
        *reply.response.status_mut() = status;
    }
    for member in schema.members(action.output.unwrap_or_default()) {
        if let (Location::Header, Some(value)) = (member.location, output.given(member.name)) {
            add_header(&mut reply, &member.wire, value);
        }
    }
    add_header(&mut reply, "x-amzn-requestid", &id);
    reply
}

pub fn refusal(schema: &Schema, error: &ApiError) -> Reply {
    let id = Uuid::new_v4().to_string();
    let blame = if error.status.is_server_error() { "Receiver" } else { "Sender" };
    let facts = text("Code", &error.code) + &text("Message", &error.message);
    let mut reply = match schema.protocol {
        Protocol::Ec2 => {
            let errors = element("Errors", &element("Error", &facts));
            xml::document(&element("Response", &(errors + &text("RequestID", &id))))
        }
        Protocol::Query | Protocol::RestXml => {
            let error = element("Error", &(text("Type", blame) + &facts));
            xml::reply(schema, "ErrorResponse", &(error + &text("RequestId", &id)))
        }
        Protocol::Json { content_type } => {
            let body = json!({ "__type": error.code, "message": error.message });
            Reply::new(error.status, content_type, body.to_string())
        }
    };
    *reply.response.status_mut() = error.status;
    if let Some(code) = error.query_code {
        add_header(&mut reply, "x-amzn-query-error", &format!("{code};{blame}"));
    }
    add_header(&mut reply, "x-amzn-requestid", &id);
    reply
}

fn add_header(reply: &mut Reply, name: &str, value: &str) {
    if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
        reply.response.headers_mut().insert(name, value);
    }
}

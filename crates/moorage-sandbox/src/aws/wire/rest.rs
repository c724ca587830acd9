//! Requests in the REST protocol: the action is a method and a path, and the body is XML.

use serde_json::{Map, Value};
use url::form_urlencoded;

use super::check;
use super::xml::Element;
use crate::aws::error::{ApiError, Result, require};
use crate::aws::schema::{Action, Location, Schema, Type};
use crate::exchange::{Request, percent_decode};

pub fn action<'a>(schema: &'a Schema, request: &Request) -> Result<&'a Action> {
    schema.actions.values().find(|action| labels(action, request).is_some()).ok_or_else(|| {
        let message = format!("Unknown operation {} {}", request.method(), request.uri().path());
        ApiError::new("UnknownOperationException", message).with_status(404)
    })
}

/// The values of the `{labels}` in an action's path, if the request is for that action.
fn labels(action: &Action, request: &Request) -> Option<Vec<(String, String)>> {
    let route = action.route.as_ref().filter(|route| route.method == request.method().as_str())?;
    let mut given = request.uri().path().trim_end_matches('/').split('/');
    let mut labels = Vec::new();
    for segment in route.path.trim_end_matches('/').split('/') {
        let value = given.next()?;
        match segment.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some(label) => labels.push((label.to_owned(), percent_decode(value))),
            None if segment == value => {}
            None => return None,
        }
    }
    given.next().is_none().then_some(labels)
}

pub fn input(schema: &Schema, action: &Action, request: &Request) -> Result<Value> {
    let mut input = Map::new();
    if !request.body().is_empty() {
        let root = Element::parse(request.body())
            .map_err(|cause| ApiError::new("InvalidInput", format!("Invalid XML ; {cause}")))?;
        let message = format!("Invalid XML ; expected the element '{}'", action.input);
        require(root.name == action.input, "InvalidInput", message)?;
        input = members(schema, action.input, &root)?;
    }
    let query = form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    let in_path = labels(action, request).into_iter().flatten().map(|pair| (Location::Uri, pair));
    for (location, (name, value)) in
        in_path.chain(query.into_owned().map(|it| (Location::Query, it)))
    {
        let mut known = schema.members(action.input).iter();
        let member = known.find(|member| member.location == location && member.wire == name);
        input
            .insert(member.ok_or_else(|| check::unknown(schema, &name))?.name.into(), value.into());
    }
    Ok(input.into())
}

fn members(schema: &Schema, shape: &str, parent: &Element) -> Result<Map<String, Value>> {
    let member = |child: &Element| {
        let mut known = schema.members(shape).iter();
        let member = known.find(|it| it.location == Location::Body && it.wire == child.name);
        let member = member.ok_or_else(|| check::unknown(schema, &child.name))?;
        Ok((member.name.to_owned(), decode(schema, &member.kind, member.item, child)?))
    };
    parent.children.iter().map(member).collect()
}

fn decode(schema: &Schema, kind: &Type, item: &str, element: &Element) -> Result<Value> {
    match kind {
        Type::Shape(shape) => members(schema, shape, element).map(Value::from),
        Type::List(kind) => match element.children.iter().find(|child| child.name != item) {
            Some(stray) => Err(check::unknown(schema, &stray.name)),
            None => element.children.iter().map(|it| decode(schema, kind, item, it)).collect(),
        },
        _ => Ok(element.text.as_str().into()),
    }
}

//! Reading and writing XML.

use http::StatusCode;
use jiff::Timestamp;
use quick_xml::Reader;
use quick_xml::escape::{partial_escape, unescape};
use quick_xml::events::{BytesStart, Event};
use serde_json::Value;

use crate::aws::schema::{Location, Schema, Type};
use crate::document::entries;
use crate::exchange::Reply;

/// Far deeper than any request, and shallow enough to drop by recursion.
const MAX_DEPTH: usize = 32;

#[derive(Default)]
pub struct Element {
    pub name: String,
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    pub fn parse(document: &[u8]) -> Result<Self, Box<dyn std::error::Error>> {
        let mut reader = Reader::from_str(std::str::from_utf8(document)?);
        reader.config_mut().expand_empty_elements = true;
        let mut ancestors = Vec::new();
        let mut current = Self::default();
        loop {
            match reader.read_event()? {
                Event::Start(_) if ancestors.len() == MAX_DEPTH => return Err("too deep".into()),
                Event::Start(tag) => {
                    ancestors.push(std::mem::replace(&mut current, Self::of(&tag)))
                }
                Event::End(_) => {
                    let parent = ancestors.pop().ok_or("an end tag has no start")?;
                    let child = std::mem::replace(&mut current, parent);
                    current.children.push(child);
                }
                Event::Text(text) => current.text += &text.decode()?,
                Event::CData(text) => current.text += &text.decode()?,
                Event::GeneralRef(name) => {
                    current.text += &unescape(&format!("&{};", name.decode()?))?;
                }
                Event::Eof if !ancestors.is_empty() => {
                    return Err("an element is not closed".into());
                }
                Event::Eof => return Ok(current.children.pop().ok_or("there is no element")?),
                _ => {}
            }
        }
    }

    fn of(tag: &BytesStart) -> Self {
        Self { name: String::from_utf8_lossy(tag.local_name().as_ref()).into(), ..Self::default() }
    }
}

pub fn element(name: &str, content: &str) -> String {
    format!("<{name}>{content}</{name}>")
}

pub fn text(name: &str, content: &str) -> String {
    element(name, &partial_escape(content).replace('\r', "&#13;"))
}

/// The members of `value` that the schema knows, as elements.
pub fn members(schema: &Schema, shape: &str, value: &Value) -> String {
    let in_body = schema.members(shape).iter().filter(|it| it.location == Location::Body);
    in_body.map(|it| encode(schema, &it.kind, &it.wire, it.item, &value[it.name])).collect()
}

fn encode(schema: &Schema, kind: &Type, name: &str, item: &str, value: &Value) -> String {
    match (kind, value) {
        (_, Value::Null) | (Type::NotSimulated, _) => String::new(),
        (Type::Shape(shape), _) => element(name, &members(schema, shape, value)),
        (Type::List(kind), _) => {
            let items = value.as_array().into_iter().flatten();
            element(name, &items.map(|it| encode(schema, kind, item, item, it)).collect::<String>())
        }
        (Type::Map(kind), _) => {
            let entry = |(key, value): (&String, _)| {
                element("entry", &(text("key", key) + &encode(schema, kind, "value", item, value)))
            };
            element(name, &entries(value).map(entry).collect::<String>())
        }
        (Type::Time, Value::String(time)) => {
            text(name, &format!("{:.3}", time.parse::<Timestamp>().unwrap_or_default()))
        }
        (_, Value::String(content)) => text(name, content),
        _ => text(name, &value.to_string()),
    }
}

/// A reply whose root is in the service's namespace.
pub fn reply(schema: &Schema, root: &str, content: &str) -> Reply {
    document(&format!(r#"<{root} xmlns="{}">{content}</{root}>"#, schema.namespace))
}

pub fn document(root: &str) -> Reply {
    let body = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{root}");
    Reply::new(StatusCode::OK, "text/xml;charset=UTF-8", body)
}

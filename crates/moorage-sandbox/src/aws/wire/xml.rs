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
    let mut out = Writer::default();
    out.text(name, content);
    out.0
}

/// The members of `value` that the schema knows, as elements.
pub fn members(schema: &Schema, shape: &str, value: &Value) -> String {
    let mut out = Writer::default();
    out.members(schema, shape, value);
    out.0
}

#[derive(Default)]
struct Writer(String);

impl Writer {
    fn element(&mut self, name: &str, content: impl FnOnce(&mut Self)) {
        self.0.extend(["<", name, ">"]);
        content(self);
        self.0.extend(["</", name, ">"]);
    }

    fn text(&mut self, name: &str, content: &str) {
        self.element(name, |out| out.0 += &partial_escape(content).replace('\r', "&#13;"));
    }

    fn members(&mut self, schema: &Schema, shape: &str, value: &Value) {
        for it in schema.members(shape).iter().filter(|it| it.location == Location::Body) {
            self.value(schema, &it.kind, &it.wire, it.item, &value[it.name]);
        }
    }

    fn value(&mut self, schema: &Schema, kind: &Type, name: &str, item: &str, value: &Value) {
        match (kind, value) {
            (_, Value::Null) | (Type::NotSimulated, _) => {}
            (Type::Shape(shape), _) => self.element(name, |out| out.members(schema, shape, value)),
            (Type::List(kind), _) => self.element(name, |out| {
                for it in value.as_array().into_iter().flatten() {
                    out.value(schema, kind, item, item, it);
                }
            }),
            (Type::Map(kind), _) => self.element(name, |out| {
                for (key, value) in entries(value) {
                    out.element("entry", |out| {
                        out.text("key", key);
                        out.value(schema, kind, "value", item, value);
                    });
                }
            }),
            (Type::Time, Value::String(time)) => {
                self.text(name, &format!("{:.3}", time.parse::<Timestamp>().unwrap_or_default()));
            }
            (_, Value::String(content)) => self.text(name, content),
            _ => self.text(name, &value.to_string()),
        }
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

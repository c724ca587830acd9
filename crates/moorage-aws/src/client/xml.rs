//! XML: replies are read into JSON values, and requests are written from a tree.

use std::fmt;

use moorage_core::Json;
use quick_xml::{
    Reader,
    escape::{escape, resolve_xml_entity},
    events::Event,
};
use serde_json::Map;

/// AWS nests a dozen deep. The bound keeps a stranger's reply from exhausting the stack.
const DEEPEST: usize = 64;

/// An element to send. Children keep their order, on which Route 53 insists.
#[derive(Clone)]
pub(crate) struct Xml {
    name: &'static str,
    namespace: Option<&'static str>,
    content: String,
}

impl Xml {
    pub fn text(name: &'static str, text: impl fmt::Display) -> Self {
        Self { name, namespace: None, content: escape(text.to_string()).into_owned() }
    }

    pub fn element(name: &'static str, children: impl IntoIterator<Item = Self>) -> Self {
        let content = children.into_iter().map(|child| child.to_string()).collect();
        Self { name, namespace: None, content }
    }

    pub fn namespace(self, namespace: &'static str) -> Self {
        Self { namespace: Some(namespace), ..self }
    }
}

impl fmt::Display for Xml {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, namespace, content } = self;
        match namespace {
            Some(namespace) => write!(f, r#"<{name} xmlns="{namespace}">{content}</{name}>"#),
            None => write!(f, "<{name}>{content}</{name}>"),
        }
    }
}

#[derive(Default)]
struct Open {
    name: String,
    text: String,
    children: Vec<(String, Json)>,
}

impl Open {
    fn close(self) -> (String, Json) {
        let is_item = |(name, _): &(String, Json)| name == "item" || name == "member";
        let json = if self.children.is_empty() {
            self.text.into()
        } else if self.children.iter().all(is_item) {
            self.children.into_iter().map(|(_, json)| json).collect()
        } else {
            let mut object = Map::new();
            for (name, json) in self.children {
                match object.get_mut(&name) {
                    Some(Json::Array(earlier)) => earlier.push(json),
                    Some(first) => *first = Json::Array(vec![first.take(), json]),
                    None => _ = object.insert(name, json),
                }
            }
            object.into()
        };
        (self.name, json)
    }
}

/// The name and content of the root, if the document is whole. An element of `item`s or `member`s
/// is a list, as is a name that repeats; one with no children is text. Attributes are dropped.
pub(super) fn parse(document: &[u8]) -> Option<(String, Json)> {
    let mut reader = Reader::from_reader(document);
    reader.config_mut().expand_empty_elements = true;
    let mut open: Vec<Open> = Vec::new();
    loop {
        match (reader.read_event().ok()?, open.last_mut()) {
            (Event::Start(start), _) => {
                let name = String::from_utf8(start.local_name().as_ref().to_vec()).ok()?;
                open.push(Open { name, ..Open::default() });
                if open.len() > DEEPEST {
                    return None;
                }
            }
            (Event::End(_), _) => {
                let closed = open.pop()?.close();
                match open.last_mut() {
                    Some(parent) => parent.children.push(closed),
                    None => return Some(closed),
                }
            }
            (Event::Text(text), Some(element)) => element.text += &text.decode().ok()?,
            (Event::CData(text), Some(element)) => element.text += &text.decode().ok()?,
            (Event::GeneralRef(entity), Some(element)) => match entity.resolve_char_ref().ok()? {
                Some(character) => element.text.push(character),
                None => element.text += resolve_xml_entity(&entity.decode().ok()?)?,
            },
            (Event::Eof, _) => return None,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn lists_and_escaped_text_survive() {
        let document = "<?xml version='1.0'?><R xmlns='n'>\n <s><item><k> a &amp; &#233;</k></item></s>\
                        <e/><V>1</V><V>2</V><V>3</V></R>";
        let content = json!({"s": [{"k": " a & é"}], "e": "", "V": ["1", "2", "3"]});
        assert_eq!(parse(document.as_bytes()), Some(("R".to_owned(), content)));
    }

    #[test]
    fn a_document_that_is_cut_short_is_no_document() {
        assert_eq!(parse(b"<R><vpcSet><item>a</item>"), None);
        assert_eq!(parse("<a>".repeat(100_000).as_bytes()), None);
    }

    #[test]
    fn text_is_escaped_once() {
        let document = Xml::element("A", [Xml::text("B", "<&>")]).namespace("n");
        assert_eq!(document.to_string(), r#"<A xmlns="n"><B>&lt;&amp;&gt;</B></A>"#);
    }
}

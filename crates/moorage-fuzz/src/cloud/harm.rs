//! What can happen to a reply.

use bytes::Bytes;
use http::{Response, StatusCode};
use serde_json::{Value as Json, json};

use crate::{
    Case,
    mutate::{json, spelling, text, xml},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Harm {
    /// It says the same in other bytes.
    Respelt,
    /// It is cut short, or is someone else's.
    Unreadable,
    /// A list or an object in it has another type. In XML, which has no types, text stands in
    /// place of the result, one of its lists, or one of their items.
    Misshapen,
    /// It is well formed, and says something else.
    Altered,
}

/// What a proxy, a captive portal or another service might send.
const STRANGERS: [&str; 10] = [
    "",
    "Not Found",
    "null",
    "[]",
    "\"ok\"",
    "<html><body><h1>Not Found</h1></body></html>",
    "<!DOCTYPE html><html><p>Sign in",
    "<ErrorResponse><Error><Code>InternalFailure</Code></Error></ErrorResponse>",
    "<Error><Code>InternalError</Code></Error>",
    "<OtherResponse><OtherResult/></OtherResponse>",
];

impl Harm {
    pub fn any(case: &mut Case) -> Self {
        use Harm::{Altered, Misshapen, Respelt, Unreadable};
        *case.pick(&[
            Respelt, Unreadable, Unreadable, Misshapen, Misshapen, Altered, Altered, Altered,
        ])
    }

    pub fn inflict(self, case: &mut Case, reply: &mut Response<Bytes>) {
        let body = String::from_utf8_lossy(reply.body()).into_owned();
        let spoiled = match (self, serde_json::from_str::<Json>(&body)) {
            (Self::Unreadable, _) if case.one_in(2) => {
                text::cut_short(case, body.as_bytes()).into()
            }
            (Self::Unreadable, _) => {
                *reply.status_mut() = *case.pick(&[StatusCode::OK, StatusCode::NOT_FOUND]);
                (*case.pick(&STRANGERS)).into()
            }
            (_, Ok(json)) => self.on_json(case, json).into_bytes(),
            (_, Err(_)) => self.on_xml(case, &body).into_bytes(),
        };
        *reply.body_mut() = spoiled.into();
    }

    fn on_json(self, case: &mut Case, mut json: Json) -> String {
        match self {
            Self::Respelt => return spelling::of_json(case, &json),
            Self::Misshapen => _ = json::misshape(case, &mut json),
            Self::Unreadable | Self::Altered => json::mutate(case, &mut json),
        }
        json.to_string()
    }

    fn on_xml(self, case: &mut Case, document: &str) -> String {
        let mut elements = xml::elements(document);
        let deepest = 2 + usize::from(elements.iter().any(|it| it.name.ends_with("Result")));
        let has_children = |it: &xml::Element| document[it.content.clone()].contains('<');
        match self {
            Self::Respelt => elements.retain(|it| !has_children(it) && !it.content.is_empty()),
            Self::Misshapen => elements.retain(|it| has_children(it) && it.depth <= deepest),
            Self::Unreadable | Self::Altered => return xml::mutate(case, document),
        }
        if elements.is_empty() {
            return document.to_owned();
        }
        let content = case.pick(&elements).content.clone();
        let old = &document[content.clone()];
        let new = match self {
            Self::Misshapen => "a".into(),
            _ if old.contains('&') => format!("<!-- é -->{old}"),
            _ if case.one_in(2) => format!("<![CDATA[{old}]]>"),
            _ => old.chars().map(|it| format!("&#{};", u32::from(it))).collect(),
        };
        xml::replaced(document, content, &new)
    }
}

/// A page like `first` with nothing on it, which names `token` as the next in every API's way.
pub fn endless_page(first: &[u8], token: &str) -> Bytes {
    let first = String::from_utf8_lossy(first);
    let envelope = xml::elements(&first);
    let Some(root) = envelope.last() else {
        return json!({"nextPageToken": token, "NextToken": token}).to_string().into();
    };
    let result = envelope.iter().rfind(|it| it.name.ends_with("Result")).unwrap_or(root);
    let names = ["nextToken", "NextToken", "Marker", "NextMarker"];
    let cursors = String::from_iter(names.map(|name| format!("<{name}>{token}</{name}>")));
    xml::replaced(&first, result.content.clone(), &cursors).into()
}

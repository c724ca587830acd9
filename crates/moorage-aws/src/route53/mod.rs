//! Route 53: entries in hosted zones that someone else made.

mod association;
mod record;
mod zone;

use http::Method;
use moorage_core::{Field, Fields, Value};

use crate::{
    arn::{Arn, last_segment},
    client::{Request, Service},
    kind::{Kind, LookUp},
    rows::text,
};

pub(crate) const KINDS: &[&dyn Kind] = &[&record::Record, &association::Association];
pub(crate) const LOOK_UPS: &[&dyn LookUp] = &[&zone::Zone];

const NAMESPACE: &str = "https://route53.amazonaws.com/doc/2013-04-01/";
const ZONE: &str = "zone_id";

/// `path` is what follows `hostedzone` in the URL.
fn call(action: &'static str, method: Method, path: &[&str]) -> Request {
    let segments = ["2013-04-01", "hostedzone"].iter().chain(path).copied();
    Request::rest(Service::Route53, action, method, segments)
}

/// A zone's id, with or without the `/hostedzone/` that some replies put before it.
fn zone_row(path: &str) -> Field {
    text(path)
        .required()
        .canonical(|id| id.as_text().map_or(id.clone(), |id| last_segment(id).into()))
}

fn zone_arn(fields: &Fields) -> Option<String> {
    let resource = format!("hostedzone/{}", last_segment(fields.text(ZONE)?));
    Some(Arn { account: "", ..Arn::global(fields, "route53", &resource)? }.to_string())
}

fn name_row(path: &str) -> Field {
    let canonical = |name: &Value| name.as_text().map_or(name.clone(), |n| plain_name(n).into());
    text(path).required().canonical(canonical)
}

/// Replies end a name with a dot, and spell an asterisk in octal.
fn plain_name(name: &str) -> String {
    name.trim_end_matches('.').replace("\\052", "*").to_ascii_lowercase()
}

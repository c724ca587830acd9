//! What a request is, as far as choosing its fault goes.

use bytes::Bytes;
use http::{Method, Request};
use percent_encoding::percent_decode_str;

use crate::backstage::STATE_BUCKET;

const READING: [&str; 4] = ["Describe", "Get", "List", "Test"];
const REMOVING: [&str; 3] = ["Delete", "Release", "Terminate"];

pub struct Call {
    /// Its method and path, or its action, without what differs from one replay to the next.
    pub shape: String,
    pub is_write: bool,
    pub is_removal: bool,
    pub is_to_store: bool,
    pub is_to_lock: bool,
}

impl Call {
    pub fn of(request: &Request<Bytes>) -> Self {
        let method = request.method();
        let path = &*percent_decode_str(request.uri().path()).decode_utf8_lossy();
        let is_to_store = path.split('/').take(4).any(|segment| segment == STATE_BUCKET);
        let is_to_lock = is_to_store && path.ends_with("lock.json");
        if let Some(action) = aws_action(request).filter(|_| path == "/") {
            let begins = |verbs: &[&str]| verbs.iter().any(|verb| action.starts_with(verb));
            let (is_write, is_removal) = (!begins(&READING), begins(&REMOVING));
            return Self { shape: action, is_write, is_removal, is_to_store, is_to_lock };
        }
        let verb = path.rsplit(['/', ':']).next().unwrap_or_default();
        let is_query = ["getIamPolicy", "wait", "list"].iter().any(|it| verb.starts_with(it));
        Self {
            shape: format!("{method} {}", without_random_parts(path)),
            is_write: !method.is_safe() && !is_query,
            is_removal: method == Method::DELETE,
            is_to_store,
            is_to_lock,
        }
    }
}

fn aws_action(request: &Request<Bytes>) -> Option<String> {
    if let Some(target) = request.headers().get("x-amz-target") {
        return Some(target.to_str().ok()?.rsplit('.').next()?.to_owned());
    }
    let mut form = url::form_urlencoded::parse(request.body());
    form.find(|(name, _)| name == "Action").map(|(_, action)| action.into_owned())
}

/// Ids, hashes and times are words with a digit in them, or all hexadecimal.
fn without_random_parts(path: &str) -> String {
    let is_random = |word: &str| {
        word.len() > 3
            && (word.bytes().any(|byte| byte.is_ascii_digit())
                || word.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let pieces = path.split_inclusive(|c: char| !c.is_ascii_alphanumeric()).map(|piece| {
        let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        format!("{}{}", if is_random(word) { "*" } else { word }, &piece[word.len()..])
    });
    pieces.collect()
}

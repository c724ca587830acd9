//! Listings, a page at a time.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::call::Call;
use super::error::{ApiError, Result};
use crate::document::Document;

/// How an action pages.
#[derive(Clone, Copy)]
pub struct Paging {
    /// The request's member that says where to go on.
    pub token: &'static str,
    /// The reply's member that does.
    pub next_token: &'static str,
    /// The request's member that limits a page.
    pub limit: &'static str,
    pub default_limit: usize,
    /// The error code for a token that this action did not give.
    pub bad_token: &'static str,
}

impl Paging {
    /// A reply with one page of `items` in its member `list`, in the order of their unique keys.
    ///
    /// A token holds a key, so that changes between two pages neither skip nor repeat an item.
    pub fn reply(&self, call: &Call, list: &str, mut items: Vec<(String, Value)>) -> Result<Value> {
        if let Some(last) = self.last_key(call)? {
            items.retain(|(key, _)| *key > last);
        }
        items.sort_by(|(a, _), (b, _)| a.cmp(b));
        let limit = self.size(call);
        let mut reply = json!({});
        if items.len() > limit {
            items.truncate(limit);
            let token = items.last().map(|(key, _)| format!("{} {key}", call.action));
            reply.set(self.next_token, token.map(|token| URL_SAFE_NO_PAD.encode(token)));
        }
        reply.set(list, items.into_iter().map(|(_, item)| item).collect::<Vec<_>>());
        Ok(reply)
    }

    /// That of the page before, if there was one.
    pub fn last_key(&self, call: &Call) -> Result<Option<String>> {
        call.input.given(self.token).map(|token| self.key_in(call, token)).transpose()
    }

    pub fn size(&self, call: &Call) -> usize {
        let asked = usize::try_from(call.input.integer(self.limit)).ok().filter(|&it| it > 0);
        asked.unwrap_or(self.default_limit)
    }

    fn key_in(&self, call: &Call, token: &str) -> Result<String> {
        let text = URL_SAFE_NO_PAD.decode(token).ok().and_then(|it| String::from_utf8(it).ok());
        match text.as_deref().and_then(|text| text.split_once(' ')) {
            Some((action, key)) if action == call.action => Ok(key.to_owned()),
            _ => Err(ApiError::new(self.bad_token, format!("The token '{token}' is invalid."))),
        }
    }
}

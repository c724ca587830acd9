//! Paging. A token holds the last key given out, so a page is right even if items came or went.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::call::Call;
use super::error::{ApiError, Result};
use crate::document::Document;

const TOKEN_PREFIX: &str = "after ";

pub struct Page<T> {
    pub items: Vec<T>,
    pub next_token: Option<String>,
}

impl<T> Page<T> {
    /// The page that `call` asks for, of items that come with keys in ascending order.
    pub fn of(
        call: &Call,
        size: usize,
        keyed: impl IntoIterator<Item = (String, T)>,
    ) -> Result<Self> {
        Self::sifted(call, size, keyed, Some)
    }

    /// As [`Page::of`], with the items that `sift` makes of the candidates.
    pub fn sifted<C>(
        call: &Call,
        size: usize,
        keyed: impl IntoIterator<Item = (String, C)>,
        sift: impl Fn(C) -> Option<T>,
    ) -> Result<Self> {
        let after = call.parameter("pageToken").map(decode).transpose()?;
        let mut rest = keyed
            .into_iter()
            .filter(|(key, _)| after.as_ref().is_none_or(|after| key > after))
            .filter_map(|(key, candidate)| Some((key, sift(candidate)?)));
        let (keys, items): (Vec<_>, _) = rest.by_ref().take(size).unzip();
        let next_token = rest
            .next()
            .and(keys.last())
            .map(|key| URL_SAFE_NO_PAD.encode(format!("{TOKEN_PREFIX}{key}")));
        Ok(Self { items, next_token })
    }
}

impl Page<Value> {
    pub fn into_body(self, field: &str) -> Value {
        let mut body = json!({});
        body.set_items(field, self.items);
        body.set("nextPageToken", self.next_token);
        body
    }
}

/// The size that the query parameter `name` asks for, within the API's limit.
pub fn size(call: &Call, name: &str, default: usize, limit: usize) -> Result<usize> {
    match call.integer_parameter(name).map(usize::try_from) {
        None | Some(Ok(0)) => Ok(default),
        Some(Ok(size)) => Ok(size.min(limit)),
        Some(Err(_)) => Err(ApiError::malformed(format!(
            "Invalid value for field '{name}': must not be negative."
        ))),
    }
}

fn decode(token: &str) -> Result<String> {
    let text = URL_SAFE_NO_PAD.decode(token).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    text.and_then(|text| Some(text.strip_prefix(TOKEN_PREFIX)?.to_owned())).ok_or_else(|| {
        ApiError::malformed(format!("Invalid value for field 'pageToken': '{token}'."))
    })
}

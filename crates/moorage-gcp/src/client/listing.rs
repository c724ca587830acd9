//! Lists, which are read whole or not at all.

use std::collections::BTreeSet;

use moorage_core::Json;

use super::{ApiError, Client, Request};

/// A million of Compute's resources. A server that goes on beyond that will never stop.
const MOST_PAGES: usize = 2000;

impl Client {
    /// All that every page holds under `key`.
    pub async fn list(&self, request: Request, key: &str) -> Result<Vec<Json>, ApiError> {
        let mut items = Vec::new();
        self.each_page(request, |page| whole(page, key).map(|more| items.extend(more))).await?;
        Ok(items)
    }

    /// All that one of Compute's aggregated lists holds under `key`.
    pub async fn list_everywhere(
        &self,
        request: Request,
        key: &str,
    ) -> Result<Vec<Json>, ApiError> {
        let mut items = Vec::new();
        let keep = |_: &str, item| {
            items.push(item);
            Ok(())
        };
        self.each_everywhere(request, key, keep).await?;
        Ok(items)
    }

    /// Gives `read` each item of an aggregated list, after its place: `zones/us-east1-b`.
    pub async fn each_everywhere(
        &self,
        request: Request,
        key: &str,
        mut read: impl FnMut(&str, Json) -> Result<(), ApiError>,
    ) -> Result<(), ApiError> {
        let read_page = |mut page: Json| match page["items"].take() {
            Json::Object(places) => places.into_iter().try_for_each(|(place, part)| {
                whole(part, key)?.into_iter().try_for_each(|item| read(&place, item))
            }),
            Json::Null => Ok(()),
            _ => Err(ApiError::malformed("has no places at `items`")),
        };
        self.each_page(request, read_page).await
    }

    /// Gives `read` every page of a listing, none of which admits to leaving something out.
    pub async fn each_page(
        &self,
        request: Request,
        mut read: impl FnMut(Json) -> Result<(), ApiError>,
    ) -> Result<(), ApiError> {
        let mut tokens = BTreeSet::new();
        let mut page = self.send(&request).await?;
        loop {
            check_whole(&page)?;
            let token = match &page["nextPageToken"] {
                Json::String(token) => token.clone(),
                Json::Null => String::new(),
                _ => return Err(ApiError::malformed("has a page token that is not text")),
            };
            read(page)?;
            if token.is_empty() {
                return Ok(());
            }
            if !tokens.insert(token.clone()) {
                return Err(ApiError::malformed("points back to an earlier page"));
            }
            if tokens.len() == MOST_PAGES {
                return Err(ApiError::malformed(&format!("runs to over {MOST_PAGES} pages")));
            }
            // The status goes, so that a later page's 404 cannot pass for "there are none".
            page =
                self.send(&request.clone().query("pageToken", token)).await.map_err(|error| {
                    ApiError::local(error.fate, format!("cannot read the rest of a list: {error}"))
                })?;
        }
    }
}

/// The list at `key` of a page, or of one place on a page, unless some of it is missing.
pub(crate) fn whole(mut part: Json, key: &str) -> Result<Vec<Json>, ApiError> {
    check_whole(&part)?;
    match part.as_object_mut().map(|members| members.remove(key)) {
        Some(Some(Json::Array(items))) if items.iter().all(Json::is_object) => Ok(items),
        Some(None | Some(Json::Null)) => Ok(Vec::new()),
        _ => Err(ApiError::malformed(&format!("has no list at `{key}`"))),
    }
}

fn check_whole(part: &Json) -> Result<(), ApiError> {
    let partial = |missing| ApiError::malformed(&format!("is only a partial list: {missing}"));
    missing_part(part).map(partial).map_or(Ok(()), Err)
}

/// What a page admits to leaving out, in the words of whichever API sent it.
fn missing_part(page: &Json) -> Option<String> {
    let warning = &page["warning"];
    if matches!(warning["code"].as_str(), Some("UNREACHABLE" | "PARTIAL_SUCCESS")) {
        return Some(warning["message"].as_str().unwrap_or("a part was unreachable").to_owned());
    }
    let lists = ["unreachables", "unreachable", "missingZones"].map(|key| page[key].as_array());
    let places: Vec<_> = lists.into_iter().flatten().flatten().filter_map(Json::as_str).collect();
    (!places.is_empty()).then(|| format!("{} did not answer", places.join(", ")))
}

//! Listing a project: one paged list for each collection, all at once.

use futures::future::{try_join, try_join_all};
use moorage_core::{Json, ResourceId, Scope, ServerId};

use super::sort::Sort;
use crate::{
    client::{Api, ApiError, Client, Request, required_text, whole},
    names::last_segment,
    settings,
};

/// The most that Compute puts on a page.
const PAGE_SIZE: &str = "500";

pub(super) struct Item {
    pub sort: Sort,
    pub id: ResourceId,
    pub server_id: ServerId,
    pub body: Json,
}

impl Item {
    /// `place` is what comes before the collection in its id: `projects/p/global`.
    pub fn new(sort: Sort, place: &str, body: Json) -> Result<Self, ApiError> {
        let (collection, name) = (sort.facts().collection, required_text(&body, "name")?);
        let id = ResourceId::new(format!("{place}/{collection}/{name}"));
        Ok(Self { sort, id, server_id: ServerId::new(required_text(&body, "id")?), body })
    }

    pub fn name(&self) -> &str {
        last_segment(self.id.as_str())
    }

    /// What [`Item::new`] was given as the place.
    pub fn place(&self) -> &str {
        self.id.as_str().rsplitn(3, '/').last().unwrap_or_default()
    }

    /// Empty where there is none.
    pub fn text(&self, key: &str) -> &str {
        self.body[key].as_str().unwrap_or_default()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.body["labels"][key].as_str()
    }

    pub fn metadata(&self, key: &str) -> Option<&str> {
        let entries = self.body["metadata"]["items"].as_array()?;
        entries.iter().find(|entry| entry["key"] == key)?["value"].as_str()
    }

    pub fn texts(&self, path: &str) -> Vec<&str> {
        texts_at(&self.body, path)
    }
}

/// Every text at or under `path`, whose steps go through lists as those of a mask do.
pub(super) fn texts_at<'a>(json: &'a Json, path: &str) -> Vec<&'a str> {
    let (step, rest) = path.split_once('/').unwrap_or((path, ""));
    match json {
        Json::Array(items) => items.iter().flat_map(|item| texts_at(item, path)).collect(),
        Json::Object(members) if path.is_empty() => {
            members.values().flat_map(|member| texts_at(member, "")).collect()
        }
        Json::Object(_) => texts_at(&json[step], rest),
        Json::String(text) if path.is_empty() => vec![text],
        _ => Vec::new(),
    }
}

pub(super) async fn of_project(client: &Client, project: &Scope) -> Result<Vec<Item>, ApiError> {
    // GKE's managers are known through their cluster.
    let managers = settings::is_for_kops(&client.settings).then_some(Sort::Manager);
    let compute = Sort::COMPUTE.into_iter().chain(managers).map(|sort| async move {
        let items = match sort.is_global() {
            true => global(client, project, sort).await,
            false => aggregated(client, project, sort).await,
        };
        items.map_err(|error| naming(sort, error))
    });
    let gke = async { clusters(client, project).await.map_err(|e| naming(Sort::Cluster, e)) };
    let (compute, clusters) = try_join(try_join_all(compute), gke).await?;
    Ok(compute.into_iter().flatten().chain(clusters).collect())
}

fn naming(sort: Sort, mut error: ApiError) -> ApiError {
    error.message = format!("{}: {}", sort.facts().collection, error.message);
    error
}

async fn global(client: &Client, project: &Scope, sort: Sort) -> Result<Vec<Item>, ApiError> {
    let place = format!("{project}/global");
    let request = (Request::get(Api::Compute, &place).segment(sort.facts().collection))
        .query("maxResults", PAGE_SIZE)
        .query("fields", format!("items({}),nextPageToken,warning", sort.mask()));
    let bodies = client.list(request, "items").await?;
    bodies.into_iter().map(|body| Item::new(sort, &place, body)).collect()
}

async fn aggregated(client: &Client, project: &Scope, sort: Sort) -> Result<Vec<Item>, ApiError> {
    let collection = sort.facts().collection;
    let members = format!("items/*/{collection}({})", sort.mask());
    let request = Request::get(Api::Compute, &format!("{project}/aggregated/{collection}"))
        .query("includeAllScopes", "true")
        .query("maxResults", PAGE_SIZE)
        .query("fields", format!("{members},items/*/warning,nextPageToken,unreachables,warning"));
    let mut items = Vec::new();
    for mut page in client.pages(request).await? {
        let places = match page["items"].take() {
            Json::Object(places) => places,
            Json::Null => continue,
            _ => return Err(ApiError::malformed("has no places at `items`")),
        };
        for (place, part) in places {
            let place = format!("{project}/{place}");
            for body in whole(part, collection)? {
                items.push(Item::new(sort, &place, body)?);
            }
        }
    }
    Ok(items)
}

async fn clusters(client: &Client, project: &Scope) -> Result<Vec<Item>, ApiError> {
    let request = Request::get(Api::Container, &format!("{project}/locations/-/clusters"))
        .query("fields", format!("clusters({}),missingZones", Sort::Cluster.mask()));
    let bodies = match client.list(request, "clusters").await {
        // The host of a shared network need not have GKE at all.
        Err(error) if error.is_api_disabled() => return Ok(Vec::new()),
        bodies => bodies?,
    };
    let item = |body| {
        let place = format!("{project}/locations/{}", required_text(&body, "location")?);
        Item::new(Sort::Cluster, &place, body)
    };
    bodies.into_iter().map(item).collect()
}

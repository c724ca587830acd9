//! Listing a project: one paged list for each collection, all at once.

use futures::future::try_join_all;
use moorage_core::{Json, ResourceId, Scope, ServerId};

use super::sort::Sort;
use crate::{
    client::{Api, ApiError, Client, Request, required_text, whole},
    names::last_segment,
    settings,
};

/// The most that Compute puts on a page.
const PAGE_SIZE: &str = "500";

/// The metadata that holds a cluster's name.
pub(super) const NAME_KEY: &str = "cluster-name";

/// The rest of a machine's metadata is tens of kilobytes of scripts.
const METADATA_READ: [&str; 2] = ["created-by", NAME_KEY];

pub(super) struct Item {
    pub sort: Sort,
    pub id: ResourceId,
    pub server_id: ServerId,
    pub body: Json,
}

impl Item {
    /// `place` is what comes before the collection in its id: `projects/p/global`.
    pub fn new(sort: Sort, place: &str, mut body: Json) -> Result<Self, ApiError> {
        // A template is read as the machine that it would make.
        if let Some(Json::Object(properties)) = body.get_mut("properties").map(Json::take) {
            properties.into_iter().for_each(|(key, value)| body[key] = value);
        }
        if let Some(Json::Array(entries)) = body.pointer_mut("/metadata/items") {
            entries.retain(|entry| METADATA_READ.iter().any(|key| entry["key"] == *key));
        }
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
    let sorts = Sort::COMPUTE.into_iter().chain(managers).chain([Sort::Cluster]);
    let lists = sorts.map(|sort| async move {
        match of_sort(client, project, sort, &[]).await {
            // The host of a shared network need not have GKE at all.
            Err(error) if sort == Sort::Cluster && error.is_api_disabled() => Ok(Vec::new()),
            items => items.map_err(|error| naming(sort, error)),
        }
    });
    Ok(try_join_all(lists).await?.into_iter().flatten().collect())
}

fn naming(sort: Sort, mut error: ApiError) -> ApiError {
    error.message = format!("{}: {}", sort.facts().collection, error.message);
    error
}

/// `more` are fields to read besides the sort's own.
pub(super) async fn of_sort(
    client: &Client,
    project: &Scope,
    sort: Sort,
    more: &[&str],
) -> Result<Vec<Item>, ApiError> {
    let mask = sort.mask(more);
    match sort {
        Sort::Cluster => clusters(client, project, &mask).await,
        _ if sort.is_global() => global(client, project, sort, &mask).await,
        _ => aggregated(client, project, sort, &mask).await,
    }
}

async fn global(
    client: &Client,
    project: &Scope,
    sort: Sort,
    mask: &str,
) -> Result<Vec<Item>, ApiError> {
    let place = format!("{project}/global");
    let request = (Request::get(Api::Compute, &place).segment(sort.facts().collection))
        .query("maxResults", PAGE_SIZE)
        .query("fields", format!("items({mask}),nextPageToken,warning"));
    let mut items = Vec::new();
    let read = |page| {
        for body in whole(page, "items")? {
            items.push(Item::new(sort, &place, body)?);
        }
        Ok(())
    };
    client.each_page(request, read).await?;
    Ok(items)
}

async fn aggregated(
    client: &Client,
    project: &Scope,
    sort: Sort,
    mask: &str,
) -> Result<Vec<Item>, ApiError> {
    let collection = sort.facts().collection;
    let members = format!("items/*/{collection}({mask}),items/*/warning");
    // Compute refuses a mask that names a field which the reply cannot have.
    let warning = if sort == Sort::HttpProxy { "" } else { ",warning" };
    let request = Request::get(Api::Compute, &format!("{project}/aggregated/{collection}"))
        .query("includeAllScopes", "true")
        .query("maxResults", PAGE_SIZE)
        .query("fields", format!("{members},nextPageToken,unreachables{warning}"));
    let mut items = Vec::new();
    let read = |place: &str, body| {
        items.push(Item::new(sort, &format!("{project}/{place}"), body)?);
        Ok(())
    };
    client.each_everywhere(request, collection, read).await?;
    Ok(items)
}

async fn clusters(client: &Client, project: &Scope, mask: &str) -> Result<Vec<Item>, ApiError> {
    let request = Request::get(Api::Container, &format!("{project}/locations/-/clusters"))
        .query("fields", format!("clusters({mask}),missingZones"));
    let item = |body| {
        let place = format!("{project}/locations/{}", required_text(&body, "location")?);
        Item::new(Sort::Cluster, &place, body)
    };
    client.list(request, "clusters").await?.into_iter().map(item).collect()
}

//! Everything of each sort in one region, with its tags.

use std::collections::HashMap;

use futures::future::try_join_all;
use moorage_core::{Json, ResourceId, ServerId};
use serde_json::json;

use super::sort::Sort;
use crate::{
    arn::Arn,
    client::{ApiError, Client, Reply, Request, Service, found},
    ec2,
    tags::{self, Tags},
};

/// The most load balancers or target groups whose tags one call gives.
const BATCH: usize = 20;

/// The bulk of a reply, which would be most of a large listing's memory.
const UNREAD: [&str; 15] = [
    "Tags",
    "capacityReservationSpecification",
    "cpuOptions",
    "enclaveOptions",
    "hibernationOptions",
    "ipPermissions",
    "ipPermissionsEgress",
    "maintenanceOptions",
    "metadataOptions",
    "monitoring",
    "networkInterfaceSet",
    "placement",
    "privateDnsNameOptions",
    "privateIpAddressesSet",
    "tagSet",
];

pub(super) struct Item {
    pub sort: Sort,
    /// As its service knows it: `sg-0a1b`, an ARN, or a classic load balancer's name.
    pub native_id: String,
    pub id: ResourceId,
    pub tags: Tags,
    pub body: Json,
}

impl Item {
    pub fn new(sort: Sort, mut body: Json, place: Arn<'_>) -> Result<Self, ApiError> {
        let native_id = body.required(sort.id_path())?.to_owned();
        // A snapshot's ARN names no account.
        let place = if sort == Sort::Snapshot { Arn { account: "", ..place } } else { place };
        let id = match sort {
            Sort::Group | Sort::LoadBalancer | Sort::TargetGroup => ResourceId::new(&*native_id),
            Sort::ClassicBalancer => {
                let resource = format!("loadbalancer/{native_id}");
                Arn { service: "elasticloadbalancing", ..place.beside(&resource) }.id()
            }
            _ => ec2::arn(place, &native_id)
                .ok_or_else(|| ApiError::malformed(&format!("has the strange id {native_id}")))?,
        };
        let tags =
            ["tagSet", "Tags"].iter().flat_map(|path| tags::decode(body.items(path))).collect();
        if let Json::Object(members) = &mut body {
            members.retain(|key, _| !UNREAD.contains(&key.as_str()));
        }
        Ok(Self { sort, native_id, id, tags, body })
    }

    /// Only a classic load balancer's name can pass to another.
    pub fn server_id(&self) -> ServerId {
        match (self.sort, self.body.text("CreatedTime")) {
            (Sort::ClassicBalancer, Some(time)) => ServerId::new(format!("{} of {time}", self.id)),
            _ => ServerId::new(&*self.native_id),
        }
    }

    pub fn tag(&self, key: &str) -> Option<&str> {
        self.tags.get(key).map(String::as_str)
    }

    /// Empty if it is missing.
    pub fn text(&self, path: &str) -> &str {
        self.body.text(path).unwrap_or_default()
    }

    pub fn vpc(&self) -> Option<&str> {
        ["vpcId", "VpcId", "VPCId"].iter().find_map(|path| self.body.text(path))
    }
}

pub(super) async fn of_region(client: &Client, place: Arn<'_>) -> Result<Vec<Item>, ApiError> {
    let sorts = try_join_all(Sort::all().map(|sort| of_sort(client, place, sort))).await?;
    Ok(sorts.into_iter().flatten().collect())
}

pub(super) async fn of_sort(
    client: &Client,
    place: Arn<'_>,
    sort: Sort,
) -> Result<Vec<Item>, ApiError> {
    let mut items = Vec::new();
    let read = |page: Json| {
        let listed = page.records(sort.items_path())?;
        let bodies: Vec<_> = match sort {
            Sort::Instance => listed.iter().flat_map(|found| found.items("instancesSet")).collect(),
            _ => listed.iter().collect(),
        };
        for body in bodies {
            items.push(Item::new(sort, body.clone(), place)?);
        }
        Ok(())
    };
    client.each_page(&sort.listing(), read).await?;
    if matches!(sort, Sort::ClassicBalancer | Sort::LoadBalancer | Sort::TargetGroup) {
        let batches = items.chunks(BATCH).map(|batch| tags_of(client, sort, batch));
        let mut tags: HashMap<_, _> = try_join_all(batches).await?.into_iter().flatten().collect();
        items
            .retain_mut(|item| tags.remove(&item.native_id).map(|tags| item.tags = tags).is_some());
    }
    Ok(items)
}

/// Leaves out what has been deleted since it was listed.
async fn tags_of(
    client: &Client,
    sort: Sort,
    batch: &[Item],
) -> Result<Vec<(String, Tags)>, ApiError> {
    let (service, parameter, path) = match sort {
        Sort::ClassicBalancer => (Service::Elb, "LoadBalancerNames", "LoadBalancerName"),
        _ => (Service::ElbV2, "ResourceArns", "ResourceArn"),
    };
    let ids: Vec<_> = batch.iter().map(|item| item.native_id.as_str()).collect();
    let request = Request::new(service, "DescribeTags", json!({parameter: ids}));
    match found(client.send(&request).await)? {
        Some(reply) => {
            let all = reply.records("TagDescriptions")?;
            let tags = |id: &str| {
                let its = all.iter().find(|description| description.text(path) == Some(id));
                its.map(|its| tags::decode(its.items("Tags"))).unwrap_or_default()
            };
            Ok(ids.into_iter().map(|id| (id.to_owned(), tags(id))).collect())
        }
        None if batch.len() == 1 => Ok(Vec::new()),
        // One that has gone fails the call for all the others.
        None => {
            let singly = batch.chunks(1).map(|one| Box::pin(tags_of(client, sort, one)));
            Ok(try_join_all(singly).await?.concat())
        }
    }
}

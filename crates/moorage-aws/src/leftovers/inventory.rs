//! A region as an audit sees it: the usual listing, with its failures kept as gaps.

use std::collections::HashMap;

use futures::future::join_all;
use moorage_core::{
    ResourceId, STAMP_KEY, Sighting, Uid,
    inventory::{Entry, Gap, Inventory, Tool},
};
use moorage_engine::CloudError;

use super::{
    listing::{self, Item},
    named, removal, rules, sighting,
    sort::Sort,
    traces,
};
use crate::{
    arn::Arn,
    client::{ApiError, Client, Reply},
};

pub(crate) use super::named::service_account_roles;

/// What shows that a cluster lives. These are listed last, so that a cluster which is made
/// meanwhile is not missed while something of it is seen.
const MACHINES: [Sort; 3] = [Sort::Group, Sort::Instance, Sort::Interface];

pub(crate) async fn take(client: &Client) -> Result<Inventory, CloudError> {
    let place = client.place().await?;
    let list = async |sort| (sort, listing::of_sort(client, place, sort).await);
    let mut listed = join_all(Sort::all().filter(|sort| !MACHINES.contains(sort)).map(list)).await;
    if let [(_, Err(error)), rest @ ..] = &listed[..]
        && rest.iter().all(|(_, items)| items.is_err())
    {
        return Err(error.clone().into());
    }
    let vpcs = named::vpcs(client, place).await;
    listed.extend(join_all(MACHINES.map(list)).await);

    let scope = place.scope();
    let (mut items, mut gaps, mut doubts) = (Vec::new(), Vec::new(), Vec::new());
    let mut note = |kind: &str, error: ApiError, hides_holders| {
        let CloudError { message, hint, .. } = error.into();
        let id = ResourceId::new(format!("{scope}:{kind}"));
        gaps.push(Gap { id, because: message, hint, hides_holders });
    };
    for (sort, listing) in listed {
        match listing {
            Ok(more) => items.extend(more),
            Err(error) => {
                if MACHINES.contains(&sort) {
                    let doubt = format!("the listing of {} failed", sort.kind());
                    doubts.push((Tool::Kops, doubt));
                }
                note(sort.kind().as_str(), error, true);
            }
        }
    }
    let mut entries = entries(&items, place);
    drop(items);
    for (kind, listing) in [vpcs].into_iter().chain(named::claimable(client, place, &entries).await)
    {
        match listing {
            Ok(more) => entries.extend(more),
            Err(error) => note(kind, error, false),
        }
    }
    Ok(Inventory { scope, entries, pools: Vec::new(), gaps, doubts, is_shared: false })
}

fn entries(items: &[Item], place: Arn<'_>) -> Vec<Entry> {
    let id = |item: &Item| match item.sort {
        Sort::Rule => rules::id(&item.body, place).unwrap_or_else(|| item.id.clone()),
        _ => item.id.clone(),
    };
    let by_id: HashMap<_, _> = items.iter().map(|item| (id(item), item)).collect();
    let by_native_id: HashMap<_, _> = items.iter().map(|it| (it.native_id.as_str(), it)).collect();
    let machines_of = |item: &'_ Item| -> Vec<&Item> {
        let ids = item.body.texts("Instances", "InstanceId").into_iter();
        ids.filter_map(|id| by_native_id.get(id).copied()).collect()
    };
    let entry = |sighting: Sighting| {
        let item = *by_id.get(&sighting.id)?;
        let traces = match item.sort {
            // A group need not have the tags that its template gives its machines.
            Sort::Group => traces::of_machines([item].into_iter().chain(machines_of(item))),
            // Karpenter's machines outlive their cluster.
            Sort::Instance if sighting.signature.is_none() => traces::of_machines([item]),
            Sort::Interface if let Some(trace) = traces::of_control_plane(item) => vec![trace],
            Sort::Rule => {
                let group = by_native_id.get(item.text("groupId"));
                group.map(|group| traces::in_tags(&group.tags)).unwrap_or_default()
            }
            _ => traces::in_tags(&item.tags),
        };
        let serves_machines = match item.sort {
            Sort::Address => item.body.text("instanceId").is_some(),
            Sort::ClassicBalancer => {
                machines_of(item).iter().any(|it| it.text("instanceState.name") == "running")
            }
            Sort::Interface => item.body.text("attachment.instanceId").is_some(),
            Sort::Volume => !item.body.items("attachmentSet").is_empty(),
            _ => false,
        };
        let dates = ["createTime", "launchTime", "startTime", "CreatedTime"];
        let name = item.body.text("AutoScalingGroupName").unwrap_or(&item.native_id);
        Some(Entry {
            created: dates.iter().find_map(|path| item.body.text(path)).map(str::to_owned),
            stamp: item.tag(STAMP_KEY).map(Uid::new),
            traces,
            serves_machines,
            is_removable: removal::can_remove(item.sort),
            ..Entry::of(sighting, name)
        })
    };
    sighting::of_all(items, place).into_iter().filter_map(entry).collect()
}

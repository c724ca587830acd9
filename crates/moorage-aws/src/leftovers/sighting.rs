//! From what a listing shows to sightings.
//!
//! What comes and goes with something else is no sighting of its own, and what it holds counts as
//! held by that whole. So a group of ours hides its machines, and another's group is one blocker.

use std::collections::{BTreeMap, HashMap, HashSet};

use moorage_core::{Json, Nature, Sighting};

use super::{evidence::Evidence, holds::Holds, listing::Item, rules, sort::Sort};
use crate::{arn::Arn, autoscaling::MEMBER_TAG, client::Reply};

/// How AWS describes the interfaces of the resources that a listing shows in their own right.
const LENT_INTERFACES: [&str; 3] =
    ["ELB ", "Interface for NAT Gateway ", "VPC Endpoint Interface "];

/// The states of what is gone or going, though it may be listed for another hour.
const ENDED: [&str; 7] =
    ["deleted", "deleting", "expired", "failed", "rejected", "shutting-down", "terminated"];

struct Region<'a> {
    by_id: HashMap<&'a str, &'a Item>,
    /// By name, and by the id of each machine.
    groups: HashMap<&'a str, &'a Item>,
    /// The interfaces that NAT gateways and endpoints name as theirs.
    lent: HashSet<&'a str>,
}

pub(super) fn of_all(items: &[Item], place: Arn<'_>) -> Vec<Sighting> {
    let (region, holds) = (Region::of(items), Holds::of(items, place));
    let mut sightings = BTreeMap::new();
    for item in items {
        let Some(whole) = region.whole_of(item) else { continue };
        let id = match whole.sort {
            Sort::Rule => rules::id(&whole.body, place).unwrap_or_else(|| whole.id.clone()),
            _ => whole.id.clone(),
        };
        let sighting = sightings.entry(id.clone()).or_insert_with(|| {
            let Evidence { signature, ties, vouches_for } = region.evidence(whole);
            let is_data = matches!(whole.sort, Sort::Snapshot | Sort::Volume);
            let nature = if is_data { Nature::Data } else { Nature::Leftover };
            let (kind, server_id, holds) = (whole.sort.kind(), whole.server_id(), [].into());
            Sighting { kind, id, server_id, signature, ties, vouches_for, holds, nature }
        });
        sighting.holds.extend(holds.held_by(item));
    }
    sightings.into_values().collect()
}

impl<'a> Region<'a> {
    fn of(items: &'a [Item]) -> Self {
        let groups = items.iter().filter(|item| item.sort == Sort::Group).flat_map(|group| {
            let machines = group.body.texts("Instances", "InstanceId").into_iter();
            machines.chain([group.text("AutoScalingGroupName")]).map(move |key| (key, group))
        });
        let by_id = items.iter().map(|item| (item.native_id.as_str(), item)).collect();
        let lent = items.iter().flat_map(|Item { body, .. }| {
            let of_gateway = body.texts("natGatewayAddressSet", "networkInterfaceId");
            of_gateway.into_iter().chain(body.texts("networkInterfaceIdSet", ""))
        });
        Self { by_id, groups: groups.collect(), lent: lent.collect() }
    }

    /// Either the volume's attachment or the machine may say so.
    fn goes_with_machine(&self, volume: &Item, attachment: &Json) -> bool {
        let machine = attachment.text("instanceId").and_then(|id| self.by_id.get(id));
        let devices = machine.into_iter().flat_map(|it| it.body.items("blockDeviceMapping"));
        let its = devices.filter(|device| device.text("ebs.volumeId") == Some(&volume.native_id));
        let mut accounts = its.map(|device| &device["ebs"]).chain([attachment]);
        accounts.any(|account| account.flag("deleteOnTermination") == Some(true))
    }

    fn is_lent(&self, interface: &Item) -> bool {
        self.lent.contains(interface.native_id.as_str())
            || LENT_INTERFACES.iter().any(|start| interface.text("description").starts_with(start))
    }

    /// What `item` comes and goes with, which may be itself. `None` if it can be in nobody's way.
    fn whole_of(&self, item: &'a Item) -> Option<&'a Item> {
        let body = &item.body;
        let machine = |id: &str| self.by_id.get(id).and_then(|machine| self.whole_of(machine));
        if has_ended(item) || is_born_with_vpc(item) {
            return None;
        }
        match item.sort {
            Sort::Instance => {
                let mut keys = item.tag(MEMBER_TAG).into_iter().chain([item.native_id.as_str()]);
                keys.find_map(|key| self.groups.get(key).copied()).or(Some(item))
            }
            Sort::Interface if self.is_lent(item) => None,
            Sort::Interface if is_part_of_machine(item) => {
                machine(item.text("attachment.instanceId"))
            }
            Sort::Volume => match body.items("attachmentSet") {
                [only] if self.goes_with_machine(item, only) => machine(only.text("instanceId")?),
                _ => Some(item),
            },
            Sort::Rule if !rules::matters(item) => None,
            Sort::Rule => {
                let group = self.by_id.get(item.text("groupId")).copied();
                group.filter(|group| self.evidence(group).signature.is_some()).or(Some(item))
            }
            _ => Some(item),
        }
    }

    fn evidence(&self, item: &Item) -> Evidence {
        match item.sort {
            Sort::Rule => {
                let peer = rules::peer_group(item).and_then(|id| self.by_id.get(id));
                rules::evidence(item, peer.map(|group| self.evidence(group)).as_ref())
            }
            Sort::Address => {
                let interface = self.by_id.get(item.text("networkInterfaceId"));
                Evidence::of(item, interface.and_then(|interface| interface.vpc()))
            }
            _ => Evidence::of(item, item.vpc()),
        }
    }
}

fn has_ended(item: &Item) -> bool {
    let states =
        ["state", "status", "status.code", "instanceState.name"].map(|path| item.text(path));
    states.iter().any(|state| ENDED.iter().any(|ended| ended.eq_ignore_ascii_case(state)))
}

fn is_born_with_vpc(item: &Item) -> bool {
    match item.sort {
        Sort::NetworkAcl => item.body.flag("default") == Some(true),
        Sort::RouteTable => {
            item.body.items("associationSet").iter().any(|tie| tie.flag("main") == Some(true))
        }
        Sort::SecurityGroup => item.text("groupName") == "default",
        _ => false,
    }
}

/// A machine's first interface cannot be detached from it.
fn is_part_of_machine(Item { body, .. }: &Item) -> bool {
    body.text("attachment.instanceId").is_some()
        && (body.flag("attachment.deleteOnTermination") == Some(true)
            || body.number("attachment.deviceIndex") == Some(0))
}

//! The Private Service Connect endpoint through which nodes reach their control plane: a
//! forwarding rule, its address, and a subnetwork if the cluster names a range for it.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

use super::{identity, listing::Item, nodes::pattern, sighting::Evidence, sort::Sort};
use crate::names::{last_segment, relative};

static ENDPOINT: LazyLock<Regex> =
    LazyLock::new(|| pattern("^gk[e3]-.+-([0-9a-f]{8})-[0-9a-f]{8}-pe$"));
static SUBNETWORK: LazyLock<Regex> =
    LazyLock::new(|| pattern("^gk[e3]-.+-([0-9a-f]{8})-pe-subnet$"));

/// Each subnetwork that has an endpoint's address in it, with that cluster's short id.
pub(super) struct Endpoints<'a>(HashSet<(&'a str, &'a str)>);

impl<'a> Endpoints<'a> {
    pub fn of(items: &'a [Item]) -> Self {
        let addresses = items.iter().filter(|i| i.sort == Sort::Address && serves_endpoint(i));
        let placed = |item: &'a Item| Some((relative(item.text("subnetwork")), short_id(item)?));
        Self(addresses.filter_map(placed).collect())
    }

    pub fn evidence(&self, item: &Item) -> Option<Evidence> {
        let short_id = short_id(item)?;
        let is_signed = match item.sort {
            Sort::ForwardingRule => item.text("target").contains("/serviceAttachments/"),
            Sort::Address => serves_endpoint(item),
            _ => self.0.contains(&(item.id.as_str(), short_id)),
        };
        let signed = is_signed.then(|| Evidence::fixture("for its control plane's endpoint"));
        let ties = [identity::short_cluster_id(short_id)].into();
        Some(Evidence { ties, ..signed.unwrap_or_default() })
    }
}

pub(super) fn is_subnetwork_name(name: &str) -> bool {
    SUBNETWORK.is_match(name)
}

pub(super) fn short_id(item: &Item) -> Option<&str> {
    let form = match item.sort {
        Sort::Address | Sort::ForwardingRule => &ENDPOINT,
        Sort::Subnetwork => &SUBNETWORK,
        _ => return None,
    };
    Some(form.captures(item.name())?.get(1)?.as_str())
}

/// Whether the address is internal, and used by nothing but the rule of its own name.
fn serves_endpoint(address: &Item) -> bool {
    !address.text("subnetwork").is_empty()
        && address.texts("users").into_iter().all(|user| last_segment(user) == address.name())
}

//! Sets of instances that something depends on.

use std::collections::HashSet;
use std::sync::Arc;

use crate::Address;
use crate::limits::Budget;

/// Most declarations only pass on one set, so sets are shared until two must be merged.
pub type Dependencies = Arc<[Address]>;

/// The cost is added to `budget`, for the caller's next step to notice.
pub fn union<'a>(
    sets: impl IntoIterator<Item = &'a Dependencies>,
    budget: &Budget,
) -> Dependencies {
    let mut seen = HashSet::new();
    let distinct: Vec<_> =
        sets.into_iter().filter(|set| !set.is_empty() && seen.insert(set.as_ptr())).collect();
    if let [only] = distinct[..] {
        return only.clone();
    }
    if budget.spend(distinct.iter().map(|set| set.len()).sum::<usize>() / 2).is_err() {
        return Dependencies::default();
    }
    // Each block's name and each module instance's path is allocated once, so the two pointers
    // identify a block without hashing any text.
    let mut seen = HashSet::new();
    let members = distinct.into_iter().flat_map(|set| set.iter());
    members
        .filter(|address| {
            seen.insert((address.module.as_ptr(), address.name.as_ptr(), &address.key))
        })
        .cloned()
        .collect()
}

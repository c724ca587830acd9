//! How many machines a group has in each of its zones.

/// Each zone's size, given the sizes of the zones that are there already.
///
/// A new zone starts with its share of `min`. While the total is within the bounds nothing else
/// changes, whoever set it. Otherwise the smallest zones grow, or the largest shrink.
pub(crate) fn spread(live: &[Option<u32>], min: u32, max: u32) -> Vec<u32> {
    let zones = u32::try_from(live.len()).unwrap_or(u32::MAX);
    let share = |index: u32| min / zones + u32::from(index < min % zones);
    let sizes: Vec<_> = (0..).zip(live).map(|(index, size)| size.unwrap_or(share(index))).collect();
    let total: u64 = sizes.iter().copied().map(u64::from).sum();
    if total < min.into() {
        level(&sizes, min, u32::max)
    } else if total > max.into() {
        level(&sizes, max, u32::min)
    } else {
        sizes
    }
}

/// Brings `sizes` to `total` by holding each to one level, from below or from above.
fn level(sizes: &[u32], total: u32, hold: fn(u32, u32) -> u32) -> Vec<u32> {
    let sum = |level| sizes.iter().map(|&size| u64::from(hold(size, level))).sum::<u64>();
    // The highest level that does not pass the total.
    let (mut low, mut high) = (0, total);
    while low < high {
        let middle = high - (high - low) / 2;
        if sum(middle) <= total.into() { low = middle } else { high = middle - 1 }
    }
    let mut spare = u64::from(total) - sum(low);
    let settle = |&size: &u32| {
        let takes_one = spare > 0 && hold(size, low + 1) > hold(size, low);
        spare -= u64::from(takes_one);
        hold(size, low) + u32::from(takes_one)
    };
    sizes.iter().map(settle).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_group_is_spread_evenly_with_the_first_zones_first() {
        assert_eq!(spread(&[None; 3], 5, 9), [2, 2, 1]);
        assert_eq!(spread(&[None; 2], 0, 9), [0, 0]);
    }

    #[test]
    fn any_sizes_within_the_bounds_stay() {
        assert_eq!(spread(&[4, 0, 1].map(Some), 3, 6), [4, 0, 1]);
    }

    #[test]
    fn the_smallest_zones_grow_and_the_largest_shrink() {
        assert_eq!(spread(&[4, 0, 1].map(Some), 9, 12), [4, 3, 2]);
        assert_eq!(spread(&[4, 0, 3].map(Some), 1, 5), [3, 0, 2]);
        assert_eq!(spread(&[4, 0, 3].map(Some), 0, 0), [0, 0, 0]);
        assert_eq!(spread(&[Some(1)], u32::MAX, u32::MAX), [u32::MAX]);
    }

    #[test]
    fn a_new_zone_takes_its_share_from_the_others_only_if_it_must() {
        assert_eq!(spread(&[Some(2), None], 2, 2), [1, 1]);
        assert_eq!(spread(&[Some(2), None], 2, 3), [2, 1]);
    }
}

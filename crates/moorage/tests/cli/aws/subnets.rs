//! Edits to the subnets of a cluster that is running.

use super::lab::{Cluster, NO_DNS, NO_HANDLER};
use crate::harness::Site;

#[test]
fn a_range_that_another_of_our_subnets_still_has_is_refused_until_it_is_free() {
    let site = Site::empty();
    let cluster = Cluster::write(&site, "quay.example", 1, &[NO_DNS, NO_HANDLER]);
    let subnet = |name: &str, range: &str| {
        format!("  - {{name: {name}, type: Public, zone: eu-west-1b, cidr: {range}}}\n")
    };
    let (whole, lower) = (subnet("spare", "10.30.2.0/24"), subnet("spare", "10.30.2.0/25"));
    let (renamed, upper) = (subnet("extra", "10.30.2.0/24"), subnet("extra", "10.30.2.128/25"));
    let split = format!("{lower}{upper}");
    cluster.edit("  subnets:\n", &format!("  subnets:\n{whole}"));
    cluster.apply();

    for (from, to) in [(&whole, &renamed), (&renamed, &split)] {
        cluster.edit(from, to);
        cluster.run("apply --yes").refuses().says("while subnet[\"spare\"] has 10.30.2.0/24");
    }

    cluster.edit(&upper, "");
    cluster.apply();
    cluster.edit(&lower, &split);
    cluster.apply();
    cluster.assert_settled();
}

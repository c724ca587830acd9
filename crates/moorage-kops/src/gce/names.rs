//! Names in Compute Engine: lower-case letters, digits and hyphens, 63 at most.
//!
//! kOps writes `THING-CLUSTER` with hyphens for dots, so `a.b-c` and `a-b.c` want the same names,
//! as do thing `a-b` of `c.x.y` and thing `a` of `b-c.x.y`. Only a cluster of the usual form, three
//! labels and no hyphen, keeps those names: their last three words say whose they are. Any other's
//! end with a hash of their true spelling.

use moorage_gcp::kops::ROLE_INFIX;
use moorage_manifest::Role;

use crate::names::{dashed, fit, with_hash};

const LIMIT: usize = 63;
const ACCOUNT_LIMIT: usize = 30;
/// A group adds a hyphen and four characters.
const MACHINE_STEM_LIMIT: usize = LIMIT - 5;
/// With less room than this for the cluster's name, it would be all hash.
const SHORTEST_CUT: usize = 10;
const UID_IN_TAGS: usize = 8;

pub(super) struct Names {
    cluster: String,
    is_usual: bool,
    tag_prefix: String,
}

impl Names {
    pub fn new(cluster: &str, uid: &str) -> Self {
        let is_usual = cluster.matches('.').count() == 2 && !cluster.contains('-');

        let longest_end = 1 + UID_IN_TAGS + ROLE_INFIX.len() + word(Role::ControlPlane).len();
        let mut start = spell(cluster);
        start.truncate(LIMIT - longest_end);
        let short_uid: String = uid.chars().take(UID_IN_TAGS).collect();
        Self { cluster: cluster.to_owned(), is_usual, tag_prefix: format!("{start}-{short_uid}") }
    }

    /// `THING-CLUSTER`.
    pub fn of(&self, thing: &str) -> String {
        self.within(thing, LIMIT)
    }

    pub fn account(&self, role: Role) -> String {
        self.within(word(role), ACCOUNT_LIMIT)
    }

    pub fn network(&self) -> String {
        let spelt = spell(&self.cluster);
        match self.is_usual && spelt == dashed(&self.cluster) {
            true => fit(&spelt, LIMIT),
            false => with_hash(&spelt, &self.cluster, LIMIT),
        }
    }

    pub fn manager(&self, group: &str, zone: &str) -> String {
        let thing = format!("{}-{group}", zone.rsplit('-').next().unwrap_or(zone));
        match self.is_as_in_kops(&thing) {
            true => fit(&format!("{thing}-{}", dashed(&self.cluster)), LIMIT),
            false => self.of(&thing),
        }
    }

    pub fn template(&self, group: &str, digest: &str) -> String {
        format!("{}-{digest}", self.within(group, LIMIT - digest.len() - 1))
    }

    /// The network tag of the machines in `role`. No other cluster has it, whatever its name.
    pub fn tag(&self, role: Role) -> String {
        format!("{}{ROLE_INFIX}{}", self.tag_prefix, word(role))
    }

    pub fn tag_prefix(&self) -> &str {
        &self.tag_prefix
    }

    fn is_as_in_kops(&self, thing: &str) -> bool {
        self.is_usual && spell(thing) == thing
    }

    fn within(&self, thing: &str, limit: usize) -> String {
        let (cluster, room) = (dashed(&self.cluster), limit.saturating_sub(thing.len() + 1));
        if self.is_as_in_kops(thing) && room >= SHORTEST_CUT {
            return format!("{thing}-{}", fit(&cluster, room));
        }
        let unique = format!("{thing} {}", self.cluster);
        with_hash(&format!("{}-{cluster}", spell(thing)), &unique, limit)
    }
}

/// What the names of a group's machines start with.
pub(super) fn machine_stem(group: &str) -> String {
    fit(&spell(group), MACHINE_STEM_LIMIT)
}

/// The name by which a machine sees a disk.
pub(super) fn device(name: &str) -> String {
    fit(&spell(name.trim_start_matches("/dev/")), LIMIT)
}

pub(super) fn word(role: Role) -> &'static str {
    match role {
        Role::ControlPlane => "control-plane",
        Role::ApiServer => "apiserver",
        Role::Node => "node",
        Role::Bastion => "bastion",
    }
}

/// `text` as the start of a name.
fn spell(text: &str) -> String {
    let spelt = text.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    if spelt.starts_with(|c: char| c.is_ascii_lowercase()) { spelt } else { format!("d{spelt}") }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    const UID: &str = "0a1b2c3d4e5f";

    fn all(cluster: &str, group: &str) -> Vec<String> {
        let names = Names::new(cluster, UID);
        vec![
            names.network(),
            names.of("api"),
            names.account(Role::ControlPlane),
            names.of(group),
            names.manager(group, "us-test1-a"),
            names.template(group, "0123abcd"),
        ]
    }

    #[test]
    fn a_cluster_of_the_usual_form_has_the_names_that_kops_gives_it() {
        let names = Names::new("minimalexample.example.com", UID);
        assert_eq!(names.network(), "minimalexample-example-com");
        assert_eq!(names.of("a-etcd-main"), "a-etcd-main-minimalexample-example-com");
        assert_eq!(names.manager("nodes", "us-test1-b"), "b-nodes-minimalexample-example-com");
        assert_eq!(names.account(Role::ControlPlane), "control-plane-minimalex-t75jrf");
    }

    #[test]
    fn clusters_that_are_spelt_alike_or_cut_alike_share_no_name() {
        let long = "x".repeat(60);
        let clusters = ["a.b-c", "a-b.c", "a.b.c", "a-b.c.d", "a.b-c.d", "a.b.c-d", "a.b.c.d"]
            .map(String::from)
            .into_iter()
            .chain(["a.b.c", "b.b.c", "a-b.c", "a.b-c"].map(|end| format!("{long}{end}")));
        let names: Vec<_> = clusters.flat_map(|cluster| all(&cluster, "nodes")).collect();
        assert_eq!(names.iter().collect::<BTreeSet<_>>().len(), names.len(), "{names:#?}");
    }

    #[test]
    fn no_name_is_shared_wherever_the_thing_ends_and_the_cluster_begins() {
        let pairs =
            [("a-b-c", "d.x.y"), ("a-b", "c-d.x.y"), ("a", "b-c-d.x.y"), ("a-b", "c.d.x.y")];
        let names: Vec<_> = pairs.iter().flat_map(|(group, cluster)| all(cluster, group)).collect();
        assert_eq!(names.iter().collect::<BTreeSet<_>>().len(), names.len(), "{names:#?}");
    }

    #[test]
    fn groups_that_are_spelt_alike_or_cut_alike_share_no_name() {
        let long = "g".repeat(62);
        let groups =
            ["a.b".into(), "a-b".into(), "1".into(), "d1".into(), long.clone() + "a", long + "b"];
        let names: Vec<_> =
            groups.iter().flat_map(|g| all("shop.k8s.local", g).split_off(3)).collect();
        assert_eq!(names.iter().collect::<BTreeSet<_>>().len(), names.len(), "{names:#?}");
    }

    #[test]
    fn every_name_is_valid_whatever_the_lengths() {
        for (length, start) in (1..=63).flat_map(|length| [(length, "a"), (length, "7")]) {
            let label = format!("{start}{}", "b".repeat(length - 1));
            let cluster = format!("{label}.k8s.local");
            let tag = Names::new(&cluster, UID).tag(Role::ControlPlane);
            let names = all(&cluster, &label);
            assert!((6..=ACCOUNT_LIMIT).contains(&names[2].len()), "{}", names[2]);
            for name in names.into_iter().chain([tag, machine_stem(&label) + "-abcd"]) {
                assert!(
                    name.len() <= LIMIT && spell(&name) == name && !name.ends_with('-'),
                    "{name}"
                );
            }
        }
    }
}

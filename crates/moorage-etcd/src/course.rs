//! What a member is to do, given the charter and its disk. No I/O.

use crate::{
    Member,
    charter::{Charter, Founding, Order},
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Course {
    /// Serve this etcd: from the disk, or else by joining it.
    Serve(Founding),
    /// The charter is gone. Write it again from the disk.
    Recall(Founding),
    /// The charter names another etcd, which is no restore. Keep to the data that is here.
    Dissent(Founding),
    /// Nothing was ever founded. Offer to.
    Propose,
    /// Offer to carry out this order.
    Claim(Order),
    /// The order is this member's to carry out.
    Found(Order),
    /// Another member is founding the first etcd.
    Await { founder: String },
    /// The only order failed, and there is no etcd to go on with.
    Stranded { failure: String },
}

/// `held` is the etcd whose data is on the disk.
pub(crate) fn choose(member: &Member, charter: &Charter, held: Option<&Founding>) -> Course {
    if let Some(order) = charter.pending.as_ref().filter(|order| order.failure.is_none()) {
        // A member with data has no part in starting an empty etcd.
        let may_found = order.backup.is_some() || held.is_none();
        match order.founder.as_deref().filter(|name| member.is_in_manifest(name)) {
            Some(founder) if founder == member.name && may_found => {
                return Course::Found(order.clone());
            }
            None if may_found => return Course::Claim(order.clone()),
            Some(founder) if charter.current.is_none() && held.is_none() => {
                return Course::Await { founder: founder.into() };
            }
            _ => {}
        }
    }
    match (&charter.current, held) {
        (Some(current), Some(held))
            if current.lineage != held.lineage && current.backup.is_none() =>
        {
            Course::Dissent(held.clone())
        }
        (Some(current), _) => Course::Serve(current.clone()),
        (None, Some(held)) => Course::Recall(held.clone()),
        (None, None) => match charter.pending.as_ref().and_then(|order| order.failure.clone()) {
            Some(failure) => Course::Stranded { failure },
            None => Course::Propose,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Peer, Tls,
        charter::{ClusterId, Lineage},
    };

    fn member(name: &str) -> Member {
        let address = [127, 0, 0, 1].into();
        Member {
            cluster: "main".into(),
            name: name.into(),
            address,
            client_port: 4001,
            peer_port: 2380,
            serves_loopback: false,
            peers: ["a", "b", "c"].map(|name| Peer { name: name.into(), address }).into(),
            disk: "disk".into(),
            programs: "bin".into(),
            tls: Tls { authority: "ca".into(), certificate: "crt".into(), key: "key".into() },
            environment: Default::default(),
            flags: Vec::new(),
            backups: None,
        }
    }

    fn founding(backup: Option<&str>) -> Founding {
        let (lineage, cluster_id) = (Lineage::new(), ClusterId("1".into()));
        Founding { lineage, cluster_id, backup: backup.map(String::from) }
    }

    fn order(backup: Option<&str>, founder: Option<&str>) -> Order {
        let (backup, founder) = (backup.map(String::from), founder.map(String::from));
        Order { lineage: Lineage::new(), backup, founder, failure: None }
    }

    #[test]
    fn only_the_member_that_the_charter_names_founds() {
        let first = order(None, Some("b"));
        let charter = Charter { current: None, pending: Some(first.clone()) };
        assert_eq!(choose(&member("b"), &charter, None), Course::Found(first));
        assert_eq!(choose(&member("a"), &charter, None), Course::Await { founder: "b".into() });
    }

    #[test]
    fn a_founder_that_left_the_manifest_is_relieved() {
        let first = order(None, Some("gone"));
        let charter = Charter { current: None, pending: Some(first.clone()) };
        assert_eq!(choose(&member("a"), &charter, None), Course::Claim(first));
    }

    #[test]
    fn an_empty_disk_joins_and_never_founds_again() {
        let current = founding(None);
        let charter = Charter { current: Some(current.clone()), pending: None };
        assert_eq!(choose(&member("a"), &charter, None), Course::Serve(current));
    }

    #[test]
    fn data_is_left_only_for_a_restore() {
        let held = founding(None);
        let towards = |current| Charter { current: Some(current), pending: None };
        let restored = founding(Some("backup"));
        let course = |charter| choose(&member("a"), &charter, Some(&held));
        assert_eq!(course(towards(restored.clone())), Course::Serve(restored));
        assert_eq!(course(towards(founding(None))), Course::Dissent(held.clone()));
        assert_eq!(course(Charter::default()), Course::Recall(held.clone()));
        for founder in [None, Some("a"), Some("b")] {
            let charter = Charter { current: None, pending: Some(order(None, founder)) };
            assert_eq!(course(charter), Course::Recall(held.clone()));
        }
    }

    #[test]
    fn the_others_go_on_serving_until_a_restore_has_worked() {
        let held = founding(None);
        let failed = Order { failure: Some("damaged".into()), ..order(Some("backup"), Some("a")) };
        for pending in [order(Some("backup"), Some("b")), failed] {
            let charter = Charter { current: Some(held.clone()), pending: Some(pending) };
            assert_eq!(choose(&member("a"), &charter, Some(&held)), Course::Serve(held.clone()));
        }
    }
}

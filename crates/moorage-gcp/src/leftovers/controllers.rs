//! The parts of a load balancer, as the Service, Ingress and endpoint group controllers name and
//! describe them.

use std::sync::LazyLock;

use moorage_core::{Identity, Json};
use regex::Regex;

use super::{
    description::Description,
    identity,
    listing::Item,
    sighting::Evidence,
    sort::Sort::{self, *},
};
use crate::names::last_segment;

/// What the controller describes a part as. Where it writes something, the name alone is not its
/// signature.
#[derive(Clone, Copy)]
enum Writes {
    Service,
    Ingress,
    Endpoints,
    Shared,
    IngressCheck,
    IngressFirewall,
    /// With what the part is for.
    Nothing(&'static str),
}

const OF_SERVICE: Writes = Writes::Nothing("for a Service");
const OF_INGRESS: Writes = Writes::Nothing("for an Ingress");
const OF_ALL: Writes = Writes::Nothing(SHARED);
const SHARED: &str = "for its load balancers to share";

/// In a name, each of these stands for the mark of one Service or cluster.
const MARKS: [(&str, &str); 4] = [
    ("LB", "(?<lb>a[0-9a-f]{31})"),
    ("UID", "(?<uid>[0-9a-f]{8,})"),
    ("KS", "(?<ks>[0-9a-z]{8})"),
    ("HASH", "[0-9a-z]{8}"),
];

const FORMS: &[(&str, &[Sort], Writes)] = &[
    // Services, by the older controller. The newer one names external forwarding rules so too.
    ("LB(-ipv6)?", &[ForwardingRule, Address], Writes::Service),
    ("LB", &[TargetPool, Backend, Check, HttpCheck, Firewall], Writes::Service),
    ("k8s-fw-LB(-deny)?", &[Firewall], Writes::Service),
    ("k8s-LB-http-hc", &[Firewall], Writes::Service),
    ("LB-hc", &[Firewall], OF_SERVICE),
    ("k8s-UID-node", &[HttpCheck], Writes::Shared),
    ("k8s-UID-node-http-hc", &[Firewall], Writes::Shared),
    ("k8s-UID-node", &[Check], OF_ALL),
    ("k8s-UID-node-hc", &[Firewall], OF_ALL),
    ("k8s-UID-internal-[a-z]+-nmv1-[0-9a-f]{16}", &[Backend], OF_ALL),
    ("k8s-ig--UID", &[InstanceGroup], OF_ALL),
    // Services, by the newer one. A suffix can cut into the hash at the end.
    ("k8s2-KS-l4-shared-hc(-fw(-ipv6)?)?", &[Check, Firewall], Writes::Shared),
    ("k8s2-KS-.+", &[Address, Backend, Check, Firewall], Writes::Service),
    ("k8s2-(tcp|udp|sctp|l3)-KS-.+", &[Address, ForwardingRule], Writes::Service),
    ("k8s2-KS-.+-HASH", &[EndpointGroup], Writes::Endpoints),
    // The back of an Ingress.
    ("k8s1-UID-.+-HASH", &[EndpointGroup], Writes::Endpoints),
    ("k8s1-UID-.+-HASH", &[Backend], Writes::Service),
    ("k8s1-UID-.+-HASH", &[Check], Writes::IngressCheck),
    ("k8s-be-[0-9]+--UID", &[Backend], Writes::Service),
    ("k8s-be-[0-9]+--UID", &[Check], Writes::IngressCheck),
    ("k8s-fw-l7--UID", &[Firewall], Writes::IngressFirewall),
    // Its front.
    ("k8s2-f[rs]-KS-.+-HASH", &[ForwardingRule], Writes::Ingress),
    ("k8s2-f[rs]-KS-.+-HASH", &[Address], OF_INGRESS),
    ("k8s2-t[ps]-KS-.+-HASH", &[HttpProxy, HttpsProxy], Writes::Ingress),
    ("k8s2-[ur]m-KS-.+-HASH", &[UrlMap], OF_INGRESS),
    ("k8s2-cr-KS-[0-9a-z]{16}-[0-9a-z]+", &[Certificate], OF_INGRESS),
    // Its front, under the older names.
    ("k8s-fws?-.+--UID", &[ForwardingRule], Writes::Ingress),
    ("k8s-fws?-.+--UID", &[Address], OF_INGRESS),
    ("k8s-tps?-.+--UID", &[HttpProxy, HttpsProxy], Writes::Ingress),
    ("k8s-[ur]m-.+--UID", &[UrlMap], OF_INGRESS),
    ("k8s-ssl-.+--UID", &[Certificate], OF_INGRESS),
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let pattern = |form: &str| {
        let spelt = MARKS.iter().fold(form.to_owned(), |f, (mark, with)| f.replace(mark, with));
        Regex::new(&format!("^{spelt}$")).expect("the forms are valid patterns")
    };
    FORMS.iter().map(|(form, ..)| pattern(form)).collect()
});

pub(super) fn evidence(item: &Item, description: &Description) -> Evidence {
    let mut evidence = Evidence::default();
    let forms =
        FORMS.iter().zip(&*PATTERNS).filter(|((_, sorts, _), _)| sorts.contains(&item.sort));
    let mut fitting =
        forms.filter_map(|((.., writes), p)| Some((writes, p.captures(uncut(item))?)));
    if let Some((writes, marks)) = fitting.next() {
        let mark = |name| marks.name(name).map(|mark| mark.as_str());
        evidence.signature = writes.signature(item, description);
        evidence.ingress_uid = mark("uid").map(String::from);
        evidence.ties.extend(mark("lb").map(identity::load_balancer));
        evidence.ties.extend(mark("uid").map(identity::ingress_uid_as_written));
        evidence.ties.extend(mark("ks").map(identity::kube_system_hash));
        // Its targets tie a firewall rule to a cluster, with no need of the cluster's API.
        if item.sort == Firewall && evidence.signature.is_some() {
            evidence.vouches_for = evidence.ties.clone();
            evidence.vouches_for.extend(mark("uid").into_iter().flat_map(identity::ingress_uid));
            evidence.vouches_for.extend(mark("ks").and(opened_frontend(item, description)));
        }
    }
    match (item.sort, description) {
        // The user may have chosen its name.
        (EndpointGroup, Description::Endpoints { service, kube_system_uid }) => {
            evidence.signature = Some(for_service(service));
            evidence.ties.insert(identity::kube_system_uid(kube_system_uid));
            evidence.vouches_for = identity::kube_system(kube_system_uid);
        }
        (ForwardingRule, Description::Service(service)) => {
            evidence.ties.extend(served_frontend(item, service));
        }
        _ => {}
    }
    evidence
}

impl Writes {
    fn signature(self, item: &Item, description: &Description) -> Option<String> {
        match (self, description) {
            (Self::Service, Description::Service(service))
            | (Self::Endpoints, Description::Endpoints { service, .. }) => {
                Some(for_service(service))
            }
            (Self::Ingress, Description::Ingress(name)) => Some(format!("for Ingress {name}")),
            (Self::Shared, Description::Shared) => Some(SHARED.to_owned()),
            // An HTTP check has its own name where its Service's should be.
            (Self::Shared, Description::Service(name)) if name == item.name() => {
                Some(SHARED.to_owned())
            }
            (Self::IngressCheck, Description::IngressCheck) => Some("for an Ingress".to_owned()),
            (Self::IngressFirewall, Description::IngressFirewall) => {
                Some("for its Ingresses to share".to_owned())
            }
            (Self::Nothing(purpose), Description::Empty) => Some(purpose.to_owned()),
            _ => None,
        }
    }
}

fn for_service(name: &str) -> String {
    if name.contains('/') { format!("for Service {name}") } else { "for a Service".to_owned() }
}

/// An older Ingress name that is too long is cut, in its uid, and ends with a `0` of its own.
fn uncut(item: &Item) -> &str {
    let name = item.name();
    let was_cut = name.len() == 63 && name.starts_with("k8s-") && name.contains("--");
    name.strip_suffix('0').filter(|_| was_cut).unwrap_or(name)
}

/// The newer controller's firewall rule says which address it opens for which Service.
fn opened_frontend(firewall: &Item, description: &Description) -> Option<Identity> {
    let Description::Service(service) = description else { return None };
    let json: Json = serde_json::from_str(firewall.text("description")).ok()?;
    let address = json["networking.gke.io/service-ip"].as_str()?;
    let stem = firewall.name().strip_suffix("-ipv6").unwrap_or(firewall.name());
    Some(identity::frontend(service, address, stem))
}

/// The same, from the forwarding rule, whose name may hold nothing of the cluster.
fn served_frontend(rule: &Item, service: &str) -> Option<Identity> {
    let stem = Some(last_segment(rule.text("backendService"))).filter(|s| s.starts_with("k8s2-"));
    stem.map(|stem| identity::frontend(service, rule.text("IPAddress"), stem))
}

//! A cluster's certificate authorities.

use moorage_core::{Fields, Type};
use moorage_pki::{Authority, Error, Keys, PrivateKey};

use crate::kind::{Kind, result};

const NAMES: [&str; 3] = ["cluster", "etcd", "front_proxy"];

/// Nothing in the cluster trusts anything else without them, so they are stateful.
pub(crate) fn kind() -> Kind {
    let rows = NAMES.into_iter().flat_map(|name| {
        let part = |part| result(&format!("{name}.{part}"), Type::Text);
        [part("certificate"), part("key").secret()]
    });
    let choose = |_: &Fields| {
        // The service account key is a resource of its own, so this one is dropped.
        let keys = PrivateKey::generate().and_then(Keys::with_service_account);
        keys.map(|keys| existing_authorities(&keys)).map_err(|error| error.to_string())
    };
    Kind { is_stateful: true, ..Kind::new("local.authorities", rows.collect(), choose) }
}

/// The results of a `local.authorities` that is these.
pub fn existing_authorities(Keys { cluster, etcd, front_proxy, .. }: &Keys) -> Fields {
    let mut results = Fields::new();
    for (name, authority) in NAMES.into_iter().zip([cluster, etcd, front_proxy]) {
        results.set(format!("{name}.certificate"), authority.certificate_pem());
        results.set(format!("{name}.key"), authority.key_pem());
    }
    results
}

/// The authorities in those results, beside a service account key.
pub fn keys_from(results: &Fields, service_account: PrivateKey) -> Result<Keys, Error> {
    let [cluster, etcd, front_proxy] = NAMES.map(|name| authority(results, name));
    Ok(Keys { cluster: cluster?, etcd: etcd?, front_proxy: front_proxy?, service_account })
}

/// The one among them that signs the API server and its users.
pub fn cluster_authority_from(results: &Fields) -> Result<Authority, Error> {
    authority(results, "cluster")
}

fn authority(results: &Fields, name: &str) -> Result<Authority, Error> {
    let part = |part| results.text(&format!("{name}.{part}")).unwrap_or_default();
    Authority::from_pem(part("certificate"), part("key"))
}

//! How GKE marks what belongs to a cluster.

use serde_json::{Value, json};

use crate::document::{Document, entries};
use crate::google::id;

/// `gke-NAME-ID8`, with which the names of a cluster's own resources begin.
pub fn prefix(cluster: &Value) -> String {
    format!("gke-{}-{:.8}", cluster.text("name"), cluster.text("id"))
}

pub fn node_tag(cluster: &Value) -> String {
    format!("{}-node", prefix(cluster))
}

/// The labels that a cluster passes on to its machines and disks.
pub fn labels(id: &str, cluster: &Value) -> Value {
    let mut labels = json!({
        "goog-gke-cluster-id-base32": base32(&hex::decode(cluster.text("id")).unwrap_or_default()),
        "goog-k8s-cluster-location": id::place(id),
        "goog-k8s-cluster-name": id::name(id),
    });
    for (key, value) in entries(cluster.at("resourceLabels")) {
        labels[key] = value.clone();
    }
    labels
}

/// RFC 4648, in lower case and without padding, as a label's value must be.
fn base32(bytes: &[u8]) -> String {
    const ALPHABET: &[u8; 32] = b"abcdefghijklmnopqrstuvwxyz234567";
    let bit = |at: usize| bytes.get(at / 8).map_or(0, |byte| usize::from(byte >> (7 - at % 8) & 1));
    let digit = |start: usize| (start..start + 5).fold(0, |digit, at| digit << 1 | bit(at));
    (0..bytes.len() * 8).step_by(5).map(|start| char::from(ALPHABET[digit(start)])).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn base32_matches_the_vectors_of_its_standard() {
        let encoded = ["", "f", "foob", "foobar"].map(|text| super::base32(text.as_bytes()));
        assert_eq!(encoded, ["", "my", "mzxw6yq", "mzxw6ytboi"]);
    }
}

//! A definition's schemas are most of a chart's bytes, and the server manages them as one value.
//! Folded into a short text, they cost a plan next to nothing, and are unfolded only to be sent.

use std::io::{BufReader, Write};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use moorage_core::Json;

/// Leaves any object but a custom resource definition as it is.
pub fn fold(object: &mut Json) {
    if let Some(versions) = versions(object).filter(|versions| versions.is_array()) {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        let folded =
            encoder.write_all(versions.to_string().as_bytes()).and_then(|()| encoder.finish());
        *versions = BASE64_STANDARD.encode(folded.expect("writing to memory cannot fail")).into();
    }
}

/// Text that was never folded stays, for the server to refuse.
pub(super) fn unfold(object: &mut Json) {
    let unfolded = |text: &str| {
        let bytes = BASE64_STANDARD.decode(text).ok()?;
        serde_json::from_reader(BufReader::new(GzDecoder::new(&bytes[..]))).ok()
    };
    if let Some(versions) = versions(object)
        && let Some(list) = versions.as_str().and_then(unfolded)
    {
        *versions = list;
    }
}

fn versions(object: &mut Json) -> Option<&mut Json> {
    let is_definition = object["kind"] == "CustomResourceDefinition"
        && object["apiVersion"] == "apiextensions.k8s.io/v1";
    object.pointer_mut("/spec/versions").filter(|_| is_definition)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_definition_is_sent_as_it_was_written_and_nothing_else_is_folded() {
        let written = |kind: &str| {
            let spec =
                json!({"group": "example.com", "versions": [{"name": "v1", "served": false}]});
            json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": kind, "spec": spec})
        };
        let mut definition = written("CustomResourceDefinition");
        fold(&mut definition);
        assert!(definition["spec"]["versions"].is_string());
        unfold(&mut definition);
        assert_eq!(definition, written("CustomResourceDefinition"));

        let mut other = written("Other");
        fold(&mut other);
        assert_eq!(other, written("Other"));
    }
}

//! The ApplySet by which kubectl, and anyone else, can tell what an addon is made of.

use std::collections::BTreeSet;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use moorage_core::Json;
use moorage_kube::ObjectId;
use serde_json::json;
use sha2::{Digest, Sha256};

const NAMESPACE: &str = "kube-system";
const KEY: &str = "applyset.kubernetes.io";

pub(super) struct Inventory {
    name: String,
    id: String,
}

impl Inventory {
    pub fn of(addon: &str) -> Self {
        let name = format!("moorage-addon-{addon}");
        // The parent's name, namespace, kind and group, as the specification has it.
        let hash = Sha256::digest(format!("{name}.{NAMESPACE}.ConfigMap."));
        Self { name, id: format!("applyset-{}-v1", BASE64_URL_SAFE_NO_PAD.encode(hash)) }
    }

    /// False if `object` has no place for a label.
    pub fn enrol(&self, object: &mut Json) -> bool {
        let labels =
            object.get_mut("metadata").filter(|it| it.is_object()).map(|it| &mut it["labels"]);
        let Some(labels) = labels.filter(|labels| labels.is_null() || labels.is_object()) else {
            return false;
        };
        labels[format!("{KEY}/part-of")] = self.id.as_str().into();
        true
    }

    pub fn parent<'a>(&self, members: impl Iterator<Item = &'a ObjectId> + Clone) -> Json {
        let kinds = members.clone().map(|ObjectId { group, kind, .. }| match group.as_str() {
            "" => kind.clone(),
            group => format!("{kind}.{group}"),
        });
        let namespaces =
            members.map(|id| id.namespace.clone()).filter(|it| !it.is_empty() && it != NAMESPACE);
        let joined = |set: BTreeSet<String>| Vec::from_iter(set).join(",");
        json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {
                "name": self.name,
                "namespace": NAMESPACE,
                "labels": {format!("{KEY}/id"): self.id},
                "annotations": {
                    format!("{KEY}/tooling"): "moorage/v1",
                    format!("{KEY}/contains-group-kinds"): joined(kinds.collect()),
                    format!("{KEY}/additional-namespaces"): joined(namespaces.collect()),
                },
            },
        })
    }
}

//! How to tell what depends on an addon.

use moorage_core::Json;

/// Objects of one kind that cannot do without an addon.
pub struct Probe {
    /// Empty for the core group.
    pub group: &'static str,
    pub kind: &'static str,
    pub depends: fn(&Json) -> bool,
}

impl Probe {
    pub(super) const fn all(group: &'static str, kind: &'static str) -> Self {
        Self { group, kind, depends: |_| true }
    }
}

/// What depends on any pod network.
pub(super) const PODS: Probe = Probe {
    group: "",
    kind: "Pod",
    depends: |pod| pod["spec"]["hostNetwork"] != true && pod["status"]["phase"] == "Running",
};

pub(super) fn annotation<'a>(object: &'a Json, key: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][key].as_str()
}

/// A controller's finalizer shows that it has made something for the object, whatever its class.
pub(super) fn has_finalizer(object: &Json, start: &str) -> bool {
    let finalizers = object["metadata"]["finalizers"].as_array().into_iter().flatten();
    finalizers.filter_map(Json::as_str).any(|finalizer| finalizer.starts_with(start))
}

pub(super) fn has_ingress_class(ingress: &Json, class: &str) -> bool {
    ingress["spec"]["ingressClassName"] == class
        || annotation(ingress, "kubernetes.io/ingress.class") == Some(class)
}

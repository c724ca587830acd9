//! Where a request goes. Whatever a name holds, it stays one segment of the path.

use std::borrow::Cow;

use moorage_core::Json;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{ApiError, protobuf};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

const METADATA: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const BRIEF_LIST: &str = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,\
    application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// Reads a reply that is not JSON.
pub(super) type Decoder = fn(&[u8]) -> Option<Json>;

/// The objects of one kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Collection {
    pub(crate) api_version: Cow<'static, str>,
    pub(crate) plural: Cow<'static, str>,
    pub(crate) is_namespaced: bool,
}

impl Collection {
    pub const CONFIG_MAPS: Self = Self::new("v1", "configmaps", true);
    pub const NAMESPACES: Self = Self::new("v1", "namespaces", false);
    pub const NODES: Self = Self::new("v1", "nodes", false);
    pub const PERSISTENT_VOLUMES: Self = Self::new("v1", "persistentvolumes", false);
    pub const PODS: Self = Self::new("v1", "pods", true);
    pub const SERVICES: Self = Self::new("v1", "services", true);
    pub(crate) const CLAIMS: Self = Self::new("v1", "persistentvolumeclaims", true);
    pub(crate) const INGRESSES: Self = Self::new("networking.k8s.io/v1", "ingresses", true);
    pub(crate) const SERVICE_ACCOUNTS: Self = Self::new("v1", "serviceaccounts", true);

    const fn new(api_version: &'static str, plural: &'static str, is_namespaced: bool) -> Self {
        let (api_version, plural) = (Cow::Borrowed(api_version), Cow::Borrowed(plural));
        Self { api_version, plural, is_namespaced }
    }

    /// In every namespace.
    pub(crate) fn all(&self) -> Path {
        Path::of_group(&self.api_version).join(&self.plural)
    }

    /// A kind that has no namespaces takes no notice of `namespace`.
    pub(crate) fn within(&self, namespace: &str) -> Path {
        if !self.is_namespaced {
            return self.all();
        }
        Path::of_group(&self.api_version).join("namespaces").join(namespace).join(&self.plural)
    }

    pub(crate) fn named(&self, namespace: &str, name: &str) -> Path {
        self.within(namespace).join(name)
    }

    pub(crate) fn path_of(&self, object: &Json) -> Path {
        let text = |key| object["metadata"][key].as_str().unwrap_or_default();
        self.named(text("namespace"), text("name"))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Path {
    segments: Vec<String>,
    query: Vec<(&'static str, String)>,
    accept: &'static str,
}

impl Path {
    /// The root of `v1` or of `GROUP/VERSION`.
    pub fn of_group(api_version: &str) -> Self {
        let segments = match api_version.split_once('/') {
            Some((group, version)) => vec!["apis", group, version],
            None => vec!["api", api_version],
        };
        Self::of(&segments)
    }

    pub(super) fn of(segments: &[&str]) -> Self {
        let segments = segments.iter().map(|&segment| segment.to_owned()).collect();
        Self { segments, query: Vec::new(), accept: super::JSON }
    }

    /// Asks for an object's metadata alone, so that no secret and no large body is fetched.
    pub fn metadata(self) -> Self {
        Self { accept: METADATA, ..self }
    }

    /// The same, of each object of a list.
    pub fn metadata_of_each(self) -> Self {
        Self { accept: METADATA_LIST, ..self }
    }

    /// Of that metadata, perhaps only the name, uid, version, annotations, managers and deletion.
    /// A refusal may come without its reason.
    pub fn brief_of_each(self) -> Self {
        Self { accept: BRIEF_LIST, ..self }
    }

    pub(super) fn decoder(&self) -> Decoder {
        if self.accept == BRIEF_LIST { protobuf::metadata_list } else { |_| None }
    }

    pub(super) fn accept(&self) -> &'static str {
        self.accept
    }

    pub fn join(mut self, segment: &str) -> Self {
        self.segments.push(segment.to_owned());
        self
    }

    pub fn query(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.query.push((name, value.into()));
        self
    }

    pub(super) fn uri(&self) -> Result<String, ApiError> {
        // An empty name would aim a delete at the whole collection, and dots at what is above it.
        if let Some(bad) = self.segments.iter().find(|s| matches!(s.as_str(), "" | "." | "..")) {
            let path = self.segments.join("/");
            return Err(ApiError::local(format!("{bad:?} cannot be part of a name: {path}")));
        }
        let mut uri = String::new();
        for segment in &self.segments {
            uri.push('/');
            uri.extend(utf8_percent_encode(segment, ESCAPED));
        }
        for (index, (name, value)) in self.query.iter().enumerate() {
            uri.extend([if index == 0 { "?" } else { "&" }, name, "="]);
            uri.extend(utf8_percent_encode(value, ESCAPED));
        }
        Ok(uri)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_in_a_path_or_a_query_stays_text() {
        let path = Collection::INGRESSES.named("a/b", "c?d#e").query("fieldManager", "x&force=1");
        assert_eq!(
            path.uri().unwrap(),
            "/apis/networking.k8s.io/v1/namespaces/a%2Fb/ingresses/c%3Fd%23e\
             ?fieldManager=x%26force%3D1"
        );
    }

    #[test]
    fn a_name_that_would_aim_the_call_elsewhere_is_refused() {
        for (namespace, name) in [("web", ""), ("web", ".."), ("", "a"), (".", "a")] {
            assert!(Collection::SERVICES.named(namespace, name).uri().is_err());
        }
    }
}

//! From the manifest's settings to a chart's values, a program's flags, or its environment.

use moorage_core::Json;
use moorage_manifest::Settings;
use serde_json::json;

/// A map that is filled by dotted paths. Whatever is absent leaves it as it was.
#[must_use]
pub(super) struct Values<'a> {
    settings: &'a Settings,
    block: &'static str,
    map: Json,
}

impl<'a> Values<'a> {
    pub fn new(settings: &'a Settings, block: &'static str, fixed: Json) -> Self {
        Self { settings, block, map: fixed }
    }

    /// A setting of the block.
    pub fn get(&self, name: &str) -> Option<&'a Json> {
        self.settings.get(&format!("{}.{name}", self.block))
    }

    pub fn text(&self, name: &str) -> Option<&'a str> {
        self.get(name)?.as_str()
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.get(name)?.as_bool()
    }

    pub fn set(mut self, path: &str, value: impl Into<Json>) -> Self {
        let value = value.into();
        if !value.is_null() {
            *path.split('.').fold(&mut self.map, |map, key| &mut map[key]) = value;
        }
        self
    }

    /// Each row is a setting, and the path that takes it.
    pub fn pass(self, rows: &[(&str, &str)]) -> Self {
        rows.iter().fold(self, |values, (setting, path)| {
            let value = values.get(setting).cloned();
            values.set(path, value)
        })
    }

    /// The block's `cpuRequest` and its like.
    pub fn resources(self, path: &str) -> Self {
        let rows = [
            ("cpuRequest", "requests.cpu"),
            ("cpuLimit", "limits.cpu"),
            ("memoryRequest", "requests.memory"),
            ("memoryLimit", "limits.memory"),
        ];
        rows.iter().fold(self, |values, (setting, within)| {
            let amount = values.get(setting).map(spelt);
            values.set(&format!("{path}.{within}"), amount)
        })
    }

    /// For a chart that joins `repository` and `tag` with a colon, which suits a digest too.
    pub fn image(self, setting: &str, path: &str) -> Self {
        let Some(image) = self.text(setting) else { return self };
        let parts = image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
        let (repository, tag) = parts.unwrap_or((image, "latest"));
        self.set(&format!("{path}.repository"), repository).set(&format!("{path}.tag"), tag)
    }

    /// Each entry as `--key=value`.
    pub fn into_flags(self) -> Json {
        entries(&self.map).map(|(key, value)| format!("--{key}={}", spelt(value))).collect()
    }
}

impl From<Values<'_>> for Json {
    fn from(values: Values<'_>) -> Self {
        values.map
    }
}

/// Empty for what is no map.
pub(super) fn entries(map: &Json) -> impl Iterator<Item = (&String, &Json)> {
    map.as_object().into_iter().flatten()
}

/// As a flag or a variable takes it: a list has commas.
pub(super) fn spelt(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Array(items) => items.iter().map(spelt).collect::<Vec<_>>().join(","),
        _ => value.to_string(),
    }
}

/// A map as a container's `env`.
pub(super) fn environment(map: &Json) -> Json {
    entries(map).map(|(name, value)| json!({"name": name, "value": spelt(value)})).collect()
}

/// A patch for the pods of a workload.
pub(super) fn pod_patch(kind: &str, name: &str, pod: Json) -> Json {
    json!({"kind": kind, "metadata": {"name": name}, "spec": {"template": {"spec": pod}}})
}

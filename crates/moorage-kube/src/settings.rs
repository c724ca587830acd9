//! The `provider "kubernetes"` block, and the environment variables that stand in for it.

use std::sync::LazyLock;

use moorage_core::{Field, Fields, Schema, Type, Value};
use regex::Regex;

/// The settings that are text, each with its variable.
const TEXTS: &[(&str, &str)] = &[
    ("host", "KUBE_HOST"),
    ("username", "KUBE_USER"),
    ("password", "KUBE_PASSWORD"),
    ("token", "KUBE_TOKEN"),
    ("tls_server_name", "KUBE_TLS_SERVER_NAME"),
    ("client_certificate", "KUBE_CLIENT_CERT_DATA"),
    ("client_key", "KUBE_CLIENT_KEY_DATA"),
    ("cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA"),
    ("config_path", "KUBE_CONFIG_PATH"),
    ("config_context", "KUBE_CTX"),
    ("config_context_auth_info", "KUBE_CTX_AUTH_INFO"),
    ("config_context_cluster", "KUBE_CTX_CLUSTER"),
    ("proxy_url", "KUBE_PROXY_URL"),
];

const SECRETS: [&str; 4] = ["password", "token", "client_key", "exec.env"];

/// The settings of a connection.
pub fn settings() -> &'static Schema {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
        let texts = TEXTS.iter().map(|(path, _)| Field::new(path, Type::Text));
        let others = [
            Field::new("insecure", Type::Bool),
            Field::new("config_paths", Type::texts()),
            Field::new("exec.api_version", Type::Text).required(),
            Field::new("exec.command", Type::Text).required(),
            Field::new("exec.args", Type::texts()),
            Field::new("exec.env", Type::Map),
            Field::new("ignore_annotations", Type::texts()).check(check_patterns),
            Field::new("ignore_labels", Type::texts()).check(check_patterns),
        ];
        let hide = |row: Field| if SECRETS.contains(&&*row.path) { row.secret() } else { row };
        Schema::new(texts.chain(others).map(Field::local).map(hide).collect())
    });
    &SCHEMA
}

/// The settings that Terraform's provider takes from the environment, which `get` reads.
pub fn settings_from_environment(get: &dyn Fn(&str) -> Option<String>) -> Fields {
    let get = |name: &str| get(name).filter(|value| !value.is_empty());
    let mut settings: Fields =
        TEXTS.iter().filter_map(|(path, name)| Some((*path, get(name)?.into()))).collect();
    if let Some(list) = get("KUBE_CONFIG_PATHS") {
        let paths = std::env::split_paths(&list).map(|path| path.to_string_lossy().into_owned());
        settings.set("config_paths", paths.collect::<Vec<_>>());
    }
    if let Some(text) = get("KUBE_INSECURE") {
        // Anything else stays text, so that connecting can refuse it by name.
        let is = |words: [&str; 3]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        let (on, off) = (is(["1", "t", "true"]), is(["0", "f", "false"]));
        settings.set("insecure", if on || off { Value::Bool(on) } else { text.into() });
    }
    settings
}

/// A field's text, unless it is empty, which the provider reads as not written.
pub(crate) fn text<'a>(fields: &'a Fields, path: &str) -> Option<&'a str> {
    fields.text(path).filter(|text| !text.is_empty())
}

pub(crate) fn patterns(value: &Value) -> Result<Vec<Regex>, String> {
    let compile = |pattern| {
        Regex::new(pattern)
            .map_err(|_| format!("holds {pattern:?}, which is no regular expression"))
    };
    value.texts().into_iter().map(compile).collect()
}

fn check_patterns(value: &Value) -> Option<String> {
    patterns(value).err()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_that_are_not_empty_become_settings() {
        let settings = settings_from_environment(&|name| match name {
            "KUBE_HOST" => Some(String::new()),
            "KUBE_CTX" => Some("lab".into()),
            "KUBE_INSECURE" => Some("False".into()),
            "KUBE_CONFIG_PATHS" => Some("a:b".into()),
            _ => None,
        });
        let expected = Fields::new()
            .with("config_context", "lab")
            .with("insecure", false)
            .with("config_paths", vec!["a", "b"]);
        assert_eq!(settings, expected);
    }
}

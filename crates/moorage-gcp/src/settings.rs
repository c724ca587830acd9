//! The `provider "google"` block, and the environment variables that stand in for it.

use std::{sync::LazyLock, time::Duration};

use moorage_core::{Field, Fields, Schema, Type, Value};
use url::Url;

use crate::client::Api;

/// The setting that is true on a connection for kOps manifests.
pub(crate) const FOR_KOPS: &str = "kops";

/// For each setting, its variables. The first that is set wins.
const VARIABLES: &[(&str, &[&str])] = &[
    (
        "project",
        &["GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"],
    ),
    ("region", &["GOOGLE_REGION", "GCLOUD_REGION", "CLOUDSDK_COMPUTE_REGION"]),
    ("zone", &["GOOGLE_ZONE", "GCLOUD_ZONE", "CLOUDSDK_COMPUTE_ZONE"]),
    ("credentials", &["GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON"]),
    ("access_token", &["GOOGLE_OAUTH_ACCESS_TOKEN"]),
    ("impersonate_service_account", &["GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"]),
    ("billing_project", &["GOOGLE_BILLING_PROJECT"]),
    ("request_reason", &["CLOUDSDK_CORE_REQUEST_REASON"]),
];

/// The settings of a connection.
pub fn settings() -> &'static Schema {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
        let text = |path| Field::new(path, Type::Text);
        let mut rows = vec![
            text("project"),
            text("region"),
            text("zone"),
            text("credentials").secret(),
            text("access_token").secret(),
            text("impersonate_service_account"),
            Field::new("impersonate_service_account_delegates", Type::texts()),
            Field::new("scopes", Type::texts()),
            Field::new("user_project_override", Type::Bool),
            text("billing_project"),
            text("request_timeout").check(|value| problem_with(value, parse_timeout)),
            text("request_reason"),
            Field::new("default_labels", Type::Map),
            Field::new("add_terraform_attribution_label", Type::Bool).check(|value| {
                let why = "must be false: moorage does not label what it makes as Terraform's";
                value.as_bool()?.then(|| why.to_owned())
            }),
        ];
        let serves_terraform = |api: &Api| !matches!(api, Api::Dns | Api::Storage);
        rows.extend(Api::ALL.into_iter().filter(serves_terraform).map(|api| {
            text(api.endpoint_setting()).check(|value| problem_with(value, parse_endpoint))
        }));
        Schema::new(rows.into_iter().map(Field::local).collect())
    });
    &SCHEMA
}

/// The settings that Terraform's provider takes from the environment, which `get` reads.
pub fn settings_from_environment(get: &dyn Fn(&str) -> Option<String>) -> Fields {
    let get = |name: &str| get(name).filter(|value| !value.is_empty());
    let named = VARIABLES.iter().map(|(path, names)| (*path, names.iter().find_map(|n| get(n))));
    let endpoints = Api::ALL
        .map(Api::endpoint_setting)
        .map(|path| (path, get(&format!("GOOGLE_{}", path.to_uppercase()))));
    let mut settings: Fields =
        named.chain(endpoints).filter_map(|(path, value)| Some((path, value?.into()))).collect();
    if let Some(text) = get("USER_PROJECT_OVERRIDE") {
        // Anything else stays text, so that connecting can refuse it by name.
        let value: Value = match text.to_lowercase().as_str() {
            "1" | "t" | "true" => true.into(),
            "0" | "f" | "false" => false.into(),
            _ => text.into(),
        };
        settings.set("user_project_override", value);
    }
    settings
}

/// Adds the connection's `default_labels` to the labels at `path`, whose own keys win.
pub(crate) fn add_default_labels(fields: &mut Fields, path: &str, settings: &Fields) {
    match (settings.get("default_labels"), fields.get(path)) {
        (Some(Value::Unknown), _) => fields.set(path, Value::Unknown),
        (Some(Value::Map(defaults)), own @ (None | Some(Value::Map(_))))
            if !defaults.is_empty() =>
        {
            let own = own.and_then(Value::as_map).cloned().unwrap_or_default();
            fields.set(path, defaults.clone().into_iter().chain(own).collect::<Fields>());
        }
        _ => {}
    }
}

/// Whether the connection stands for the `google-beta` provider. The front end says so, not a file.
pub(crate) fn is_beta(settings: &Fields) -> bool {
    settings.bool("beta") == Some(true)
}

/// Whether the connection serves kOps manifests. Their front end says so, not a file.
pub(crate) fn is_for_kops(settings: &Fields) -> bool {
    settings.bool(FOR_KOPS) == Some(true)
}

/// A setting's text, unless it is empty, which the provider reads as not written.
pub(crate) fn text<'a>(settings: &'a Fields, path: &str) -> Option<&'a str> {
    settings.text(path).filter(|text| !text.is_empty())
}

pub(crate) fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse::<jiff::SignedDuration>().ok().filter(|d| d.is_positive());
    duration.map(|d| d.unsigned_abs()).ok_or("must be a length of time, like \"60s\" or \"2m\"")
}

pub(crate) fn parse_endpoint(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("must be a URL that ends with the API's version, like \"https://HOST/v1/\"")
}

fn problem_with<T>(value: &Value, parse: fn(&str) -> Result<T, &'static str>) -> Option<String> {
    parse(value.as_text().filter(|text| !text.is_empty())?).err().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_variable_that_is_not_empty_wins() {
        let settings = settings_from_environment(&|name| match name {
            "GOOGLE_PROJECT" => Some(String::new()),
            "GOOGLE_CLOUD_PROJECT" => Some("second".into()),
            "CLOUDSDK_CORE_PROJECT" => Some("last".into()),
            "GOOGLE_IAM_BETA_CUSTOM_ENDPOINT" => Some("http://localhost/v1/".into()),
            "USER_PROJECT_OVERRIDE" => Some("True".into()),
            _ => None,
        });
        let expected = Fields::new()
            .with("project", "second")
            .with("iam_beta_custom_endpoint", "http://localhost/v1/")
            .with("user_project_override", true);
        assert_eq!(settings, expected);
    }

    #[test]
    fn a_timeout_is_spelt_as_go_spells_it() {
        assert_eq!(parse_timeout("1m30s"), Ok(Duration::from_secs(90)));
        assert_eq!(parse_timeout("1.5s"), Ok(Duration::from_millis(1500)));
        for bad in ["60", "-5s", "0s", "soon"] {
            assert!(parse_timeout(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_label_of_the_resource_wins_over_a_default_one() {
        let defaults = Fields::new().with("team", "platform").with("env", "dev");
        let mut fields = Fields::new().with("labels", Fields::new().with("env", "prod"));
        add_default_labels(&mut fields, "labels", &Fields::new().with("default_labels", defaults));
        assert_eq!(
            fields["labels"],
            Fields::new().with("team", "platform").with("env", "prod").into()
        );
    }
}

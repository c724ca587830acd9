//! Who a connection is: a token, a key, or Application Default Credentials.

use std::{env, fmt, fs, path::PathBuf, time::Duration};

use google_cloud_auth::{
    credentials::{
        self as auth, CacheableResource, Credentials, CredentialsProvider, EntityTag,
        external_account, external_account_authorized_user, impersonated, service_account,
        user_account,
    },
    errors::CredentialsError,
};
use http::{Extensions, HeaderMap, HeaderValue, header::AUTHORIZATION};
use moorage_core::{Fields, Json, Value};
use moorage_engine::{CloudError, Fate};

use crate::settings::{settings_from_environment, text};

const CLOUD_PLATFORM: &str = "https://www.googleapis.com/auth/cloud-platform";
const DEFAULT_SCOPES: [&str; 2] =
    [CLOUD_PLATFORM, "https://www.googleapis.com/auth/userinfo.email"];

const HOW_TO_SIGN_IN: &str = "run `gcloud auth application-default login`, or set \
     GOOGLE_APPLICATION_CREDENTIALS to a key file; to try moorage without an account, add --sandbox";

/// A metadata server answers at once, if there is one.
const METADATA_PATIENCE: Duration = Duration::from_secs(3);
const PATIENCE: Duration = Duration::from_secs(30);

/// The credentials that `settings` name, or else Application Default Credentials.
///
/// Must be called inside a Tokio runtime. Whether they yield a token shows on their first use.
pub fn credentials(settings: &Fields) -> Result<Credentials, CloudError> {
    let ambient = settings_from_environment(&|name| env::var(name).ok());
    let scopes = Some(texts(settings, "scopes")).filter(|scopes| !scopes.is_empty());
    let scopes = scopes.unwrap_or_else(|| DEFAULT_SCOPES.to_vec());
    let target = text(settings, "impersonate_service_account");
    let own_scopes = if target.is_some() { &[CLOUD_PLATFORM] } else { scopes.as_slice() };

    let own = match source(settings, &ambient)? {
        Source::Token(token) => Bearer::new(token)?.into(),
        Source::Key(key) => Bounded::around(from_key(read_key(key)?, own_scopes)?),
        Source::Default => application_default(own_scopes)?,
    };
    let Some(target) = target else { return Ok(own) };
    let delegates = texts(settings, "impersonate_service_account_delegates").into_iter();
    let built = impersonated::Builder::from_source_credentials(own)
        .with_target_principal(target)
        .with_delegates(delegates.map(|name| match name.contains('/') {
            true => name.to_owned(),
            false => format!("projects/-/serviceAccounts/{name}"),
        }))
        .with_scopes(scopes)
        .build();
    built.map(Bounded::around).map_err(|e| refusal(format!("cannot impersonate {target}: {e}")))
}

#[cfg_attr(test, derive(Debug, PartialEq))]
enum Source<'a> {
    Token(&'a str),
    Key(&'a str),
    Default,
}

/// `ambient` is the part of `settings` that came from the environment.
fn source<'a>(settings: &'a Fields, ambient: &Fields) -> Result<Source<'a>, CloudError> {
    // Going on without one of these would act as somebody else.
    for path in ["access_token", "credentials", "impersonate_service_account"] {
        if settings.get(path) == Some(&Value::Unknown) {
            return Err(refusal(format!("`{path}` is not known until something is applied")));
        }
    }
    let is_written = |path| settings.get(path) != ambient.get(path);
    Ok(match (text(settings, "access_token"), text(settings, "credentials")) {
        (_, Some(key)) if is_written("credentials") && !is_written("access_token") => {
            Source::Key(key)
        }
        (Some(token), _) => Source::Token(token),
        (None, Some(key)) => Source::Key(key),
        (None, None) => Source::Default,
    })
}

fn texts<'a>(settings: &'a Fields, path: &str) -> Vec<&'a str> {
    settings.list(path).iter().filter_map(Value::as_text).collect()
}

/// `key` is JSON, or the path of a file of it. No error repeats it, since it may be a secret.
fn read_key(key: &str) -> Result<Json, CloudError> {
    let without_mark = |text: &str| text.trim_start_matches('\u{feff}').trim().to_owned();
    let mut json = without_mark(key);
    if !json.starts_with('{') {
        let in_home = key.strip_prefix("~/").and_then(|rest| Some(env::home_dir()?.join(rest)));
        let file = fs::read_to_string(in_home.unwrap_or_else(|| key.into())).map_err(|error| {
            refusal(format!("`credentials` is neither JSON nor a file that can be read: {error}"))
        })?;
        json = without_mark(&file);
    }
    serde_json::from_str(&json).map_err(|error| {
        refusal(format!("the key in `credentials` is not valid JSON, at line {}", error.line()))
    })
}

fn from_key(key: Json, scopes: &[&str]) -> Result<Credentials, CloudError> {
    let scopes = scopes.iter().copied();
    let kind = key["type"].as_str().unwrap_or_default().to_owned();
    let built = match kind.as_str() {
        "service_account" => service_account::Builder::new(key)
            .with_access_specifier(service_account::AccessSpecifier::from_scopes(scopes))
            .build(),
        "authorized_user" => user_account::Builder::new(key).with_scopes(scopes).build(),
        "external_account" => external_account::Builder::new(key).with_scopes(scopes).build(),
        "external_account_authorized_user" => {
            external_account_authorized_user::Builder::new(key).build()
        }
        "impersonated_service_account" => {
            impersonated::Builder::new(key).with_scopes(scopes).build()
        }
        _ => return Err(refusal("the key in `credentials` has no `type` that Google defines")),
    };
    built.map_err(|_| refusal(format!("the key in `credentials` is not a whole {kind} key")))
}

fn application_default(scopes: &[&str]) -> Result<Credentials, CloudError> {
    let file = default_key_file();
    let built = auth::Builder::default().with_scopes(scopes.iter().copied()).build();
    let inner = built.map_err(|error| {
        let place = file.as_ref().map(|file| format!(" in {}", file.display())).unwrap_or_default();
        let why = if error.is_loading() { "cannot be read" } else { "are not a valid key" };
        refusal(format!("the Application Default Credentials{place} {why}"))
    })?;
    Ok(Bounded { inner, is_last_resort: file.is_none() }.into())
}

/// The file that Application Default Credentials come from, unless it is the metadata server.
fn default_key_file() -> Option<PathBuf> {
    let of_gcloud = || {
        let (root, folder) = if cfg!(windows) { ("APPDATA", "") } else { ("HOME", ".config") };
        let folder = PathBuf::from(env::var_os(root)?).join(folder);
        Some(folder.join("gcloud/application_default_credentials.json")).filter(|f| f.exists())
    };
    env::var_os("GOOGLE_APPLICATION_CREDENTIALS").map(PathBuf::from).or_else(of_gcloud)
}

fn refusal(message: impl Into<String>) -> CloudError {
    CloudError::new(Fate::Refused, message).hint(HOW_TO_SIGN_IN)
}

type Headers = Result<CacheableResource<HeaderMap>, CredentialsError>;

/// Credentials that yield a token or an error in good time.
#[derive(Debug)]
struct Bounded {
    inner: Credentials,
    /// Nothing was configured, so the metadata server is asked in case there is one.
    is_last_resort: bool,
}

impl Bounded {
    fn around(inner: Credentials) -> Credentials {
        Self { inner, is_last_resort: false }.into()
    }
}

impl CredentialsProvider for Bounded {
    async fn headers(&self, extensions: Extensions) -> Headers {
        let patience = if self.is_last_resort { METADATA_PATIENCE } else { PATIENCE };
        let message = match tokio::time::timeout(patience, self.inner.headers(extensions)).await {
            Ok(Ok(headers)) => return Ok(headers),
            _ if self.is_last_resort => {
                "no Google Cloud credentials are set, and no metadata server gave any"
            }
            Ok(Err(error)) => return Err(error),
            Err(_) => "Google's token service did not answer",
        };
        Err(CredentialsError::from_source(false, CloudError::new(Fate::Refused, message)))
    }

    async fn universe_domain(&self) -> Option<String> {
        None
    }
}

/// An access token that was given to us, and is never renewed.
struct Bearer(HeaderValue);

impl Bearer {
    fn new(token: &str) -> Result<Self, CloudError> {
        let mut header = HeaderValue::try_from(format!("Bearer {}", token.trim()))
            .map_err(|_| refusal("`access_token` holds characters that no token has"))?;
        header.set_sensitive(true);
        Ok(Self(header))
    }
}

impl fmt::Debug for Bearer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Bearer")
    }
}

impl CredentialsProvider for Bearer {
    async fn headers(&self, _: Extensions) -> Headers {
        let data = HeaderMap::from_iter([(AUTHORIZATION, self.0.clone())]);
        Ok(CacheableResource::New { entity_tag: EntityTag::new(), data })
    }

    async fn universe_domain(&self) -> Option<String> {
        None
    }
}

/// What signs a connection's requests.
pub(crate) struct Identity(Credentials);

impl Identity {
    pub fn of(settings: &Fields) -> Result<Self, CloudError> {
        credentials(settings).map(Self)
    }

    pub fn for_sandbox() -> Self {
        Self(Bearer(HeaderValue::from_static("Bearer sandbox")).into())
    }

    pub async fn headers(&self) -> Result<HeaderMap, CloudError> {
        match self.0.headers(Extensions::new()).await {
            Ok(CacheableResource::New { data, .. }) => Ok(data),
            Ok(CacheableResource::NotModified) => Err(refusal("the credentials gave no token")),
            Err(error) => {
                let mut cause: &dyn std::error::Error = &error;
                while let Some(source) = cause.source() {
                    cause = source;
                }
                Err(refusal(format!("cannot get an access token: {cause}")))
            }
        }
    }

    pub async fn access_token(&self) -> Result<String, CloudError> {
        let headers = self.headers().await?;
        let token = headers.get(AUTHORIZATION).and_then(|h| h.to_str().ok()?.split_once(' '));
        token.map(|(_, token)| token.to_owned()).ok_or_else(|| refusal("there is no access token"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_wins_over_the_environment_whichever_sort_it_is() {
        let both = Fields::new().with("access_token", "t").with("credentials", "k");
        let from = |ambient: Fields| source(&both, &ambient).unwrap();
        assert_eq!(from(Fields::new().with("access_token", "t")), Source::Key("k"));
        assert_eq!(from(Fields::new().with("credentials", "k")), Source::Token("t"));
        assert_eq!(from(both.clone()), Source::Token("t"));
    }

    #[test]
    fn unknown_credentials_do_not_fall_back_to_the_default_ones() {
        let settings = Fields::new().with("credentials", Value::Unknown);
        assert!(source(&settings, &Fields::new()).unwrap_err().message.contains("not known"));
    }

    #[test]
    fn a_bad_key_is_not_repeated_in_its_error() {
        for key in ["hunter2", r#"{"private_key": hunter2}"#, r#"{"type": "hunter2"}"#] {
            let error = read_key(key).and_then(|key| from_key(key, &[])).unwrap_err();
            assert!(error.message.contains("`credentials`"), "{error}");
            assert!(!error.message.contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn a_key_file_may_start_with_a_byte_order_mark() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "\u{feff}{\"type\": \"service_account\"}\r\n").unwrap();
        assert_eq!(read_key(file.path().to_str().unwrap()).unwrap()["type"], "service_account");
    }
}

//! From settings or a kubeconfig entry to a server's address, whom to trust, and who we are.

use std::path::PathBuf;

use base64::{Engine, prelude::BASE64_STANDARD};
use kube::{
    Config,
    config::{AuthInfo, Cluster, Kubeconfig, KubeconfigError},
};
use moorage_core::{Fields, Json, Problem, Value};
use serde_json::json;

use crate::{ApiError, Entry, Reach, api::is_loopback, settings::text};

/// A sandbox takes this token, so a file that asks a plugin for one needs no real credentials.
const SANDBOX_TOKEN: &str = "sandbox";

pub(crate) fn of_entry(entry: &Entry, reach: Reach) -> Result<Config, ApiError> {
    resolve(read_back(entry.cluster())?, read_back(entry.user())?, reach)
}

/// As in Terraform's provider, no kubeconfig is read unless a setting names it, and the other
/// settings override what it says.
pub(crate) fn of_settings(settings: &Fields, reach: Reach) -> Result<Config, ApiError> {
    let (mut cluster, mut user) = from_files(settings)?;
    override_cluster(&mut cluster, settings)?;
    override_user(&mut user, settings)?;
    if cluster.server.is_some() {
        return resolve(cluster, user, reach);
    }
    let own_cluster = (reach == Reach::Anywhere).then(|| Config::incluster().ok()).flatten();
    own_cluster.ok_or_else(|| {
        let has_files =
            settings.contains_key("config_path") || settings.contains_key("config_paths");
        ApiError::local(match has_files {
            true => {
                "the `kubernetes` provider has no `host`, and its kubeconfig leads to no server"
            }
            false => "the `kubernetes` provider has neither a `host` nor a `config_path`",
        })
    })
}

/// The settings of a connection by the context called `name`, if any of the files has one.
pub fn context_settings(paths: &[PathBuf], name: &str) -> Result<Option<Fields>, Problem> {
    let paths = paths.iter().filter(|path| path.exists());
    let paths: Vec<_> = paths.map(|path| path.to_string_lossy().into_owned()).collect();
    let settings = Fields::new().with("config_paths", paths).with("config_context", name);
    let merged = read_files(&settings).map_err(|error| {
        Problem::new(error.to_string()).hint("mend it, or pass --cloud-only to do without it")
    })?;
    Ok(merged.contexts.iter().any(|context| context.name == name).then_some(settings))
}

pub(crate) fn read_files(settings: &Fields) -> Result<Kubeconfig, ApiError> {
    let listed = settings.get("config_paths").map(Value::texts).unwrap_or_default();
    let paths = text(settings, "config_path").map_or(listed, |path| vec![path]);
    let mut merged = Kubeconfig::default();
    for path in paths.iter().map(|path| expand_home(path)) {
        // Of several files, kubectl skips those that are missing.
        if paths.len() == 1 || path.exists() {
            merged = (Kubeconfig::read_from(&path).and_then(|next| merged.merge(next))).map_err(
                |error| ApiError::local(format!("cannot use {}: {}", path.display(), why(error))),
            )?;
        }
    }
    Ok(merged)
}

pub(crate) fn from_files(settings: &Fields) -> Result<(Cluster, AuthInfo), ApiError> {
    let merged = read_files(settings)?;
    let missing = |what, name| ApiError::local(format!("no kubeconfig has the {what} {name:?}"));
    let current = merged.current_context.as_deref().filter(|name| !name.is_empty());
    let context = match text(settings, "config_context").or(current) {
        Some(name) => {
            let named = merged.contexts.iter().find(|context| context.name == name);
            named.ok_or_else(|| missing("context", name))?.context.as_ref()
        }
        None => None,
    };
    let cluster = match text(settings, "config_context_cluster").or(context.map(|c| &*c.cluster)) {
        Some(name) => {
            let named = merged.clusters.iter().find(|cluster| cluster.name == name);
            named.ok_or_else(|| missing("cluster", name))?.cluster.clone()
        }
        None => None,
    };
    let of_context = context.and_then(|c| c.user.as_deref()).filter(|name| !name.is_empty());
    let user = match text(settings, "config_context_auth_info").or(of_context) {
        Some(name) => {
            let named = merged.auth_infos.iter().find(|user| user.name == name);
            named.ok_or_else(|| missing("user", name))?.auth_info.clone()
        }
        None => None,
    };
    Ok((cluster.unwrap_or_default(), user.unwrap_or_default()))
}

fn expand_home(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

fn override_cluster(cluster: &mut Cluster, settings: &Fields) -> Result<(), ApiError> {
    if let Some(host) = text(settings, "host") {
        let scheme = if host.contains("://") { "" } else { "https://" };
        cluster.server = Some(format!("{scheme}{host}"));
    }
    if let Some(pem) = text(settings, "cluster_ca_certificate") {
        cluster.certificate_authority_data = Some(BASE64_STANDARD.encode(pem));
        cluster.insecure_skip_tls_verify = None;
    }
    match settings.get("insecure") {
        None | Some(Value::Bool(false)) => {}
        Some(Value::Bool(true)) => cluster.insecure_skip_tls_verify = Some(true),
        Some(other) => {
            return Err(ApiError::local(format!("KUBE_INSECURE is {other}, not true or false")));
        }
    }
    let written = |path| text(settings, path).map(str::to_owned);
    cluster.tls_server_name = written("tls_server_name").or(cluster.tls_server_name.take());
    cluster.proxy_url = written("proxy_url").or(cluster.proxy_url.take());
    Ok(())
}

fn override_user(user: &mut AuthInfo, settings: &Fields) -> Result<(), ApiError> {
    let encoded = |path| text(settings, path).map(|pem| BASE64_STANDARD.encode(pem));
    let exec = text(settings, "exec.command").map(|command| {
        let variables = settings.get("exec.env").and_then(Value::as_map).into_iter();
        let variables = variables.flat_map(|variables| variables.iter());
        json!({
            "apiVersion": text(settings, "exec.api_version"),
            "command": command,
            "args": settings.get("exec.args").map(Value::texts),
            "env": variables
                .map(|(name, value)| json!({"name": name, "value": value.to_json()}))
                .collect::<Json>(),
        })
    });
    let written: AuthInfo = read_back(json!({
        "username": text(settings, "username"),
        "password": text(settings, "password"),
        // One that was read from a file ends with a newline.
        "token": text(settings, "token").map(str::trim),
        "client-certificate-data": encoded("client_certificate"),
        "client-key-data": encoded("client_key"),
        "exec": exec,
    }))?;
    // The library ranks the ways to sign in, so one from a file could outrank one written here.
    if written.token.is_some() || written.exec.is_some() || written.username.is_some() {
        (user.auth_provider, user.token_file) = (None, None);
        (user.username, user.token, user.exec) = (written.username, written.token, written.exec);
    }
    user.password = written.password.or(user.password.take());
    user.client_key_data = written.client_key_data.or(user.client_key_data.take());
    user.client_certificate_data =
        written.client_certificate_data.or(user.client_certificate_data.take());
    Ok(())
}

fn resolve(cluster: Cluster, mut user: AuthInfo, reach: Reach) -> Result<Config, ApiError> {
    if reach == Reach::LoopbackOnly
        && (user.exec.take().is_some() | user.auth_provider.take().is_some())
    {
        user.token.get_or_insert_with(|| SANDBOX_TOKEN.into());
    }
    // The library panics on such a token.
    let spelt = serde_json::to_value(&user).unwrap_or_default();
    if spelt["token"].as_str().is_some_and(|token| token.contains(char::is_control)) {
        return Err(ApiError::local("the Kubernetes token holds characters that no token has"));
    }
    let proxy = cluster.proxy_url.clone().filter(|url| !url.is_empty());
    let mut kubeconfig: Kubeconfig = read_back(json!({
        "clusters": [{"name": "only"}],
        "users": [{"name": "only"}],
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "current-context": "only",
    }))?;
    kubeconfig.clusters[0].cluster = Some(cluster);
    kubeconfig.auth_infos[0].auth_info = Some(user);
    let mut config = Config::try_from(kubeconfig).map_err(|error| ApiError::local(why(error)))?;

    let scheme = config.cluster_url.scheme_str();
    if !matches!(scheme, Some("http" | "https")) || config.cluster_url.host() == Some("") {
        return Err(ApiError::local("the cluster's address must be like \"https://HOST\""));
    }
    if config.root_cert.as_ref().is_some_and(Vec::is_empty) {
        return Err(ApiError::local(
            "the cluster's CA certificate is not in PEM form; it may need `base64decode`",
        ));
    }
    if config.accept_invalid_certs || scheme == Some("http") {
        // The system's roots would not be used, and are slow to load.
        config.root_cert.get_or_insert_default();
    }
    // As for kubectl, a proxy that is written always applies, and the environment's never does
    // on loopback.
    match proxy {
        _ if reach == Reach::LoopbackOnly => config.proxy_url = None,
        Some(url) => config.proxy_url = url.parse().ok(),
        None if is_loopback(&config.cluster_url) => config.proxy_url = None,
        None => {}
    }
    Ok(config)
}

/// A part of a kubeconfig, from the spelling that the file has.
fn read_back<T: serde::de::DeserializeOwned>(part: Json) -> Result<T, ApiError> {
    serde_json::from_value(part)
        .map_err(|_| ApiError::local("the Kubernetes credentials hold something that is not text"))
}

fn why(error: KubeconfigError) -> String {
    match error {
        KubeconfigError::Parse(error) => crate::kubeconfig::syntax_error(&error),
        KubeconfigError::ReadConfig(error, _) => error.to_string(),
        other => other.to_string(),
    }
}
